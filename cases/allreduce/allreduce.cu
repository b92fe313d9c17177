// The CUDA twin of allreduce.cpp: summation in PE order, so that every PE gets the same bits.
#include "adder.cuh"
#include "staging.cuh"

namespace {

// `target` becomes the sum of what every PE has at `symmetric`.
__device__ void sum_over_pes(const devval::Shmem& shmem, int32_t element_type, uint8_t* target,
                             const uint8_t* symmetric, int64_t bytes) {
    const auto terms = [&](int32_t pe) { return shmem.ptr(symmetric, pe, bytes); };
    kit::sum(element_type, target, terms, shmem.n_pes(), bytes);
}

}  // namespace

// Every PE reads and sums all the data: one handshake, which suits small sizes.
extern "C" __global__ void __launch_bounds__(kit::kLaneThreads)
    one_shot_kernel(devval::Shmem shmem, const uint8_t* input, uint8_t* output, int64_t bytes,
                    int32_t element_type, kit::Staging staging) {
    const kit::Lane lane(shmem, staging, bytes);
    for (int64_t turn = 0; turn < lane.chunk_count(); ++turn) {
        const kit::Slot slot = lane.slot(turn);
        const kit::Range chunk = lane.chunk(turn);
        lane.exchange(slot, input, chunk);
        sum_over_pes(shmem, element_type, output + chunk.begin, slot.piece(), chunk.bytes());
        slot.acknowledge_all();
    }
}

// Each PE sums one part and gathers the others: two handshakes, but traffic that does not grow with the PEs.
extern "C" __global__ void __launch_bounds__(kit::kLaneThreads)
    two_shot_kernel(devval::Shmem shmem, const uint8_t* input, uint8_t* output, int64_t bytes,
                    int32_t element_type, kit::Staging staging) {
    const kit::Lane lane(shmem, staging, bytes);
    for (int64_t number = 0; number < lane.chunk_count(); ++number) {
        const kit::Slot terms = lane.slot(2 * number);
        const kit::Slot sums = lane.slot(2 * number + 1);
        const kit::Range chunk = lane.chunk(number);
        lane.exchange(terms, input, chunk);

        const kit::Range mine = chunk.share(shmem.my_pe(), shmem.n_pes());
        sums.claim();
        sum_over_pes(shmem, element_type, sums.piece(), terms.piece() + (mine.begin - chunk.begin),
                     mine.bytes());
        sums.publish();
        terms.acknowledge_all();

        sums.await_all();
        for (int32_t step = 0; step < shmem.n_pes(); ++step) {
            const int32_t owner = (shmem.my_pe() + step) % shmem.n_pes();
            const kit::Range part = chunk.share(owner, shmem.n_pes());
            shmem.get(output + part.begin, sums.piece(), part.bytes(), owner);
        }
        sums.acknowledge_all();
    }
}

// Each shot has a slot of its own.
extern "C" int64_t staging_bytes(int32_t n_pes, int64_t window_bytes, int32_t shots) {
    return kit::Staging::total_bytes(n_pes, window_bytes, shots);
}

extern "C" void allreduce_one_shot(cudaStream_t stream, uint8_t* input, uint8_t* output, int64_t bytes,
                                   int32_t element_type, uint8_t* staging, int32_t n_pes,
                                   int64_t window_bytes, int32_t* magic) {
    one_shot_kernel<<<kit::kLanes, kit::kLaneThreads, 0, stream>>>(
        devval::Shmem::current(), input, output, bytes, element_type,
        kit::Staging(staging, n_pes, window_bytes, 1, magic));
}

extern "C" void allreduce_two_shot(cudaStream_t stream, uint8_t* input, uint8_t* output, int64_t bytes,
                                   int32_t element_type, uint8_t* staging, int32_t n_pes,
                                   int64_t window_bytes, int32_t* magic) {
    two_shot_kernel<<<kit::kLanes, kit::kLaneThreads, 0, stream>>>(
        devval::Shmem::current(), input, output, bytes, element_type,
        kit::Staging(staging, n_pes, window_bytes, 2, magic));
}
