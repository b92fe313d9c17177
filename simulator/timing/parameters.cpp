#include "parameters.h"

#include <cstdio>
#include <cstdlib>

namespace devval_sim::timing {

void give_up(const std::string& reason) {
    fprintf(stderr, "%s\n", reason.c_str());
    exit(1);
}

Parameters::Parameters(const std::map<std::string, double>& values) {
    const auto value = [&](const char* name) {
        const auto entry = values.find(name);
        if (entry == values.end()) give_up(std::string("the parameter ") + name + " is missing");
        return entry->second;
    };
    const auto cycles = [&](const char* name) { return value(name) * cycle; };
    const auto per_cycle = [&](const char* name) { return value(name) / cycle; };
    const auto gb_s = [&](const char* name) { return value(name) * 1000; };
    constexpr int kVector = static_cast<int>(CoreKind::kVector);
    constexpr int kCube = static_cast<int>(CoreKind::kCube);
    constexpr double kRepeatBytes = 256;

    cycle = 1 / value("clock_mhz");
    counter_tick = 1 / value("counter_ticks_per_us");
    cores[kVector] = value("vector_cores");
    cores[kCube] = value("cube_cores");

    launch = cycles("launch_cycles");
    core_start = cycles("core_start_cycles");
    call = cycles("call_cycles");
    scalar_access = cycles("scalar_access_cycles");
    core_sync = cycles("core_sync_cycles");
    scalar_line_bytes = value("scalar_line_bytes");
    scalar_cache_bytes = value("scalar_cache_bytes");

    vector_latency = cycles("vector_latency_cycles");
    cube_latency = cycles("cube_latency_cycles");
    const double vector_repeat_cycles = kRepeatBytes / value("vector_bytes_per_cycle");
    repeat_cycles[Cost::kBasic] = vector_repeat_cycles;
    repeat_cycles[Cost::kTwoPass] = 2 * vector_repeat_cycles;
    repeat_cycles[Cost::kReduction] = value("reduction_repeat_cycles");
    repeat_cycles[Cost::kBlockGather] = value("block_gather_repeat_cycles");
    repeat_cycles[Cost::kLibrary] = value("library_repeat_cycles");
    repeat_cycles[Cost::kMatrix] = value("fractal_cycles");
    repeat_cycles[Cost::kMatrixOfFloats] = value("float_fractal_cycles");
    element_cycles[Cost::kTranscendental] = 1 / value("transcendentals_per_cycle");
    element_cycles[Cost::kGather] = 1 / value("gathered_per_cycle");
    element_cycles[Cost::kSort] = 1 / value("sorted_per_cycle");
    ub_bank_groups = value("ub_bank_groups");
    ub_bank_span_bytes = value("ub_bank_span_bytes");
    read_write_conflict_cycles = value("read_write_conflict_cycles");
    for (double& rate : move_rates) rate = per_cycle("to_table_bytes_per_cycle");
    move_rates[static_cast<int>(Memory::kUb)] = per_cycle("vector_bytes_per_cycle");
    move_rates[static_cast<int>(Memory::kL1)] = per_cycle("to_l1_bytes_per_cycle");
    move_rates[static_cast<int>(Memory::kL0A)] = per_cycle("to_l0a_bytes_per_cycle");
    move_rates[static_cast<int>(Memory::kL0B)] = per_cycle("to_l0b_bytes_per_cycle");

    copy_issue = cycles("copy_issue_cycles");
    hbm_latency = cycles("copy_latency_cycles");
    l2_latency = cycles("l2_latency_cycles");
    pipe_rates[kVector] = {per_cycle("hbm_to_ub_bytes_per_cycle"), per_cycle("l2_to_ub_bytes_per_cycle"),
                           per_cycle("from_ub_bytes_per_cycle")};
    pipe_rates[kCube] = {per_cycle("hbm_to_l1_bytes_per_cycle"), per_cycle("l2_to_l1_bytes_per_cycle"),
                         per_cycle("from_cube_bytes_per_cycle")};
    l2_bytes = value("l2_bytes");
    l2_line_bytes = value("l2_line_bytes");
    l2_rate = gb_s("l2_gb_s");
    hbm_rate = gb_s("hbm_gb_s");
    same_line = cycles("same_line_cycles");
    same_line_window = cycles("same_line_window_cycles");

    link_rate = gb_s("link_gb_s");
    port_rate = gb_s("port_gb_s");
    roce_rate = gb_s("roce_gb_s");
    link_latency = value("link_latency_us");
    engine_latency = value("engine_latency_us");
}

}  // namespace devval_sim::timing
