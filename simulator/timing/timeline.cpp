#include "timeline.h"

#include <cerrno>
#include <cmath>
#include <cstring>

#include "figures.h"

namespace devval_sim::timing {
namespace {

// Of streams, and again of cores.
constexpr uint64_t kMaxBars = 100'000;
// Times are written to the nanosecond.
constexpr Time kResolution = 1e-3;

// Viewers sort threads by number: the streams, then the cube cores, then the vector cores.
constexpr uint32_t kThreadsPerKind = 100'000;
constexpr uint32_t kThreadsPerCore = trace::kLaneCount + 1;

constexpr const char* kCaveat = "modelled, not measured on a card";

std::string name_of_thread(uint32_t number) {
    if (number < kThreadsPerKind) return "stream " + std::to_string(number - 1);
    const CoreKind kind = number / kThreadsPerKind == 1 ? CoreKind::kCube : CoreKind::kVector;
    const int lane = number % kThreadsPerKind % kThreadsPerCore;
    return std::string(name_of(kind)) + " core " +
           std::to_string(number % kThreadsPerKind / kThreadsPerCore) + " " +
           (lane == trace::kLaneCount ? "spans" : name_of_lane(kind, lane));
}

}  // namespace

Timeline::Timeline(const std::string& path) : path_(path) {
    if (path.empty()) return;
    file_ = fopen(path.c_str(), "w");
    if (!file_) give_up(path + ": " + strerror(errno));
    fprintf(file_, R"({"displayTimeUnit":"ns","otherData":{"timing_source":"modelled","note":"%s"},)",
            kCaveat);
    fprintf(file_, R"("traceEvents":[)");
}

uint64_t Timeline::finish() {
    if (!file_) return 0;
    for (const auto& [thread, bar] : last_bars_) write({thread.first, thread.second}, bar);
    fprintf(file_, "\n]}\n");
    const bool has_failed = ferror(file_);
    if (fclose(file_) != 0 || has_failed) give_up(path_ + ": " + strerror(errno));
    return left_out_;
}

Timeline::Thread Timeline::thread_of_stream(int pe, int stream) {
    return {pe, static_cast<uint32_t>(stream + 1)};
}

Timeline::Thread Timeline::thread_of_lane(int pe, CoreKind kind, uint32_t core, int lane) {
    return {pe, (kind == CoreKind::kCube ? 1 : 2) * kThreadsPerKind + core * kThreadsPerCore + lane};
}

bool Timeline::draws_cores_of(int pe, const std::string& name) {
    return file_ && drawn_.emplace(pe, name).second;
}

void Timeline::add(Thread thread, const std::string& name, Time start, Time end) {
    if (!file_ || end <= start) return;
    const bool is_of_core = thread.number >= kThreadsPerKind;
    if (bars_[is_of_core] == kMaxBars) return void(++left_out_);
    const auto [entry, is_new] = last_bars_.try_emplace({thread.pe, thread.number});
    Bar& last = entry->second;
    if (is_new) {
        describe(thread);
    } else if (is_of_core && origin + start - last.end < kResolution && last.name == name) {
        last.end = origin + end;
        return;
    } else {
        write(thread, last);
    }
    ++bars_[is_of_core];
    last.name = name;
    last.start = origin + start;
    last.end = origin + end;
}

void Timeline::describe(Thread thread) {
    const char* separator = pes_.empty() ? "" : ",";
    if (pes_.insert(thread.pe).second) {
        fprintf(file_, R"json(%s{"ph":"M","name":"process_name","pid":%d,"args":{"name":"PE %d (%s)"}})json",
                separator, thread.pe, thread.pe, kCaveat);
    }
    fprintf(file_,
            ",\n"
            R"({"ph":"M","name":"thread_name","pid":%d,"tid":%u,"args":{"name":"%s"}})",
            thread.pe, thread.number, name_of_thread(thread.number).c_str());
}

// Whole numbers are much faster to print, and bars that touch still do once they are rounded.
void Timeline::write(Thread thread, const Bar& bar) {
    const long start = std::lround(bar.start / kResolution);
    const long duration = std::lround(bar.end / kResolution) - start;
    fprintf(file_,
            ",\n"
            R"({"ph":"X","pid":%d,"tid":%u,"name":%s,"ts":%ld.%03ld,"dur":%ld.%03ld})",
            thread.pe, thread.number, bar.name.c_str(), start / 1000, start % 1000, duration / 1000,
            duration % 1000);
}

}  // namespace devval_sim::timing
