// A core's pipes. Each has a queue, and work stays in it for as long as the kernel's own synchronisation
// allows, so that a missing event gives wrong numbers as well as a finding.
#pragma once

#include <deque>
#include <vector>

#include "device/operation.h"

namespace devval_sim {

// Moves the bytes of a copy whose ranges have been admitted.
void move_bytes(const Copy& copy);

class Pipes {
  public:
    explicit Pipes(Core& core) : core_(core) {}

    // `eager_pipes` has a bit for each lane that runs its work at once.
    void start(uint32_t eager_pipes);
    // Drains the pipes, and reports events that were set and never awaited.
    void finish(const Origin& origin);
    void reset();

    void copy(Pipe pipe, const Copy& copy, const Origin& origin);
    // Adds a value that needs no place in UB to a word of GM.
    void add(void* address, Element element, uint64_t value, const Origin& origin);
    void issue(Pipe pipe, const Work& work, const Origin& origin);
    void forget(Pipe pipe, const Range& range);
    void set_flag(Pipe from, Pipe to, uint32_t id, const Origin& origin);
    void wait_flag(Pipe from, Pipe to, uint32_t id, const Origin& origin);
    void barrier(Pipe pipe, const Origin& origin);

    // Runs what can run. The scalar unit learns nothing from this.
    void run_all();
    // Drains one pipe, and gives what is known once it has.
    Clock complete(Pipe pipe);
    Lanes issued_epochs() const;
    // The work that is running, for ranges that it finds only then; null otherwise.
    Operation* running() const { return running_; }

  private:
    struct Event {
        Pipe from;
        Pipe to;
        uint32_t id;
        int unmatched_sets = 0;  // In program order; negative while waits are ahead.
        Origin last_set = {};
        std::vector<Clock> raised = {};
    };

    struct Item {
        enum class Type : uint8_t { kCopy, kAdd, kWork, kForget, kSet, kWait, kBarrier };

        Type type;
        uint8_t read_count;
        uint8_t write_count;
        uint32_t epoch;
        uint32_t unfenced_from;
        Event* event;
        Origin origin;
        Clock issuer;
        Copy copy;
        void (*run)(const void*);
        Range ranges[kMaxRanges];
        alignas(16) char closure[kMaxClosureBytes];
    };

    struct Queue {
        std::vector<Item> ring;
        size_t head = 0;
        size_t size = 0;
        bool is_advancing = false;
        uint32_t issued = 0;
        uint32_t done = 0;
        Clock before_next;  // Ordered before the next item. The pipe's own earlier copies are not.
        Clock learned;      // From flags that its copies have read.

        Item& front() { return ring[head]; }
    };

    Item& push(Pipe pipe, Item::Type type, const Origin& origin);
    void after_push(Pipe pipe);
    Event& event_of(Pipe from, Pipe to, uint32_t id);
    bool step(Pipe pipe);
    bool run_until_raised(Event& event);
    void execute(Pipe pipe, Item& item);
    void drain(Pipe pipe);
    Clock knowledge_of(Pipe pipe) const;
    void report_lone_wait(const Event& event, const Origin& origin);

    Core& core_;
    Queue queues_[kLaneCount];
    std::deque<Event> events_;
    std::vector<Event*> event_index_;
    uint32_t eager_pipes_ = 0;
    uint32_t unfenced_from_ = 0;
    Operation* running_ = nullptr;
};

}  // namespace devval_sim
