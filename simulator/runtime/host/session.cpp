#include "host/session.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <mutex>

#include "acl/acl_base.h"
#include "base/coverage.h"
#include "base/ending.h"
#include "base/errors.h"
#include "base/events.h"
#include "base/settings.h"
#include "base/supervisor.h"
#include "device/device.h"
#include "device/pending_host_reads.h"
#include "device/trace_file.h"
#include "host/framework.h"
#include "host/posix_signals.h"
#include "host/service_thread.h"
#include "host/turns.h"
#include "host/waiting.h"
#include "world/segment.h"

extern "C" [[noreturn]] DEVVAL_SIM_API void __wrap__exit(int status);

namespace devval_sim {
namespace {

// How long aclInit waits for the other PEs. If one never starts, the supervisor ends the job much sooner.
constexpr int64_t kRendezvousTimeout = 3600 * kSecond;
constexpr int64_t kRendezvousAtExitTimeout = 5 * kSecond;
// At aclFinalize or exit, work that the program never waited for gets this long to finish.
constexpr int64_t kLastWorkTimeout = 5 * kSecond;

struct Session {
    pid_t process = getpid();
    std::unique_ptr<Segment> segment;
    // The segment used before join_world. It stays mapped because older clocks still point into it.
    std::unique_ptr<Segment> private_segment;
    std::unique_ptr<ServiceThread> service_thread;
    std::vector<std::function<void()>> resets;
};

Session* session = nullptr;
uint32_t world_count = 0;
bool has_ever_started = false;
// The process that was started as a PE of a job that meets in aclInit; 0 if this one was not.
pid_t started_as_pe = 0;

auto& process_lock = *new std::timed_mutex;
std::atomic<int> process_lock_waiters{0};
thread_local int process_lock_depth __attribute__((tls_model("initial-exec"))) = 0;
bool holds_world = false;
// Set in a forked child until its first call, if its parent had a session.
bool has_parents_session = false;
// Whether the fork happened with the lock held. Each forking thread has its own, and the child gets a copy.
thread_local bool was_locked_for_fork = false;
bool parents_session_is_whole = false;

// Counts the threads that use the simulator. With several, a stuck wait need not be a deadlock: another
// thread may yet enqueue what it needs.
std::atomic<int> calling_threads{0};
struct CallingThread {
    CallingThread() { ++calling_threads; }
    ~CallingThread() { --calling_threads; }
};

void hold_world(bool wanted) {
    if (std::exchange(holds_world, wanted) == wanted) return;
    wanted ? WorldLock::acquire() : WorldLock::release();
}

void enter_world(std::unique_ptr<Segment> segment, int pe) {
    hold_world(false);
    session->segment = std::move(segment);
    world = session->segment->world();
    Arena::current = &world->arena;
    my_pe = pe;
    ++world_count;
    forget_source_locations();
    hold_world(settings.checked);
}

void flush_findings(bool is_final) {
    WorldLock lock;
    decide_findings();
    if (is_final) {
        for (const InheritedModes& modes : device->modes) modes.report_those_left_on();
    }
    write_final_counts();
    trace::close_file();
    if (!settings.coverage_folder.empty()) save_coverage(settings.coverage_folder);
    if (settings.tasks_file.empty()) return;
    const int file = open(settings.tasks_file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0) return perror(("devval simulator: " + settings.tasks_file).c_str());
    write_whole(file, std::exchange(device->records, ""));
    close(file);
}

void finish_last_work(const Origin& origin) {
    const LastError error = last_error();
    if (device->has_work()) wait_for({origin, [] { return !device->has_work(); }, kLastWorkTimeout});
    last_error() = error;
}

void leave_world(bool exited) {
    {
        WorldLock lock;
        my_state().presence = Presence::kLeft;
        my_state().exited = exited;
        if (world->turn == my_pe) world->turn = -1;
        if (settings.checked) offer_turn();
        if (world->turn >= 0) world->pes[world->turn].bell.ring();
    }
    const SessionUnlock unlock;
    session->service_thread.reset();
}

std::unique_ptr<Segment> meet_peers(const std::string& name, int pe, int n_pes, int64_t deadline) {
    is_meeting = true;
    std::unique_ptr<Segment> segment = Segment::meet(name, pe, n_pes, deadline);
    is_meeting = false;
    return segment;
}

void count_session() {
    ++pe_counters().open_sessions;
    if (!settings.reports_itself) return;
    const char* test = getenv("PYTEST_CURRENT_TEST");
    write_event(text(R"({"event":"session","soc":%s,"checked":%s,"test":%s,"kernels_run":%ld})",
                     json_string(chip().soc_version).c_str(), settings.checked ? "true" : "false",
                     json_string(test ? test : "").c_str(), pe_counters().kernels_run.load()),
                "");
}

// A child's copy of the session is whole only if no other thread was changing it at the fork.
void before_fork() {
    ++process_lock_waiters;
    was_locked_for_fork = !SessionLock::is_held() && process_lock.try_lock_for(std::chrono::seconds(1));
    --process_lock_waiters;
}

void after_fork_in_parent() {
    if (was_locked_for_fork) process_lock.unlock();
}

void after_fork_in_child() {
    if (SessionLock::is_held()) return;
    new (&process_lock) std::timed_mutex;
    process_lock_waiters = 0;
    calling_threads = 1;
    holds_world = false;
    has_parents_session = session != nullptr;
    parents_session_is_whole = was_locked_for_fork;
}

// Launchers often ask for the device count and then fork their PEs. Each goes on with its own copy.
void take_over_parents_session() {
    attach_to_supervisor();
    pe_counters().reached = 1;
    if (world->n_pes > 1 || !parents_session_is_whole || !host_waits().empty()) {
        die("this process was forked while its parent was %s, so it cannot use the device; fork earlier, or "
            "start a new program",
            world->n_pes > 1 ? "a PE of a group" : "using the device in another thread");
    }
    session->process = getpid();
    count_session();
    world->renew_locks();
    trace::close_file();
    // The old object cannot be destroyed, since its thread exists only in the parent.
    static_cast<void>(session->service_thread.release());
    session->service_thread = std::make_unique<ServiceThread>();
}

void on_process_exit(int status, void*);

int start_session(int64_t timeout) {
    // Exit handlers run in reverse order, so this one runs before the program's static objects are destroyed.
    const bool is_first = !std::exchange(has_ever_started, true);
    if (is_first) on_exit(on_process_exit, nullptr);
    if (is_first) pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);

    load_settings();
    // devval's own workers end with _exit, and must not wait for the device there.
    if (is_first && (settings.meets_at_shmem || !has_supervisor())) redirect_immediate_exits(__wrap__exit);
    if (settings.reports_itself) record_fatal_signals();
    install_signal_handlers();
    const bool starts_alone = settings.n_pes == 1 || settings.meets_at_shmem;
    std::unique_ptr<Segment> segment =
        starts_alone ? Segment::create_private()
                     : meet_peers(settings.job, settings.pe, settings.n_pes, now() + timeout);
    if (!segment) return ACL_ERROR_INTERNAL_ERROR;
    chip_is_fixed = true;
    session = new Session;
    count_session();
    enter_world(std::move(segment), starts_alone ? 0 : settings.pe);
    device = new Device;
    device->is_recording = !settings.tasks_file.empty();
    device->is_tracing = !settings.trace_folder.empty();
    session->service_thread = std::make_unique<ServiceThread>();
    return 0;
}

void end_session_at_exit(int status) {
    record_exit_status(status);
    // If this PE never called aclInit, the others still wait for it there. Join them, so that they see it
    // leave.
    if (!has_ever_started && status == 0 && started_as_pe == getpid()) {
        const SessionLock lock;
        start_session(kRendezvousAtExitTimeout);
    }
    // A forked child has a copy of the session, but no part in the job.
    if (!session || session->process != getpid() || SessionLock::is_held() ||
        !SessionLock::try_acquire(kSecond))
        return;
    if (my_state().presence == Presence::kLeft) return SessionLock::release();
    if (status == 0) {
        finish_last_work({"the program's end", {}, nullptr});
    } else if (world->n_pes > 1) {
        WorldLock lock;
        world->abandon(my_pe, text("exited with status %d", status));
    }
    flush_findings(true);
    --pe_counters().open_sessions;
    leave_world(true);
    SessionLock::release();
}

void on_process_exit(int status, void*) {
    end_session_at_exit(status);
    // When an exit handler calls exit, glibc runs the remaining handlers and ends with the new status.
    if (exit_status_for(status) != status) exit(exit_status_for(status));
}

__attribute__((constructor)) void prepare_for_exit() {
    const char* n_pes = getenv("DEVVAL_SIM_N_PES");
    const char* meets_at_shmem = getenv("DEVVAL_SIM_MEETS_AT_SHMEM");
    if (n_pes && atoi(n_pes) > 1 && !(meets_at_shmem && atoi(meets_at_shmem))) started_as_pe = getpid();
    on_exit(on_process_exit, nullptr);
    // Such a process may fail before its first call, while a script hides its exit status.
    if (const char* reports = getenv("DEVVAL_SIM_REPORTS_ITSELF"); reports && strcmp(reports, "1") == 0) {
        attach_to_supervisor();
        redirect_immediate_exits(__wrap__exit);
        record_fatal_signals();
    }
}

}  // namespace

void SessionLock::acquire() {
    if (process_lock_depth++ > 0) return;
    if (!process_lock.try_lock()) {
        ++process_lock_waiters;
        process_lock.lock();
        --process_lock_waiters;
    }
    if (std::exchange(has_parents_session, false)) take_over_parents_session();
    hold_world(session && settings.checked);
}

bool SessionLock::try_acquire(int64_t nanoseconds) {
    ++process_lock_waiters;
    const bool is_locked = process_lock.try_lock_for(std::chrono::nanoseconds(nanoseconds));
    --process_lock_waiters;
    if (!is_locked) return false;
    ++process_lock_depth;
    hold_world(session && settings.checked);
    return true;
}

void SessionLock::release() {
    if (--process_lock_depth > 0) return;
    hold_world(false);
    process_lock.unlock();
}

bool SessionLock::is_held() { return process_lock_depth > 0; }

bool SessionLock::is_wanted() { return process_lock_waiters > 0 || world->lock_waiters > 0; }

SessionUnlock::SessionUnlock() : depth_(std::exchange(process_lock_depth, 1)) { SessionLock::release(); }

SessionUnlock::~SessionUnlock() {
    SessionLock::acquire();
    process_lock_depth = depth_;
}

HostCall::HostCall(const Origin& origin) : origin(origin) {
    static thread_local const CallingThread counted;
    if (running_core) die("%s works only on the host, but a kernel called it", origin.what);
    if (!origin.site.file) this->origin.site = framework::script_site();
    ++host_call_count;
    if (!session) status = start_session(kRendezvousTimeout);
    if (session && settings.checked) my_state().has_other_threads = calling_threads > 1;
}

Ref<Access> HostCall::access(AccessKind kind) const {
    Ref<Access> access = untracked_access(device->host, origin);
    access->kind = kind;
    return access;
}

bool has_session() { return session != nullptr; }

void at_session_end(std::function<void()> reset) { session->resets.push_back(std::move(reset)); }

void end_session(const HostCall& call) {
    finish_last_work(call.origin);
    flush_findings(true);
    --pe_counters().open_sessions;
    leave_world(false);
    for (; !session->resets.empty(); session->resets.pop_back()) session->resets.back()();
    delete device;
    device = nullptr;
    drop_pending_host_reads();
    deallocate_all();
    addresses.heaps = {};
    hold_world(false);
    delete std::exchange(session, nullptr);
    world = nullptr;
    Arena::current = nullptr;
    chip_is_fixed = has_harness = false;
}

int join_world(const HostCall& call, const std::string& name, int pe, int n_pes, int64_t deadline) {
    if (const int status = wait_for({call.origin, [] { return !device->has_work(); }})) return status;
    flush_findings(false);
    // Only the supervisor can see that a PE has ended without coming here.
    const std::string job = settings.reports_itself ? supervisor_name() : settings.job;
    if (settings.meets_at_shmem && !job.empty()) {
        write_event(text(R"({"event":"joining","call":%s,"place":%s,"as_pe":%d,"n_pes":%d})",
                         json_string(call.origin.what).c_str(), json_string(name).c_str(), pe, n_pes),
                    "");
    }
    std::unique_ptr<Segment> shared_segment =
        meet_peers(job.empty() ? name : name + " of job " + job, pe, n_pes, deadline);
    if (!shared_segment) return ACL_ERROR_INTERNAL_ERROR;
    const std::vector<BlockState> blocks = save_blocks();
    leave_world(false);
    drop_pending_host_reads();
    session->private_segment = std::move(session->segment);
    enter_world(std::move(shared_segment), pe);
    device->restart_clocks();
    if (settings.checked) restore_blocks(blocks, call.access(AccessKind::kWrite), device->host);
    session->service_thread = std::make_unique<ServiceThread>();
    return 0;
}

uint32_t world_number() { return world_count; }

Segment& segment() { return *session->segment; }

}  // namespace devval_sim

// _exit, _Exit and quick_exit run no exit handlers, so a program's calls of them are sent here: by the
// assembler in what devval compiles, and by redirect_immediate_exits in other code.
extern "C" {

void __wrap__exit(int status) {
    devval_sim::end_session_at_exit(status);
    _exit(devval_sim::exit_status_for(status));
}

[[noreturn]] DEVVAL_SIM_API void __wrap__Exit(int status) { __wrap__exit(status); }

[[noreturn]] DEVVAL_SIM_API void __wrap_quick_exit(int status) {
    devval_sim::end_session_at_exit(status);
    quick_exit(devval_sim::exit_status_for(status));
}

}  // extern "C"
