#include "base/source_lines.h"

#include <dlfcn.h>
#include <link.h>

#include <climits>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "base/system.h"

namespace devval_sim {
namespace {

bool is_library_header(const std::string& file) {
    for (const char* part : {"simulator/include/", "simulator/isa/", "/include/c++/", "/usr/include/"}) {
        if (file.find(part) != std::string::npos) return true;
    }
    return false;
}

// clang calls the type of a lambda "$_0" where no other source can see it.
bool names_lambda(const std::string& function) {
    return function.rfind("operator()", 0) == 0 || function.find("{lambda") != std::string::npos ||
           function.find("::$_") != std::string::npos;
}

// "Ring::Send" for "void Ring<half>::Send<2>(int) const".
std::string short_name(std::string signature) {
    const std::string anonymous = "(anonymous namespace)::";
    for (size_t at; (at = signature.find(anonymous)) != std::string::npos;)
        signature.erase(at, anonymous.size());
    std::string name;
    int depth = 0;
    for (const char character : signature) {
        // A dot begins the suffix of a copy that the compiler has made, as in ".part.0".
        if ((character == '(' || character == '.') && depth == 0) break;
        depth += character == '<';
        if (depth == 0) name = character == ' ' ? "" : name + character;
        depth -= character == '>' && depth > 0;
    }
    return name;
}

// After each address, addr2line prints two lines for each frame: the function, and the file and line.
std::vector<std::vector<SourceLine>> frames_of_each_address(const std::string& output) {
    std::vector<std::vector<SourceLine>> frames;
    std::istringstream lines(output);
    for (std::string function, place; std::getline(lines, function);) {
        if (function.rfind("0x", 0) == 0) {
            frames.emplace_back();
        } else if (!frames.empty() && std::getline(lines, place) && place.find(':') != std::string::npos) {
            const size_t colon = place.rfind(':');
            const bool is_lambda = names_lambda(function);
            const std::string name = is_lambda || function == "??" ? "" : short_name(function);
            frames.back().push_back(
                {place.substr(0, colon), atoi(place.c_str() + colon + 1), name, is_lambda});
        }
    }
    return frames;
}

}  // namespace

CodeAddress locate_call(const void* return_address) {
    Dl_info symbol;
    link_map* module = nullptr;
    if (!dladdr1(return_address, &symbol, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP)) return {};
    const uintptr_t offset = reinterpret_cast<uintptr_t>(return_address) - 1 - module->l_addr;
    // A library that was loaded from memory has no other name than its descriptor's.
    if (strncmp(module->l_name, "/proc/", strlen("/proc/")) == 0) return {module->l_name, offset};
    char path[PATH_MAX];
    if (!realpath(*module->l_name ? module->l_name : "/proc/self/exe", path)) return {};
    return {path, offset};
}

std::vector<SourceLine> find_source_lines(const std::string& module, const std::vector<uintptr_t>& offsets) {
    if (offsets.empty()) return {};
    // With its limit on recursion, addr2line leaves names of over 1,024 characters mangled.
    std::vector<std::string> command{"addr2line",  "--addresses",        "--inlines", "--functions",
                                     "--demangle", "--no-recurse-limit", "-e",        module};
    for (const uintptr_t offset : offsets) command.push_back(text("%#lx", offset));
    std::vector<SourceLine> lines;
    bool calls_twin = false;
    for (std::vector<SourceLine>& frames : frames_of_each_address(output_of(command, false))) {
        // If the innermost function is inlined and is static or extern "C", addr2line names the outermost.
        if (frames.size() > 1 && frames.front().function == frames.back().function)
            frames.front().function.clear();
        for (const SourceLine& frame : frames) {
            // On a cube core a kernel is on the stack twice. The outer one only calls its twin.
            if (frame.line > 0 && !is_library_header(frame.file) && !calls_twin) lines.push_back(frame);
            calls_twin = frame.file.find("ascendc/cube_pass.h") != std::string::npos;
        }
    }
    return lines;
}

}  // namespace devval_sim
