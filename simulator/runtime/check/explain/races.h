// Puts into words what is missing between two accesses.
#pragma once

#include "check/findings.h"

namespace devval_sim {

// The two accesses touch `bytes`, one of them writes, and nothing orders them. `later` came second in this
// schedule. With `harmless` the bytes are the same whichever comes first.
void report_race(const Ref<Access>& earlier, const Ref<Access>& later, const Bytes& bytes,
                 bool harmless = false);

// The same for a plain read and a signal, on a word that nobody has waited for in the whole run.
void report_unawaited_signal(const Ref<Access>& earlier, const Ref<Access>& later, const Bytes& bytes);

// Only `wait` orders the two accesses, and `add` could have satisfied it in place of the add that does so.
void report_ambiguous_count(const Ref<Access>& earlier, const Ref<Access>& later, const Bytes& bytes,
                            const Side& wait, const Ref<Access>& add);

// As in "reads".
const char* verb_of(const Access& access);
Side side_of(const Ref<Access>& access, const Bytes& bytes);

// The launch or enqueueing of the task to which `access` belongs.
Side launch_side(const Access& access);

}  // namespace devval_sim
