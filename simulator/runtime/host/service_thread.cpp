#include "host/service_thread.h"

#include <csignal>

#include "base/events.h"
#include "base/settings.h"
#include "device/device.h"
#include "device/pending_host_reads.h"
#include "host/deadlock.h"
#include "host/session.h"
#include "host/turns.h"
#include "host/waiting.h"

namespace devval_sim {
namespace {

constexpr int64_t kFreeTick = 10 * kMillisecond;
// How long a checked run waits for a host that runs its own code, before it runs the devices anyway. An idle
// host may be waiting for a device, so its limit is short. A busy one is probably computing and will return,
// but it may be spinning, as MPI does.
constexpr int64_t kIdleHostTimeout = 2 * kSecond;
constexpr int64_t kBusyHostTimeout = 20 * kSecond;
constexpr int64_t kBusyTimeOfIdle = kIdleHostTimeout / 4;

}  // namespace

ServiceThread::ServiceThread() {
    // Block asynchronous signals in the new thread, so that they are delivered to the program's own threads.
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    thread_ = std::thread([this] { run(); });
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    // Wait until the thread holds the `alive` mutex, without which the peers could not detect this PE's
    // death.
    while (world->n_pes > 1 && !has_started_) std::this_thread::yield();
    exists_ = true;
}

ServiceThread::~ServiceThread() {
    exists_ = false;
    is_stopping_ = true;
    bell_.ring();
    my_state().bell.ring();
    thread_.join();
}

bool ServiceThread::request_status() {
    is_asked_ = exists_.load();
    bell_.ring();
    return exists_;
}

void ServiceThread::run() {
    pthread_mutex_lock(&my_state().alive);
    has_started_ = true;
    for (;;) {
        const uint32_t count = bell_.count();
        if (is_stopping_) break;
        if (!is_asked_)
            bell_.sleep(count, settings.checked && world->deterministic ? checked_nap() : kFreeTick);
        if (is_stopping_) break;
        check_next_peer();
        answer();
        if (!host_is_waiting && SessionLock::try_acquire(0)) {
            if (has_host_stayed_away()) run_device_for_host();
            SessionLock::release();
        }
    }
    pthread_mutex_unlock(&my_state().alive);
}

// Each PE checks only the next live PE. Whichever detects a death ends the waits of all.
void ServiceThread::check_next_peer() {
    for (int step = 1; step < world->n_pes; ++step) {
        const int pe = (my_pe + step) % world->n_pes;
        PeState& peer = world->pes[pe];
        if (peer.presence == Presence::kLeft) continue;
        const int outcome = pthread_mutex_trylock(&peer.alive);
        if (outcome == EOWNERDEAD) world->abandon(pe, "died");
        if (outcome == 0 || outcome == EOWNERDEAD) pthread_mutex_unlock(&peer.alive);
        if (outcome != 0) return;
    }
}

void ServiceThread::answer() {
    if (!is_asked_.exchange(false)) return;
    if (!SessionLock::is_held() && !SessionLock::try_acquire(200 * kMillisecond)) {
        // A kernel that loops without touching memory never gives the lock back, here or on another PE.
        const bool is_runner = !settings.checked || world->turn == my_pe;
        const char* state =
            is_runner ? "a kernel runs without pause" : "it waits for another PE's kernel to pause";
        write_event(text("{\"event\":\"status\",\"waiting\":%s,\"text\":\"%s\",\"awaits\":[%s]}",
                         is_runner ? "false" : "true", state,
                         is_runner || world->turn < 0 ? "" : std::to_string(world->turn).c_str()),
                    text("PE %d: %s\n", reported_pe(my_pe), state));
        return;
    }
    const std::string event = status_event();
    write_event(event, event + "\n");
    decide_findings();
    if (!is_running_device_) SessionLock::release();
}

bool ServiceThread::has_host_stayed_away() {
    if (!host_waits().empty() || world->fatal_status != 0 || is_stopping_) return false;
    if (!settings.checked) return device->has_work();
    if (my_state().presence != Presence::kOutside) return false;

    const int64_t time = now();
    const bool has_called = std::exchange(seen_waits_, host_wait_count) != host_wait_count;
    if (has_called || !is_anyone_held_up()) {
        outside_since_ = 0;
        return false;
    }
    if (outside_since_ == 0 || busy_time() - busy_time_when_idle_ > kBusyTimeOfIdle) {
        idle_since_ = time;
        busy_time_when_idle_ = busy_time();
    }
    if (outside_since_ == 0) {
        outside_since_ = time;
        return false;
    }
    // Once the schedule is no longer repeatable, there is no reason to wait for the host at all.
    return !world->deterministic || time - idle_since_ > kIdleHostTimeout ||
           time - outside_since_ > kBusyHostTimeout;
}

void ServiceThread::run_device_for_host() {
    if (settings.checked) {
        if (std::exchange(world->deterministic, false)) {
            write_event(
                "{\"event\":\"nondeterministic\"}",
                text("note: PE %d's host stayed outside the simulator, so this schedule cannot be repeated\n",
                     reported_pe(my_pe)));
        }
        my_state().presence = Presence::kAway;
    }
    is_running_device_ = true;
    for (int idle_rounds = 0; !is_stopping_ && world->fatal_status == 0;) {
        if (settings.checked ? my_state().presence != Presence::kAway
                             : !host_waits().empty() || !device->has_work())
            break;
        // The host runs at the same time, so pinned memory may have changed: have it compared again.
        ++host_call_count;
        settings.checked ? run_in_turn() : run_freely(idle_rounds);
        check_next_peer();
        answer();
    }
    is_running_device_ = false;
    outside_since_ = 0;
}

}  // namespace devval_sim
