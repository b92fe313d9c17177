// The rules for flags: what a wait or a poll acquires, and the faults of a signalling protocol.
#pragma once

#include "check/findings.h"

namespace devval_sim {

// From now on, reads of these bytes acquire and do not race.
void mark_as_flag(const Bytes& bytes);

// The word that starts at these bytes, made from what the shadow knows if there was none.
Word& word_at(const Bytes& bytes);

// `write` has given the word at `offset` the value that memory now holds.
void note_word_written(const Ref<Allocation>& allocation, uint64_t offset, Word& word,
                       const Ref<Access>& write, const Clock& clock);

// A load or get of flags acquires, into `learner`, the first write that gave each its present value.
void read_flags(const Bytes& bytes, const Ref<Access>& read, Actor& reader, Clock& learner);

void begin_wait(const Bytes& flag, const Ref<Access>& wait, const Clock& clock);

// The word meets the expectation. Acquires the earliest write since which it has, and returns that write, if
// any. A wait that `relies` on its condition could have hung had the word changed first; a test could not.
const Access* finish_wait(const Bytes& flag, const Expectation& expectation, const Ref<Access>& wait,
                          Actor& waiter, bool relies);

// For a wait that nothing will end. Reports a value that it missed, or a wrap. If it was merely too late,
// acquires what it missed and returns true, so that the run can go on.
bool explain_stuck_wait(const Bytes& flag, const Expectation& expectation, const Ref<Access>& wait,
                        Actor& waiter);
void explain_stuck_poll(const Bytes& flags, const Ref<Access>& poll);

// The latest write to the flag; null if nobody wrote it.
Ref<Access> last_writer(const Bytes& flag);

}  // namespace devval_sim
