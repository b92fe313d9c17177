// The `aclrtlaunch_NAME` style of launch. The caller never sees the kernel's declaration, so arguments travel
// with their kinds, and the kernel's side converts them.
#pragma once

#include <utility>

#include "ascendc/launch.h"

#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel

namespace devval_sim {

struct PackedArgument {
    enum Form : uint8_t { kInteger, kReal, kPointer };

    template <typename Value>
    PackedArgument(Value value) {
        if constexpr (std::is_pointer_v<Value> || std::is_null_pointer_v<Value>) {
            form = kPointer;
            pointer = const_cast<void*>(static_cast<const void*>(value));
        } else if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
            real = integer = static_cast<int64_t>(value);
        } else {
            form = kReal;
            real = value;
        }
    }

    // A structure is passed by its address on the host, and copied at the launch.
    template <typename Parameter>
    static constexpr bool kByAddress =
        std::is_class_v<Parameter> && !std::is_convertible_v<double, Parameter>;

    template <typename Parameter>
    bool suits() const {
        if (std::is_pointer_v<Parameter>) return form == kPointer || (form == kInteger && integer == 0);
        return kByAddress<Parameter> ? pointer != nullptr : form != kPointer;
    }

    template <typename Parameter>
    Parameter as() const {
        if constexpr (std::is_pointer_v<Parameter>) {
            return static_cast<Parameter>(pointer);
        } else if constexpr (kByAddress<Parameter>) {
            return *static_cast<const Parameter*>(pointer);
        } else {
            return form == kInteger ? static_cast<Parameter>(integer) : static_cast<Parameter>(real);
        }
    }

    Form form = kInteger;
    int64_t integer = 0;
    double real = 0;
    void* pointer = nullptr;
};

using PackedEntry = int(const LaunchPlan& plan, const PackedArgument* arguments, size_t count);

// Reports arguments that do not suit the kernel, and returns the ACL status for that.
DEVVAL_SIM_API int refuse_arguments(const LaunchPlan& plan, size_t given, size_t wanted);

template <typename... Parameters, size_t... kIndex>
int launch_unpacked(void (*kernel)(Parameters...), const LaunchPlan& plan, const PackedArgument* arguments,
                    size_t count, std::index_sequence<kIndex...>) {
    if (count != sizeof...(Parameters) || !(arguments[kIndex].template suits<Parameters>() && ...)) {
        return refuse_arguments(plan, count, sizeof...(Parameters));
    }
    return submit_kernel(plan, kernel, arguments[kIndex].template as<Parameters>()...);
}

template <typename... Parameters>
int launch_packed(void (*kernel)(Parameters...), const LaunchPlan& plan, const PackedArgument* arguments,
                  size_t count) {
    return launch_unpacked(kernel, plan, arguments, count, std::index_sequence_for<Parameters...>{});
}

struct PackedLauncher {
    // Its conversion happens at the call, and so learns the caller's line.
    struct Blocks {
        Blocks(uint32_t count, Site site = Site::here()) : count(count), site(site) {}

        uint32_t count;
        Site site;
    };

    template <typename... Values>
    uint32_t operator()(Blocks blocks, void* stream, Values... values) const {
        const PackedArgument arguments[] = {values..., 0};
        return entry({{kernel, "", 0}, blocks.count, stream, blocks.site}, arguments, sizeof...(values));
    }

    const char* kernel;
    PackedEntry* entry;
};

}  // namespace devval_sim
