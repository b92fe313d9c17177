// Kernels of every form and type. The first argument chooses what is launched, and each core prints a line.
// With -DNEEDS_CLANG the source has something that only clang compiles.
#include <cstring>
#include <string>

#include "device.h"
#include "kernel_operator.h"

#if defined(__DAV_C220_CUBE__) && defined(__DAV_CUBE__) && defined(SPLIT_CORE_CUBE) && !defined(__DAV_VEC__)
#define KIND "cube"
#elif defined(__DAV_C220_VEC__) && defined(SPLIT_CORE_VEC)
#define KIND "vector"
#endif

#ifdef NEEDS_CLANG
struct Dialect {
    template <int>
    void function();
    template <>
    void function<0>() {}
};
#endif

// Both passes have these under one name, with different contents.
struct Printer {
    static constexpr const char* kKinds[] = {KIND, KIND};
    __attribute__((noinline)) [aicore] static void print(const char* name, int value) {
        AscendC::printf("%s: %s %d\n", name, kKinds[value & 1], value);
    }
};

__forceinline__[host, aicore] int twice(int value) { return 2 * value; }

#ifdef NEEDS_CLANG
// Too large for the optimiser to inline by choice. Unless it is inlined, the unused division traps.
__forceinline__[host, aicore] int divide(int divisor, volatile int& counter) {
#pragma unroll
    for (int step = 0; step < 400; ++step) counter = step;
    return counter / divisor;
}
#endif

struct Pair {
    int first, second;
};

extern "C" __global__ __mix__(1, 2) void one_two(int value) { Printer::print("one_two", twice(value)); }
static __global__ __mix__(1, 1) void one_one(GM_ADDR, const int, Pair pair, unsigned int = 0) {
    Printer::print("one_one", pair.second);
}
namespace {
__global__ __cube__ void cube_only(void) { Printer::print("cube_only", 0); }
}  // namespace
__global__ __vector__ void vector_only() { Printer::print("vector_only", 0); }
__global__ __aicore__ void by_macro() {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_0);
    Printer::print("by_macro", 0);
}
__global__ __aicore__ void untyped() { Printer::print("untyped", g_coreType); }

template <int kCubeCores, typename... Values>
__global__ __mix__(kCubeCores, 1) void generic(Values... values) {
    Printer::print("generic", (0 + ... + values));
}
__global__ __cube__ void overloaded(int value) { Printer::print("overloaded", value); }
__global__ __cube__ void overloaded(Pair pair) { Printer::print("overloaded", pair.first); }

// The host's objects are constructed once, and both kinds of core see the same variables.
struct Announcer {
    Announcer() { puts("constructed"); }
} announcer;
int plain_global;
static int static_global;
inline int inline_global;

__global__ __cube__ void set_globals() {
    plain_global = 1, static_global = 20, inline_global = 300;  // sets
}
__global__ __vector__ void get_globals() {
    Printer::print("sum", plain_global + static_global + inline_global);  // gets
}

namespace state {
__BLOCK_LOCAL__ __inline__ int count = 5, pair[2];
}

__global__ __mix__(1, 2) void count_alone() {
    state::count += AscendC::GetBlockIdx() + 1;
    state::pair[1] = state::count;
    AscendC::SyncAll<false>();
    Printer::print("count", state::pair[1]);
}

// The cube core stores a value that a vector core loads, with nothing to order the two.
struct Odd {
    uint8_t bytes[3];
};
struct Large {
    int32_t words[8];
};
struct __attribute__((packed)) Unaligned {
    uint8_t before;
    int32_t value;
};
using Wide = int32_t __attribute__((vector_size(32)));

__attribute__((noinline)) __aicore__ int last_of(Large large) { return large.words[7]; }

template <typename T>
__aicore__ void store(__gm__ int32_t* to, const T& value) {
    *reinterpret_cast<__gm__ T*>(to) = value;  // stores
}

__global__ __mix__(1, 1) void race(__gm__ int32_t* words, int form) {
    if ASCEND_IS_AIC {
        const int32_t own[8] = {form};
        if (form == 0) store(words, form);  // calls store
        if (form == 1) store(words, Odd{{uint8_t(form)}});
        if (form == 2) store(words, Large{{form}});
        if (form == 3) reinterpret_cast<__gm__ Unaligned*>(words)->value = form;
        if (form == 4) store(words, Wide{form});
        if (form == 5) memcpy(words, own, sizeof(int32_t) * form);
        if (form == 6) memset(words, 1, sizeof(int32_t) * form);
        if (form == 7) words[0] += 1;
        if (form == 8) __builtin_memcpy(words, own, 3 * sizeof(int32_t));
        if (form == 9) __builtin_memset(words, 1, 3 * sizeof(int32_t));
        if (form == 10) words[32] = last_of(*reinterpret_cast<__gm__ Large*>(words));
    } else if (form < 10) {
        words[32] = words[0];
    } else {
        words[7] = 1;
    }
}

// Nothing ends the loop. It must stay in the code, for the simulator to find that.
__global__ __cube__ void spin(__gm__ int32_t* words) {
    while (*static_cast<volatile __gm__ int32_t*>(words) == 0) continue;
}

int main(int, char** arguments) {
    Device device;
    const std::string scenario = arguments[1];
    if (scenario == "forms") {
#ifdef NEEDS_CLANG
        volatile int counter = 0;
        divide(0, counter);
#endif
        one_two<<<1, nullptr, device.stream>>>(4);
        one_one<<<1, nullptr, device.stream>>>(nullptr, 1, Pair{2, 3});
        cube_only<<<2, nullptr, device.stream>>>();
        vector_only<<<1, nullptr, device.stream>>>();
        by_macro<<<1, nullptr, device.stream>>>();
        untyped<<<1, nullptr, device.stream>>>();
        generic<0><<<1, nullptr, device.stream>>>(1, 2);
        generic<1><<<1, nullptr, device.stream>>>(1, 2, 4);
        overloaded<<<1, nullptr, device.stream>>>(5);
        overloaded<<<1, nullptr, device.stream>>>(Pair{6, 7});
    } else if (scenario == "globals") {
        set_globals<<<1, nullptr, device.stream>>>();
        get_globals<<<1, nullptr, device.stream>>>();
    } else if (scenario == "block_local") {
        for (int launch = 0; launch < 2; ++launch) count_alone<<<1, nullptr, device.stream>>>();
    } else if (scenario == "race") {
        race<<<1, nullptr, device.stream>>>(device.words, std::stoi(arguments[2]));
    } else if (scenario == "spin") {
        spin<<<1, nullptr, device.stream>>>(device.words);
    }
    device.print(0);
}
