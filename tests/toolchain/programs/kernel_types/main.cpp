#include "device.h"
#include "kernel_operator.h"

__aicore__ void note_build(__gm__ int32_t* to) {
    const devval_sim::KernelBuild build = devval_sim::current_core()->kernel;
    *to = 10 * build.type.joins_cores + build.sets_ffts;
}

__global__ __aicore__ void untyped(__gm__ int32_t* to) { note_build(to); }
__global__ __vector__ void by_attribute(__gm__ int32_t* to) { note_build(to); }

__global__ __aicore__ void by_macro(__gm__ int32_t* to) {
    note_build(to);
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
}

template <int kCubeCores>
__global__ __mix__(kCubeCores, 1) void by_ratio(__gm__ int32_t* to) {
    note_build(to);
}

__global__ __aicore__ void with_shmem(__gm__ int32_t* to);

int main() {
    Device device;
    const auto chosen = untyped;
    untyped<<<1, nullptr, device.stream>>>(device.words);
    by_attribute<<<1, nullptr, device.stream>>>(device.words + 1);
    by_macro<<<1, nullptr, device.stream>>>(device.words + 2);
    by_ratio<0><<<1, nullptr, device.stream>>>(device.words + 3);
    chosen<<<1, nullptr, device.stream>>>(device.words + 4);
    with_shmem<<<1, nullptr, device.stream>>>(device.words + 5);
    device.print(6);
}
