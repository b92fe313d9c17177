// Usage: PROGRAMS    Runs that many random programs through check/order and through the reference model.
//
// They must agree on whether each access is ordered before each actor, on the first race on each byte, and
// that each reported pair is a race. Prints the first difference and exits with 1, or prints some counts.
#include <cstdio>
#include <cstdlib>
#include <random>

#include "check/order/shadow.h"
#include "reference.h"

using namespace devval_sim;

// The arena of a job is not under test.
void* Arena::allocate(size_t bytes) { return malloc(bytes); }
void Arena::release(void* block, size_t) { free(block); }

namespace {

constexpr int kPes = 3;
// The first two are in one group of a clock's table. The group after it stays empty.
constexpr int kPeNumbers[kPes] = {0, 2, 33};
constexpr int kActorsPerPe = 2;
constexpr int kChannels = 3;
constexpr int kSteps = 60;
constexpr uint64_t kBytes = 24;

struct Event : MemoryEvent {
    using MemoryEvent::MemoryEvent;
    size_t number = 0;
};

// One state of knowledge, in both forms.
struct Knowledge {
    Clock clock;
    int step = -1;
};

struct Actor : Knowledge {
    int lanes = 0;
    Lanes issued{};
    std::vector<int> in_flight[kLaneCount];
};

struct Counts {
    long races = 0;
    long ordered_pairs = 0;
};

class Program {
  public:
    Program(unsigned seed, Counts& counts) : seed_(seed), random_(seed), counts_(counts) {
        for (int index = 0; index < kPes * kActorsPerPe; ++index) {
            // The second actor of each PE has two slots, as a cube core has.
            const int place = index % kActorsPerPe;
            const int slots = place == 1 ? kMaxSlots : 1;
            actors_[index].lanes = slots * kLanesPerSlot;
            actors_[index].clock = Clock({}, kPeNumbers[index / kActorsPerPe], place + (place > 1), slots);
            actors_[index].step = graph_.add({});
        }
    }

    void run() {
        // Some programs hardly synchronise, and some do little else.
        const int accesses = 1 + below(8);
        for (int step = 0; step < kSteps; ++step) {
            Actor& actor = actors_[below(1 + seed_ % (kPes * kActorsPerPe))];
            const int choice = below(accesses + 6);
            if (choice == 0) release(actor, channels_[below(kChannels)]);
            if (choice == 1) acquire(actor, channels_[below(kChannels)]);
            if (choice == 2) send(actor, actors_[below(kPes * kActorsPerPe)]);
            if (choice == 3 || choice == 4) drain(actor, 1 + below(actor.lanes - 1));
            if (choice == 5) witness(actor);
            if (choice > 5) access(actor);
        }
        for (const Actor& actor : actors_) compare_clock(actor);
    }

  private:
    int below(int limit) { return random_() % limit; }

    Interval some_bytes() {
        const uint64_t begin = below(kBytes);
        return {begin, std::min(kBytes, begin + 1 + below(8))};
    }

    void require(bool holds, const char* fault) const {
        if (holds) return;
        printf("program %u: %s\n", seed_, fault);
        exit(1);
    }

    void release(Actor& actor, Knowledge& channel) {
        channel.clock.join(actor.clock);
        channel.step = channel.step < 0 ? actor.step : graph_.add({channel.step, actor.step});
        actor.clock.tick();
    }

    void acquire(Actor& actor, const Knowledge& channel) {
        if (channel.step < 0) return;
        actor.clock.join(channel.clock);
        actor.step = graph_.add({actor.step, channel.step});
    }

    void send(Actor& sender, Actor& receiver) {
        Knowledge message;
        release(sender, message);
        acquire(receiver, message);
    }

    void drain(Actor& actor, int lane) {
        actor.clock.set(lane, actor.issued[lane]);
        actor.in_flight[lane].push_back(actor.step);
        actor.step = graph_.add(std::exchange(actor.in_flight[lane], {}));
    }

    // The actor sees a part of a plain write, which it may do only after all that the write follows.
    void witness(Actor& actor) {
        if (events_.empty()) return;
        const size_t number = below(events_.size());
        if (events_[number]->kind != AccessKind::kWrite) return;
        const Interval bytes = some_bytes();
        acquire(actor, issuers_[number]);
        events_[number]->add_witness(actor.clock.stamp(), bytes);
        accesses_[number].witnesses.push_back({actor.step, bytes.begin, bytes.end});
    }

    void access(Actor& actor) {
        const AccessKind kinds[] = {AccessKind::kRead, AccessKind::kRead, AccessKind::kWrite,
                                    AccessKind::kAtomic, AccessKind::kAtomicRead};
        const int lane = below(2) ? 0 : below(actor.lanes);
        const Ref<Event> event = Ref<Event>::make(actor.clock.stamp(), kinds[below(5)]);
        event->number = events_.size();
        if (event->is_atomic()) event->atomic_type = below(4) ? 1 : 2;
        const int start = graph_.add({actor.step});
        const int end = graph_.add({start});
        if (lane == 0) {
            actor.step = end;
        } else {
            event->stamp.lane = lane;
            event->stamp.epoch = ++actor.issued[lane];
            actor.in_flight[lane].push_back(end);
        }
        const Interval bytes = some_bytes();
        events_.push_back(event);
        issuers_.push_back({actor.clock, lane == 0 ? end : start});
        accesses_.push_back({start, end, bytes.begin, bytes.end, event->writes(), event->atomic_type, {}});
        compare_access(event, bytes, actor.clock);
        actor.clock.tick();
    }

    void compare_access(const Ref<Event>& event, const Interval& bytes, const Clock& clock) {
        bool is_reported[kBytes] = {};
        const auto check = [&](const auto&, const Ref<Event>& earlier, const Interval& part,
                               bool is_ordered) {
            counts_.ordered_pairs += is_ordered;
            for (uint64_t byte = part.begin; byte < part.end && !is_ordered; ++byte) {
                require(reference::race(graph_, accesses_[earlier->number], accesses_.back(), byte),
                        "a false race");
                is_reported[byte] = true;
            }
        };
        if (event->writes()) {
            shadow_.compare(bytes, *event, clock, check);
            shadow_.write(bytes, event, clock, [](uint64_t) { return false; });
        } else {
            shadow_.read(bytes, event, clock, check);
        }
        for (uint64_t byte = bytes.begin; byte < bytes.end; ++byte) {
            for (size_t earlier = 0; earlier < event->number && !has_raced_[byte]; ++earlier) {
                has_raced_[byte] = reference::race(graph_, accesses_[earlier], accesses_.back(), byte);
                require(!has_raced_[byte] || is_reported[byte], "a missed race");
                counts_.races += has_raced_[byte];
            }
        }
    }

    void compare_clock(const Actor& actor) const {
        for (const Ref<Event>& event : events_) {
            require(
                actor.clock.covers(event->stamp) == graph_.reaches(accesses_[event->number].end, actor.step),
                "a wrong clock");
        }
    }

    unsigned seed_;
    std::mt19937 random_;
    Counts& counts_;
    Actor actors_[kPes * kActorsPerPe];
    Knowledge channels_[kChannels];
    reference::Graph graph_;
    std::vector<reference::Access> accesses_;
    std::vector<Knowledge> issuers_;
    std::vector<Ref<Event>> events_;
    Shadow<Event> shadow_;
    bool has_raced_[kBytes] = {};
};

}  // namespace

int main(int, char** arguments) {
    Arena arena(nullptr, nullptr);
    Arena::current = &arena;
    Counts counts;
    for (int seed = 0; seed < atoi(arguments[1]); ++seed) Program(seed, counts).run();
    printf("%ld %ld\n", counts.races, counts.ordered_pairs);
}
