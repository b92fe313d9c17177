// Timing one core's program. The scalar lane goes through all records, and hands those of other lanes to
// them. A lane runs ahead of the model's clock until it needs something that other cores share.
#pragma once

#include <deque>
#include <unordered_set>

#include "agenda.h"
#include "compute.h"
#include "figures.h"
#include "memory_system.h"
#include "reader.h"
#include "timeline.h"

namespace devval_sim::timing {

// What all cores of one world share.
struct Hardware {
    Hardware(const Parameters& parameters, uint32_t n_pes)
        : parameters(parameters), compute(parameters), memory(parameters, n_pes) {}

    const Parameters& parameters;
    Compute compute;
    MemorySystem memory;
    Agenda agenda;
    Counters counters;
};

// What the cores of one launch share.
struct LaunchContext {
    Hardware& hardware;
    uint32_t pe;
    int shown_pe;  // As the report numbers it.
    const std::vector<std::string>& names;
    Timeline* timeline;  // Null unless its cores are drawn.
    // A raise may arrive after the launch has ended.
    std::shared_ptr<Counters> counters = std::make_shared<Counters>();
};

class Core {
  public:
    struct Totals {
        Coverage busy[trace::kLaneCount];
        uint64_t bytes[trace::kLaneCount] = {};
        Coverage peer_wait;
        std::map<uint64_t, Figures::Span> spans;
    };

    // `place` numbers it among the chip's cores of its kind. `on_end` runs once all its lanes are done.
    Core(const LaunchContext& launch, const Program& program, uint32_t place, std::function<void()> on_end);

    void start(Time time);

    Totals totals;

  private:
    struct Lane {
        std::deque<std::pair<const trace::Record*, Time>> queue;  // With the time at which each was issued.
        Time free = 0;                                            // When it can start its next record.
        Time complete = 0;                                        // When all that it has started is complete.
        Time drawn = 0;
        bool is_suspended = false;  // Until the agenda or a counter resumes it.
    };

    void run();
    bool run_scalar_lane();
    bool run_queue(int lane);
    bool is_drained(int first_lane, int end_lane);

    // These return false if the lane cannot do the record yet.
    bool perform(const trace::Record& record);
    bool wait_for_event(const trace::Record& record);
    bool wait_for_counter(const trace::Record& record);
    bool copy(const trace::Record& record);
    bool load_or_store(const trace::Record& record);
    bool has_reached_present(int lane);

    void compute(const trace::Record& record);
    void raise(const trace::Record& record);
    void flush(uint64_t address);
    void end_span(uint64_t id);
    void spend_on_scalar_lane(Time duration);
    void occupy(const trace::Record& record, Time free, Time complete, uint64_t bytes);
    void draw(int lane, const std::string& name, Time start, Time end);

    const LaunchContext& launch_;
    const Parameters& parameters_;
    Agenda& agenda_;
    const Program& program_;
    CoreKind kind_;
    uint32_t place_;
    std::function<void()> on_end_;

    size_t next_ = 0;  // The scalar lane's place in the program.
    Lane lanes_[trace::kLaneCount];
    std::map<uint32_t, std::deque<Time>> events_;  // The sets that no wait has taken yet.
    const Cost* last_cost_ = nullptr;
    std::unordered_set<uint64_t> cached_lines_;
    std::map<uint64_t, Time> span_starts_;
};

}  // namespace devval_sim::timing
