// Each PE puts its input into the inbox of its right neighbour, and copies its own inbox to its output.
//
// Delete the quiet, or the wait for `taken`, and run the case again to see what the checker says.
#include "kernel_operator.h"
#include "shmem.h"

extern "C" [[bisheng::core_ratio(0, 1)]] __global__ __aicore__ void ring_shift_kernel(
    GM_ADDR input, GM_ADDR output, int64_t bytes, GM_ADDR inbox, GM_ADDR arrived_flag, GM_ADDR taken_flag,
    GM_ADDR round_number) {
    const int32_t me = aclshmem_my_pe();
    const int32_t n_pes = aclshmem_n_pes();
    const int32_t left = (me + n_pes - 1) % n_pes;
    const int32_t right = (me + 1) % n_pes;
    __gm__ int32_t* arrived = (__gm__ int32_t*)arrived_flag;
    __gm__ int32_t* taken = (__gm__ int32_t*)taken_flag;

    // Flags are never cleared. Each round signals its own number, so an old signal satisfies no new wait.
    const int32_t round = *(__gm__ int32_t*)round_number;

    // The neighbour may be a round behind, and still reading what was put there last.
    aclshmem_signal_wait_until(taken, ACLSHMEM_CMP_EQ, round - 1);
    aclshmem_putmem_nbi(inbox, input, bytes, right);
    aclshmem_quiet();  // A signal does not wait for the copy before it.
    aclshmemx_signal_op(arrived, round, ACLSHMEM_SIGNAL_SET, right);

    aclshmem_signal_wait_until(arrived, ACLSHMEM_CMP_EQ, round);
    aclshmem_getmem(output, inbox, bytes, me);  // Without _nbi, it returns when the copy is complete.
    aclshmemx_signal_op(taken, round, ACLSHMEM_SIGNAL_SET, left);
}

// program.py calls this by name. Its arguments are checked against this declaration.
extern "C" void ring_shift(void* stream, uint8_t* input, uint8_t* output, int64_t bytes, uint8_t* inbox,
                           uint8_t* arrived, uint8_t* taken, uint8_t* round_number) {
    ring_shift_kernel<<<1, nullptr, stream>>>(input, output, bytes, inbox, arrived, taken, round_number);
}
