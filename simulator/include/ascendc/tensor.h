// Tensors in local and in global memory.
#pragma once

#include "ascendc/constants.h"
#include "devval_sim/element_types.h"
#include "devval_sim/vector_core.h"

namespace devval_sim {

template <typename T>
constexpr uint32_t kElementBits = AscendC::SizeOfBits<T>::value;

template <typename T>
constexpr uint64_t bytes_of(uint64_t elements) {
    return elements * kElementBits<T> / 8;
}

template <typename T>
uint64_t scalar_bits(T value) {
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T) < sizeof(bits) ? sizeof(T) : sizeof(bits));
    return bits;
}

// The size of an element that the scalar unit loads or stores.
template <typename T>
constexpr uint32_t scalar_bytes() {
    static_assert(kElementBits<T> >= 8, "the simulator has no scalar access to int4b_t; use whole bytes");
    return sizeof(T);
}

// For a tensor's operator(). Whether the element will be read or written is unknown, so it counts as written.
template <typename T>
T& element_at(T* address) {
    synchronise_element(address, scalar_bytes<T>(), true, {});
    return *address;
}

// Keeps a parameter out of template argument deduction.
template <typename T>
using Exactly = typename std::enable_if<true, T>::type;

}  // namespace devval_sim

namespace AscendC {

using devval_sim::Site;
using TTagType = int32_t;

constexpr uint32_t K_MAX_DIM = devval_sim::kMaxRank;
constexpr uint32_t K_MAX_SHAPE_DIM = K_MAX_DIM;

struct ShapeInfo {
    ShapeInfo() = default;
    ShapeInfo(uint8_t dimensions, const uint32_t sizes[], DataFormat format = DataFormat::ND)
        : ShapeInfo(dimensions, sizes, dimensions, sizes, format) {}
    ShapeInfo(uint8_t dimensions, const uint32_t sizes[], uint8_t original_dimensions,
              const uint32_t original_sizes[], DataFormat format)
        : shapeDim(dimensions), originalShapeDim(original_dimensions), dataFormat(format) {
        for (uint32_t axis = 0; axis < K_MAX_SHAPE_DIM; ++axis) {
            shape[axis] = axis < dimensions ? sizes[axis] : 0;
            originalShape[axis] = axis < original_dimensions ? original_sizes[axis] : 0;
        }
    }

    uint8_t shapeDim = 0;
    uint8_t originalShapeDim = 0;
    uint32_t shape[K_MAX_SHAPE_DIM];
    uint32_t originalShape[K_MAX_SHAPE_DIM];
    DataFormat dataFormat = DataFormat::ND;
};

inline uint64_t GetShapeSize(const ShapeInfo& info) {
    uint64_t size = 1;
    for (uint32_t axis = 0; axis < info.shapeDim; ++axis) size *= info.shape[axis];
    return size;
}

// Kernels fill this in by hand to place a tensor at an offset of their choosing.
struct TBuffAddr {
    uint32_t dataLen = 0;
    uint32_t bufferAddr = 0;
    uint8_t logicPos = static_cast<uint8_t>(TPosition::VECCALC);
};

}  // namespace AscendC

namespace devval_sim {

// A tensor whose position is in global memory by mistake lies in UB, as the vendor's does.
constexpr Memory memory_of(AscendC::Hardware hardware) {
    return hardware == AscendC::Hardware::GM ? Memory::kUb
                                             : static_cast<Memory>(static_cast<int>(hardware) - 1);
}
constexpr Memory memory_of(AscendC::TPosition position) { return memory_of(AscendC::GetPhyType(position)); }

// The local address at which the memory of a TPosition starts. One shift finds it, since every call asks.
constexpr uint32_t start_of_position(uint8_t position) {
    constexpr uint64_t kMemoryByPosition = [] {
        uint64_t nibbles = 0;
        for (int each = 0; each < 16; ++each)
            nibbles |= static_cast<uint64_t>(memory_of(static_cast<AscendC::TPosition>(each))) << 4 * each;
        return nibbles;
    }();
    return start_of(static_cast<Memory>(kMemoryByPosition >> 4 * (position & 15) & 15));
}

// What a LocalTensor is, whatever its element type.
struct UntypedTensor {
    UntypedTensor() = default;
    UntypedTensor(AscendC::TPosition position, View place, uint32_t bytes, int32_t buffer = -1)
        : address_{bytes, place.address - start_of(memory_of(position)), static_cast<uint8_t>(position)},
          origin_(place),
          buffer_(buffer) {}

    // The buffer's end no longer applies once the kernel has moved the tensor by hand.
    View view() const {
        const uint32_t address = start_of_position(address_.logicPos) + address_.bufferAddr;
        return {address, address == origin_.address ? origin_.end : 0};
    }

    UntypedTensor advanced(uint32_t bytes) const {
        UntypedTensor result = *this;
        result.address_.bufferAddr += bytes;
        result.address_.dataLen -= bytes < address_.dataLen ? bytes : address_.dataLen;
        result.origin_.address += bytes;
        return result;
    }

    AscendC::TBuffAddr address_;
    View origin_;
    int32_t buffer_ = -1;
    bool is_placed_by_hand_ = false;  // Its size is only what the kernel declared, and no allocator knows it.
};

DEVVAL_SIM_API AscendC::TTagType& user_tag(int32_t buffer);

}  // namespace devval_sim

namespace AscendC {

template <typename T>
class LocalTensor;

// `a + b` and the like over whole tensors; assigning it to a tensor issues the call.
template <typename T>
struct TensorExpression {
    const LocalTensor<T>& left;
    const LocalTensor<T>& right;
    void (*issue)(const devval_sim::UntypedTensor& dst, const TensorExpression& expression);
};

template <typename T>
class LocalTensor : public devval_sim::UntypedTensor {
  public:
    using PrimType = T;

    LocalTensor() = default;
    explicit LocalTensor(const UntypedTensor& tensor) : UntypedTensor(tensor) {}
    LocalTensor(TPosition position, uint32_t address, uint32_t size)
        : UntypedTensor(position,
                        whole_blocks(devval_sim::start_of(devval_sim::memory_of(position)) + address, size),
                        devval_sim::bytes_of<T>(size)) {
        is_placed_by_hand_ = true;
    }

    // An integer, as on the chip. Cut to 32 bits it is the offset. In UB, it is usable when cast to any
    // pointer.
    uint64_t GetPhyAddr(uint32_t offset = 0) const {
        const bool is_in_ub = devval_sim::start_of_position(address_.logicPos) == 0;
        return (is_in_ub ? reinterpret_cast<uint64_t>(devval_sim::ub_address(address_.bufferAddr))
                         : address_.bufferAddr) +
               devval_sim::bytes_of<T>(offset);
    }

    T GetValue(uint32_t index, Site site = Site::here()) const {
        T value;
        devval_sim::load_element({"GetValue", site}, view(), index, &value, devval_sim::scalar_bytes<T>());
        return value;
    }

    template <typename Value>
    void SetValue(uint32_t index, Value value, Site site = Site::here()) const {
        const T converted = static_cast<T>(value);
        devval_sim::store_element({"SetValue", site}, view(), index, &converted,
                                  devval_sim::scalar_bytes<T>());
    }

    T& operator()(uint32_t index) const {
        return devval_sim::element_at(reinterpret_cast<T*>(GetPhyAddr(index)));
    }
    LocalTensor operator[](uint32_t offset) const {
        return LocalTensor(advanced(devval_sim::bytes_of<T>(offset)));
    }

    template <typename U>
    void operator=(const TensorExpression<U>& expression) {
        expression.issue(*this, expression);
    }

    template <typename U>
    LocalTensor<U> ReinterpretCast() const {
        return LocalTensor<U>(static_cast<const UntypedTensor&>(*this));
    }

    template <typename U>
    void SetAddrWithOffset(const LocalTensor<U>& source, uint32_t offset) {
        *this = source[offset].template ReinterpretCast<T>();
    }

    void SetAddr(const TBuffAddr& address) { address_ = address; }
    // Places the tensor at a byte offset in the memory of its position.
    void InitBuffer(uint32_t offset, uint32_t size) {
        address_.bufferAddr = offset;
        SetSize(size);
    }
    uint32_t GetSize() const { return address_.dataLen * 8 / devval_sim::kElementBits<T>; }
    void SetSize(uint32_t size) { address_.dataLen = devval_sim::bytes_of<T>(size); }
    uint32_t GetLength() const { return address_.dataLen; }
    void SetBufferLen(uint32_t bytes) { address_.dataLen = bytes; }
    int32_t GetPosition() const { return address_.logicPos; }
    void SetUserTag(TTagType tag) { devval_sim::user_tag(buffer_) = tag; }
    TTagType GetUserTag() const { return devval_sim::user_tag(buffer_); }
    void SetShapeInfo(const ShapeInfo& info) { shape_ = info; }
    ShapeInfo GetShapeInfo() const { return shape_; }

  private:
    static devval_sim::View whole_blocks(uint32_t address, uint32_t size) {
        return {address, address + static_cast<uint32_t>(
                                       devval_sim::round_up(devval_sim::bytes_of<T>(size), ONE_BLK_SIZE))};
    }

    ShapeInfo shape_;
};

template <typename T>
class GlobalTensor {
  public:
    using PrimType = T;

    void SetGlobalBuffer(T* buffer, uint64_t size = 0) {
        address_ = buffer;
        bufferSize_ = size;
    }

    const T* GetPhyAddr() const { return address_; }
    T* GetPhyAddr(uint64_t offset) const { return address_ + devval_sim::bytes_of<T>(offset) / sizeof(T); }

    T GetValue(uint64_t index, Site site = Site::here()) const {
        std::remove_cv_t<T> value;
        devval_sim::synchronise_element(address_ + index, sizeof(T), false, site);
        devval_sim::scalar_load(&value, address_ + index, devval_sim::scalar_bytes<T>(), "GetValue", site);
        return value;
    }

    void SetValue(uint64_t index, T value, Site site = Site::here()) {
        devval_sim::synchronise_element(address_ + index, sizeof(T), true, site);
        devval_sim::scalar_store(address_ + index, &value, devval_sim::scalar_bytes<T>(), "SetValue", site);
    }

    T& operator()(uint64_t index) const { return devval_sim::element_at(address_ + index); }

    GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor result;
        result.bypasses_l2_ = bypasses_l2_;
        result.SetGlobalBuffer(GetPhyAddr(offset), bufferSize_ > offset ? bufferSize_ - offset : 0);
        return result;
    }

    template <typename U>
    GlobalTensor<U> ReinterpretCast() const {
        GlobalTensor<U> result;
        if (bypasses_l2_) result.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
        result.SetGlobalBuffer(reinterpret_cast<U*>(address_),
                               bufferSize_ * devval_sim::kElementBits<T> / devval_sim::kElementBits<U>);
        return result;
    }

    uint64_t GetSize() const { return bufferSize_; }
    void SetShapeInfo(const ShapeInfo& info) { shape_ = info; }
    ShapeInfo GetShapeInfo() const { return shape_; }

    // A hint about speed only, which changes no result.
    template <CacheRwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode mode) {
        bypasses_l2_ = mode == CacheMode::CACHE_MODE_DISABLE;
    }
    bool bypasses_l2() const { return bypasses_l2_; }

    T* address_ = nullptr;
    uint64_t bufferSize_ = 0;

  private:
    ShapeInfo shape_;
    bool bypasses_l2_ = false;
};

// Hands out one local memory from offset 0, for kernels that have no TPipe.
template <Hardware kMemory = Hardware::UB>
class LocalMemAllocator {
    static_assert(kMemory != Hardware::GM && kMemory != Hardware::MAX,
                  "LocalMemAllocator allocates only local memory");
    // By Hardware.
    static constexpr TPosition kUsualPositions[] = {TPosition::GM, TPosition::VECCALC,  TPosition::A1,
                                                    TPosition::A2, TPosition::B2,       TPosition::CO1,
                                                    TPosition::C2, TPosition::C2PIPE2GM};
    static constexpr TPosition kUsualPosition = kUsualPositions[static_cast<int>(kMemory)];

  public:
    uint32_t GetCurAddr() const { return region_.next - region_.start; }

    template <TPosition kPosition, typename T>
    LocalTensor<T> Alloc(uint32_t size, Site site = Site::here()) {
        static_assert(GetPhyType(kPosition) == kMemory,
                      "the position does not lie in the allocator's memory");
        const uint64_t bytes = devval_sim::bytes_of<T>(size);
        const auto place = devval_sim::reserve({"Alloc", site}, region_, bytes, "tensor");
        return LocalTensor<T>({kPosition, place, static_cast<uint32_t>(bytes)});
    }

    template <TPosition kPosition, typename T, uint32_t kSize>
    LocalTensor<T> Alloc(Site site = Site::here()) {
        return Alloc<kPosition, T>(kSize, site);
    }

    template <typename T>
    LocalTensor<T> Alloc(uint32_t size, Site site = Site::here()) {
        return Alloc<kUsualPosition, T>(size, site);
    }

    template <typename T, uint32_t kSize>
    LocalTensor<T> Alloc(Site site = Site::here()) {
        return Alloc<kUsualPosition, T>(kSize, site);
    }

  private:
    devval_sim::LocalRegion region_ = devval_sim::whole_memory(devval_sim::memory_of(kMemory));
};

}  // namespace AscendC
