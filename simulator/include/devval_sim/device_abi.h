// The interface between the kernel headers and the simulator's runtime: cores, pipes, launches and findings.
// Every kernel is compiled with this file, so it includes nothing of the C++ library, which is slow to parse.
//
// GM is the device's global memory. core_kinds.h explains the pipes and the local memories, such as UB.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "devval_sim/core_kinds.h"
#include "devval_sim/cost.h"

#define DEVVAL_SIM_API __attribute__((visibility("default")))

namespace devval_sim {

// A line of the user's source. An API function takes `Site site = Site::here()` as its last parameter. A C++
// operator cannot have such a parameter, so it is always inlined and passes `Site{}`: the runtime then finds
// the line in the debug information, as it does for plain loads and stores.
struct Site {
    const char* file = nullptr;
    int line = 0;

    static constexpr Site here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
        return {file, line};
    }
};

// The user's call of an API function, for findings. `name` is a string literal.
struct Call {
    const char* name;
    Site site;
};

constexpr uint64_t round_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

// ---- The chip and the running core

// Local memory is aligned and copied in data blocks of this size. (The "blocks" of a launch are its kernel
// instances.)
constexpr uint32_t kBlockBytes = 32;

// Fields of the profile's `hardware`, which contracts/profile.py explains.
struct Chip {
    uint32_t cores(CoreKind kind) const { return kind == CoreKind::kCube ? cube_cores : vector_cores; }
    uint32_t bytes_of(Memory memory) const { return local_bytes[static_cast<int>(memory)]; }

    const char* soc_version;
    const char* arch;
    uint32_t vector_cores;
    uint32_t cube_cores;
    uint32_t local_bytes[kMemoryCount];  // By Memory.
    uint32_t cache_line_bytes;
    uint64_t memory_bytes;
    uint32_t ub_scratch_bytes;
    uint32_t fixpipe_reservable_bytes;
    bool compare_needs_whole_repeats;
    bool extended_dtypes;
    bool mte_atomics_only_add;
    bool flushes_for_atomics;
    bool pad_value_fills_block;
    bool queue_buffers_hold_events;
    bool reduce_fills_masked_groups;
    bool reduce_needs_scratch;
    bool rows_need_alignment;
    bool flag_waits_stall_one_pipe;
    bool gather_repeats_wrap;
    bool needs_ffts_address;
    bool vector_calls_need_barriers;
};

// Also valid on the host, and before aclInit.
DEVVAL_SIM_API const Chip& chip();

// The switches with which bisheng would have built the kernels; contracts/kernels.py explains them.
struct CompilerSwitches {
    bool auto_sync = true;
    bool auto_flush = false;
};

// Those of the running kernel if the SDK built it, and otherwise those of the run.
DEVVAL_SIM_API const CompilerSwitches& compiler_switches();

struct Registers;

// How the SDK's compiler built an object file.
struct ObjectBuild {
    const char* arch;
    const char* chip;     // The one to simulate if the arch is not the SDK's; otherwise empty.
    bool flushes_at_end;  // Each kernel ends by writing back the scalar cache.
    CompilerSwitches switches;
};

// What the same source gives when it is built for a card.
struct KernelBuild {
    KernelType type = {};
    bool sets_ffts = true;    // The compiler adds code that sets the FFTS address, on a chip that needs one.
    bool is_batched = false;  // `__schedmode__(1)`: a launch starts only when there are cores for all blocks.
    const ObjectBuild* object = nullptr;  // Null if devval built the kernel itself.
};

struct CoreInfo {
    // Local address 0. It is aligned to 4 GiB, so that a UB pointer truncated to 32 bits equals its offset.
    uint8_t* ub;
    uint32_t ub_bytes;  // 0 in a cube core.
    CoreKind kind;
    // These number the launch's cores of that kind. They are its blocks too, unless a block has two of them.
    uint32_t block_index;
    uint32_t block_count;
    uint32_t cores_per_block;
    Registers* registers;       // The instruction set's state; see registers.h.
    uint8_t* system_workspace;  // What GetSysWorkSpacePtr returns; null when a block starts.
    KernelBuild kernel;
};

// The core that runs the caller; null on the host. It does not change during a block.
DEVVAL_SIM_API CoreInfo* current_core();

// Whether the running core is of the kind that the call is for. On the chip the other kind skips the call, so
// this reports a finding only if the kernel starts no core of that kind.
DEVVAL_SIM_API bool runs_on(CoreKind kind, Call call);

// Stands in for the system counter. It tells no time: it counts its readings and the instructions issued.
DEVVAL_SIM_API int64_t system_cycle();

// ---- Launching

// An integer argument of a kernel. Graph capture freezes its value, so a `stale_signal` finding can name it.
struct Argument {
    const char* text;  // As written at the launch; a string literal.
    int64_t value;
};

struct Launch {
    const char* name;  // A string literal; the kernel as written at the launch.
    KernelBuild build;
    uint32_t blocks;
    void* stream;
    void (*run)(void* closure);      // Called once for each core of each execution.
    void (*destroy)(void* closure);  // Called once, when no stream or graph holds the launch; may be null.
    void* closure;
    const Argument* arguments;  // Copied.
    uint32_t argument_count;
    Site site;
};

// Enqueues or captures a kernel. Returns an ACL status, which also becomes the thread's last error.
DEVVAL_SIM_API int launch(const Launch& launch);

// `count` pieces of `bytes` each, whose starts lie `stride` bytes apart.
struct Range {
    const void* address;
    uint64_t bytes;
    uint32_t count = 1;
    int64_t stride = 0;
};

// A stream task that runs as host code, such as an aclnn operator. `run` may touch only the declared ranges.
struct DeviceTask {
    const char* name;  // Copied, as are the ranges.
    void* stream;
    void (*run)(void* closure);
    void (*destroy)(void* closure);
    void* closure;
    const Range* reads;
    uint32_t read_count;
    const Range* writes;
    uint32_t write_count;
};

// Enqueues or captures the task, and returns an ACL status. `destroy` is called after a failure too.
DEVVAL_SIM_API int enqueue(const DeviceTask& task);

// Sets what aclGetRecentErrMsg and aclrtGetLastError give this thread, and returns `status`.
DEVVAL_SIM_API int fail(int status, const char* format, ...) __attribute__((format(printf, 2, 3)));

// ---- Pipes
//
// Work is queued and runs later, so whatever it needs is copied at the call. `what` is a string literal that
// names the user's call in findings. The runtime checks every range against its local memory or allocation,
// and skips work that lies outside memory. The caller must check alignment and operand rules. As on the chip,
// work, events and barriers for a pipe that only the other kind of core has do nothing.

enum class Atomic : uint8_t { kNone, kAdd, kMax, kMin };

enum class Element : uint8_t {
    kInt8,
    kUint8,
    kInt16,
    kUint16,
    kInt32,
    kUint32,
    kInt64,
    kUint64,
    kHalf,
    kBfloat16,
    kFloat,
    kDouble,
};

// Bytes written before and after each piece of a copy. `destination` is where the left padding starts.
struct Padding {
    uint16_t left_bytes = 0;
    uint16_t right_bytes = 0;
    uint8_t element_bytes = 1;
    bool repeat_first_element = false;  // Fill with the piece's first element instead of `value`.
    uint64_t value = 0;
    bool is_arbitrary = false;  // The chip promises no value, so the padding counts as uninitialised.
};

struct Copy {
    void* destination;
    const void* source;
    uint64_t bytes;  // Of one piece.
    uint32_t count = 1;
    int64_t destination_stride = 0;  // From start to start, in bytes.
    int64_t source_stride = 0;
    Atomic atomic = Atomic::kNone;
    Element element = Element::kUint8;  // Matters only to an atomic copy.
    Padding padding = {};
    bool bypasses_l2 = false;  // Only the timing model cares.
};

// A copy from GM belongs on kMte2, one from UB or L1 to GM on kMte3, and UB to UB on kVector.
DEVVAL_SIM_API void copy(Pipe pipe, const Copy& copy, const char* what, Site site);

constexpr uint32_t kMaxClosureBytes = 256;

// Pipe work other than a copy. The closure is copied byte for byte. The checker sees only the declared
// ranges, not the loads and stores inside `run`. Of this file, `run` may call only `report`, `current_core`
// and `read_in_work`. definedness_abi.h has more.
struct Work {
    void (*run)(const void* closure);
    const void* closure;
    uint32_t closure_bytes;
    const Range* reads;
    uint32_t read_count;
    const Range* writes;
    uint32_t write_count;
    bool follows_earlier_work = false;  // As if a barrier of the pipe came before it.
    Atomic atomic = Atomic::kNone;      // Its writes are atomic updates of elements of this type.
    Element element = Element::kUint8;
    // Only the timing model cares for these.
    bool bypasses_l2 = false;
    Cost cost = {};
};

DEVVAL_SIM_API void issue(Pipe pipe, const Work& work, const char* what, Site site);

// GM can have a second address. `copy` resolves that itself, but Work must use the address that this gives.
DEVVAL_SIM_API void* resolve_alias(const void* address, uint64_t bytes);

// For use inside Work::run: a read whose address depends on data, as in a gather. False if out of bounds.
DEVVAL_SIM_API bool read_in_work(const Range& range);

// For use inside Work::run: combines the elements with those at `destination`, as an atomic copy does.
DEVVAL_SIM_API void combine_into(void* destination, const void* source, uint64_t bytes, Atomic operation,
                                 Element element);

// Ids below kHardwareEvents are the chip's own events. For those the runtime reports a second set before the
// wait, a wait that nothing sets, and a set left over when the block ends. The higher ids count their sets,
// and may still be set when the block ends. TQue has one for each buffer. The last is for the order that the
// chip keeps by other means than events.
constexpr uint32_t kHardwareEvents = 8;
constexpr uint32_t kMaxBuffers = 64;
constexpr uint32_t kImplicitEvent = kHardwareEvents + kMaxBuffers;
constexpr uint32_t kEvents = kImplicitEvent + 1;

DEVVAL_SIM_API void set_flag(Pipe from, Pipe to, uint32_t id, Site site);
DEVVAL_SIM_API void wait_flag(Pipe from, Pipe to, uint32_t id, Site site, const char* what = "WaitFlag");
DEVVAL_SIM_API void pipe_barrier(Pipe pipe, Site site);

// Which of a launch's cores take part in a barrier: those of the caller's kind, or all.
enum class Scope : uint8_t { kOneKind, kBothKinds };

// Drains every pipe, then waits for those cores. Traps if the chip cannot hold all blocks at once.
DEVVAL_SIM_API void sync_all(Scope scope, Site site);

// The same for the first `members` cores of the caller's kind, by the software's own means.
DEVVAL_SIM_API void join_blocks_softly(Call call, uint32_t members);
// Traps if the chip cannot hold all blocks at once.
DEVVAL_SIM_API void require_resident_blocks(Call call);

// Who sends a cross-core flag, and who receives it. The numbers are the chip's.
enum class FlagMode : uint8_t {
    kAllOfOneKind,    // The launch's cores of the sender's kind, to each other.
    kVectorsOfBlock,  // The vector cores of one block, to each other.
    kAcrossKinds,     // The cube core of one block to its vector cores, or all those to the cube core.
};
constexpr int kFlagModeCount = 3;

// Flags between the cores of a launch. `arrive` counts this core once `pipe` has done its earlier work.
// `await` holds back the later work of `pipe` until all senders have arrived once more.
constexpr uint32_t kCrossCoreFlags = 16;
DEVVAL_SIM_API void cross_core_arrive(Call call, FlagMode mode, Pipe pipe, uint32_t id);
DEVVAL_SIM_API void cross_core_await(Call call, Pipe pipe, uint32_t id);

// ---- The scalar unit

// A load or store of UB or GM, as GetValue and SetValue make. One that is out of bounds is reported; the
// load then gives zeros. Do not also dereference the pointer.
DEVVAL_SIM_API void scalar_load(void* value, const void* address, uint32_t bytes, const char* what,
                                Site site);
DEVVAL_SIM_API void scalar_store(void* address, const void* value, uint32_t bytes, const char* what,
                                 Site site);

// The same for GM, past the scalar cache.
DEVVAL_SIM_API void uncached_load(void* value, const void* address, uint32_t bytes, const char* what,
                                  Site site);
DEVVAL_SIM_API void uncached_store(void* address, const void* value, uint32_t bytes, const char* what,
                                   Site site);

// Writes back and drops the scalar cache's line at `address`, or with null every line.
DEVVAL_SIM_API void flush_cache(const void* address, Site site);
DEVVAL_SIM_API void preload_line(const void* address, Site site);

// Waits until the scalar unit's earlier accesses to those memories are complete.
DEVVAL_SIM_API void scalar_barrier(bool awaits_gm, bool awaits_ub, Site site);

// ---- Buffers in local memory

// Names a part of local memory for findings, until the block ends. The name is copied.
DEVVAL_SIM_API void name_buffer(const void* address, uint32_t bytes, const char* name, Call call);

// For InitBuffer: fills the buffer with a pattern that makes a read of unwritten data visible. It takes
// effect at once, outside the pipes. The checker regards all local memory as uninitialised when a block
// starts.
DEVVAL_SIM_API void poison_buffer(void* address, uint32_t bytes);

// For AllocTensor: to later work, whatever earlier work wrote in these bytes is uninitialised.
DEVVAL_SIM_API void abandon_contents(const void* address, uint32_t bytes, Call call);

// Zeroed storage that lasts until the block ends, for state whose layout the runtime does not know. Each call
// in one block must ask for the same size.
DEVVAL_SIM_API void* extra_registers(uint32_t bytes);

// ---- Findings and output

enum class Kind : uint8_t {
    kDataRace,
    kStaleSignal,
    kMissedSignal,
    kSignalOverflow,
    kDeadlock,
    kCollectiveMismatch,
    kOutOfBounds,
    kMisaligned,
    kUninitializedRead,
    kUseAfterFree,
    kSharedCacheLine,
    kPipeSync,
    kCaptureViolation,
    kHardwareLimit,
    kAssertion,
    kModeLeftOn,
};

enum class Severity : uint8_t { kWarning, kError };

struct Report {
    Kind kind;
    Severity severity;
    const char* what;
    Site site;
    const char* hint = "";
    const void* address = nullptr;  // With `bytes`, gives the finding its buffer and offset.
    uint64_t bytes = 0;
    Call earlier = {};  // If it has a name, the finding points at this line too.
};

// Works in unchecked runs too. Reports of the same kind, site and format become one finding with a count.
DEVVAL_SIM_API void report(const Report& report, const char* format, ...)
    __attribute__((format(printf, 2, 3)));

// Ends the launch as a device exception does: its stream's next synchronisation fails. Report why first.
[[noreturn]] DEVVAL_SIM_API void trap();

// Writes to standard output. Each line is prefixed with the PE and the core, and written whole.
DEVVAL_SIM_API void print(const char* text, size_t length);

}  // namespace devval_sim
