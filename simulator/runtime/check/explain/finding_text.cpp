#include "check/explain/finding_text.h"

#include <algorithm>

#include "base/system.h"
#include "world/world.h"

namespace devval_sim {
namespace {

// A deadlock has a side for each PE, and a page draws only the first few.
constexpr size_t kSidesWithCalls = 16;

template <typename Items, typename ToJson>
std::string json_array(const Items& items, ToJson to_json) {
    std::string json;
    for (const auto& item : items) json += (json.empty() ? "" : ",") + to_json(item);
    return "[" + json + "]";
}

std::string file_and_line_members(SourceLocation& location) {
    location.resolve();
    if (location.file.empty()) return "";
    return text(",\"file\":%s,\"line\":%d", json_string(location.file).c_str(), location.line);
}

std::string json_of_frame(const SourceLocation::Frame& frame) {
    return text(R"({"file":%s,"line":%d,"function":%s})", json_string(frame.file).c_str(), frame.line,
                json_string(frame.function).c_str());
}

std::string json_of_call(const RecentCall* call) {
    const std::string action = text("%s %s", call->location->what.c_str(), call->verb());
    const std::string peer = call->peer == kSeveralPes ? "null" : std::to_string(reported_pe(call->peer));
    return text(R"({"action":%s,"peer":%s%s})", json_string(action).c_str(), peer.c_str(),
                file_and_line_members(*call->location).c_str());
}

// The message's sentences, without who acted and where, which the sides say.
std::vector<std::string> brief_sentences(const Finding& finding) {
    std::string message = finding.message;
    for (const Side& side : finding.sides) {
        const std::string described = side.access->describe();
        for (size_t at; (at = message.find(described)) != std::string::npos;)
            message.replace(at, described.size(), side.access->location->what.c_str());
    }
    std::vector<std::string> sentences;
    for (size_t start = 0; start <= message.size();) {
        const size_t end = std::min(message.find(". ", start), message.size());
        sentences.push_back(message.substr(start, end - start));
        start = end + 2;
    }
    return sentences;
}

std::string action_of(const Side& side) {
    return side.action.empty() ? side.access->location->what.c_str() : side.action;
}

std::string json_of_side(const Side& side, bool with_calls) {
    const Access& access = *side.access;
    std::string json = text("{\"pe\":%d", reported_pe(access.stamp.pe));
    if (access.core >= 0) json += text(",\"core\":%d", index_of_core(access.core));
    if (kind_of_core(access.core) == CoreKind::kCube) json += R"(,"core_kind":"cube")";
    if (access.loop != kNoLoop) json += text(",\"loop\":%ld", access.loop);
    if (side.bytes.allocation) {
        const auto [buffer, offset] = side.bytes.buffer();
        json += text(",\"buffer\":%s,\"offset\":%ld,\"length\":%lu", json_string(buffer).c_str(), offset,
                     side.bytes.length);
    }
    if (access.task && access.task->graph != kNoGraph) json += text(R"(,"graph":"%d")", access.task->graph);
    SharedVector<SourceLocation::Frame> stack = access.location->stack();
    if (!stack.empty() && stack.back().function.empty() && access.location->is_in_kernel && access.task)
        stack.back().function = access.task->location->what;
    json += ",\"stack\":" + json_array(stack, json_of_frame);
    json += file_and_line_members(*access.location);
    if (with_calls)
        json += ",\"awaits\":" +
                json_array(side.awaited_pes, [](int pe) { return std::to_string(reported_pe(pe)); });
    if (with_calls && access.core >= 0)
        json += ",\"recent_calls\":" + json_array(last_calls(access.recent_calls), json_of_call);
    return json + ",\"action\":" + json_string(action_of(side)) + "}";
}

}  // namespace

const char* name_of(Kind kind) {
    static const char* const kNames[] = {
        "data_race",          "stale_signal",        "missed_signal",     "signal_overflow",
        "deadlock",           "collective_mismatch", "out_of_bounds",     "misaligned",
        "uninitialized_read", "use_after_free",      "shared_cache_line", "pipe_sync",
        "capture_violation",  "hardware_limit",      "assertion",         "mode_left_on",
    };
    return kNames[static_cast<int>(kind)];
}

const char* name_of(Severity severity) { return severity == Severity::kError ? "error" : "warning"; }

std::string json_of(const FindingKey& key, const Finding& finding) {
    const std::vector<Side>& sides = finding.sides;
    const std::string sites = json_array(sides, [&](const Side& side) {
        return json_of_side(side, static_cast<size_t>(&side - sides.data()) < kSidesWithCalls);
    });
    const std::string unordered = json_array(finding.unordered, [&](const Access* access) {
        const auto is_it = [&](const Side& side) { return side.access.get() == access; };
        return std::to_string(sides.rend() - std::find_if(sides.rbegin(), sides.rend(), is_it) - 1);
    });
    std::vector<std::string> notes = brief_sentences(finding);
    const std::string title = finding.title.empty() ? notes[0] : finding.title;
    // The further sentences of a deadlock are its sides.
    notes.erase(notes.begin(), key.kind == Kind::kDeadlock ? notes.end() : notes.begin() + 1);
    notes.insert(notes.begin(), finding.notes.begin(), finding.notes.end());
    return text(R"("kind":"%s","severity":"%s","message":%s,"title":%s,"notes":%s,"hint":%s,"sites":%s,)"
                R"("unordered":%s,"culprit":%s)",
                name_of(key.kind), name_of(key.severity), json_string(finding.message).c_str(),
                json_string(title).c_str(), json_array(notes, json_string).c_str(),
                json_string(finding.hint).c_str(), sites.c_str(), unordered.c_str(),
                finding.culprit ? std::to_string(reported_pe(*finding.culprit)).c_str() : "null");
}

std::string plain_text_of(const FindingKey& key, const Finding& finding) {
    std::string plain =
        text("%s: %s: %s\n", name_of(key.severity), name_of(key.kind), finding.message.c_str());
    for (const Side& side : finding.sides) {
        const std::string where = side.access->location->file_and_line();
        plain += text("  %s%s%s: %s\n", where.c_str(), where.empty() ? "" : ": ", side.access->who().c_str(),
                      action_of(side).c_str());
        const SharedVector<SourceLocation::Frame>& stack = side.access->location->stack();
        for (size_t depth = 1; depth < stack.size(); ++depth)
            plain += text("    called from %s:%d\n", stack[depth].file.c_str(), stack[depth].line);
    }
    return finding.hint.empty() ? plain : plain + "  hint: " + finding.hint + "\n";
}

}  // namespace devval_sim
