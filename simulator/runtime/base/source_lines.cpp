#include "base/source_lines.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>

#include "base/system.h"

namespace devval_sim {
namespace {

std::string run_addr2line(const CodeAddress& address) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return "";
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    const std::string offset = text("%#lx", address.offset);
    const char* arguments[] = {"addr2line", "-i", "-e", address.module.c_str(), offset.c_str(), nullptr};
    pid_t child = 0;
    const bool started =
        posix_spawnp(&child, arguments[0], &actions, nullptr, const_cast<char**>(arguments), environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    std::string output;
    for (char buffer[1024]; started;) {
        const ssize_t count = read(ends[0], buffer, sizeof(buffer));
        if (count > 0) output.append(buffer, count);
        if (count == 0 || (count < 0 && errno != EINTR)) break;
    }
    close(ends[0]);
    while (started && waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
    return output;
}

bool is_library_header(const std::string& file) {
    for (const char* part : {"simulator/include/", "/include/c++/", "/usr/include/"}) {
        if (file.find(part) != std::string::npos) return true;
    }
    return false;
}

}  // namespace

CodeAddress locate_call(const void* return_address) {
    Dl_info symbol;
    link_map* module = nullptr;
    if (!dladdr1(return_address, &symbol, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP)) return {};
    char path[PATH_MAX];
    if (!realpath(*module->l_name ? module->l_name : "/proc/self/exe", path)) return {};
    return {path, reinterpret_cast<uintptr_t>(return_address) - 1 - module->l_addr};
}

SourceLine find_source_line(const CodeAddress& address) {
    if (address.module.empty()) return {};
    const std::string frames = run_addr2line(address);
    for (size_t start = 0, end; (end = frames.find('\n', start)) != std::string::npos; start = end + 1) {
        const std::string frame = frames.substr(start, end - start);
        const size_t colon = frame.rfind(':');
        if (colon == std::string::npos) continue;
        SourceLine found{frame.substr(0, colon), atoi(frame.c_str() + colon + 1)};
        if (found.line > 0 && !is_library_header(found.file)) return found;
    }
    return {};
}

}  // namespace devval_sim
