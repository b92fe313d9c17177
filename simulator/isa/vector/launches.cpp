#include <string.h>

#include "acl/acl_base.h"
#include "ascendc/packed_launch.h"
#include "core.h"

namespace devval_sim {
namespace {

// Set while this thread calls a kernel only to learn how it was built.
struct BuildQuery {
    KernelBuild build;
    bool is_answered = false;
};
thread_local BuildQuery* build_query = nullptr;

}  // namespace

bool enter_kernel(KernelBuild build) {
    if (!current_core() && build_query) {
        *build_query = {build, true};
        return false;
    }
    this_core();
    if (build.object == nullptr || strcmp(build.object->arch, chip().arch) == 0) return true;
    report(error(Kind::kHardwareLimit, {"the kernel", {}}, "choose a chip of that arch with --soc-profile"),
           "the kernel was built for arch %s, and cannot run on the %s, which is arch %s", build.object->arch,
           chip().soc_version, chip().arch);
    trap();
}

int submit_launch(const LaunchPlan& plan, void (*run)(void*), void (*destroy)(void*), void* closure,
                  const MaybeInteger* values, uint32_t value_count) {
    constexpr uint32_t kMaxNamedArguments = 64;
    Argument arguments[kMaxNamedArguments];
    uint32_t count = 0;
    // A parameter pack is one text for several values.
    const bool texts_match = plan.text.argument_count == value_count;
    const char* text = texts_match ? plan.text.arguments : "an argument";
    for (uint32_t index = 0; index < value_count && count < kMaxNamedArguments; ++index) {
        if (values[index].is_integer) arguments[count++] = {text, values[index].value};
        if (texts_match) text += strlen(text) + 1;
    }
    BuildQuery query;
    build_query = &query;
    run(closure);
    build_query = nullptr;
    if (!query.is_answered) {
        destroy(closure);
        report(error(Kind::kHardwareLimit, {plan.text.kernel, plan.site}, "declare it __global__"),
               "%s is launched, but is not a kernel", plan.text.kernel);
        return fail(ACL_ERROR_INVALID_PARAM, "%s is not a kernel", plan.text.kernel);
    }
    return launch({plan.text.kernel, query.build, plan.blocks, plan.stream, run, destroy, closure, arguments,
                   count, plan.site});
}

int refuse_arguments(const LaunchPlan& plan, size_t given, size_t wanted) {
    const char* problem =
        given == wanted ? "one is a pointer where it takes a number, or the reverse" : "their number differs";
    report({Kind::kHardwareLimit, Severity::kError, plan.text.kernel, plan.site},
           "%s takes %zu arguments and was given %zu: %s", plan.text.kernel, wanted, given, problem);
    return fail(ACL_ERROR_INVALID_PARAM, "the arguments do not suit the kernel %s", plan.text.kernel);
}

}  // namespace devval_sim
