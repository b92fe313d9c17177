// What the source rewriter needs to run a kernel on a cube core. toolchain/cube_object.py has the overview.
#pragma once

#include "devval_sim/device_abi.h"

// In each kernel's code, the build replaces this by the same kernel as it was compiled for the cube core.
extern "C" __attribute__((visibility("hidden"))) const char devval_cube_twin[];

namespace devval_sim {

inline bool is_cube_core() {
    const CoreInfo* core = current_core();
    return core && core->kind == CoreKind::kCube;
}

// Takes the place of g_coreType in a source that is compiled only once for both kinds of core.
inline int32_t running_core_type() {
    constexpr int32_t kAic = 1, kAiv = 2;
    return is_cube_core() ? kAic : kAiv;
}

template <typename... Parameters>
void call_twin(const void* twin, Parameters&... arguments) {
    asm("" : "+r"(twin));  // The compiler must not see that the function was declared as data.
    reinterpret_cast<void (*)(Parameters...)>(const_cast<void*>(twin))(arguments...);
}

}  // namespace devval_sim
