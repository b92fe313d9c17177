// Usage: steps PE N_PES IP_PORT STEP...
// Does the steps in order, and returns 0 whatever the simulator finds.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "acl/acl.h"
#include "kernel_operator.h"
#include "shmem.h"

namespace {

constexpr int kWords = 128;
constexpr int kDescriptors = 64;

__global__ __mix__(0, 1) void store(__gm__ int32_t* words, int index) { words[index] = 1; }

// The checker reports this only when the session ends, since until then the load could turn out to be a poll.
__global__ __mix__(0, 1) void load(__gm__ int32_t* words) { words[kWords / 2] = words[0]; }

__global__ __mix__(0, 1) void pass_on(__gm__ int32_t* flag, bool signals) {
    if (signals) aclshmemx_signal_op(flag, 1, ACLSHMEM_SIGNAL_SET, (aclshmem_my_pe() + 1) % aclshmem_n_pes());
    aclshmem_signal_wait_until(flag, ACLSHMEM_CMP_EQ, 1);
}

void require(bool condition, const char* what) {
    if (condition) return;
    printf("failed: %s\n", what);
    exit(1);
}

void run_ring(int pe, int n_pes, const char* ip_port, aclrtStream stream, bool signals = true) {
    aclshmemx_init_attr_t attributes;
    attributes.my_pe = pe;
    attributes.n_pes = n_pes;
    attributes.local_mem_size = 2 << 20;
    snprintf(attributes.ip_port, sizeof(attributes.ip_port), "%s", ip_port);
    require(aclshmemx_init_attr(ACLSHMEMX_INIT_WITH_DEFAULT, &attributes) == 0, "SHMEM's init");
    auto* flag = static_cast<int32_t*>(aclshmem_calloc(1, 64));
    aclshmem_barrier_all();
    pass_on<<<1, nullptr, stream>>>(flag, signals);
    require(aclrtSynchronizeStream(stream) == 0 && aclshmem_finalize() == 0, "the ring");
}

// Holds a file in the working folder for a while, and fails if another process has it.
void use_scratch_file() {
    require(open("scratch", O_CREAT | O_EXCL, 0600) >= 0, "the file is in use");
    usleep(300'000);
    require(rename("scratch", "result") == 0, "the file is gone");
}

// Its destructor runs after the simulator's exit handler.
struct Aborter {
    bool is_armed = false;
    ~Aborter() {
        if (is_armed) abort();
    }
} aborter;

}  // namespace

// Python calls this one, in a library.
extern "C" int run_steps(int argc, char** argv) {
    aclrtStream stream = nullptr;
    int32_t* words = nullptr;
    for (int index = 4; index < argc; ++index) {
        const auto is = [&](const char* step) { return strcmp(argv[index], step) == 0; };
        if (is("init")) {
            require(aclInit(nullptr) == 0 && aclrtSetDevice(0) == 0 && aclrtCreateStream(&stream) == 0,
                    "init");
            aclrtMalloc(reinterpret_cast<void**>(&words), kWords * sizeof(int32_t),
                        ACL_MEM_MALLOC_HUGE_FIRST);
        } else if (is("good") || is("overrun")) {
            store<<<1, nullptr, stream>>>(words, is("good") ? 0 : kWords);
            aclrtSynchronizeStream(stream);
        } else if (is("replay_good") || is("replay_overrun")) {
            aclmdlRI graph = nullptr;
            aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_RELAXED);
            store<<<1, nullptr, stream>>>(words, is("replay_good") ? 0 : kWords);
            aclmdlRICaptureEnd(stream, &graph);
            aclmdlRIExecuteAsync(graph, stream);
            aclrtSynchronizeStream(stream);
        } else if (is("read_garbage")) {
            load<<<1, nullptr, stream>>>(words);
            aclrtSynchronizeStream(stream);
        } else if (is("ring")) {
            run_ring(atoi(argv[1]), atoi(argv[2]), argv[3], stream);
        } else if (is("unanswered")) {
            run_ring(atoi(argv[1]), atoi(argv[2]), argv[3], stream, false);
        } else if (is("abort")) {
            abort();
        } else if (is("abort_at_exit")) {
            aborter.is_armed = true;
        } else if (is("fail")) {
            return 7;
        } else if (is("close")) {
            for (int number = 3; number < kDescriptors; ++number) close(number);
        } else if (is("reuse")) {
            const int file = open("own_file", O_WRONLY | O_CREAT, 0600);
            for (int number = 3; number < kDescriptors; ++number) dup2(file, number);
        } else if (is("exhaust_descriptors")) {
            const rlimit none{0, 0};
            setrlimit(RLIMIT_NOFILE, &none);
        } else if (is("clearenv")) {
            clearenv();
        } else if (is("scratch_file")) {
            use_scratch_file();
        } else if (is("finalize")) {
            aclFinalize();
        } else if (is("_exit")) {
            _exit(0);
        } else if (is("quick_exit")) {
            quick_exit(0);
        } else if (is("fork")) {
            int status = 0;
            if (fork() == 0) continue;
            wait(&status);
            printf("the child's signal: %d\n", WIFSIGNALED(status) ? WTERMSIG(status) : 0);
            return 0;
        } else if (is("usr1") || is("usr2")) {
            raise(is("usr1") ? SIGUSR1 : SIGUSR2);
        } else if (is("kill") || is("stop")) {
            raise(is("kill") ? SIGKILL : SIGSTOP);
        } else {
            require(is("pause"), argv[index]);
            for (;;) pause();
        }
    }
    printf("all steps done\n");
    return 0;
}

int main(int argc, char** argv) { return run_steps(argc, argv); }
