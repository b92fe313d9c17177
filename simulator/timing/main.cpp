// The timing model: a program that times the simulator's traces, and prints its figures as JSON.
//
//     model TIMELINE [NAME=VALUE]... -- [PE TRACE]...
//
// It is a discrete-event simulation. streams.h runs each PE's steps, launch.h a kernel's blocks, core.h one
// core's pipes, and memory_system.h what they share. The traces of one world must be given together.

#include <cstdlib>
#include <cstring>

#include "streams.h"

namespace devval_sim::timing {
namespace {

struct Trace {
    int shown_pe;
    Reader reader;
};

std::optional<int64_t> lowest_loop(std::list<Streams>& pes) {
    std::optional<int64_t> lowest;
    for (Streams& pe : pes) {
        if (const std::optional<int64_t> loop = pe.next_loop())
            lowest = std::min(*loop, lowest.value_or(*loop));
    }
    return lowest;
}

// Runs until the loop is over on all PEs, and returns true, or until nothing can go on.
bool finish_loop(Hardware& hardware, std::list<Streams>& pes, int64_t loop) {
    for (;;) {
        hardware.agenda.run();
        if (lowest_loop(pes).value_or(loop + 1) > loop) return true;
        bool has_read = false;
        for (Streams& pe : pes) has_read |= pe.read_further();
        if (!has_read) return false;
    }
}

// All PEs begin each loop of a case together, with empty caches. A program's steps are all of one loop.
Time time_world(const Parameters& parameters, std::list<Trace>& traces, Summary& summary,
                Timeline& timeline) {
    Hardware hardware(parameters, traces.front().reader.header.n_pes);
    std::list<Streams> pes;
    for (Trace& trace : traces) pes.emplace_back(hardware, trace.reader, trace.shown_pe, summary, timeline);
    while (const std::optional<int64_t> loop = lowest_loop(pes)) {
        hardware.memory.empty_caches();
        for (Streams& pe : pes) pe.begin_loop(*loop);
        if (!finish_loop(hardware, pes, *loop)) break;
        for (Streams& pe : pes) pe.end_loop();
    }
    for (Streams& pe : pes) pe.abandon();
    return hardware.agenda.now();
}

int run(char** argument, char** end) {
    if (argument == end) give_up("usage: model TIMELINE [NAME=VALUE]... -- [PE TRACE]...");
    Timeline timeline(*argument++);
    std::map<std::string, double> values;
    for (const char* equals; argument != end && (equals = strchr(*argument, '=')); ++argument)
        values[std::string(*argument, equals - *argument)] = strtod(equals + 1, nullptr);
    const Parameters parameters(values);

    Summary summary;
    std::map<int, Time> ends;  // In the timeline, by PE.
    std::list<Trace> world;
    const auto finish_world = [&] {
        timeline.origin = 0;
        for (const Trace& trace : world) timeline.origin = std::max(timeline.origin, ends[trace.shown_pe]);
        const Time duration = time_world(parameters, world, summary, timeline);
        for (const Trace& trace : world) ends[trace.shown_pe] = timeline.origin + duration;
        world.clear();
    };
    for (++argument; argument + 1 < end; argument += 2) {
        Trace trace{atoi(argument[0]), Reader(argument[1])};
        if (!world.empty() && world.front().reader.header.world != trace.reader.header.world) finish_world();
        world.push_back(std::move(trace));
    }
    if (!world.empty()) finish_world();
    summary.bars_left_out = timeline.finish();
    summary.print();
    return 0;
}

}  // namespace
}  // namespace devval_sim::timing

int main(int count, char** arguments) { return devval_sim::timing::run(arguments + 1, arguments + count); }
