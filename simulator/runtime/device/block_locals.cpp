#include "device/block_locals.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "devval_sim/device_abi.h"

namespace devval_sim {
namespace {

// Entries are only ever added, by whichever thread loads a kernel's library.
struct BlockLocalTable {
    std::mutex mutex;
    std::vector<std::pair<char*, uint64_t>> variables;
};

BlockLocalTable& block_local_table() {
    static auto& table = *new BlockLocalTable;
    return table;
}

std::atomic<size_t> block_local_count;

}  // namespace

DEVVAL_SIM_API void add_block_local(const volatile void* variable, uint64_t bytes) {
    const std::pair entry{static_cast<char*>(const_cast<void*>(variable)), bytes};
    // The table points into the library, so that must stay loaded.
    if (Dl_info library; dladdr(entry.first, &library))
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    auto& [mutex, variables] = block_local_table();
    const std::lock_guard lock(mutex);
    if (std::find(variables.begin(), variables.end(), entry) == variables.end()) variables.push_back(entry);
    block_local_count = variables.size();
}

void BlockLocals::enter() {
    while (others_.size() < block_local_count) {
        const std::lock_guard lock(block_local_table().mutex);
        const auto [variable, bytes] = block_local_table().variables[others_.size()];
        others_.push_back({variable, {variable, variable + bytes}});
    }
    exchange();
}

void BlockLocals::exchange() {
    for (OtherValue& other : others_)
        std::swap_ranges(other.bytes.begin(), other.bytes.end(), other.variable);
}

}  // namespace devval_sim
