#include "undefined/uses.h"

#include "base/system.h"
#include "check/deferred_findings.h"
#include "check/flags/suspects.h"
#include "undefined/sources.h"
#include "world/world.h"

namespace devval_sim {
namespace {

using Cause = UndefinedSource::Cause;

Ref<Access> access_at(const CodePoint& point) {
    Ref<Access> access = Ref<Access>::make(Actor(), AccessKind::kRead, point.location);
    access->stamp.pe = point.pe;
    access->core = point.core;
    return access;
}

// As in "DataCopy (ring.cpp:12)".
std::string call_at(const CodePoint& point) {
    const std::string where = point.location->file_and_line();
    return point.location->what.c_str() + (where.empty() ? "" : " (" + where + ")");
}

struct Explanation {
    std::string source;  // Continues "they come from".
    const char* action;  // Of the source's line.
    const char* hint;
};

Explanation explain(const UndefinedSource& source) {
    const char* buffer = source.buffer.c_str();
    switch (source.cause) {
        case Cause::kAllocation:
            return {
                text("bytes of %s on PE %d that nothing had written", buffer, reported_pe(source.made_at.pe)),
                "allocates them",
                "new device memory and the symmetric heap hold garbage: clear them with aclrtMemset or "
                "aclshmem_calloc, and pass a barrier before a peer uses them"};
        case Cause::kLocalMemory:
            return {
                text("bytes of %s that the block had not written", buffer), "reserves them",
                source.memory == Memory::kUb
                    ? "local memory holds garbage when a block starts: clear it with Duplicate, or leave the "
                      "unwritten part out of the count or mask"
                    : "local memory holds garbage when a block starts: give Mmad the true k, set "
                      "cmatrixInitVal "
                      "in the first Mmad of a result, and copy out only the rows and columns that were "
                      "loaded"};
        case Cause::kQueueBuffer:
            return {text("bytes of a queue buffer that nothing had written since %s",
                         call_at(source.made_at).c_str()),
                    "hands them out",
                    "AllocTensor promises nothing of a tensor's contents: write them each time, or keep "
                    "lasting data in a TBuf"};
        case Cause::kPoison:
            return {
                text("bytes of %s that nothing had written in that loop", buffer), "",
                "outputs, intermediates and workspaces are poisoned before each loop: clear what a kernel "
                "adds to, or declare the output inout"};
        case Cause::kPadding:
            return {text("the padding of %s", call_at(source.made_at).c_str()), "pads with arbitrary values",
                    "set isPad and a paddingValue, or leave the padding out of the count or mask"};
        case Cause::kFractalRest:
            return {text("the part of a fractal beyond the window of %s", call_at(source.made_at).c_str()),
                    "leaves it unspecified", "keep Mmad's k, and what Fixpipe copies, within the window"};
        case Cause::kScratch:
            break;
    }
    return {text("the scratch buffer of %s", call_at(source.made_at).c_str()), "overwrites its scratch",
            "give the call a scratch buffer of its own"};
}

Finding compose(const Undefined& state, const Side& use, const std::string& action) {
    const Explanation explanation = explain(*state.source);
    Finding finding{"", {}, explanation.hint};
    std::string route;
    const auto add_side = [&](const CodePoint& point, const char* does) {
        if (!point.location || point.location == use.access->location) return false;
        finding.sides.push_back({access_at(point), {}, text("%s %s", point.location->what.c_str(), does)});
        return true;
    };
    add_side(state.source->made_at, explanation.action);
    if (add_side(state.first_read, "reads them first")) route = ", by way of " + call_at(state.first_read);
    if (state.last_store.location != state.first_read.location &&
        add_side(state.last_store, "stores the result"))
        route += (route.empty() ? ", by way of " : " and ") + call_at(state.last_store);
    finding.sides.push_back(use);
    finding.message =
        text("%s %s uninitialised data%s; it comes from %s%s", use.access->describe().c_str(), action.c_str(),
             use.bytes.allocation ? (" in " + use.bytes.describe()).c_str() : "", explanation.source.c_str(),
             route.c_str());
    return finding;
}

// Whether a write that is ordered before `clock`, or one that the history has forgotten, gave it a value.
bool was_written_before(const Bytes& flag, const Clock& clock) {
    const VersionChain* chain = flag.allocation->flags.history.at(flag.offset);
    if (!chain || chain->base) return true;
    return std::any_of(chain->versions.begin(), chain->versions.end(), [&](const Ref<Version>& version) {
        return !version->write->adds && version->write->is_before(clock, flag.interval());
    });
}

}  // namespace

void report_undefined_use(const Undefined& state, const Side& use, const std::string& action,
                          Severity severity) {
    // The first read is the line to mend, so all uses of what it read are one finding.
    SourceLocation* first_read = state.first_read.location ? state.first_read.location : use.access->location;
    const FindingKey key{Kind::kUninitializedRead, severity, first_read, state.source->made_at.location};
    if (!is_new_deferral(first_read, severity == Severity::kError ? key.second : first_read)) return;
    defer_finding([=] {
        const bool has_raced = first_read->has_raced || (state.first_read.location &&
                                                         has_suspected_race(*access_at(state.first_read)));
        if (!has_raced) raise(key, [&] { return compose(state, use, action); });
    });
}

void check_flag_initialised(const Bytes& flag, const Ref<Access>& wait, const Clock& clock) {
    std::optional<Undefined> state;
    flag.allocation->undefined.look(flag.interval(),
                                    [&](const Interval&, const Undefined& found) { state = found; });
    if (!state && was_written_before(flag, clock)) return;
    if (!state) state.emplace();
    if (!state->source) state->source = source_of_new(flag);
    // A race on the flag is no reason for it to be uninitialised, so nothing can explain this away.
    raise({Kind::kUninitializedRead, Severity::kError, wait->location, state->source->made_at.location},
          [&] { return compose(*state, {wait, flag}, "may take for its signal the"); });
}

}  // namespace devval_sim
