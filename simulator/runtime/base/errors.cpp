#include "base/errors.h"

#include "base/system.h"

namespace devval_sim {

LastError& last_error() {
    static thread_local LastError error;
    return error;
}

int fail(int status, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    last_error() = {status, text_of(format, arguments)};
    va_end(arguments);
    return status;
}

}  // namespace devval_sim
