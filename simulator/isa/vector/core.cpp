#include "core.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

namespace devval_sim {

CoreInfo& this_core() {
    if (CoreInfo* core = current_core()) return *core;
    fputs("devval: device code was called on the host; start a kernel with <<<blocks, nullptr, stream>>>\n",
          stderr);
    abort();
}

bool runs_on(CoreKind kind, Call call) {
    const CoreInfo& core = this_core();
    if (core.kind == kind) return true;
    if (core.kernel.type.cores(kind) > 0) return false;
    report(error(Kind::kHardwareLimit, call, "declare the kernel __mix__(1, 1) or __mix__(1, 2)"),
           "%s needs a %s core, and the kernel's type starts none, so the call does nothing", call.name,
           name_of(kind));
    return false;
}

DEVVAL_SIM_API void warn_of_default_type(const char* kernel, Site site) {
    const KernelType type = this_core().kernel.type;
    const char* ran = type.cube_cores ? "all three"
                      : type.vector_cores == 1
                          ? "one vector core for each block, and did not check the others"
                          : "the vector cores, and did not check the cube core";
    report({Kind::kHardwareLimit, Severity::kWarning, kernel, site,
            "if it is a vector kernel, declare it __vector__ or __mix__(0, 1)"},
           "the kernel has no type that its compiler flags read or infer, so on a card each block starts a "
           "cube core and two vector cores; the simulator ran %s",
           ran);
}

DEVVAL_SIM_API void* ub_address(uint64_t offset_or_address) {
    if (offset_or_address > UINT32_MAX) return reinterpret_cast<void*>(offset_or_address);
    return this_core().ub + offset_or_address;
}

const char* name_of(Element element) {
    static constexpr const char* kNames[] = {"int8_t",  "uint8_t",    "int16_t", "uint16_t",
                                             "int32_t", "uint32_t",   "int64_t", "uint64_t",
                                             "half",    "bfloat16_t", "float",   "double"};
    return kNames[static_cast<int>(element)];
}

bool check_type(Call call, TypeRule rule, Element element) {
    if (rule.on_2201 & set_of(element)) return true;
    const TypeSet allowed = rule.on_2201 | (chip().extended_dtypes ? rule.added_by_3510 : 0);
    if (allowed & set_of(element)) return true;
    char hint[200] = "this chip does not have the call";
    int length = 0;
    for (int index = 0; allowed >> index; ++index) {
        if (!(allowed >> index & 1)) continue;
        length += sprintf(hint + length, "%s%s",
                          length ? ", " : "cast to a type that it takes: ", name_of(Element(index)));
    }
    report(error(Kind::kHardwareLimit, call, hint), "%s does not take %s on %s", call.name, name_of(element),
           chip().soc_version);
    return false;
}

bool check_limit(Call call, const char* parameter, int64_t value, int64_t least, int64_t most) {
    if (least <= value && value <= most) return true;
    report(error(Kind::kHardwareLimit, call), "%s: %s is %ld, but the chip takes %ld to %ld", call.name,
           parameter, value, least, most);
    return false;
}

bool check_aligned(Call call, const char* role, View view, uint32_t alignment) {
    const Memory memory = memory_at(view.address);
    if (view.address % alignment == 0) return true;
    if (!has(this_core().kind, memory)) return false;
    Report finding =
        error(Kind::kMisaligned, call,
              memory == Memory::kUb ? "round the offset, or move the data with DataCopyPad or Gather" : "");
    finding.address = this_core().ub + view.address;
    report(finding, "%s: the %s starts at %s offset %u, which is no multiple of %u bytes", call.name, role,
           name_of(memory), view.address - start_of(memory), alignment);
    return false;
}

bool check_extent(Call call, const char* role, View view, uint64_t bytes, Memory memory) {
    const CoreInfo& core = this_core();
    const uint32_t start = start_of(memory);
    const uint32_t size = chip().bytes_of(memory);
    const bool is_inside = bytes <= size && view.address - start <= size - bytes;
    if (!has(core.kind, memory)) return runs_on(other_kind(core.kind), call);
    if (is_inside && (view.end == 0 || view.address + bytes <= view.end)) return true;
    const Memory actual = memory_at(view.address);
    if (actual != memory && view.address - start_of(actual) < chip().bytes_of(actual)) {
        report(error(Kind::kHardwareLimit, call, "check the tensor's TPosition"),
               "%s: the %s lies in %s, but must lie in %s", call.name, role, name_of(actual),
               name_of(memory));
        return false;
    }
    Report finding =
        error(Kind::kOutOfBounds, call, "check the count and strides against the size given to InitBuffer");
    finding.address = core.ub + view.address;
    finding.bytes = bytes;
    report(finding, "%s: the %s covers %lu bytes from %s offset %u, but %s ends at %u", call.name, role,
           bytes, name_of(memory), view.address - start, is_inside ? "its buffer" : name_of(memory),
           is_inside ? view.end - start : size);
    return is_inside;
}

void check_reserved_area(Call call) {
    const uint32_t start = this_core().ub_bytes - chip().ub_scratch_bytes;
    const PipeState* pipe = registers().pipe;
    if (!pipe || this_core().kind != CoreKind::kVector || pipe->ub_region->next <= start ||
        chip().ub_scratch_bytes == 0)
        return;
    char hint[64];
    snprintf(hint, sizeof(hint), "leave the last %g KiB of UB free", chip().ub_scratch_bytes / 1024.0);
    report(error(Kind::kHardwareLimit, call, hint), "%s overwrites UB at offset %u, but the buffers reach %u",
           call.name, start, pipe->ub_region->next);
}

void synchronise_pipes(Pipe from, Pipe to, Site site) {
    set_flag(from, to, kImplicitEvent, site);
    wait_flag(from, to, kImplicitEvent, site);
}

namespace {

uint8_t* element_address(Call call, View tensor, uint64_t index, uint32_t bytes) {
    const uint64_t address = tensor.address + index * bytes;
    const View element{address > UINT32_MAX ? UINT32_MAX : static_cast<uint32_t>(address), tensor.end};
    return check_extent(call, "element", element, bytes) ? this_core().ub + address : nullptr;
}

}  // namespace

void load_element(Call call, View tensor, uint64_t index, void* value, uint32_t bytes) {
    memset(value, 0, bytes);
    if (const uint8_t* address = element_address(call, tensor, index, bytes)) {
        synchronise_element(address, bytes, false, call.site);
        scalar_load(value, address, bytes, call.name, call.site);
    }
}

void store_element(Call call, View tensor, uint64_t index, const void* value, uint32_t bytes) {
    if (uint8_t* address = element_address(call, tensor, index, bytes)) {
        synchronise_element(address, bytes, true, call.site);
        scalar_store(address, value, bytes, call.name, call.site);
    }
}

DEVVAL_SIM_API View view_of_pointer(Call call, const void* pointer) {
    const uintptr_t offset =
        reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(this_core().ub);
    if (offset > chip().bytes_of(Memory::kUb)) {
        report(error(Kind::kOutOfBounds, call,
                     "declare it on a line of its own in the kernel, as in `__ubuf__ float x[64];`"),
               "%s: an operand does not lie in UB", call.name);
        trap();
    }
    const UbArrays& arrays = registers().ub_arrays;
    View view{static_cast<uint32_t>(offset), offset < arrays.end ? arrays.end : 0};
    for (uint32_t index = arrays.count; index > 0 && offset < arrays.addresses[index - 1]; --index)
        view.end = arrays.addresses[index - 1];
    return view;
}

}  // namespace devval_sim
