// Where undefined bytes come from, and the values that they hold.
#pragma once

#include "check/allocation.h"

namespace devval_sim {

// Needs the world's lock.
const UndefinedSource* undefined_source(UndefinedSource::Cause cause, const CodePoint& made_at,
                                        const std::string& buffer = "", Memory memory = Memory::kUb);
// The source of bytes that nothing has written since their memory was allocated.
const UndefinedSource* source_of_new(const Bytes& bytes);

// Fills memory with a pattern that is NaN in every floating-point type, and no usual value of an integer.
void fill_with_garbage(char* address, uint64_t bytes);

// Only this much of a new block of GM is filled at once: a larger one may be a workspace of which little is
// ever touched. A checked run fills the rest, and local memory, when it is first read.
constexpr uint64_t kEagerGarbageBytes = 16 << 20;

inline void fill_new_block(char* address, uint64_t bytes) {
    fill_with_garbage(address, std::min(bytes, kEagerGarbageBytes));
}

}  // namespace devval_sim
