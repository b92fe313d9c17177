#include "check/doubts.h"

#include <deque>

#include "world/world.h"

namespace devval_sim {
namespace {

constexpr size_t kMaxDoubts = 1 << 16;

auto& doubts = *new std::deque<std::function<void()>>;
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

void age_doubts() {
    while (aged_doubts > 0) settle_oldest_doubt();
    aged_doubts = doubts.size();
}

void settle_all_doubts() {
    while (!doubts.empty()) settle_oldest_doubt();
}

}  // namespace devval_sim
