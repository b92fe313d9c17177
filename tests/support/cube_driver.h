// Runs one snippet of AscendC on a cube core. It is used as snippet_driver.h is.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "acl/acl.h"
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kSliceBytes = 32 * 1024;
constexpr uint32_t kSlices = 3;

// A block's share of the two inputs and of the result, in global memory.
struct Memory {
    GlobalTensor<uint8_t> global[kSlices];
};

// As an allocator would give it.
template <typename T>
LocalTensor<T> at(TPosition position, uint32_t offset = 0, uint32_t bytes = kSliceBytes) {
    const uint32_t address = start_of(devval_sim::memory_of(position)) + offset;
    return LocalTensor<T>({position, {address, address + bytes}, bytes});
}

// `x` and `y` lie in L1 and hold the inputs. Nothing has written the other local tensors.
template <typename X, typename Y, typename Out>
struct Operands {
    Operands(Memory& memory, uint32_t count)
        : x_gm(memory.global[0].ReinterpretCast<X>()),
          y_gm(memory.global[1].ReinterpretCast<Y>()),
          out_gm(memory.global[2].ReinterpretCast<Out>()),
          n(count) {}

    static void sync() { PipeBarrier<PIPE_ALL>(); }

    // These two copy raw bytes along paths that the chip lacks, so that a test sees one instruction alone.
    static void put(const devval_sim::UntypedTensor& to, const devval_sim::UntypedTensor& from) {
        copy_raw(address_of(to), address_of(from), to.address_.dataLen);
    }
    void show(const devval_sim::UntypedTensor& tensor, uint32_t bytes) const {
        copy_raw(out_gm.GetPhyAddr(0), address_of(tensor), bytes);
    }

    static void* address_of(const devval_sim::UntypedTensor& tensor) {
        return devval_sim::this_core().ub + tensor.view().address;
    }
    static void copy_raw(void* to, const void* from, uint32_t bytes) {
        sync();
        devval_sim::copy(devval_sim::Pipe::kMte3, {to, from, bytes}, "the test's copy", Site::here());
        sync();
    }

    // `a` and `b` then hold the inputs.
    void put_inputs() const {
        put(a, x);
        put(b, y);
    }

    LocalTensor<X> x = at<X>(TPosition::A1);
    LocalTensor<Y> y = at<Y>(TPosition::B1, kSliceBytes);
    LocalTensor<X> spare = at<X>(TPosition::A1, 2 * kSliceBytes);
    LocalTensor<X> a = at<X>(TPosition::A2);
    LocalTensor<X> b = at<X>(TPosition::B2);
    LocalTensor<Out> c = at<Out>(TPosition::CO1);
    LocalTensor<Out> bias = at<Out>(TPosition::C2, 0, 1024);
    LocalTensor<uint64_t> table = at<uint64_t>(TPosition::C2PIPE2GM, 0, 2048);
    GlobalTensor<X> x_gm;
    GlobalTensor<Y> y_gm;
    GlobalTensor<Out> out_gm;
    uint32_t n;
};

// Snippets here write their results to global memory themselves, whatever they return.
using Snippet = bool (*)(Memory& memory, uint32_t count);

__global__ __cube__ void run_snippet(Snippet snippet, GM_ADDR data, uint32_t count) {
    Memory memory;
    for (uint32_t slice = 0; slice < kSlices; ++slice)
        memory.global[slice].SetGlobalBuffer(data + (slice * GetBlockNum() + GetBlockIdx()) * kSliceBytes);
    for (uint32_t input = 0; input < 2; ++input)
        DataCopy(at<uint8_t>(TPosition::A1, input * kSliceBytes), memory.global[input], kSliceBytes);
    PipeBarrier<PIPE_ALL>();
    snippet(memory, count);
}

inline int drive(const Snippet* snippets, char** arguments) {
    const uint32_t blocks = atoi(arguments[2]);
    const size_t bytes = (kSlices * blocks + 1) * kSliceBytes;
    auto* host = static_cast<uint64_t*>(calloc(bytes, 1));
    void* device = nullptr;
    if (fread(host, 1, bytes, stdin) != bytes || aclInit(nullptr) || aclrtSetDevice(0) ||
        aclrtMalloc(&device, bytes, ACL_MEM_MALLOC_HUGE_FIRST) ||
        aclrtMemcpy(device, bytes, host, bytes, ACL_MEMCPY_HOST_TO_DEVICE)) {
        return 2;
    }
    run_snippet<<<blocks, nullptr, nullptr>>>(snippets[atoi(arguments[1])], static_cast<uint8_t*>(device),
                                              atoi(arguments[3]));
    const bool failed =
        aclrtSynchronizeDevice() || aclrtMemcpy(host, bytes, device, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
    // The host uses every result, so that an uninitialised one is an error.
    volatile uint64_t checksum = 0;
    for (size_t word = 0; word < bytes / sizeof(*host); ++word) checksum = checksum ^ host[word];
    FILE* result = fopen(arguments[4], "wb");
    fwrite_unlocked(host, 1, bytes, result);
    fclose(result);
    free(host);
    aclrtFree(device);
    aclrtResetDevice(0);
    aclFinalize();
    return failed;
}
