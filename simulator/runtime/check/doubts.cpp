#include "check/doubts.h"

#include <deque>
#include <set>
#include <tuple>

#include "world/world.h"

namespace devval_sim {
namespace {

constexpr size_t kMaxDoubts = 1 << 16;

auto& doubts = *new std::deque<std::function<void()>>;
auto& matters = *new std::set<std::tuple<const void*, const void*, const void*>>;
size_t aged_doubts = 0;

void settle_oldest_doubt() {
    const std::function<void()> decide = std::move(doubts.front());
    doubts.pop_front();
    if (aged_doubts > 0) --aged_doubts;
    is_settling_doubt = true;
    decide();
    is_settling_doubt = false;
}

}  // namespace

void hold_doubt(std::function<void()> decide) {
    if (world->fatal_status != 0) return;
    if (doubts.size() == kMaxDoubts) settle_oldest_doubt();
    doubts.push_back(std::move(decide));
}

bool is_new_doubt(const void* place, const void* address, const void* other) {
    if (matters.size() == kMaxDoubts) matters.clear();
    return matters.emplace(place, address, other).second;
}

void age_doubts() {
    matters.clear();
    while (aged_doubts > 0) settle_oldest_doubt();
    aged_doubts = doubts.size();
}

void settle_all_doubts() {
    matters.clear();
    while (!doubts.empty()) settle_oldest_doubt();
}

}  // namespace devval_sim
