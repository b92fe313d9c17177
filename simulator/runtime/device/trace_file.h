// `--estimate`: writing this PE's trace, and recording the steps of its streams. core_trace.h records what
// cores do, and trace_format.h describes the file.
#pragma once

#include "device/task.h"
#include "device/trace_format.h"

namespace devval_sim::trace {

// Whether the traces of all PEs together have reached their limit. Nothing that ends after that is saved.
bool is_full();
void count_bytes(uint64_t bytes);

uint16_t name_of(const Origin& origin);
void save_program(const Program& program, const std::vector<Record>& records);

// Call as a step ends, unless it has failed.
void save_step(const Stream& stream);

// Completes the file, and tells the supervisor of it. Call before leaving a world.
void close_file();

// The key of the counter for an address, which differs between PEs unless it is in a symmetric heap.
uint64_t key_of(const void* address);
// Counts one more time that this PE raises the counter of an event, a notify or a barrier. Returns the total.
uint64_t count_use(uint64_t key);

// A read or write of global memory, with no name yet.
Record access_record(bool writes, int lane, const Range& range);

}  // namespace devval_sim::trace
