// The lists of narrowed values that parameter structs carry.
#include "devval_sim/hardware_fields.h"

#include <string.h>

#include <map>
#include <mutex>
#include <tuple>

#include "core.h"

namespace devval_sim {

namespace {

// DataCopyParams has two names for each of its gaps. No struct has both as separate members.
bool is_same_field(const char* left, const char* right) {
    const auto usual = [](const char* name) {
        return strcmp(name, "srcGap") == 0 ? "srcStride" : strcmp(name, "dstGap") == 0 ? "dstStride" : name;
    };
    return strcmp(usual(left), usual(right)) == 0;
}

}  // namespace

struct Overflows {
    const Overflows* rest;
    const char* field;
    int64_t value;
    int64_t most;
    Site site;
};

// A struct may be copied anywhere, so no node is ever freed. There is one for each source line and tail, so
// a loop adds none.
const Overflows* with_overflow(const Overflows* list, const char* field, int64_t value, int64_t most,
                               Site site) {
    static std::mutex mutex;
    static auto& nodes =
        *new std::map<std::tuple<const Overflows*, const char*, const char*, int>, Overflows>;
    list = without_overflow(list, field);
    const std::lock_guard lock(mutex);
    return &(nodes[{list, field, site.file, site.line}] = {list, field, value, most, site});
}

const Overflows* without_overflow(const Overflows* list, const char* field) {
    if (!list) return nullptr;
    if (is_same_field(list->field, field)) return list->rest;
    const Overflows* rest = without_overflow(list->rest, field);
    return rest == list->rest ? list : with_overflow(rest, list->field, list->value, list->most, list->site);
}

void report_overflows(Call call, const Overflows* list) {
    for (; list; list = list->rest) {
        Report finding = error(Kind::kHardwareLimit, call, kSplitTheCall);
        finding.earlier = {list->field, list->site};
        report(finding, "%s: %s is given %ld, but the field holds 0 to %ld, so it becomes %ld", call.name,
               list->field, list->value, list->most, list->value & list->most);
    }
}

}  // namespace devval_sim
