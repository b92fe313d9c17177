// Timing the streams of one PE. The host takes no time. So a step starts as soon as its stream is free and
// the steps for which the host had waited have ended.
#pragma once

#include "launch.h"

namespace devval_sim::timing {

class Streams {
  public:
    Streams(Hardware& hardware, Reader& reader, int shown_pe, Summary& summary, Timeline& timeline)
        : hardware_(hardware), reader_(reader), shown_pe_(shown_pe), summary_(summary), timeline_(timeline) {}

    // The lowest loop of the steps that have been read and have not ended; none at the end of the trace.
    std::optional<int64_t> next_loop();
    // Lets the steps of this loop run.
    void begin_loop(int64_t loop);
    void end_loop();
    // For when nothing can go on: reads a step for which the others may be waiting. False if there is none.
    bool read_further();
    // Counts the kernels that have not ended, those still in the trace too.
    void abandon();

  private:
    struct Task {
        Step step;
        std::optional<Launch> launch = {};
        Time start = 0;
        bool has_started = false;
        bool has_ended = false;
    };

    bool read_step();
    void read_ahead();
    void advance();
    void start(Task& task);
    void end(const Task& task);
    FreeCores& free_cores_of(int device);

    Hardware& hardware_;
    Reader& reader_;
    int shown_pe_;
    Summary& summary_;
    Timeline& timeline_;

    std::list<Task> tasks_;
    uint64_t bytes_ = 0;  // Of their records.
    std::map<int, FreeCores> free_cores_;
    int64_t loop_ = 0;
    Time loop_start_ = 0;
    std::optional<Time> last_end_;
};

}  // namespace devval_sim::timing
