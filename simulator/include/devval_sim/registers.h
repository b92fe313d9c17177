// The state that the instruction set keeps for one core. The runtime owns it. For each block it zeroes all
// but the modes, which the block inherits from the one that ran on the core before.
#pragma once

#include "devval_sim/definedness_abi.h"
#include "devval_sim/vector_core.h"

namespace devval_sim {

// A few address ranges. Once all are in use, the nearest one grows to cover any further range.
class SpanSet {
  public:
    struct Span {
        uintptr_t start;
        uintptr_t end;
    };

    void add(Span span);
    bool overlaps(Span span) const;
    void clear() { count_ = 0; }

  private:
    static constexpr uint32_t kCapacity = 8;

    uint32_t count_;
    Span spans_[kCapacity];
};

// What AscendC calls have read and written through tensors, and no inserted event has yet ordered.
struct TensorUses {
    bool conflicts_with(SpanSet::Span span, bool writes) const {
        return written.overlaps(span) || (writes && read.overlaps(span));
    }
    void add(SpanSet::Span span, bool writes) { (writes ? written : read).add(span); }
    void clear() {
        read.clear();
        written.clear();
    }

    SpanSet read;
    SpanSet written;
};

enum class Mode : uint8_t {
    kAtomic,
    kAtomicElement,
    kMaskMode,
    kMask,
    kInboundLoops,
    kOutboundLoops,
    kLoadBoundary,
    kLoadPadding,
    kHf32,
    kUnitFlags
};
constexpr int kModeCount = 10;
constexpr uint32_t kModesThatInitSocStateKeeps = bit_set(Mode::kHf32, Mode::kUnitFlags);

// Each field is defined so that zero is its default state.
struct Modes {
    uint64_t masked_off[2];  // The complement of the vector mask.
    bool mask_counts;
    Atomic atomic;
    bool has_atomic_element;
    Element atomic_element;
    bool has_copy_loops[2];  // Inbound and outbound.
    CopyLoops copy_loops[2];
    uint32_t load_boundary;  // This and the next are for the LoadData that unfolds an image.
    uint32_t load_padding;
    bool has_hf32;
    bool has_unit_flags_set;   // In any part of L0C.
    Call setters[kModeCount];  // The call that last set each mode.
};

// Reports that `call` depends on a mode which an earlier block left on.
DEVVAL_SIM_API void report_inherited_mode(Mode mode, Call call);

// The `__ubuf__` arrays whose declarations a block has reached. They lie in that order from the start of UB.
struct UbArrays {
    const void* declarations[kMaxBuffers];
    uint32_t addresses[kMaxBuffers];
    uint32_t count;
    uint32_t end;
};

// What SetDeqScale has set. `bits` are those of a float, the chip's packed parameters, or an offset in UB.
struct Dequantisation {
    enum Form : uint8_t { kUnset, kToHalf, kToBytes, kToBytesByTable } form;
    uint64_t bits;
};

struct ResultRegister {
    // For the work of an instruction that was counted in `unfinished_writers` when it was queued.
    void finish(uint64_t result, OriginId result_origin) {
        value = result;
        origin = result_origin;
        --unfinished_writers;
    }

    uint64_t value;
    OriginId origin;
    uint32_t unfinished_writers;
};

struct Registers : Modes {
    ResultRegister& result(VectorResult kind) { return results[static_cast<int>(kind)]; }

    void note_setter(Mode mode, Call call) {
        setters[static_cast<int>(mode)] = call;
        inherited &= ~(1u << static_cast<int>(mode));
    }

    // Call before `call` uses the mode.
    void use(Mode mode, Call call) const {
        if (inherited >> static_cast<int>(mode) & 1) report_inherited_mode(mode, call);
    }

    bool has_automatic_sync() const { return uninlined_calls == 0 && compiler_switches().auto_sync; }

    uint32_t inherited;  // A bit for each Mode that an earlier block left on, and this one has not set.
    bool has_pad_value;
    uint64_t pad_value;
    Dequantisation dequantisation;
    uint32_t address_registers[kAddressRegisters][kBlocksPerAddressRegister];
    uint8_t set_address_registers;  // One bit for each.
    ResultRegister results[kVectorResultCount];
    bool has_ffts_address;
    PipeState* pipe;
    UbArrays ub_arrays;
    uint8_t raised_events[kPipeCount][kPipeCount];  // By source and target pipe: the ids that SetFlag has
                                                    // set, until WaitFlag.
    // For WaitPreBlock and NotifyNextBlock.
    enum class Turn : uint8_t { kUninitialised, kAwaited, kTaken } turn;
    // What SHMEM last put in UB as the operand of an atomic add.
    const void* staged_address;
    uint64_t staged_operand;

    // For automatic synchronisation. The uses are by queued pipe, and by whether they lie in UB.
    uint32_t uninlined_calls;  // The depth of calls of functions that are marked noinline.
    TensorUses pipe_uses[3][2];
    TensorUses scalar_uses[3][2];

    // These belong to the vector pipe: only its queued work touches them.
    uint8_t compare_mask[32];
    uint8_t compare_mask_undefined[32];
    OriginId compare_mask_origins[32];
    OriginId reduced_origin;
    uint64_t reduced_value;
    uint64_t reduced_index;
};

// Gives a copy to global memory the core's atomic mode.
DEVVAL_SIM_API void apply_atomic_mode(Call call, Copy& copy);

}  // namespace devval_sim
