// A core's pipes. Each has a queue, and work runs as late as the kernel's own synchronisation allows, so that
// a missing event gives wrong numbers as well as a finding.
#pragma once

#include <deque>
#include <vector>

#include "device/operation.h"

namespace devval_sim {

// Moves the bytes of a copy. The caller has checked that its ranges lie in memory.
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
    void issue(Pipe pipe, const Work& work, const Origin& origin);
    void set_flag(Pipe from, Pipe to, uint32_t id, const Origin& origin);
    void wait_flag(Pipe from, Pipe to, uint32_t id, const Origin& origin);
    void barrier(Pipe pipe, const Origin& origin);
    // Orders the later work of one pipe after `clock`.
    void acquire(Pipe pipe, const Clock& clock, const Origin& origin);
    // The scalar stores to UB so far are complete before any later work of any pipe.
    void fence_scalar_stores();

    // Runs all work that can run. This is no synchronisation: it orders nothing before the scalar unit.
    void run_all();
    // Drains one pipe, and returns the clock of everything that happens before that point.
    Clock complete(Pipe pipe);
    Lanes issued_epochs() const;
    // The operation of the Work that is running, to which read_in_work adds ranges; null if there is none.
    Operation* running() const { return running_; }

  private:
    struct Event {
        Pipe from;
        Pipe to;
        uint32_t id;
        int unmatched_sets = 0;      // Sets minus waits, in program order.
        uint32_t unfenced_from = 0;  // What the setter's pipe had at the last set.
        Origin last_set = {};
        std::vector<Clock> raised = {};
    };

    struct Item {
        enum class Type : uint8_t { kCopy, kWork, kSet, kWait, kBarrier, kAcquire };

        Type type;
        bool follows_earlier_work;  // Whether it is ordered after its pipe's earlier items.
        uint32_t epoch;
        uint32_t unfenced_from;
        Event* event;
        Origin origin;
        Clock issuer;
        Copy copy;  // Work uses only `atomic` and `element`.
        void (*run)(const void*);
        std::vector<Range> reads;
        std::vector<Range> writes;
        alignas(16) char closure[kMaxClosureBytes];
    };

    struct Queue {
        std::vector<Item> ring;
        size_t head = 0;
        size_t size = 0;
        bool is_advancing = false;
        uint32_t issued = 0;
        uint32_t done = 0;
        // No event makes the next item wait for the scalar stores to UB from this epoch on.
        uint32_t unfenced_from = 0;
        // What happens before the next item, which excludes the pipe's own earlier copies.
        Clock before_next;
        Clock learned;  // What the pipe has acquired by copying flags that others have set.

        Item& front() { return ring[head]; }
    };

    Item& push(Pipe pipe, Item::Type type, const Origin& origin);
    bool has(Pipe pipe) const;
    void after_push(Pipe pipe);
    Event& event_of(Pipe from, Pipe to, uint32_t id);
    void pass_on_fence(const Event& event);
    bool step(Pipe pipe);
    bool run_until_raised(Event& event);
    void execute(Pipe pipe, Item& item);
    void drain(Pipe pipe);
    Clock knowledge_of(Pipe pipe) const;
    void report_lone_wait(const Event& event, const Origin& origin);

    Core& core_;
    std::vector<Pipe> queued_pipes_;  // All of the core's but the scalar unit, in the order that data passes.
    Queue queues_[kPipeCount];
    std::deque<Event> events_;
    std::vector<uint16_t>
        event_index_;  // For each pair of pipes and id: 0, or one more than its place above.
    uint32_t eager_pipes_ = 0;
    bool has_vector_barrier_ = false;  // Since the vector pipe's last work.
    Operation* running_ = nullptr;
};

}  // namespace devval_sim
