// The timeline, in the trace format that Perfetto opens: a process for each PE, and in it a thread for each
// stream and for each pipe of each core.
#pragma once

#include <cstdio>
#include <map>
#include <set>
#include <string>

#include "parameters.h"

namespace devval_sim::timing {

class Timeline {
  public:
    // With an empty path, nothing is drawn.
    explicit Timeline(const std::string& path);
    // Completes the file. Returns the number of bars that did not fit.
    uint64_t finish();

    struct Thread {
        int pe;
        uint32_t number;
    };
    static Thread thread_of_stream(int pe, int stream);
    // The lane after the last is that of the core's spans.
    static Thread thread_of_lane(int pe, CoreKind kind, uint32_t core, int lane);

    // Only the first launch of a kernel on a PE is drawn in detail. `name` is a JSON string, as below.
    bool draws_cores_of(int pe, const std::string& name);
    // A thread's bars must come in order, and not overlap. One that continues the last becomes part of it.
    void add(Thread thread, const std::string& name, Time start, Time end);

    Time origin = 0;  // Where the present world's time 0 is drawn.

  private:
    struct Bar {
        std::string name;
        Time start;
        Time end;
    };

    void describe(Thread thread);
    void write(Thread thread, const Bar& bar);

    std::string path_;
    FILE* file_ = nullptr;
    std::map<std::pair<int, uint32_t>, Bar> last_bars_;  // They are written once they can grow no more.
    std::set<int> pes_;
    std::set<std::pair<int, std::string>> drawn_;
    uint64_t bars_[2] = {};  // Of streams, and of cores.
    uint64_t left_out_ = 0;
};

}  // namespace devval_sim::timing
