// What a `<<<>>>` launch is rewritten to.
#pragma once

#include <type_traits>

#include "devval_sim/device_abi.h"

namespace devval_sim {

// The launch as written. The arguments' texts follow one another, each ended by a null character.
struct LaunchText {
    const char* kernel;
    const char* arguments;
    uint32_t argument_count;
};

// The second launch parameter: null, or the size of a dynamic UB area, which vector kernels do not use.
struct LaunchOption {
    constexpr LaunchOption() = default;
    template <typename Anything>
    constexpr LaunchOption(Anything) {}
};

struct LaunchPlan {
    LaunchText text;
    uint32_t blocks;
    void* stream;
    Site site;
};

struct MaybeInteger {
    bool is_integer;
    int64_t value;
};

DEVVAL_SIM_API int submit_launch(const LaunchPlan& plan, void (*run)(void*), void (*destroy)(void*),
                                 void* closure, const MaybeInteger* values, uint32_t value_count);

template <typename Value>
constexpr MaybeInteger maybe_integer([[maybe_unused]] const Value& value) {
    if constexpr (std::is_integral_v<Value>) return {true, static_cast<int64_t>(value)};
    return {false, 0};
}

// The arguments are copied here, which is what freezes them in a captured graph.
template <typename Kernel, typename... Values>
int submit_kernel(const LaunchPlan& plan, Kernel kernel, Values... values) {
    auto bound = [kernel, values...] { kernel(values...); };
    using Bound = decltype(bound);
    const MaybeInteger integers[] = {maybe_integer(values)..., {}};
    return submit_launch(
        plan, [](void* closure) { (*static_cast<Bound*>(closure))(); },
        [](void* closure) { delete static_cast<Bound*>(closure); }, new Bound(bound), integers,
        sizeof...(values));
}

// For overloaded kernels, deduced template arguments and default arguments.
template <typename Call>
struct GenericLauncher {
    LaunchPlan plan;
    Call call;

    template <typename... Values, typename = std::invoke_result_t<const Call&, const Values&...>>
    void operator()(Values... values) const {
        submit_kernel(plan, call, values...);
    }
};

// Where the parameters' types are known, 0 and braced lists convert to them as in any call.
template <typename Call, typename... Parameters>
struct TypedLauncher : GenericLauncher<Call> {
    using GenericLauncher<Call>::operator();

    void operator()(Parameters... values) const { submit_kernel(this->plan, this->call, values...); }
};

template <typename Call>
struct SignatureProbe {
    template <typename... Parameters>
    TypedLauncher<Call, Parameters...> operator()(void (*)(Parameters...)) const {
        return {{plan, call}};
    }

    const LaunchPlan& plan;
    const Call& call;
};

// `inspect` hands the kernel to a probe, which compiles only if the name stands for a single function.
template <typename Inspect, typename Call>
auto prepare_launch(LaunchText text, [[maybe_unused]] Inspect inspect, Call call, uint32_t blocks,
                    LaunchOption = {}, void* stream = nullptr, Site site = Site::here()) {
    const LaunchPlan plan{text, blocks, stream, site};
    if constexpr (std::is_invocable_v<Inspect, SignatureProbe<Call>>) {
        return inspect(SignatureProbe<Call>{plan, call});
    } else {
        return GenericLauncher<Call>{plan, call};
    }
}

}  // namespace devval_sim
