// printf, DumpTensor and assertions.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ascendc/debug.h"
#include "conversion.h"

namespace devval_sim {
namespace {

// Text that grows as it is written.
class Text {
  public:
    Text() : stream_(open_memstream(&data_, &size_)) {}
    Text(const Text&) = delete;
    ~Text() {
        fclose(stream_);
        free(data_);
    }

    FILE* stream() { return stream_; }

    const char* str() {
        fflush(stream_);
        return data_;
    }

    // From a kernel it gets the core's prefix; from the host it is ordinary output.
    int emit() {
        const char* text = str();
        if (!current_core()) return fwrite(text, 1, size_, stdout);
        print(text, size_);
        return size_;
    }

  private:
    char* data_ = nullptr;
    size_t size_ = 0;
    FILE* stream_;
};

// `pattern` is the format specifier up to its precision. The length modifier comes from the argument's type.
void write_argument(FILE* stream, char* pattern, char conversion, const Printed& argument) {
    const bool is_real = argument.type == Printed::kReal;
    const double real = __builtin_bit_cast(double, argument.bits);
    const auto finish = [&](const char* length, char letter) {
        sprintf(pattern + strlen(pattern), "%s%c", length, letter);
        return pattern;
    };
    if (strchr("fFeEgGaA", conversion)) {
        fprintf(stream, finish("", conversion),
                is_real ? real : static_cast<double>(static_cast<int64_t>(argument.bits)));
    } else if (is_real) {
        fprintf(stream, finish("", 'g'), real);
    } else if (conversion == 'c') {
        fprintf(stream, finish("", 'c'), static_cast<int>(argument.bits));
    } else if (conversion == 's' && argument.type == Printed::kPointer) {
        fprintf(stream, finish("", 's'), reinterpret_cast<const char*>(argument.bits));
    } else if (conversion == 'p') {
        fprintf(stream, finish("", 'p'), reinterpret_cast<const void*>(argument.bits));
    } else if (strchr("ouxX", conversion)) {
        fprintf(stream, finish("l", conversion),
                argument.bytes > 4 ? argument.bits : static_cast<uint32_t>(argument.bits));
    } else {
        fprintf(stream, finish("l", argument.type == Printed::kSigned ? 'd' : 'u'), argument.bits);
    }
}

void write_formatted(FILE* stream, const char* format, const Printed* argument, size_t count) {
    constexpr size_t kMaxPattern = 64;
    const Printed* const end = argument + count;
    for (; *format; ++format) {
        if (*format != '%' || format[1] == '%') {
            fputc(*format, stream);
            format += *format == '%';
            continue;
        }
        char pattern[2 * kMaxPattern] = "%";
        for (++format; *format && strchr("-+ #0123456789.*", *format) && strlen(pattern) < kMaxPattern;
             ++format) {
            if (*format != '*') {
                strncat(pattern, format, 1);
            } else if (argument != end) {
                sprintf(pattern + strlen(pattern), "%d", static_cast<int>(argument++->bits));
            }
        }
        format += strspn(format, "hlLjzt");
        if (!*format) return;
        if (argument != end) write_argument(stream, pattern, *format, *argument++);
    }
}

void write_element(FILE* stream, Element element, const void* value) {
    with_type(element, [&](auto sample) {
        memcpy(&sample, value, sizeof(sample));
        char pattern[8] = "%";
        write_argument(stream, pattern, 'd', printed(sample));
    });
}

}  // namespace

int print_formatted(const char* format, const Printed* arguments, size_t count) {
    Text text;
    write_formatted(text.stream(), format, arguments, count);
    return text.emit();
}

void dump_tensor(const void* address, Element element, uint32_t label, uint32_t count,
                 const AscendC::ShapeInfo& shape, Site site) {
    pipe_barrier(Pipe::kAll, site);
    const uintptr_t local_address =
        reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(this_core().ub);
    const Memory memory = memory_at(local_address);
    const bool is_local = local_address - start_of(memory) <= chip().bytes_of(memory);
    const uint32_t row =
        shape.shapeDim > 1 && shape.shape[shape.shapeDim - 1] ? shape.shape[shape.shapeDim - 1] : count;
    Text text;
    fprintf(text.stream(), "DumpTensor: desc=%u, data_type=%s, position=%s, dump_size=%u\n", label,
            name_of(element), is_local ? name_of(memory) : "GM", count);
    for (uint32_t index = 0; index < count; ++index) {
        uint64_t value = 0;
        const uint8_t* source = static_cast<const uint8_t*>(address) + uint64_t{index} * size_of(element);
        scalar_load(&value, source, size_of(element), "DumpTensor", site);
        discard_loaded_value(source);
        fputs(index % row == 0 ? "[" : ", ", text.stream());
        write_element(text.stream(), element, &value);
        if ((index + 1) % row == 0 || index + 1 == count) fputs("]\n", text.stream());
    }
    text.emit();
}

void dump_local_tensor(View tensor, Element element, uint32_t label, uint32_t count,
                       const AscendC::ShapeInfo& shape, Site site) {
    const Call call{"DumpTensor", site};
    const Memory memory = memory_at(tensor.address);
    if (!runs_on(memory == Memory::kUb ? CoreKind::kVector : CoreKind::kCube, call)) return;
    if (memory != Memory::kUb && memory != Memory::kL1 && memory != Memory::kL0C) {
        return report(error(Kind::kHardwareLimit, call),
                      "DumpTensor prints global memory, UB, L1 and L0C, but not %s", name_of(memory));
    }
    dump_tensor(this_core().ub + tensor.address, element, label, count, shape, site);
}

void fail_assertion(const char* condition, Site site, const char* format, const Printed* arguments,
                    size_t count) {
    {
        Text text;
        fprintf(text.stream(), condition ? "assertion failed: %s%s" : "the kernel called Trap", condition,
                *format ? ": " : "");
        write_formatted(text.stream(), format, arguments, count);
        const char* message = text.str();
        const int length = strlen(message) - (message[strlen(message) - 1] == '\n');
        if (!current_core()) {
            fprintf(stderr, "%s:%d: %.*s\n", site.file, site.line, length, message);
            abort();
        }
        report({Kind::kAssertion, Severity::kError, "assert", site}, "%.*s", length, message);
        fprintf(text.stream(), "%s", message[length] ? "" : "\n");
        text.emit();
    }
    trap();
}

}  // namespace devval_sim

// The linker sends users' calls of these two C library functions here.
extern "C" DEVVAL_SIM_API int __wrap_printf(const char* format, ...) {
    devval_sim::Text text;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(text.stream(), format, arguments);
    va_end(arguments);
    return text.emit();
}

extern "C" DEVVAL_SIM_API void __wrap___assert_fail(const char* condition, const char* file, unsigned line,
                                                    const char*) {
    devval_sim::fail_assertion(condition, {file, static_cast<int>(line)}, "", nullptr, 0);
}
