// The state of the running core, and the rules that every call shares.
#pragma once

#include "ascendc/prelude.h"
#include "devval_sim/element_types.h"
#include "devval_sim/registers.h"

namespace devval_sim {

inline Registers& registers() { return *this_core().registers; }

// Returns false after reporting a finding, if the call does not take the type.
bool check_type(Call call, TypeRule rule, Element element);

inline bool check_operand(Call call, const char* role, View view, uint64_t bytes) {
    return check_aligned(call, role, view) && check_extent(call, role, view, bytes);
}

// Reports buffers that reach into the end of UB, which some calls use as scratch on some chips.
void check_reserved_area(Call call);

// Makes `to` wait for the work issued so far on `from`. One of the two must be the scalar unit.
void synchronise_pipes(Pipe from, Pipe to, Site site);

inline void await_vector_pipe(Site site) { synchronise_pipes(Pipe::kVector, Pipe::kScalar, site); }

// Call before issuing work that uses these bytes of a tensor. Inserts the event that the vendor's compiler
// would. It inserts none on a cube core.
void synchronise_operand(Pipe pipe, const void* address, uint64_t bytes, bool writes, Site site);

// Call when all pipes have been drained, after which no event need be inserted for what came before.
void forget_tensor_uses();

// Reports a SetFlag whose id a queue's buffer holds.
void check_event_is_free(Call call, Route route, int32_t id);

constexpr const char* kSplitTheCall = "split the work over several calls";

// What a scratch buffer holds after a call.
constexpr uint8_t kScratchByte = 0xfd;

inline Report error(Kind kind, Call call, const char* hint = "") {
    return {kind, Severity::kError, call.name, call.site, hint};
}

}  // namespace devval_sim
