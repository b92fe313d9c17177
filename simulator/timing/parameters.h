// The chip's figures. They are the profile's `cost_model`, which contracts/cost_model.py explains.
#pragma once

#include <map>
#include <string>

#include "device/trace_format.h"

namespace devval_sim::timing {

// Every time in the model is in microseconds, and every rate in bytes per microsecond.
using Time = double;

// How fast one pipe moves whole lines of L2.
struct PipeRates {
    double from_hbm;
    double from_l2;
    double to_memory;
};

struct Parameters {
    // `values` has the profile's names and units.
    explicit Parameters(const std::map<std::string, double>& values);

    Time cycle;
    Time counter_tick;
    uint32_t cores[kCoreKindCount];

    Time launch;
    Time core_start;
    Time call;
    Time scalar_access;
    Time core_sync;
    uint64_t scalar_line_bytes;
    uint64_t scalar_cache_bytes;

    Time vector_latency;
    Time cube_latency;
    // By Cost::Rate: for one repeat, and for each of its elements.
    double repeat_cycles[Cost::kMatrixOfFloats + 1] = {};
    double element_cycles[Cost::kMatrixOfFloats + 1] = {};
    uint32_t ub_bank_groups;
    uint32_t ub_bank_span_bytes;
    double read_write_conflict_cycles;
    double move_rates[kMemoryCount];  // Within a core, by the memory that is written.

    Time copy_issue;
    Time hbm_latency;
    Time l2_latency;
    PipeRates pipe_rates[kCoreKindCount];
    uint64_t l2_bytes;
    uint64_t l2_line_bytes;
    double l2_rate;
    double hbm_rate;
    Time same_line;
    Time same_line_window;

    double link_rate;
    double port_rate;
    double roce_rate;
    Time link_latency;
    Time engine_latency;
};

// Prints why the model cannot go on, and exits with status 1.
[[noreturn]] void give_up(const std::string& reason);

}  // namespace devval_sim::timing
