#include "device/inherited_modes.h"

#include <algorithm>

#include "device/device.h"

namespace devval_sim {
namespace {

struct ModeText {
    const char* name;
    const char* reset;  // The call that a kernel should make before it ends; null if it need not make one.
};

constexpr ModeText kModeTexts[kModeCount] = {
    {"the atomic mode", "SetAtomicNone()"},
    {"the element type of atomic copies", nullptr},
    {"the counter mode of the vector mask", "SetMaskNorm()"},
    {"the vector mask", nullptr},
    {"the loop mode of copies into UB", "ResetLoopModePara()"},
    {"the loop mode of copies out of UB", "ResetLoopModePara()"},
    {"the boundary of LoadData", "SetLoadDataBoundary(0)"},
    {"the padding value of LoadData", nullptr},
    {"the HF32 mode", "SetHF32Mode(HF32Mode::DISABLE)"},
    {"a unit flag of L0C", "Fixpipe with unitFlag 3 on the whole result, or SetFixPipeConfig(result, true),"},
};

bool is_on(const Modes& modes, int mode) {
    const bool by_mode[kModeCount] = {
        modes.atomic != Atomic::kNone,
        modes.has_atomic_element,
        modes.mask_counts,
        (modes.masked_off[0] | modes.masked_off[1]) != 0,
        modes.has_copy_loops[0],
        modes.has_copy_loops[1],
        modes.load_boundary != 0,
        modes.load_padding != 0,
        modes.has_hf32,
        modes.has_unit_flags_set,
    };
    return by_mode[mode];
}

bool needs_reset(const Modes& modes) {
    for (int mode = 0; mode < kModeCount; ++mode) {
        if (kModeTexts[mode].reset && is_on(modes, mode)) return true;
    }
    return false;
}

}  // namespace

void InheritedModes::take(Registers& registers) {
    if (free_cores_.empty()) return;
    auto core = std::find_if(free_cores_.begin(), free_cores_.end(), needs_reset);
    if (core == free_cores_.end()) --core;
    static_cast<Modes&>(registers) = *core;
    free_cores_.erase(core);
    for (int mode = 0; mode < kModeCount; ++mode)
        registers.inherited |= uint32_t{is_on(registers, mode)} << mode;
}

void InheritedModes::put_back(const Registers& registers) {
    Modes& modes = free_cores_.emplace_back(registers);
    for (int mode = 0; mode < kModeCount; ++mode) {
        if (!is_on(modes, mode) || registers.inherited >> mode & 1) continue;
        // The kernel's library, which holds these strings, may be unloaded before they are needed.
        Call& setter = modes.setters[mode];
        setter.name = lasting(setter.name);
        if (setter.site.file) setter.site.file = lasting(setter.site.file);
    }
}

void InheritedModes::report_those_left_on() const {
    for (const Modes& modes : free_cores_) {
        for (int mode = 0; mode < kModeCount; ++mode) {
            const ModeText& about = kModeTexts[mode];
            if (!about.reset || !is_on(modes, mode)) continue;
            const Call& setter = modes.setters[mode];
            const Ref<Access> access = untracked_access(device->host, {setter.name, setter.site});
            raise({Kind::kModeLeftOn, Severity::kWarning, access->location}, [&] {
                return Finding{text("%s at %s turns on %s, and its kernel ends with it on; it stays on for "
                                    "whichever kernel runs on that core next",
                                    setter.name, access->location->file_and_line().c_str(), about.name),
                               {{access}},
                               text("call %s before the kernel ends", about.reset)};
            });
        }
    }
}

void report_inherited_mode(Mode mode, Call call) {
    const Origin origin = DEVVAL_SIM_ORIGIN(call.name, call.site);
    const CoreCall core(origin);
    const ModeText& about = kModeTexts[static_cast<int>(mode)];
    const Call& setter = core->info.registers->setters[static_cast<int>(mode)];
    const Origin earlier{setter.name, setter.site};
    const char* at_start = kModesThatInitSocStateKeeps & bit_set(mode)
                               ? ""
                               : ", and begin this one with InitSocState() or a TPipe";
    const std::string hint = about.reset
                                 ? text("call %s before the earlier kernel ends%s", about.reset, at_start)
                                 : "set it in this kernel before the call";
    core->report(Kind::kModeLeftOn, Severity::kError, origin,
                 text("depends on %s, which an earlier block on this core set with %s and left on",
                      about.name, setter.name),
                 hint.c_str(), &earlier);
}

}  // namespace devval_sim
