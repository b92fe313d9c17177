#include "host/posix_signals.h"

#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "base/events.h"
#include "device/device.h"
#include "host/service_thread.h"

namespace devval_sim {
namespace {

constexpr int kFaults[] = {SIGSEGV, SIGBUS, SIGFPE};
constexpr size_t kSignalStackBytes = 256 << 10;

struct sigaction previous_actions[NSIG];

// Does what the signal would have done without the simulator.
void pass_on(int number, siginfo_t* cause, void* context) {
    const struct sigaction& previous = previous_actions[number];
    if (previous.sa_handler == SIG_IGN) return;
    if (previous.sa_handler == SIG_DFL) {
        sigaction(number, &previous, nullptr);
        ::raise(number);
    } else if (previous.sa_flags & SA_SIGINFO) {
        previous.sa_sigaction(number, cause, context);
    } else {
        previous.sa_handler(number);
    }
}

void on_status_request(int number, siginfo_t* cause, void* context) {
    // devval asks from another process. A signal that the program sends to itself is the program's.
    if (cause->si_pid == getpid()) return pass_on(number, cause, context);
    const int error = errno;
    if (is_meeting) {
        deliver_event_line(
            R"({"event":"status","waiting":true,"text":"the host waits for the other PEs to join","awaits":[]})"
            "\n");
    } else if (!ServiceThread::request_status()) {
        deliver_event_line(
            R"({"event":"status","waiting":false,"text":"the host runs its own code","awaits":[]})"
            "\n");
    }
    errno = error;
}

const void* faulting_instruction([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
    return reinterpret_cast<const char*>(context.uc_mcontext.gregs[REG_RIP]) + 1;
#elif defined(__aarch64__)
    return reinterpret_cast<const char*>(context.uc_mcontext.pc) + 1;
#else
    return nullptr;
#endif
}

// Goes on after the integer division that has trapped, with 0 as its quotient and remainder. False if the
// instruction is another. Of the hosts, only x86-64 traps a division.
bool skip_division([[maybe_unused]] ucontext_t& context) {
#if defined(__x86_64__)
    greg_t* registers = context.uc_mcontext.gregs;
    const auto* next = reinterpret_cast<const uint8_t*>(registers[REG_RIP]);
    while ((*next >= 0x64 && *next <= 0x67) || *next >> 4 == 4) ++next;  // Segment, size and REX prefixes.
    const uint8_t opcode = *next++;
    if (opcode != 0xf6 && opcode != 0xf7) return false;
    // The divisor is a ModRM byte, then perhaps a SIB byte, then perhaps a displacement.
    const uint8_t mode = *next >> 6;
    uint8_t base = *next++ & 7;
    if (mode != 3 && base == 4) base = *next++ & 7;
    next += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
    registers[REG_RIP] = reinterpret_cast<greg_t>(next);
    registers[REG_RAX] = 0;
    if (opcode == 0xf7) registers[REG_RDX] = 0;  // A division of bytes has both results in RAX.
    return true;
#else
    return false;
#endif
}

// The chip does not stop there: CATLASS's kernels take a remainder by zero that they never use.
bool survive_division(Core& core, ucontext_t& context) {
    const Origin origin{"a division", {}, faulting_instruction(context)};
    core.report(
        Kind::kHardwareLimit, Severity::kError, origin, "divides by zero, or overflows",
        "the result is undefined, and 0 here; test the divisor first, or suppress this if nothing uses it");
    return skip_division(context);
}

void report_wild_access(Core& core, uintptr_t address, const ucontext_t& context) {
    core.report(
        Kind::kOutOfBounds, Severity::kError, {"a load or store", {}, faulting_instruction(context)},
        text("touches address %#lx, where there is no memory", address),
        address < core.info.ub_bytes
            ? "this is a null pointer, or a UB offset that was not cast directly to a __ubuf__ pointer"
            : "");
}

// This calls functions that are not async-signal-safe. That is acceptable here: the fault is in the kernel's
// own code, so no lock of the C library is held.
void on_fault(int number, siginfo_t* fault, void* saved_context) {
    struct sigaction own_action{};
    sigaction(number, &previous_actions[number], &own_action);
    if (fault->si_code <= 0) return void(::raise(number));
    Core* core = running_core;
    if (!core || std::exchange(core->is_in_runtime, true)) return;
    ucontext_t& context = *static_cast<ucontext_t*>(saved_context);
    if (number != SIGFPE) {
        report_wild_access(*core, reinterpret_cast<uintptr_t>(fault->si_addr), context);
    } else if (survive_division(*core, context)) {
        core->is_in_runtime = false;
        sigaction(number, &own_action, nullptr);
        return;
    }
    decide_findings();
}

// Output is usually a pipe here, and a crash or a kill must not lose what was printed.
__attribute__((constructor)) void buffer_output_by_line() { setvbuf(stdout, nullptr, _IOLBF, 0); }

}  // namespace

void install_signal_handlers() {
    static bool is_installed = false;
    struct sigaction action{};
    action.sa_sigaction = on_status_request;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    if (has_event_reader()) {
        struct sigaction replaced{};
        sigaction(SIGUSR2, &action, &replaced);
        if (replaced.sa_sigaction != on_status_request) previous_actions[SIGUSR2] = replaced;
    }
    if (std::exchange(is_installed, true)) return;
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (const int number : kFaults) sigaction(number, &action, &previous_actions[number]);
}

void use_alternate_signal_stack() {
    static thread_local bool is_set = false;
    if (std::exchange(is_set, true)) return;
    // One thread runs the device at a time, so all can have the same.
    static char* const memory = reserve(kSignalStackBytes);
    stack_t stack{};
    sigaltstack(nullptr, &stack);
    if (!(stack.ss_flags & SS_DISABLE) && stack.ss_size >= kSignalStackBytes / 8) return;
    stack = {memory, 0, kSignalStackBytes};
    sigaltstack(&stack, nullptr);
}

}  // namespace devval_sim
