// Replays the built-in allGather, and prints as JSON what one PE's replays took and how its memory grew.
// Usage: allgather_driver PE N_PES IP_PORT BYTES WARM_UP_LOOPS TIMED_LOOPS

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "acl/acl.h"
#include "shmem.h"

extern "C" int64_t staging_bytes(int32_t n_pes, int64_t window_bytes);
extern "C" void allgather(void* stream, uint8_t* input, uint8_t* output, int64_t bytes, uint8_t* staging,
                          int32_t n_pes, int64_t window_bytes, uint8_t* magic);

namespace {

void check(int status) {
    if (status == 0) return;
    const char* message = aclGetRecentErrMsg();
    fprintf(stderr, "status %d: %s\n", status, message ? message : "the result is wrong");
    exit(1);
}

uint8_t* device_memory(size_t bytes) {
    void* address = nullptr;
    check(aclrtMalloc(&address, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    return static_cast<uint8_t*>(address);
}

// Private and shared pages alike; the checker's state is in the shared ones.
long resident_pages() {
    long pages = 0;
    FILE* file = fopen("/proc/self/statm", "r");
    check(fscanf(file, "%*d %ld", &pages) != 1);
    fclose(file);
    return pages;
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 7) return 2;
    const int pe = atoi(argv[1]), n_pes = atoi(argv[2]), warm_up = atoi(argv[5]), loops = atoi(argv[6]);
    const size_t bytes = atol(argv[4]);
    aclshmemx_init_attr_t attributes;
    attributes.my_pe = pe;
    attributes.n_pes = n_pes;
    attributes.local_mem_size = 64 << 20;
    snprintf(attributes.ip_port, sizeof(attributes.ip_port), "%s", argv[3]);
    aclrtStream stream = nullptr;
    check(aclInit(nullptr));
    check(aclrtSetDevice(pe));
    check(aclrtCreateStream(&stream));
    check(aclshmemx_init_attr(ACLSHMEMX_INIT_WITH_DEFAULT, &attributes));

    uint8_t *input = device_memory(bytes), *output = device_memory(n_pes * bytes), *magic = device_memory(4);
    auto* staging = static_cast<uint8_t*>(aclshmem_calloc(1, staging_bytes(n_pes, bytes)));
    check(aclrtMemset(input, bytes, pe + 1, bytes));
    aclmdlRI graph = nullptr;
    check(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    allgather(stream, input, output, bytes, staging, n_pes, bytes, magic);
    check(aclmdlRICaptureEnd(stream, &graph));

    int32_t round = 0;
    const auto replay = [&](int count) {
        for (int loop = 0; loop < count; ++loop) {
            const int32_t value = ++round * 1024;
            check(aclrtMemcpy(magic, 4, &value, 4, ACL_MEMCPY_HOST_TO_DEVICE));
            check(aclmdlRIExecuteAsync(graph, stream));
            check(aclrtSynchronizeStream(stream));
        }
        aclshmem_barrier_all();
    };
    replay(warm_up);
    const long pages_before = resident_pages();
    const auto start = std::chrono::steady_clock::now();
    replay(loops);
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    const long pages_after = resident_pages();

    std::vector<uint8_t> gathered(bytes);
    for (int owner = 0; owner < n_pes; ++owner) {
        check(aclrtMemcpy(gathered.data(), bytes, output + owner * bytes, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
        check(memcmp(gathered.data(), std::vector<uint8_t>(bytes, owner + 1).data(), bytes));
    }
    printf("{\"seconds\": %.9f, \"pages_before\": %ld, \"pages_after\": %ld}\n", seconds.count() / loops,
           pages_before, pages_after);
    check(aclshmem_finalize());
    check(aclFinalize());
}
