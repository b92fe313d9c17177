// The file in which one PE records its work for `--estimate`. simulator/timing reads it, and its synthetic.py
// writes such files too.
//
// The file is a series of chunks. The first is the header. A step's programs, and the names that they use,
// come before the step, and steps are in the order in which they ended.
#pragma once

#include "devval_sim/core_kinds.h"
#include "devval_sim/cost.h"

namespace devval_sim::trace {

// A lane does its records in order. Each pipe is one, by its number, and a core's transfer engines are
// another.
constexpr int kScalarLane = 0;
constexpr int kEngineLane = kPipeCount;
constexpr int kLaneCount = kPipeCount + 1;

// `count` pieces of global memory, as in a Range.
struct Rows {
    uint64_t address;
    uint64_t bytes;
    int64_t stride;
    uint32_t count;
    uint32_t
        seen;  // A hash of what a read found, by which the model tells a failed poll from a successful one.
};

// Every dependency between cores, streams or PEs is a counter, which some raise and others wait for.
struct Counter {
    uint64_t key;
    uint64_t count;   // What a wait needs.
    uint32_t parent;  // The index of the record that it belongs to, which may be its own.
};

// Something that a core did. A core's records are in program order, except for the counters of a read or
// write: those are known only once a pipe has run it, so they come later.
struct Record {
    enum Type : uint8_t {
        kCompute,        // `cost`
        kMove,           // `amount` bytes into the local memory `detail`
        kRead,           // `rows` of the PE `id`
        kWrite,          // The same
        kFlush,          // The scalar cache drops the line at `amount`, or with 0 every line
        kLocalAccesses,  // `amount` scalar loads and stores of UB
        kClockReadings,  // `amount` readings of the system counter, with nothing between them
        kSet,            // The event `id` to the pipe `detail`
        kWait,           // The event `id` from the pipe `detail`
        kBarrier,        // The lane waits for its own work; the scalar lane waits for that of all pipes
        kQuiet,          // The scalar lane waits for the engines
        kAwait,          // `counter`
        kRaise,          // `counter`, once the lane's earlier work is complete
        kSpanStart,      // Of the span `amount`
        kSpanEnd,
    };
    enum Flag : uint8_t {
        kSkipsCache = 1,      // The scalar cache on the scalar lane, and L2 on the others.
        kContinues = 2,       // It is a further part of the instruction before it.
        kChangesNothing = 4,  // A write of what was there already.
        kByRoce = 8,
        kWithinLaunch = 16,  // The counter's key means nothing to other launches.
        kWithinTeam = 32,    // The counter is a barrier between PEs.
    };

    Type type;
    uint8_t lane;
    uint8_t flags = 0;
    uint8_t detail = 0;
    uint16_t name = 0;  // Each line of the source has its own.
    uint16_t id = 0;
    union {
        Rows rows = {};
        Cost cost;
        Counter counter;
        uint64_t amount;
    };
};
static_assert(sizeof(Record) == 40);

// The system counter advances by this much with each reading, so that a loop which waits for a time ends.
constexpr int64_t kTicksPerReading = 5;

struct Chunk {
    enum Type : uint64_t {
        kHeader,
        kName,  // A JSON string. Names are numbered from 0, in the order of the file.
        kProgram,
        kStep,
    };

    Type type;
    uint64_t bytes;  // Of what follows.
};

struct Header {
    uint64_t world;  // The same in the files of all PEs that shared memory.
    uint32_t pe;
    uint32_t n_pes;
};

// What one core did in one step. Its records follow.
struct Program {
    uint64_t step;
    uint64_t ub_bytes;  // How much of UB it wrote.
    uint32_t kind;      // A CoreKind.
    uint32_t index;     // Among the launch's cores of that kind.
};

// One execution of a stream's task.
struct Step {
    enum Type : uint8_t {
        kKernel,
        kTransfer,  // It has one program, which needs no core.
        kUntimed,   // An operator that the simulator runs as host code, so that it has no instructions.
        kSync,
    };

    uint64_t number;
    int64_t loop;    // Of a case; -1 in a program.
    uint64_t batch;  // Goes up whenever the host has waited until its device was idle.
    uint64_t awaited_key;
    uint64_t awaited_count;
    uint64_t raised_key;  // 0 for none.
    int32_t stream;
    int32_t device;
    uint32_t blocks;
    uint16_t name;
    uint8_t cores_per_block[kCoreKindCount];
    Type type;
    uint8_t unused[7];
};
static_assert(sizeof(Step) == 72);

}  // namespace devval_sim::trace
