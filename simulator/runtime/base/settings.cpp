#include "base/settings.h"

#include <strings.h>

#include <algorithm>
#include <cstdlib>

#include "base/events.h"
#include "base/sdk.h"
#include "base/supervisor.h"
#include "base/system.h"
#include "devval_tiling/chip_table.h"

namespace devval_sim {
namespace {

std::string text_variable(const char* name, const char* fallback = "") {
    attach_to_supervisor();
    pe_counters().reached = 1;
    const std::string variable = text("DEVVAL_SIM_%s", name);
    const char* value = getenv(variable.c_str());
    if (!value) value = variable_from_supervisor(variable);
    return value && *value ? value : fallback;
}

int64_t number_variable(const char* name, int64_t fallback, int64_t least = 0) {
    const std::string value = text_variable(name);
    if (value.empty()) return fallback;
    char* end = nullptr;
    const int64_t number = strtoll(value.c_str(), &end, 10);
    if (*end != '\0' || number < least) {
        die("DEVVAL_SIM_%s is '%s'; it must be an integer from %ld up", name, value.c_str(), least);
    }
    return number;
}

devval_tiling::Chip loaded_profile;
Chip loaded_chip;

// The names are replaced only when they change, since callers of aclrtGetSocName keep the pointer.
const char* kept(std::string& storage, const std::string& value) {
    if (storage != value) storage = value;
    return storage.c_str();
}

// The built-in chip of this arch that has this name; failing that, the arch's first. An empty arch is any.
const devval_tiling::Chip& similar_chip(const std::string& name, const std::string& arch) {
    const devval_tiling::Chip* first = nullptr;
    for (const devval_tiling::Chip& known : devval_tiling::kChips) {
        if (!known.simulated || (!arch.empty() && arch != known.arch)) continue;
        if (strcasecmp(name.c_str(), known.soc_version) == 0) return known;
        if (first == nullptr) first = &known;
    }
    if (first == nullptr) die("DEVVAL_SIM_ARCH is '%s', an arch that is not simulated", arch.c_str());
    return *first;
}

// A variable that is not set has the value of the most similar built-in chip.
devval_tiling::Chip read_profile() {
    static std::string soc_version;
    static std::string family;
    const char* usual = sdk_chip().empty() ? devval_tiling::kDefaultProfile : sdk_chip().c_str();
    const std::string name = text_variable("SOC", usual);
    devval_tiling::Chip profile = similar_chip(name, text_variable("ARCH"));
    profile.soc_version = kept(soc_version, text_variable("SOC", profile.soc_version));
    profile.family = kept(family, text_variable("FAMILY", profile.family));
    for (const auto& [variable, member, least] : devval_tiling::kFigures) {
        profile.*member = number_variable(variable, profile.*member, least);
    }
    return profile;
}

void load_chip() {
    const devval_tiling::Chip& profile = loaded_profile = read_profile();
    loaded_chip.soc_version = profile.soc_version;
    loaded_chip.arch = profile.arch;
    loaded_chip.vector_cores = profile.vector_cores;
    loaded_chip.cube_cores = profile.cube_cores;
    const uint64_t local_bytes[kMemoryCount] = {
        profile.ub_bytes,  profile.l1_bytes,         profile.l0a_bytes,           profile.l0b_bytes,
        profile.l0c_bytes, profile.bias_table_bytes, profile.fixpipe_buffer_bytes};
    std::copy_n(local_bytes, kMemoryCount, loaded_chip.local_bytes);
    loaded_chip.cache_line_bytes = profile.cache_line_bytes;
    loaded_chip.memory_bytes = profile.memory_bytes;
    loaded_chip.ub_scratch_bytes = profile.ub_scratch_bytes;
    loaded_chip.fixpipe_reservable_bytes =
        std::max(profile.fixpipe_reservable_bytes, profile.fixpipe_buffer_bytes);
    loaded_chip.compare_needs_whole_repeats = profile.compare_needs_whole_repeats;
    loaded_chip.extended_dtypes = profile.extended_dtypes;
    loaded_chip.mte_atomics_only_add = profile.mte_atomics_only_add;
    loaded_chip.flushes_for_atomics = profile.flushes_for_atomics;
    loaded_chip.pad_value_fills_block = profile.pad_value_fills_block;
    loaded_chip.queue_buffers_hold_events = profile.queue_buffers_hold_events;
    loaded_chip.reduce_fills_masked_groups = profile.reduce_fills_masked_groups;
    loaded_chip.reduce_needs_scratch = profile.reduce_needs_scratch;
    loaded_chip.rows_need_alignment = profile.rows_need_alignment;
    loaded_chip.flag_waits_stall_one_pipe = profile.flag_waits_stall_one_pipe;
    loaded_chip.gather_repeats_wrap = profile.gather_repeats_wrap;
    loaded_chip.needs_ffts_address = profile.needs_ffts_address;
    loaded_chip.vector_calls_need_barriers = profile.vector_calls_need_barriers;
}

}  // namespace

void load_settings() {
    settings.job = text_variable("JOB");
    settings.pe = number_variable("PE", 0);
    settings.n_pes = settings.job.empty() ? 1 : number_variable("N_PES", 1, settings.pe + 1);
    settings.meets_at_shmem = number_variable("MEETS_AT_SHMEM", 0);
    settings.reports_itself = number_variable("REPORTS_ITSELF", 0);
    settings.devices = number_variable("DEVICES", std::max(settings.n_pes, 64));
    settings.checked = number_variable("CHECKED", 1);
    settings.seed = number_variable("SEED", 0);
    settings.skewed = number_variable("SKEWED", 0);
    settings.events_fd = number_variable("EVENTS_FD", -1, -1);
    settings.patient = number_variable("PATIENT", 0);
    settings.switches.auto_sync = number_variable("AUTO_SYNC", 1);
    settings.switches.auto_flush = number_variable("AUTO_FLUSH", 0);
    settings.tasks_file = text_variable("TASKS_FILE");
    settings.coverage_folder = text_variable("COVERAGE_FOLDER");
    settings.trace_folder = text_variable("TRACE_FOLDER");
    settings.trace_limit = number_variable("TRACE_LIMIT", int64_t{2} << 30);
    load_chip();
    select_events_descriptor();
}

int64_t l2_bytes() { return loaded_profile.l2_bytes; }

const Chip& chip() {
    if (!chip_is_fixed) load_chip();
    return loaded_chip;
}

}  // namespace devval_sim

// The tiling API's chips.h asks for this.
extern "C" DEVVAL_SIM_API const devval_tiling::Chip* devval_simulated_chip() {
    if (!devval_sim::chip_is_fixed) devval_sim::load_chip();
    return &devval_sim::loaded_profile;
}
