// The few untyped operations from which the headers build SHMEM's typed calls. Where SHMEM has a call for
// both kernels and the host, one operation serves both: on the host, it runs as a kernel on SHMEM's own
// stream.
#pragma once

#include "devval_sim/element_types.h"
#include "host_device/shmem_common_types.h"

namespace devval_sim::shmem {

// The unit that moves the data. kDefault picks one for each peer, from those enabled at aclshmemx_init_attr.
enum class Engine : uint8_t { kDefault, kMte, kSdma, kRoce, kUdma };

enum class Direction : uint8_t { kPut, kGet };

// `count` pieces of `bytes`, with strides from start to start.
struct Shape {
    uint64_t bytes;
    uint32_t count = 1;
    int64_t destination_stride = 0;
    int64_t source_stride = 0;
};

// The UB buffer in which MTE stages a copy from GM to GM. A null address means the configured default.
struct Scratch {
    void* address = nullptr;
    uint32_t bytes = 0;
    uint32_t event = 0;
};

struct Transfer {
    Direction direction;
    void* destination;
    const void* source;
    Shape shape;
    int pe;
    bool blocking = false;
    Engine engine = Engine::kDefault;
    Scratch scratch = {};
};

enum class Update : uint8_t { kFetch, kSet, kAdd, kIncrement, kAnd, kOr, kXor, kCompareSwap };

// A value of any type is passed as its bit pattern, in the low bytes of a uint64_t.
struct AtomicUpdate {
    Update update;
    void* address;
    Element element;
    uint64_t value;
    uint64_t expected;
    int pe;
    bool fetches;
    Engine engine;
};

// Whether a wait needs all of its words, any one, or at least one (and then lists all that are satisfied).
enum class Quorum : uint8_t { kAll, kAny, kSome };

// A condition on `count` adjacent words. A word whose `status` is not zero is left out.
struct Condition {
    const void* words;
    Element element;
    size_t count;
    const int* status;
    int comparison;
    uint64_t value;
    const void* values;  // One for each word, in place of `value`; may be null.
    Quorum quorum;
    size_t* indices;  // Filled for kSome.
    bool blocking;
};

constexpr int kEveryPe = -1;

#pragma GCC visibility push(default)

// That of the caller's current instance. Never null; before init, its PE numbers are -1.
aclshmem_device_host_state_t* state();
void* translate(const void* address, int pe, Call call);
// The reverse: from an address in the heap of `pe` to the caller's own. Null after a finding.
void* translate_back(const void* address, int pe, Call call);
// Makes an instance current, for the host or for the rest of the calling block.
int select_instance(uint64_t id, bool has_multi_instance_macro, Call call);
int team_my_pe(int team);
int team_size(int team);
int team_translate(int source_team, int pe, int destination_team);
int configure(Engine engine, uint64_t offset, uint32_t bytes, uint32_t event);

void transfer(const Transfer& transfer, Call call);
void put_with_signal(const Transfer& transfer, void* flag, uint64_t value, int operation, Call call);
void put_value(void* address, uint64_t value, uint32_t bytes, int pe, Call call);
uint64_t get_value(const void* address, uint32_t bytes, int pe, Call call);
uint64_t update(const AtomicUpdate& update, Call call);
void quiet(Engine engine, int pe, Call call);
// Stores a value in UB at `scratch`, and copies it from there to GM.
void store_through_ub(void* address, uint64_t value, uint32_t bytes, Scratch scratch, Call call);

// Requests on the core's SDMA channel. The notify is set once the channel's earlier transfers are complete.
void record_notify(Call call);
void maintain_l2_cache(const void* address, uint64_t bytes, bool prefetches, Call call);

void signal(void* flag, int32_t value, int operation, int pe, Call call);
// Gives 0 or 1 for kAll, an index or SIZE_MAX for kAny, and a count for kSome.
size_t await(const Condition& condition, Call call);
int32_t await_signal(const int32_t* flag, int comparison, int32_t value, Call call);

// All cores of the launch call it, on every PE of the team. With the scope of one kind only the vector cores
// must, and a cube core's call does nothing.
void barrier(int team, bool completes_transfers, Call call, Scope scope = Scope::kBothKinds);
// One core of each PE calls it.
void roce_barrier(int team, bool completes_transfers, Call call);
// Waits for all vector cores of the launch, but does not drain their pipes.
void core_barrier(Call call);

void profile_span(uint32_t id, bool start, Site site);

#pragma GCC visibility pop

// ---- For the typed calls

template <typename T>
inline uint64_t bits_of(T value) {
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    return bits;
}

template <typename T>
inline T value_of(uint64_t bits) {
    T value;
    __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof(T));
    return value;
}

// Every `stride`-th element, as iput and iget take them.
inline Shape strided(size_t element_bytes, size_t count, ptrdiff_t destination_stride,
                     ptrdiff_t source_stride) {
    const auto bytes = static_cast<int64_t>(element_bytes);
    return {element_bytes, static_cast<uint32_t>(count), destination_stride * bytes, source_stride * bytes};
}

}  // namespace devval_sim::shmem

#define DEVVAL_SHMEM_FLAG_TYPES(EACH) \
    EACH(float, float)                \
    EACH(int8, int8_t)                \
    EACH(int16, int16_t)              \
    EACH(int32, int32_t)              \
    EACH(int64, int64_t)              \
    EACH(uint8, uint8_t)              \
    EACH(uint16, uint16_t)            \
    EACH(uint32, uint32_t)            \
    EACH(uint64, uint64_t)            \
    EACH(char, char)

#define DEVVAL_SHMEM_HOST_TYPES(EACH) DEVVAL_SHMEM_FLAG_TYPES(EACH) EACH(double, double)
