#include "check/access.h"

#include <algorithm>

#include "base/system.h"
#include "check/flags/counters.h"
#include "world/world.h"

namespace devval_sim {

std::string core_name(int core) {
    return text(kind_of_core(core) == CoreKind::kCube ? "cube core %d" : "core %d", index_of_core(core));
}

void Actor::join(const Actor& other) {
    join_counts(*this, other);
    clock.join(other.clock);
    if (!stale || stale->wait->loop != loop) stale = other.stale;
}

Access::Access(const Actor& actor, AccessKind kind, SourceLocation* location)
    : MemoryEvent(actor.clock.stamp(), kind),
      gm_accesses(actor.gm_accesses),
      core(actor.core),
      loop(actor.loop),
      location(location),
      task(actor.task),
      recent_calls(actor.recent_calls) {
    if (kind != AccessKind::kWait && actor.stale && actor.stale->wait->loop == loop) stale = actor.stale;
}

void Access::make_atomic(Element type, bool is_add) {
    element = type;
    adds = is_add;
    // Signed and unsigned integers of one width have the same arithmetic.
    atomic_type = type <= Element::kUint64 ? static_cast<uint8_t>(type) | 1 : static_cast<uint8_t>(type);
}

std::string Access::who() const {
    const int pe = reported_pe(stamp.pe);
    if (core >= 0) return text("PE %d %s", pe, core_name(core).c_str());
    return task ? text("PE %d's stream %d", pe, task->stream) : text("PE %d's host", pe);
}

std::string Access::describe() const {
    std::string description = text("%s by %s", location->what.c_str(), who().c_str());
    if (loop != kNoLoop) description += text(" in loop %ld", loop);
    if (task && task->graph > 0) description += text(" of graph %d", task->graph);
    const std::string where = location->file_and_line();
    return where.empty() ? description : description + " (" + where + ")";
}

Ref<Access> unlinked(const Access& access) {
    Ref<Access> copy = Ref<Access>::make(access);
    copy->stale = nullptr;
    copy->released = {};
    copy->line = nullptr;
    copy->source = copy->carried = nullptr;
    return copy;
}

}  // namespace devval_sim
