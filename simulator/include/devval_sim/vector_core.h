// The interface between the AscendC headers and the simulated vector core. The headers only describe a call.
// The code that checks and computes it is compiled once, into the runtime, so that a kernel builds quickly.
#pragma once

#include "devval_sim/modes.h"
#include "devval_sim/type_rules.h"

namespace devval_sim {

constexpr uint32_t kRepeatBytes = 256;

// A local address, and the end of the buffer that it belongs to; 0 where that is unknown. In UB, the local
// address is the offset.
struct View {
    uint32_t address = 0;
    uint32_t end = 0;
};

// As a kernel spells the type.
DEVVAL_SIM_API const char* name_of(Element element);

// Each of these returns false after reporting a finding, if the call breaks the rule.
DEVVAL_SIM_API bool check_aligned(Call call, const char* role, View view, uint32_t alignment = kBlockBytes);
// An overrun gives false only if it leaves the memory: within that the access goes ahead, as on the chip. The
// result is also false on a kind of core that lacks the memory, which skips the call.
DEVVAL_SIM_API bool check_extent(Call call, const char* role, View view, uint64_t bytes,
                                 Memory memory = Memory::kUb);

// ---- Scalar access

DEVVAL_SIM_API void load_element(Call call, View tensor, uint64_t index, void* value, uint32_t bytes);
DEVVAL_SIM_API void store_element(Call call, View tensor, uint64_t index, const void* value, uint32_t bytes);

// Call before any other scalar access through a tensor. Inserts the events that the vendor's compiler would.
DEVVAL_SIM_API void synchronise_element(const void* address, uint32_t bytes, bool writes, Site site);

// ---- Buffers and queues

struct Route {
    Pipe producer;
    Pipe consumer;
};

// Local addresses from which buffers are allocated in order: a whole memory for a TPipe, a slice for a
// TBufPool.
struct LocalRegion {
    uint32_t start = 0;
    uint32_t next = 0;
    uint32_t end = 0;
    uint64_t buffers = 0;  // One bit for each entry of PipeState::buffers that came from this region.
};

struct Queue {
    Route route;
    uint8_t depth;  // 0 for a queue without FIFO order, where DeQue is told which tensor to take.
    uint8_t first_buffer = 0;
    uint8_t buffer_count = 0;
    uint8_t cursor = 0;
    uint8_t queued = 0;
    uint8_t order[kMaxBuffers] = {};
};

struct Buffer {
    enum State : uint8_t { kFree, kHeld, kQueued };

    uint32_t address;
    uint32_t bytes;
    int32_t user_tag;
    Route route;
    State state;
    bool release_pending;  // FreeTensor has set an event that nothing has waited for yet.
    uint8_t held_event;    // As a bit: the chip's event id that it holds while queued, or after FreeTensor.
};

struct PipeState {
    void* owner;  // The TPipe.
    const LocalRegion* ub_region;
    uint64_t used_buffers = 0;
    // By source and target pipe, a bit for each event id: all that are taken, and those that buffers hold.
    uint8_t events_in_use[kPipeCount][kPipeCount] = {};
    uint8_t events_of_buffers[kPipeCount][kPipeCount] = {};
    Buffer buffers[kMaxBuffers];
};

DEVVAL_SIM_API LocalRegion whole_memory(Memory memory);
DEVVAL_SIM_API void open_pipe(PipeState& pipe, LocalRegion (&regions)[kMemoryCount], void* owner, Site site);
DEVVAL_SIM_API void close_pipe(PipeState& pipe, bool drain, Site site);
DEVVAL_SIM_API void* current_pipe();
DEVVAL_SIM_API void reset_region(LocalRegion& region, Site site);
DEVVAL_SIM_API View reserve(Call call, LocalRegion& region, uint64_t bytes, const char* label);
DEVVAL_SIM_API View init_buffer(LocalRegion& region, uint64_t bytes, Site site);
DEVVAL_SIM_API void init_queue(LocalRegion& region, Queue& queue, uint32_t count, uint64_t bytes, Site site);
// The same at an address that the caller chooses in the region. A queue's buffers are placed from index 0 up.
DEVVAL_SIM_API View place_buffer(LocalRegion& region, uint32_t address, uint64_t bytes, Site site);
DEVVAL_SIM_API void place_queue_buffer(LocalRegion& region, Queue& queue, uint32_t index, uint32_t address,
                                       uint64_t bytes, Site site);
DEVVAL_SIM_API int32_t free_event(Route route, bool take, Site site);
DEVVAL_SIM_API void release_event(Route route, int32_t id);

// A buffer's number, here and below, is -1 for a tensor that no queue made.
DEVVAL_SIM_API int32_t allocate_buffer(Queue& queue, bool keeps_contents, Site site);
DEVVAL_SIM_API bool enqueue_buffer(Queue& queue, int32_t buffer, Route route, Site site);
DEVVAL_SIM_API int32_t dequeue_buffer(Queue& queue, int32_t buffer, Route route, Site site);
DEVVAL_SIM_API void free_buffer(Queue& queue, int32_t buffer, Site site);
DEVVAL_SIM_API bool has_idle_buffer(const Queue& queue);
DEVVAL_SIM_API void await_releases(const Queue& queue, Site site);

// ---- Copies

enum class Direction : uint8_t { kInbound, kOutbound, kLocal };

// `local` is the core's side. In a local copy it is the destination, and `local_source` the source.
struct Transfer {
    Direction direction;
    View local;
    const void* global;
    View local_source;
    Element element;
    uint32_t element_bytes;
    bool bypasses_l2 = false;
};

constexpr int64_t kMaxPieces = 4095;

// `count` pieces of `length`, with gaps between them. The units depend on the call.
struct Bursts {
    uint64_t count;
    uint64_t length;
    int64_t source_gap;
    int64_t destination_gap;
};

// One axis of a tensor of `size`: from `first` to `last`, bursts with `gap` elements between them. A burst
// counts blocks on the innermost axis, which comes first, and is one element on the others.
struct Slice {
    uint32_t first;
    uint32_t last;
    uint32_t gap;
    uint32_t burst;
    uint32_t size;
};

constexpr uint32_t kMaxRank = 8;

// Matrices that lie in UB as strips of 16 columns (NZ), and go to global memory row by row (ND). The strides
// are from start to start, in the units of Nz2NdParamsFull.
struct Fractals {
    uint32_t matrices;
    uint32_t rows;
    uint32_t columns;
    uint32_t source_matrix_stride;
    uint32_t source_strip_stride;
    uint32_t destination_row_stride;
    uint32_t destination_matrix_stride;
};

struct PadRequest {
    bool has_value = false;
    uint8_t left = 0;
    uint8_t right = 0;
    uint64_t value = 0;
    bool is_compact = false;  // The pieces follow one another in UB, and only the last is padded.
};

// Arch 3510 can repeat every later copy in one direction in two nested loops. Index 0 is the inner loop, and
// strides are in bytes.
struct CopyLoops {
    uint32_t counts[2];
    uint64_t source_strides[2];
    uint64_t destination_strides[2];
};

DEVVAL_SIM_API void copy_contiguous(Call call, const Transfer& transfer, uint64_t bytes);
DEVVAL_SIM_API void copy_blocks(Call call, const Transfer& transfer, const Bursts& bursts);
DEVVAL_SIM_API void copy_padded(Call call, const Transfer& transfer, const Bursts& bursts, PadRequest pad);
DEVVAL_SIM_API void copy_slices(Call call, const Transfer& transfer, const Slice* destination,
                                const Slice* source, uint32_t rank);
DEVVAL_SIM_API void copy_out_of_fractals(Call call, const Transfer& transfer, const Fractals& fractals);
DEVVAL_SIM_API void set_copy_loops(Call call, Direction direction, const CopyLoops* loops);

// ---- Vector instructions

// Which elements an instruction covers. The chip works in repeats: runs of kRepeatBytes under one mask.
struct Extent {
    enum Form : uint8_t {
        kCount,     // The first `low` elements.
        kLeading,   // The first `low` of each repeat.
        kBits,      // Those of each repeat whose bit is set.
        kRegister,  // As SetVectorMask left it.
        kWhole,     // All of each repeat, whatever the mask.
    };

    Form form;
    int64_t repeats;
    uint64_t low;
    uint64_t high;
    int64_t max_repeats = UINT8_MAX;  // More only for the calls that issue several instructions.
};

// Strides are in blocks of 32 bytes. The count form ignores them.
struct Operand {
    View view;
    Element element = Element::kUint8;
    uint32_t block_stride = 1;
    uint32_t repeat_stride = 8;
};

enum class VectorOp : uint8_t {
    // Of two sources.
    kAdd,
    kSub,
    kMul,
    kDiv,
    kMax,
    kMin,
    kAnd,
    kOr,
    kXor,
    kShiftLeft,
    kShiftRight,
    kShiftRightRounded,
    kAddRelu,
    kSubRelu,
    kLeakyRelu,
    kPower,
    kFmod,
    kHypot,
    kSwish,
    kGeGlu,
    kReGlu,
    // Of two sources and a float in the scalar.
    kSwiGlu,
    // Of two sources and what the destination held.
    kMulAddDst,
    kFusedMulAdd,
    kFusedMulAddRelu,
    // Of one source.
    kCopy,
    kNot,
    kAbs,
    kNeg,
    kRelu,
    kExp,
    kLn,
    kLog2,
    kLog10,
    kSqrt,
    kRsqrt,
    kReciprocal,
    kSign,
    kFloor,
    kCeil,
    kRint,
    kTrunc,
    kFrac,
    kSin,
    kCos,
    kTan,
    kAsin,
    kAcos,
    kAtan,
    kSinh,
    kCosh,
    kTanh,
    kAsinh,
    kAcosh,
    kAtanh,
    kErf,
    kErfc,
    kLgamma,
    kSigmoid,
    kSilu,
    kGelu,
    kFasterGelu,
};

// A vector instruction. One source may be `scalar`, which holds the bits of a value of the source's type.
struct Instruction {
    enum Sources : uint8_t { kScalarOnly, kOne, kTwo, kTensorScalar, kScalarTensor };

    Call call;
    TypeRule rule;
    Sources sources;
    Extent extent;
    Operand destination;
    Operand first = {};
    Operand second = {};
    uint64_t scalar = 0;
    bool scalar_is_second = false;  // The scalar is read from the first element of `second` instead.
};

// The registers that list the blocks of a transpose.
constexpr uint32_t kAddressRegisters = 8;
constexpr uint32_t kBlocksPerAddressRegister = 8;

enum class Rounding : uint8_t { kDefault, kNearestEven, kDown, kUp, kNearestAway, kTowardZero, kOdd };

// Reports an argument outside the range that its field of the instruction holds.
DEVVAL_SIM_API bool check_limit(Call call, const char* parameter, int64_t value, int64_t least, int64_t most);

DEVVAL_SIM_API void set_mask(Call call, const Extent& extent);
DEVVAL_SIM_API void elementwise(const Instruction& instruction, VectorOp operation);
DEVVAL_SIM_API void copy_repeats(const Instruction& instruction);
// Leaves garbage at the start of a library call's scratch buffer, as the chip would.
DEVVAL_SIM_API void overwrite_scratch(Call call, View scratch, uint32_t bytes);
DEVVAL_SIM_API void cast(const Instruction& instruction, Rounding rounding);

// Between half and 4-bit integers, of which each byte of the other operand holds two.
DEVVAL_SIM_API void cast_nibbles(const Instruction& instruction, Rounding rounding);

// What the last instruction of a kind has left in a register, for the scalar unit to read.
enum class VectorResult : uint8_t {
    kExtreme,       // The bits of a maximum or minimum, and its index in the upper half.
    kKeptCount,     // How many elements a GatherMask kept.
    kMergedCounts,  // How many records a merge took from each of its four lists, in 16 bits each.
};
constexpr int kVectorResultCount = 3;

// The first reports a read that the kernel has not ordered after the instruction. The second waits for it.
DEVVAL_SIM_API uint64_t read_result(Call call, VectorResult kind);
DEVVAL_SIM_API uint64_t await_result(Call call, VectorResult kind);

}  // namespace devval_sim
