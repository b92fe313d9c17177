// From an address of code to the user's file and line.
#pragma once

#include <cstdint>
#include <string>

namespace devval_sim {

// An address of code in a form that is valid in every process.
struct CodeAddress {
    std::string module;
    uintptr_t offset = 0;
};

struct SourceLine {
    std::string file;  // Empty if unknown.
    int line = 0;
};

// The call that returns to `return_address`. The module is empty if no loaded file holds it.
CodeAddress locate_call(const void* return_address);

// Asks addr2line, which takes tens of milliseconds. Of inlined frames, gives the innermost that is the
// user's.
SourceLine find_source_line(const CodeAddress& address);

}  // namespace devval_sim
