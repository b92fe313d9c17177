// What the vendor's compiler provides before any #include: keywords, types and built-in functions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "ascendc/builtins.h"
#include "ascendc/float16.h"
#include "ascendc/packed_launch.h"
#include "devval_sim/device_abi.h"
#include "devval_sim/hardware_fields.h"

// The source rewriter reads and removes __global__, __aicore__, __host__, __BLOCK_LOCAL__, the address spaces
// such as __gm__, and a kernel's type and scheduling mode.
#ifdef __clang__
// As in bisheng. CATLASS's default layouts divide by a constant 0, which only inlining removes.
#define __forceinline__ inline __attribute__((always_inline))
#else
#define __forceinline__ inline  // g++ makes an error of any call that it cannot inline.
#endif
#define __kfc_workspace__
#define __fp16 devval_sim::Half

#ifndef GM_ADDR
#define GM_ADDR __gm__ uint8_t*
#endif

using half = devval_sim::Half;
using bfloat16_t = devval_sim::Bfloat16;
using float16_t = half;
using float32_t = float;

enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };
enum cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

namespace devval_sim {

// The running core. On the host, which has none, this ends the program with a message.
DEVVAL_SIM_API CoreInfo& this_core();

// The rewriter starts each kernel with this call, and returns from the kernel if it gives false. A launch
// first calls the kernel on the host, only to learn from this call which cores it needs.
DEVVAL_SIM_API bool enter_kernel(KernelBuild build);

// These check the pipes and the event id against the chip's rules.
DEVVAL_SIM_API void set_event(pipe_t from, pipe_t to, int32_t id, Site site);
DEVVAL_SIM_API void wait_event(pipe_t from, pipe_t to, int32_t id, Site site);
DEVVAL_SIM_API void order_pipe(pipe_t pipe, Site site);

// UB lies on a 4 GiB boundary, so an integer below that is an offset and a larger one is already an address.
DEVVAL_SIM_API void* ub_address(uint64_t offset_or_address);

// The rewriter passes the operand of each cast to a `__ubuf__` pointer through this.
template <typename Target, typename Operand>
constexpr auto ub_operand(Operand operand) {
    if constexpr (std::is_pointer_v<Target> && (std::is_integral_v<Operand> || std::is_enum_v<Operand>)) {
        return ub_address(static_cast<uint64_t>(operand));
    } else {
        return operand;
    }
}

// The rewriter turns a `__ubuf__` array into a reference to this. A declaration keeps its place for the
// block.
DEVVAL_SIM_API void* ub_array(const void* declaration, uint64_t bytes, Site site = Site::here());

// The rewriter has this called for each `__BLOCK_LOCAL__` variable, when the program or library is loaded.
DEVVAL_SIM_API void add_block_local(const volatile void* variable, uint64_t bytes);

// The rewriter puts one in each function that is marked noinline, where the compiler inserts no
// synchronisation.
struct DEVVAL_SIM_API UninlinedCall {
    UninlinedCall();
    ~UninlinedCall();
};

// The rewriter calls these for __builtin_memcpy and its relatives.
void* library_memcpy(void* to, const void* from, size_t bytes) noexcept __asm__("memcpy");
void* library_memmove(void* to, const void* from, size_t bytes) noexcept __asm__("memmove");
void* library_memset(void* to, int value, size_t bytes) noexcept __asm__("memset");

// A built-in variable. It is no macro, because kernels also declare variables of the same name.
template <uint32_t CoreInfo::* kField>
struct CoreVariable {
    operator int64_t() const { return this_core().*kField / this_core().cores_per_block; }
};

}  // namespace devval_sim

constexpr devval_sim::CoreVariable<&devval_sim::CoreInfo::block_index> block_idx;
constexpr devval_sim::CoreVariable<&devval_sim::CoreInfo::block_count> block_num;

inline int64_t get_block_idx() { return block_idx; }
inline int64_t get_block_num() { return block_num; }
inline int64_t get_subblockid() {
    return devval_sim::this_core().block_index % devval_sim::this_core().cores_per_block;
}
inline int64_t get_subblockdim() { return devval_sim::this_core().cores_per_block; }
inline int64_t get_sys_cnt() { return devval_sim::system_cycle(); }

inline void set_flag(pipe_t from, pipe_t to, int32_t id, devval_sim::Site site = devval_sim::Site::here()) {
    devval_sim::set_event(from, to, id, site);
}

inline void wait_flag(pipe_t from, pipe_t to, int32_t id, devval_sim::Site site = devval_sim::Site::here()) {
    devval_sim::wait_event(from, to, id, site);
}

inline void pipe_barrier(pipe_t pipe, devval_sim::Site site = devval_sim::Site::here()) {
    devval_sim::order_pipe(pipe, site);
}

inline void dcci(const volatile void* address, int lines, int destination = CACHELINE_ALL,
                 devval_sim::Site site = devval_sim::Site::here()) {
    if (destination == CACHELINE_UB ||
        (destination == CACHELINE_ATOMIC && !devval_sim::chip().flushes_for_atomics))
        return;
    devval_sim::flush_cache(lines == ENTIRE_DATA_CACHE ? nullptr : const_cast<const void*>(address), site);
}

// The scalar unit has these without any header.
extern "C" double sqrt(double) noexcept;
using std::abs;

// With a parameter pack these lose to std::min and to any of a kernel's own, instead of clashing with them.
template <typename... Two, std::enable_if_t<sizeof...(Two) == 2, int> = 0>
constexpr std::common_type_t<Two...> min(Two... values) {
    const std::common_type_t<Two...> both[] = {static_cast<std::common_type_t<Two...>>(values)...};
    return both[1] < both[0] ? both[1] : both[0];
}

template <typename... Two, std::enable_if_t<sizeof...(Two) == 2, int> = 0>
constexpr std::common_type_t<Two...> max(Two... values) {
    const std::common_type_t<Two...> both[] = {static_cast<std::common_type_t<Two...>>(values)...};
    return both[0] < both[1] ? both[1] : both[0];
}
