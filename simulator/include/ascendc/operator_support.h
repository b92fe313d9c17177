// What a kernel of an operator project uses: tiling data, tiling keys, kernel types and the workspace.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "devval_sim/device_abi.h"
#include "devval_tiling/kernel_tiling_data.h"

// One checked load, so that tiling data shorter than its struct is reported at the user's line.
#undef DEVVAL_READ_TILING
#define DEVVAL_READ_TILING(variable, address)                                                         \
    devval_sim::scalar_load(&(variable), (const void*)(address), sizeof(variable), "GET_TILING_DATA", \
                            devval_sim::Site::here())

enum KernelMetaType : uint8_t {
    KERNEL_TYPE_AIV_ONLY,
    KERNEL_TYPE_AIC_ONLY,
    KERNEL_TYPE_MIX_AIV_1_0,
    KERNEL_TYPE_MIX_AIC_1_0,
    KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2,
    KERNEL_TYPE_AICORE,
    KERNEL_TYPE_VECTORCORE,
    KERNEL_TYPE_MIX_AICORE,
    KERNEL_TYPE_MIX_VECTOR_CORE,
    KERNEL_TYPE_MAX,
};

// A source that is built with L2_CACHE_HINT defines one of these, g_opSystemRunCfg, for CANN to fill in.
// Such hints change no result, so nothing reads it here.
struct OpSystemRunCfg {
    uint64_t l2Cacheoffset;
};

namespace devval_sim {

// Not instrumented: the checker must not take the simulator's own state for the kernel's memory.
__attribute__((no_sanitize_thread)) inline uint8_t* system_workspace(uint8_t* const* replacement = nullptr) {
    if (replacement != nullptr) current_core()->system_workspace = *replacement;
    return current_core()->system_workspace;
}

}  // namespace devval_sim

// These expand to themselves: the source rewriter reads and removes them.
#define KERNEL_TASK_TYPE_DEFAULT(type) KERNEL_TASK_TYPE_DEFAULT(type)
#define KERNEL_TASK_TYPE(key, type) KERNEL_TASK_TYPE(key, type)

// An operator's kernel is built once for each tiling key, with TILING_KEY_VAR defined as that key.
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(...) DEVVAL_KEY_AMONG(__VA_ARGS__, -1, -1, -1, -1, -1, -1, -1, -1)
#define DEVVAL_KEY_AMONG(a, b, c, d, e, f, g, h, ...)                                 \
    (TILING_KEY_IS(a + 0ULL) || TILING_KEY_IS(b + 0ULL) || TILING_KEY_IS(c + 0ULL) || \
     TILING_KEY_IS(d + 0ULL) || TILING_KEY_IS(e + 0ULL) || TILING_KEY_IS(f + 0ULL) || \
     TILING_KEY_IS(g + 0ULL) || TILING_KEY_IS(h + 0ULL))

// The generated launch reads these from the source, as the vendor's operator compiler does.
#define REGISTER_TILING_FOR_TILINGKEY(expression, ...) static_assert(sizeof(__VA_ARGS__) > 0)
#define REGISTER_NONE_TILING

// Asks the vendor's compiler for a fixed order of atomic additions, which a seeded schedule already has.
#define ENABLE_DETERMINISTIC()

inline uint8_t* GetSysWorkSpacePtr() { return devval_sim::system_workspace(); }

namespace AscendC {

// The start of every workspace belongs to the library; GetLibApiWorkSpaceSize gives the host this size.
constexpr size_t RESERVED_WORKSPACE = size_t{16} << 20;

using ::GetSysWorkSpacePtr;

inline void SetSysWorkspaceForce(uint8_t* workspace) { devval_sim::system_workspace(&workspace); }

inline void SetSysWorkspace(uint8_t* workspace) {
    if (GetSysWorkSpacePtr() == nullptr) {
        SetSysWorkspaceForce(workspace);
    }
}

// As on the chip, the argument is ignored once the system's workspace is known. A kernel that is launched
// directly and never sets one keeps all of its buffer.
inline uint8_t* GetUserWorkspace(uint8_t* workspace) {
    uint8_t* system = GetSysWorkSpacePtr();
    return system != nullptr ? system + RESERVED_WORKSPACE : workspace;
}

// One tensor of a dynamic input or output.
template <typename T>
class TensorDesc {
  public:
    void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
    uint64_t GetDim() const { return rank_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
    T* GetDataPtr() const { return data_; }

    GlobalTensor<T> GetDataObj() const {
        uint64_t elements = 1;
        for (uint32_t axis = 0; axis < rank_; ++axis) {
            elements *= shape_[axis];
        }
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, elements);
        return tensor;
    }

  private:
    friend class ListTensorDesc;

    uint32_t rank_ = 0;
    uint32_t index_ = 0;
    uint64_t* shape_ = nullptr;
    T* data_ = nullptr;
};

// A dynamic input or output, in 64-bit words: the byte offset of the addresses; for each tensor its rank
// with its index in the upper half, then its dimensions; then the addresses.
class ListTensorDesc {
  public:
    ListTensorDesc() = default;
    ListTensorDesc(void* data, uint32_t = UINT32_MAX, uint32_t = UINT32_MAX) { Init(data); }

    void Init(void* data, uint32_t = UINT32_MAX, uint32_t = UINT32_MAX) {
        words_ = static_cast<const uint64_t*>(data);
        addresses_ = words_ + words_[0] / sizeof(uint64_t);
        count_ = 0;
        for (const uint64_t* entry = words_ + 1; entry < addresses_; entry = after(entry)) {
            ++count_;
        }
    }

    uint32_t GetSize() const { return count_; }

    template <typename T>
    T* GetDataPtr(uint32_t index, devval_sim::Site site = devval_sim::Site::here()) const {
        if (index >= count_) {
            devval_sim::report(
                {devval_sim::Kind::kOutOfBounds, devval_sim::Severity::kError, "ListTensorDesc", site},
                "tensor %u is asked of a list of %u", index, count_);
            devval_sim::trap();
        }
        return reinterpret_cast<T*>(addresses_[index]);
    }

    template <typename T>
    void GetDesc(TensorDesc<T>& description, uint32_t index,
                 devval_sim::Site site = devval_sim::Site::here()) const {
        description.data_ = GetDataPtr<T>(index, site);
        const uint64_t* entry = words_ + 1;
        for (uint32_t skipped = 0; skipped < index; ++skipped) {
            entry = after(entry);
        }
        description.index_ = index;
        description.rank_ = static_cast<uint32_t>(*entry);
        for (uint32_t axis = 0; description.shape_ != nullptr && axis < description.rank_; ++axis) {
            description.shape_[axis] = entry[1 + axis];
        }
    }

  private:
    static const uint64_t* after(const uint64_t* entry) { return entry + 1 + static_cast<uint32_t>(*entry); }

    const uint64_t* words_ = nullptr;
    const uint64_t* addresses_ = nullptr;
    uint32_t count_ = 0;
};

}  // namespace AscendC
