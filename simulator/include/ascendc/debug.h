// Printing and assertions in kernels. Each line is prefixed with the PE and the core.
#pragma once

#include <assert.h>
#include <stdio.h>

#include "ascendc/tensor.h"

namespace devval_sim {

// An argument of printf. It carries its own type, since `%d` prints an integer of any width on the chip.
struct Printed {
    enum Type : uint8_t { kSigned, kUnsigned, kReal, kPointer };

    Type type;
    uint8_t bytes;
    uint64_t bits;
};

template <typename T>
Printed printed(T value) {
    if constexpr (kIsFloat16<T> || std::is_floating_point_v<T>) {
        return {Printed::kReal, sizeof(T), scalar_bits(static_cast<double>(value))};
    } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
        return {Printed::kPointer, sizeof(T), reinterpret_cast<uint64_t>(value)};
    } else {
        const auto type = std::is_unsigned_v<T> ? Printed::kUnsigned : Printed::kSigned;
        return {type, std::is_class_v<T> ? 8 : sizeof(T), static_cast<uint64_t>(static_cast<int64_t>(value))};
    }
}

DEVVAL_SIM_API int print_formatted(const char* format, const Printed* arguments, size_t count);
DEVVAL_SIM_API void dump_tensor(const void* address, Element element, uint32_t label, uint32_t count,
                                const AscendC::ShapeInfo& shape, Site site);
DEVVAL_SIM_API void dump_local_tensor(View tensor, Element element, uint32_t label, uint32_t count,
                                      const AscendC::ShapeInfo& shape, Site site);
[[noreturn]] DEVVAL_SIM_API void fail_assertion(const char* condition, Site site, const char* format,
                                                const Printed* arguments, size_t count);

template <typename... Arguments>
[[noreturn]] void assertion_failed(const char* condition, Site site, const char* format = "",
                                   Arguments... arguments) {
    const Printed list[] = {printed(arguments)..., {}};
    fail_assertion(condition, site, format, list, sizeof...(arguments));
}

}  // namespace devval_sim

// A call without arguments, or from a file without this header, reaches the C library's printf, which the
// linker redirects.
template <typename First, typename... Rest>
int printf(const char* format, First first, Rest... rest) {
    const devval_sim::Printed list[] = {devval_sim::printed(first), devval_sim::printed(rest)...};
    return devval_sim::print_formatted(format, list, 1 + sizeof...(rest));
}

template <typename... Arguments>
void PRINTF(const char* format, Arguments... arguments) {
    const devval_sim::Printed list[] = {devval_sim::printed(arguments)..., {}};
    devval_sim::print_formatted(format, list, sizeof...(arguments));
}

#define ascendc_assert(condition, ...) \
    ((condition) ? void() : ::devval_sim::assertion_failed(#condition, {__FILE__, __LINE__}, ##__VA_ARGS__))

// On the chip these are checked only in a debug build; the simulator always checks them.
#define ASCENDC_ASSERT(condition, behaviour) ascendc_assert(condition)
#define ASCENDC_DEBUG_ASSERT(condition, ...) ascendc_assert(condition)
#ifndef ASSERT
#define ASSERT(condition) ascendc_assert(condition)
#endif

#ifndef NDEBUG
#undef assert
#define assert(...) ascendc_assert(__VA_ARGS__)
#endif

namespace AscendC {

using ::printf;
using ::PRINTF;

// As on the chip, a dump waits for every pipe.
template <typename T>
void DumpTensor(const LocalTensor<T>& tensor, uint32_t label, uint32_t count, const ShapeInfo& shape = {},
                Site site = Site::here()) {
    devval_sim::dump_local_tensor(tensor.view(), devval_sim::element_of<T>(), label, count, shape, site);
}

template <typename T>
void DumpTensor(const GlobalTensor<T>& tensor, uint32_t label, uint32_t count, const ShapeInfo& shape = {},
                Site site = Site::here()) {
    devval_sim::dump_tensor(tensor.GetPhyAddr(), devval_sim::element_of<T>(), label, count, shape, site);
}

template <typename Tensor>
void DumpAccChkPoint(const Tensor& tensor, uint32_t label, uint32_t offset, uint32_t count,
                     Site site = Site::here()) {
    DumpTensor(tensor[offset], label, count, {}, site);
}

// The chip prints through a buffer in global memory. The simulator prints directly and leaves it untouched.
inline void InitDump(bool, uint8_t*, uint32_t) {}
inline void InitDump(bool, uint32_t) {}

[[noreturn]] inline void Trap(Site site = Site::here()) {
    devval_sim::fail_assertion(nullptr, site, "", nullptr, 0);
}

}  // namespace AscendC

// The same for a plain pointer to global memory or UB.
#define DEVVAL_SIM_DUMP(name)                                                                  \
    template <typename T>                                                                      \
    void name(const T* address, uint32_t label, uint32_t count,                                \
              devval_sim::Site site = devval_sim::Site::here()) {                              \
        devval_sim::dump_tensor(address, devval_sim::element_of<T>(), label, count, {}, site); \
    }
DEVVAL_SIM_DUMP(asc_dump)
DEVVAL_SIM_DUMP(asc_dump_gm)
DEVVAL_SIM_DUMP(asc_dump_ubuf)
#undef DEVVAL_SIM_DUMP

// A pointer into a cube core's memory is an offset, as GetPhyAddr gives it.
#define DEVVAL_SIM_DUMP(name, memory)                                                                        \
    template <typename T>                                                                                    \
    void name(const T* offset, uint32_t label, uint32_t count,                                               \
              devval_sim::Site site = devval_sim::Site::here()) {                                            \
        const uint32_t address = start_of(devval_sim::Memory::memory) + reinterpret_cast<uintptr_t>(offset); \
        devval_sim::dump_local_tensor({address}, devval_sim::element_of<T>(), label, count, {}, site);       \
    }
DEVVAL_SIM_DUMP(asc_dump_l1buf, kL1)
DEVVAL_SIM_DUMP(asc_dump_cbuf, kL0C)
#undef DEVVAL_SIM_DUMP

[[noreturn]] inline void trap(devval_sim::Site site = devval_sim::Site::here()) { AscendC::Trap(site); }
