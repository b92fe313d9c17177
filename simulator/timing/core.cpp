#include "core.h"

namespace devval_sim::timing {
namespace {

using trace::kEngineLane;
using trace::kLaneCount;
using trace::kScalarLane;
using trace::Record;

const std::string kScalarWork = R"("scalar work")";
const std::string kPeerWait = R"("waiting for a peer")";
const std::string kCoreWait = R"("waiting for another core")";

uint32_t number_of_event(uint32_t from, uint32_t to, uint32_t id) {
    return (id * kLaneCount + from) * kLaneCount + to;
}

// A counter is no instruction of its own, but belongs to a read, a write or a call that joins cores.
bool takes_a_call(const Record& record) {
    return record.type != Record::kAwait && record.type != Record::kRaise &&
           !(record.flags & Record::kContinues);
}

}  // namespace

Core::Core(const LaunchContext& launch, const Program& program, uint32_t place, std::function<void()> on_end)
    : launch_(launch),
      parameters_(launch.hardware.parameters),
      agenda_(launch.hardware.agenda),
      program_(program),
      kind_(static_cast<CoreKind>(program.kind)),
      place_(place),
      on_end_(std::move(on_end)) {}

void Core::start(Time time) {
    lanes_[kScalarLane].free = time;
    run();
}

void Core::run() {
    for (bool has_advanced = true; has_advanced;) {
        has_advanced = run_scalar_lane();
        for (int lane = kScalarLane + 1; lane < kLaneCount; ++lane) has_advanced |= run_queue(lane);
    }
    if (next_ == program_.records.size() && is_drained(kScalarLane + 1, kLaneCount))
        agenda_.at(lanes_[kScalarLane].free, std::move(on_end_));
}

bool Core::run_scalar_lane() {
    const size_t first = next_;
    Lane& scalar = lanes_[kScalarLane];
    for (; next_ < program_.records.size() && !scalar.is_suspended; ++next_) {
        const Record& record = program_.records[next_];
        if (record.lane == kScalarLane) {
            if (!perform(record)) break;
            continue;
        }
        if (takes_a_call(record)) spend_on_scalar_lane(parameters_.call);
        lanes_[record.lane].queue.emplace_back(&record, scalar.free);
    }
    return next_ > first;
}

bool Core::run_queue(int number) {
    Lane& lane = lanes_[number];
    bool has_advanced = false;
    for (; !lane.queue.empty() && !lane.is_suspended; lane.queue.pop_front()) {
        const auto [record, issued] = lane.queue.front();
        lane.free = std::max(lane.free, issued);
        if (!perform(*record)) break;
        has_advanced = true;
    }
    return has_advanced;
}

// If these lanes have nothing left to start, the scalar lane waits until their work is complete.
bool Core::is_drained(int first_lane, int end_lane) {
    Time end = lanes_[kScalarLane].free;
    for (int lane = first_lane; lane < end_lane; ++lane) {
        if (!lanes_[lane].queue.empty()) return false;
        end = std::max({end, lanes_[lane].free, lanes_[lane].complete});
    }
    lanes_[kScalarLane].free = end;
    return true;
}

bool Core::perform(const Record& record) {
    Lane& lane = lanes_[record.lane];
    switch (record.type) {
        case Record::kCompute:
            compute(record);
            return true;
        case Record::kMove: {
            const Time end = lane.free + record.amount / parameters_.move_rates[record.detail];
            occupy(record, end,
                   end + (kind_ == CoreKind::kCube ? parameters_.cube_latency : parameters_.vector_latency),
                   record.amount);
            return true;
        }
        case Record::kRead:
        case Record::kWrite:
            return record.lane == kScalarLane ? load_or_store(record) : copy(record);
        case Record::kFlush:
            flush(record.amount);
            return true;
        case Record::kLocalAccesses:
            spend_on_scalar_lane(record.amount * parameters_.scalar_access);
            return true;
        case Record::kClockReadings:
            // A series of readings is a loop that waits for as long as the counter has advanced meanwhile.
            spend_on_scalar_lane((record.amount - 1) * trace::kTicksPerReading * parameters_.counter_tick);
            return true;
        case Record::kSet:
            events_[number_of_event(record.lane, record.detail, record.id)].push_back(
                std::max(lane.free, lane.complete));
            return true;
        case Record::kWait:
            return wait_for_event(record);
        case Record::kBarrier:
            lane.free = std::max(lane.free, lane.complete);
            return record.lane != kScalarLane || is_drained(kScalarLane + 1, kEngineLane);
        case Record::kQuiet:
            return is_drained(kEngineLane, kLaneCount);
        case Record::kAwait:
            return wait_for_counter(record);
        case Record::kRaise:
            raise(record);
            return true;
        case Record::kSpanStart:
            span_starts_[record.amount] = lane.free;
            return true;
        case Record::kSpanEnd:
            end_span(record.amount);
            return true;
    }
    give_up("a trace has a record of an unknown type");
}

// ---- Waiting

bool Core::has_reached_present(int number) {
    Lane& lane = lanes_[number];
    if (lane.free <= agenda_.now()) return true;
    lane.is_suspended = true;
    agenda_.at(lane.free, [this, &lane] {
        lane.is_suspended = false;
        run();
    });
    return false;
}

bool Core::wait_for_event(const Record& record) {
    std::deque<Time>& sets = events_[number_of_event(record.detail, record.lane, record.id)];
    if (sets.empty()) return false;
    lanes_[record.lane].free = std::max(lanes_[record.lane].free, sets.front());
    sets.pop_front();
    return true;
}

bool Core::wait_for_counter(const Record& record) {
    if (!has_reached_present(record.lane)) return false;
    Counters& counters = record.flags & Record::kWithinLaunch ? *launch_.counters : launch_.hardware.counters;
    if (counters.has_reached(record.counter.key, record.counter.count)) return true;
    lanes_[record.lane].is_suspended = true;
    counters.await(record.counter.key, record.counter.count, [this, &record](uint32_t pe) {
        Lane& lane = lanes_[record.lane];
        const bool is_peer = pe != launch_.pe || record.flags & Record::kWithinTeam;
        if (is_peer) totals.peer_wait.add(lane.free, agenda_.now());
        draw(record.lane, is_peer ? kPeerWait : kCoreWait, lane.free, agenda_.now());
        lane.free = agenda_.now();
        lane.is_suspended = false;
        run();
    });
    return false;
}

void Core::raise(const Record& record) {
    const Time complete = std::max(lanes_[record.lane].free, lanes_[record.lane].complete);
    const uint64_t key = record.counter.key;
    if (record.flags & Record::kWithinLaunch) {
        agenda_.at(complete + parameters_.core_sync,
                   [counters = launch_.counters, key, pe = launch_.pe] { counters->raise(key, pe); });
    } else {
        agenda_.at(
            complete + (record.flags & Record::kWithinTeam ? parameters_.link_latency : 0),
            [&counters = launch_.hardware.counters, key, pe = launch_.pe] { counters.raise(key, pe); });
    }
}

// ---- Working

void Core::compute(const Record& record) {
    Lane& lane = lanes_[record.lane];
    if (last_cost_ && depends_on(record.cost, *last_cost_)) lane.free = std::max(lane.free, lane.complete);
    last_cost_ = &record.cost;
    const Time end = lane.free + launch_.hardware.compute.duration_of(record.cost);
    const Time latency = kind_ == CoreKind::kCube ? parameters_.cube_latency : parameters_.vector_latency;
    occupy(record, end, end + latency, bytes_of(record.cost));
}

bool Core::copy(const Record& record) {
    if (!has_reached_present(record.lane)) return false;
    const Time start = lanes_[record.lane].free;
    const bool is_engine = record.lane == kEngineLane;
    const bool continues = record.flags & Record::kContinues;
    const PipeRates* rates = is_engine ? nullptr : &parameters_.pipe_rates[program_.kind];
    const auto [free, complete] = launch_.hardware.memory.access({launch_.pe, this, rates}, record, start);
    // An engine's transfer is a read and then a write of the same bytes.
    occupy(record, std::max(free, continues ? start : start + parameters_.copy_issue),
           complete + (is_engine ? parameters_.engine_latency : 0),
           is_engine && continues ? 0 : record.rows.bytes * record.rows.count);
    return true;
}

// The scalar unit stalls for as long as it takes to fetch a line that its cache lacks.
bool Core::load_or_store(const Record& record) {
    const uint64_t line = record.rows.address / parameters_.scalar_line_bytes;
    const bool skips_cache = record.flags & Record::kSkipsCache;
    Time end = lanes_[kScalarLane].free + parameters_.scalar_access;
    if (skips_cache || cached_lines_.count(line) == 0) {
        if (!has_reached_present(kScalarLane)) return false;
        end = std::max(
            end, launch_.hardware.memory.access({launch_.pe, this, nullptr}, record, lanes_[kScalarLane].free)
                     .data);
        if (cached_lines_.size() * parameters_.scalar_line_bytes >= parameters_.scalar_cache_bytes) flush(0);
        if (!skips_cache) cached_lines_.insert(line);
    }
    occupy(record, end, end, record.rows.bytes);
    return true;
}

void Core::flush(uint64_t address) {
    if (address == 0) cached_lines_.clear();
    cached_lines_.erase(address / parameters_.scalar_line_bytes);
}

void Core::end_span(uint64_t id) {
    const auto start = span_starts_.extract(id);
    if (!start) return;
    const Time end = lanes_[kScalarLane].free;
    ++totals.spans[id].count;
    totals.spans[id].total += end - start.mapped();
    if (launch_.timeline) {
        launch_.timeline->add(Timeline::thread_of_lane(launch_.shown_pe, kind_, place_, kLaneCount),
                              "\"span " + std::to_string(id) + "\"", start.mapped(), end);
    }
}

// ---- Keeping count

void Core::spend_on_scalar_lane(Time duration) {
    Time& time = lanes_[kScalarLane].free;
    totals.busy[kScalarLane].add(time, time + duration);
    draw(kScalarLane, kScalarWork, time, time + duration);
    time += duration;
}

// As in msprof, a pipe counts as busy from the start of an instruction until it is complete.
void Core::occupy(const Record& record, Time free, Time complete, uint64_t bytes) {
    Lane& lane = lanes_[record.lane];
    totals.busy[record.lane].add(lane.free, complete);
    totals.bytes[record.lane] += bytes;
    draw(record.lane, launch_.names[record.name], lane.free, complete);
    lane.free = free;
    lane.complete = std::max(lane.complete, complete);
}

void Core::draw(int lane, const std::string& name, Time start, Time end) {
    if (!launch_.timeline) return;
    Time& drawn = lanes_[lane].drawn;
    launch_.timeline->add(Timeline::thread_of_lane(launch_.shown_pe, kind_, place_, lane), name,
                          std::max(start, drawn), end);
    drawn = std::max(drawn, end);
}

}  // namespace devval_sim::timing
