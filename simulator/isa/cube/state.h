// The cube core's registers that last for one block. Those that outlive it are in Modes.
#pragma once

#include "issue.h"
#include "unit_flags.h"

namespace devval_sim::cube {

// The shape of the image that LoadData unfolds.
struct FeatureMap {
    bool is_set;
    uint16_t height;
    uint16_t width;
    uint8_t left_padding;
    uint8_t right_padding;
    uint8_t top_padding;
    uint8_t bottom_padding;
};

// How many matrices a row-major copy out of L0C moves. The units are those of FixpipeParamsV220.
struct ResultMatrices {
    uint16_t count;
    uint16_t source_stride;
    uint16_t destination_stride;
};

// Where the weights of one fractal of L0B belong in a sparse matrix: two bits for each weight.
struct SparseIndices {
    uint8_t bits[kFractalBytes / 4];
    bool is_loaded;  // As of the calls so far, whereas `bits` changes when the pipe runs.
};

// All is zero when a block starts.
struct State {
    FeatureMap feature_maps[2];  // By FmatrixMode.
    bool has_load_repeat;
    AscendC::LoadDataRepeatParam load_repeat;
    bool hf32_ties_go_toward_zero;
    bool was_last_product_large;
    bool has_result_matrices;
    ResultMatrices result_matrices;
    bool has_scalar_scale;
    uint64_t scalar_scale;
    bool has_scale_table;
    View scale_table;
    UnitFlagEvents unit_flag_events;

    // These two arrays follow the struct. Their sizes depend on the chip.
    static uint32_t unit_flag_count() { return divide_up(chip().bytes_of(Memory::kL0C), kUnitFlagBytes); }
    static uint32_t sparse_index_count() { return chip().bytes_of(Memory::kL0B) / kFractalBytes; }
    UnitFlag* unit_flags() { return reinterpret_cast<UnitFlag*>(this + 1); }
    SparseIndices* sparse_indices(View in_l0b) {
        return reinterpret_cast<SparseIndices*>(unit_flags() + unit_flag_count()) +
               (in_l0b.address - start_of(Memory::kL0B)) / kFractalBytes;
    }
};

inline State& state() {
    return *static_cast<State*>(extra_registers(sizeof(State) + State::unit_flag_count() * sizeof(UnitFlag) +
                                                State::sparse_index_count() * sizeof(SparseIndices)));
}

}  // namespace devval_sim::cube
