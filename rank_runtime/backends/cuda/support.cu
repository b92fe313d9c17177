// What devval loads before any kernels: the home of the `World`, the barrier, and the runtime's last error.
#include <devval/shmem.cuh>

namespace devval {

struct Barrier {
    // `arrivals[pe]` counts the barriers that `pe` has reached. It only grows, so a PE that is already at the
    // next barrier cannot be missed, and a replay needs no fresh argument.
    __device__ static void pass(const Shmem& shmem, int64_t* arrivals) {
        const int64_t number = arrivals[shmem.my_pe()] + 1;
        __syncthreads();
        for (int32_t peer = threadIdx.x; peer < shmem.n_pes(); peer += blockDim.x) {
            shmem.signal(arrivals + shmem.my_pe(), number, peer);
        }
        for (int32_t peer = threadIdx.x; peer < shmem.n_pes(); peer += blockDim.x) {
            shmem.wait(FaultKind::kBarrierDeadline, arrivals + peer, Compare::kGreaterOrEqual, number, peer,
                       Place{"", 0});
        }
    }
};

}  // namespace devval

namespace {

constexpr int32_t kBarrierThreads = 32;

devval::World world;
bool missed_heap = false;

}  // namespace

extern "C" __global__ void devval_barrier(devval::Shmem shmem, int64_t* arrivals) {
    devval::Barrier::pass(shmem, arrivals);
}

extern "C" devval::World devval_cuda_world() {
    missed_heap |= world.heap == nullptr;
    return world;
}

extern "C" void devval_cuda_set_world(const devval::World* fresh) {
    world = *fresh;
    missed_heap = false;
}

// Whether a launcher has asked for a heap that was never set up.
extern "C" bool devval_cuda_missed_heap() { return missed_heap; }

extern "C" void devval_cuda_barrier(cudaStream_t stream, int64_t* arrivals) {
    devval_barrier<<<1, kBarrierThreads, 0, stream>>>(devval::Shmem::current(), arrivals);
}

extern "C" int32_t devval_cuda_take_error(const char** name, const char** text) {
    const cudaError_t error = cudaGetLastError();
    *name = cudaGetErrorName(error);
    *text = cudaGetErrorString(error);
    return error;
}

extern "C" int32_t devval_cuda_runtime_version() { return CUDART_VERSION; }
