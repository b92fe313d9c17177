// The model's clock, with what is to happen next, and the counters by which its parts wait for each other.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "parameters.h"

namespace devval_sim::timing {

class Agenda {
  public:
    Time now() const { return now_; }

    // Actions of one time run in the order in which they were added, so every run gives the same figures.
    void at(Time time, std::function<void()> action) {
        if (!std::isfinite(time)) give_up("the profile's cost_model gives a time that is not finite");
        events_.push_back({std::max(time, now_), added_++, std::move(action)});
        std::push_heap(events_.begin(), events_.end(), Later{});
    }

    // Runs until nothing is left.
    void run() {
        while (!events_.empty()) {
            std::pop_heap(events_.begin(), events_.end(), Later{});
            const Event event = std::move(events_.back());
            events_.pop_back();
            now_ = event.time;
            event.action();
        }
    }

  private:
    struct Event {
        Time time;
        uint64_t order;
        std::function<void()> action;
    };
    struct Later {
        bool operator()(const Event& left, const Event& right) const {
            return left.time != right.time ? left.time > right.time : left.order > right.order;
        }
    };

    Time now_ = 0;
    uint64_t added_ = 0;
    std::vector<Event> events_;
};

class Counters {
  public:
    // It is told the PE that has ended the wait.
    using Waiter = std::function<void(uint32_t pe)>;

    bool has_reached(uint64_t key, uint64_t count) { return counters_[key].count >= count; }

    void await(uint64_t key, uint64_t count, Waiter waiter) {
        counters_[key].waiters.emplace_back(count, std::move(waiter));
    }

    void raise(uint64_t key, uint32_t pe) {
        Counter& counter = counters_[key];
        ++counter.count;
        for (auto& [count, waiter] : std::exchange(counter.waiters, {})) {
            if (count <= counter.count) {
                waiter(pe);
            } else {
                counter.waiters.emplace_back(count, std::move(waiter));
            }
        }
    }

  private:
    struct Counter {
        uint64_t count = 0;
        std::vector<std::pair<uint64_t, Waiter>> waiters;
    };

    std::unordered_map<uint64_t, Counter> counters_;
};

}  // namespace devval_sim::timing
