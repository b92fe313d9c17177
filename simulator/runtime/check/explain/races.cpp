#include "check/explain/races.h"

#include "base/settings.h"
#include "base/system.h"
#include "check/flags/limits.h"

namespace devval_sim {
namespace {

struct Race {
    const Ref<Access>& earlier;
    const Ref<Access>& later;
    const Bytes& bytes;

    // The write, or the later of two writes; and the other side.
    const Ref<Access>& writer() const { return later->writes() ? later : earlier; }
    const Ref<Access>& other() const { return later->writes() ? earlier : later; }
};

Finding plain_race(const Race& race) {
    Finding finding{text("%s %s %s, which %s %s; nothing orders the two", race.later->describe().c_str(),
                         verb_of(*race.later), race.bytes.describe().c_str(),
                         race.earlier->describe().c_str(), verb_of(*race.earlier)),
                    {side_of(race.earlier, race.bytes), side_of(race.later, race.bytes)}};
    const Access& earlier = *race.earlier;
    const Access& later = *race.later;
    const auto actor = [&](const Access& access) {
        const bool is_one_core = earlier.stamp.same_actor(later.stamp);
        return is_one_core ? std::string(access.location->what.c_str()) : access.who();
    };
    finding.title = text("%s %s %s while %s %s it", actor(later).c_str(), verb_of(later),
                         race.bytes.describe_address().c_str(), actor(earlier).c_str(), verb_of(earlier));
    finding.unordered = {&earlier, &later};
    if (earlier.reuses(later) && !later.reuses(earlier)) finding.unordered = {&later, &earlier};
    return finding;
}

Finding pipe_race(const Race& race) {
    Finding finding = plain_race(race);
    // The pipes may have run the two out of program order, which is the order that the user meant.
    const bool in_order = race.earlier->issued <= race.later->issued;
    const Pipe first = pipe_of((in_order ? race.earlier : race.later)->stamp);
    const Pipe second = pipe_of((in_order ? race.later : race.earlier)->stamp);
    if (first != second) {
        finding.hint =
            text("put SetFlag and WaitFlag<HardEvent::%s_%s> between them, or PipeBarrier<PIPE_ALL>()",
                 name_of(first), name_of(second));
    } else {
        const char* cause = first == Pipe::kVector   ? "vector calls may overlap in time"
                            : first == Pipe::kMatrix ? "a small Mmad may overlap the next in time"
                                                     : "copies on one pipe may land in any order";
        finding.hint = text("%s: put PipeBarrier<PIPE_%s>() between them", cause, name_of(first));
    }
    const auto is_tensor_element = [](const Access& access) {
        return access.location->what == "GetValue" || access.location->what == "SetValue";
    };
    const bool compiler_could_help = first == second
                                         ? first == Pipe::kVector
                                         : is_tensor_element(*race.earlier) || is_tensor_element(*race.later);
    if (compiler_could_help && kind_of_core(race.later->core) == CoreKind::kCube) {
        finding.hint += "; a cube core has no automatic synchronisation";
    } else if (compiler_could_help) {
        finding.hint += compiler_switches().auto_sync ? "; automatic synchronisation covers neither SHMEM's "
                                                        "calls nor functions that are not inlined"
                                                      : "; automatic synchronisation is off";
    }
    return finding;
}

const char* quiet_of(const Access& transfer) {
    switch (static_cast<shmem::Engine>(transfer.engine)) {
        case shmem::Engine::kSdma:
            return "aclshmemx_sdma_quiet";
        case shmem::Engine::kRoce:
            return "aclshmemx_roce_quiet";
        case shmem::Engine::kUdma:
            return "aclshmemx_udma_quiet";
        default:
            return "aclshmem_quiet";
    }
}

// The signal that the transfer's own core gave before the transfer was complete; null if there was none.
SourceLocation* signal_that_passed(const Access& transfer) {
    if (transfer.core < 0) return nullptr;
    const int lane = transfer.stamp.lane;
    for (const TaskRun::Overtaking& signal : transfer.task->overtakings) {
        const bool in_flight = transfer.engine ? signal.passes_engine && transfer.issued < signal.epoch &&
                                                     signal.epoch <= transfer.stamp.epoch
                                               : lane != 0 && signal.complete[lane] < transfer.stamp.epoch &&
                                                     transfer.stamp.epoch <= signal.issued[lane];
        if (signal.actor == transfer.stamp.actor && in_flight) return signal.signal;
    }
    return nullptr;
}

bool explain_transfer_in_flight(const Race& race, Finding& finding) {
    for (const Ref<Access>& transfer : {race.writer(), race.other()}) {
        if (SourceLocation* signal = signal_that_passed(*transfer)) {
            Ref<Access> side = unlinked(*transfer);
            side->location = signal;
            finding.sides.insert(finding.sides.begin() + 1,
                                 {side, {}, text("%s passes the transfer", signal->what.c_str())});
            finding.message += text(". The %s was still in flight when %s went out",
                                    transfer->location->what.c_str(), side->describe().c_str());
            finding.hint =
                text("a signal releases only completed transfers: call %s() after %s and before %s",
                     quiet_of(*transfer), transfer->location->file_and_line().c_str(),
                     signal->file_and_line().c_str());
            return true;
        }
        // The quiet is to blame only if the kernel has ended without one.
        if (transfer->engine && transfer->stamp.epoch == kInFlight && transfer->task->has_ended) {
            finding.hint =
                text("%s is complete only after %s()", transfer->location->what.c_str(), quiet_of(*transfer));
            return true;
        }
    }
    return false;
}

bool explain_within_one_pe(const Race& race, Finding& finding) {
    const Access& earlier = *race.earlier;
    const Access& later = *race.later;
    if (earlier.stamp.pe != later.stamp.pe || earlier.task == later.task) return false;
    if (!earlier.task || !later.task) {
        const Access& queued = earlier.task ? earlier : later;
        if (queued.core >= 0) finding.sides.push_back(launch_side(queued));
        finding.message += text(". The host does not wait for %s%s on stream %d",
                                queued.task->replayed ? "the graph's node " : "",
                                queued.task->location->what.c_str(), queued.task->stream);
        finding.hint =
            "synchronise the stream, or an event recorded on it, before the host touches these bytes";
        return true;
    }
    if (earlier.task->stream == later.task->stream) return false;
    for (const Access* access : {&earlier, &later}) {
        if (access->core >= 0) finding.sides.push_back(launch_side(*access));
    }
    finding.message +=
        text(". No event orders %s on stream %d and %s on stream %d", earlier.task->location->what.c_str(),
             earlier.task->stream, later.task->location->what.c_str(), later.task->stream);
    finding.hint =
        "order the streams with aclrtRecordEvent and aclrtStreamWaitEvent, or give each its own memory";
    return true;
}

bool explain_lost_signal(const Race& race, Finding& finding) {
    FlagState& flags = race.bytes.allocation->flags;
    const bool is_flag =
        race.earlier->signal || race.later->signal || race.bytes.allocation->is_flag(race.bytes.offset);
    if (!race.other()->writes() || !is_flag) return false;
    const auto word = flags.awaited.find(race.bytes.offset);
    if (word != flags.awaited.end() && word->second.waiter) {
        const Ref<Access>& waiter = word->second.waiter;
        finding.sides.push_back(
            {waiter, race.bytes, text("%s needs the signal", waiter->location->what.c_str())});
        finding.message += text(". If the wrong one lands second, %s starves", waiter->describe().c_str());
    }
    finding.hint =
        "put a barrier between clearing a flag and the first signal to it, and give each writer its own flag";
    return true;
}

bool explain_atomics(const Race& race, Finding& finding) {
    const Access& earlier = *race.earlier;
    const Access& later = *race.later;
    if (earlier.is_atomic() && later.is_atomic()) {
        finding.message += ". Atomics of different width or type are not indivisible to each other";
        finding.hint = "use one type for all atomics on a word, or put a barrier between them";
        return true;
    }
    if (earlier.is_atomic() == later.is_atomic() || !earlier.task || !later.task) return false;
    // Whoever reads sums too early has not waited for them, which other hints describe better.
    const Access& plain = earlier.is_atomic() ? later : earlier;
    if (race.bytes.length > sizeof(uint64_t) ||
        (plain.writes() && race.bytes.allocation->is_flag(race.bytes.offset)))
        return false;
    finding.hint =
        "an atomic is indivisible only to other atomics: make both accesses atomic, or order them with "
        "a signal or a barrier";
    return true;
}

// One of the two is an engine's transfer; a race between pipes alone is explained by `pipe_race`.
bool explain_within_one_core(const Race& race, Finding& finding) {
    if (!race.earlier->stamp.same_actor(race.later->stamp) || race.earlier->task != race.later->task)
        return false;
    const bool in_order = race.earlier->issued <= race.later->issued;
    const Access& first = in_order ? *race.earlier : *race.later;
    const Access& second = in_order ? *race.later : *race.earlier;
    finding.hint = text("%s does not wait for the %s before it: call %s() between them",
                        second.location->what.c_str(), first.location->what.c_str(), quiet_of(first));
    return true;
}

// A cube core and a vector core of one launch, either of which may have to go first.
bool explain_across_kinds(const Race& race, Finding& finding) {
    const Access& writer = *race.writer();
    const Access& other = *race.other();
    if (writer.task != other.task || writer.core < 0 || kind_of_core(writer.core) == kind_of_core(other.core))
        return false;
    const auto flag_of = [](const Access& access) {
        const Pipe pipe = access.stamp.lane == 0 ? Pipe::kMte3 : pipe_of(access.stamp);
        return text("CrossCoreSetFlag<2, PIPE_%s> after its %s", name_of(pipe),
                    access.location->what.c_str());
    };
    finding.hint = text(
        "a cross-core flag releases only the work of the pipe that it names, and in mode 2 only to the cores "
        "of "
        "the same block: the %s core needs %s, and before the bytes are written again the %s core needs %s",
        name_of(kind_of_core(writer.core)), flag_of(writer).c_str(), name_of(kind_of_core(other.core)),
        flag_of(other).c_str());
    return true;
}

const char* general_hint(const Race& race) {
    if (!race.earlier->task || !race.later->task) {
        return "nothing orders one PE's host with another PE's kernels. Call aclshmem_barrier_all() between "
               "the "
               "host's preparation and the launch; and before a host reads or reuses the bytes, have the "
               "other PE "
               "synchronise its stream, and call it again";
    }
    if (race.earlier->task == race.later->task) {
        return "order the blocks with SyncAll() or a flag, or give each its own bytes";
    }
    if (race.other()->writes())
        return "give each writer its own bytes, or order them with a signal or a barrier";
    if (race.writer()->reuses(*race.other())) {
        return "no acknowledgement tells the writer that the reader has finished: have the reader signal "
               "once its read is complete, and wait for that before writing again";
    }
    return "the writer must complete its write and then signal, and the reader must wait for that signal; "
           "before the bytes are written again, the reader must acknowledge";
}

Finding data_race(const Race& race) {
    Finding finding = plain_race(race);
    const bool is_explained =
        explain_within_one_core(race, finding) || explain_within_one_pe(race, finding) ||
        explain_atomics(race, finding) || explain_lost_signal(race, finding) ||
        explain_transfer_in_flight(race, finding) || explain_across_kinds(race, finding);
    if (is_explained) return finding;
    finding.hint = general_hint(race);
    if (!race.other()->writes() && race.other()->core >= 0 && race.bytes.length <= limits::kFlagBytes)
        finding.hint += ". If the read is a poll that never had to wait, use a SHMEM wait or test for it";
    return finding;
}

// The wait before `access` which a fresh signal would have made order it with `other`.
const StaleWait* stale_wait_before(const Access& access, const Access& other) {
    const StaleWait* fallback = nullptr;
    for (const StaleWait* note = access.stale.get(); note; note = note->earlier.get()) {
        // An acknowledgement is meant to come from the loop before; the news of data is not.
        if (!note->seen_before && (access.writes() || other.loop <= note->signal->loop)) continue;
        if (note->signal->stamp.pe == other.stamp.pe) return note;
        if (!fallback && note->seen_before && !note->is_poll && other.stamp.pe != access.stamp.pe)
            fallback = note;
    }
    return fallback;
}

std::string frozen_argument_hint(const StaleWait& note) {
    const TaskRun& task = *note.wait->task;
    if (!task.replayed) return "use a new value in each round, or clear the flag behind a barrier";
    std::string exact, others;
    for (const TaskRun::Argument& argument : task.arguments) {
        const std::string entry = text("`%s` = %ld", argument.text.c_str(), argument.value);
        const uint64_t mask = ~uint64_t{0} >> (64 - 8 * size_of(note.expectation.element));
        std::string& list = (argument.value & mask) == note.expectation.value ? exact : others;
        list += (list.empty() ? "" : ", ") + entry;
    }
    const std::string& suspects = exact.empty() ? others : exact;
    const std::string frozen = suspects.empty() ? "every replay waits for the same value"
                                                : text("capture froze the argument %s of %s",
                                                       suspects.c_str(), task.location->what.c_str());
    return frozen + ": read the round's number from device memory, and change it before each replay";
}

Finding stale_signal(const Race& race, const StaleWait& note) {
    Finding finding = plain_race(race);
    const std::string value = value_text(note.expectation.element, note.seen);
    const Bytes flag = bytes_at(note.flag_pe, note.flag, size_of(note.expectation.element));
    const std::string location = flag.allocation ? flag.describe_address() : "a flag";
    const std::string wait = note.is_poll ? text("found %s at %s", value.c_str(), location.c_str())
                                          : text("for %s %s was satisfied by %s", location.c_str(),
                                                 note.expectation.describe().c_str(), value.c_str());
    finding.message = text("%s %s, the old signal of %s. So %s", note.wait->describe().c_str(), wait.c_str(),
                           note.signal->describe().c_str(), finding.message.c_str());
    finding.title = text("%s passes on an old signal at %s", note.wait->who().c_str(), location.c_str());
    finding.notes = {text("%s %s", note.wait->location->what.c_str(), wait.c_str())};
    finding.sides.insert(
        finding.sides.begin(),
        {{note.wait, flag, text("%s passes on an old signal", note.wait->location->what.c_str())},
         {note.signal, flag, text("%s gave that signal", note.signal->location->what.c_str())}});
    if (note.wrapped) {
        finding.hint = text(
            "the %u-bit signal wraps here: compare the difference, as in (int32_t)(seen - wanted) >= 0, "
            "or use 64 bits",
            8 * size_of(note.expectation.element));
    } else {
        finding.hint = frozen_argument_hint(note);
        if (note.wait->task->replayed) finding.sides.push_back(launch_side(*note.wait));
    }
    return finding;
}

}  // namespace

const char* verb_of(const Access& access) {
    if (access.kind == AccessKind::kFree) return "frees";
    if (access.kind == AccessKind::kWait) return "waits on";
    if (access.kind == AccessKind::kAtomic) return "updates";
    if (access.signal) return "signals";
    return access.writes() ? "writes" : "reads";
}

Side side_of(const Ref<Access>& access, const Bytes& bytes) {
    std::string action = text("%s %s", access->location->what.c_str(), verb_of(*access));
    if (access->stamp.lane != 0) action += text(" on pipe %s", name_of(pipe_of(access->stamp)));
    if (access->core >= 0) action += text(", in %s", access->task->location->what.c_str());
    return {access, bytes, action};
}

Side launch_side(const Access& access) {
    Ref<Access> launch = unlinked(access);
    launch->core = -1;
    launch->location = access.task->location;
    return {launch,
            {},
            text("%s %s on stream %d", access.task->replayed ? "replay of" : "launch of",
                 launch->location->what.c_str(), access.task->stream)};
}

void report_race(const Ref<Access>& earlier, const Ref<Access>& later, const Bytes& bytes, bool harmless) {
    const Race race{earlier, later, bytes};
    if (!harmless) earlier->location->has_raced = later->location->has_raced = true;
    const bool within_core = earlier->stamp.same_actor(later->stamp) && !earlier->engine && !later->engine;
    FindingKey key{within_core ? Kind::kPipeSync : Kind::kDataRace, Severity::kError,
                   std::min(earlier->location, later->location),
                   std::max(earlier->location, later->location)};
    if (harmless) {
        key.severity = Severity::kWarning;
        return raise(key, [&] {
            Finding finding = plain_race(race);
            finding.hint = "the two wrote the same bytes in this run, so either order gave the same result";
            if (earlier->signal || later->signal)
                finding.hint +=
                    "; but a waiter cannot tell whose signal it has, so give each sender its own flag";
            return finding;
        });
    }
    if (within_core) return raise(key, [&] { return pipe_race(race); });
    if (later->kind == AccessKind::kFree) {
        key.kind = Kind::kUseAfterFree;
        return raise(key, [&] { return data_race(race); });
    }

    const StaleWait* note = stale_wait_before(*race.other(), *race.writer());
    // A race that was there with fresh signals is not the fault of the writer's old one.
    if (!note && !was_raised(key)) note = stale_wait_before(*race.writer(), *race.other());
    if (!note) return raise(key, [&] { return data_race(race); });
    key.kind = note->wrapped ? Kind::kSignalOverflow : Kind::kStaleSignal;
    raise(key, [&] { return stale_signal(race, *note); });
}

void report_unawaited_signal(const Ref<Access>& earlier, const Ref<Access>& later, const Bytes& bytes) {
    const Race race{earlier, later, bytes};
    raise({Kind::kDataRace, Severity::kWarning, race.other()->location, race.writer()->location, 4}, [&] {
        Finding finding = plain_race(race);
        finding.message += ", and nobody ever waits for that signal";
        finding.title += ", and nobody waits for that signal";
        finding.hint =
            "if the value is needed, wait for it first; if any value will do, or the read is a poll, use "
            "aclshmem_signal_wait_until or a test call, which declare the word a flag";
        return finding;
    });
}

void report_ambiguous_count(const Ref<Access>& earlier, const Ref<Access>& later, const Bytes& bytes,
                            const Side& wait, const Ref<Access>& add) {
    raise(
        {Kind::kDataRace, Severity::kError, std::min(earlier->location, later->location),
         std::max(earlier->location, later->location)},
        [&] {
            Finding finding{
                text("%s %s %s, which %s %s. Only the count at %s orders the two, and %s could reach it with "
                     "the "
                     "add of %s, before any add that follows that access",
                     later->describe().c_str(), verb_of(*later), bytes.describe().c_str(),
                     earlier->describe().c_str(), verb_of(*earlier), wait.bytes.describe_address().c_str(),
                     wait.access->describe().c_str(), add->describe().c_str()),
                {side_of(earlier, bytes),
                 side_of(later, bytes),
                 {wait.access, wait.bytes, text("%s waits for a count", wait.access->location->what.c_str())},
                 {add, wait.bytes, text("%s can stand in for the missing add", add->location->what.c_str())}},
                "a count does not say whose adds have arrived: give each sender its own flag, or each round "
                "its "
                "own counter, or keep senders from adding again until the waiter has passed"};
            finding.unordered = {earlier.get(), later.get()};
            return finding;
        });
}

}  // namespace devval_sim
