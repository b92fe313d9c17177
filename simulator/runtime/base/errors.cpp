#include "base/errors.h"

#include <cstdarg>
#include <cstdio>

namespace devval_sim {

LastError& last_error() {
    static thread_local LastError error;
    return error;
}

int fail(int status, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    last_error().status = status;
    vsnprintf(last_error().message, sizeof(LastError::message), format, arguments);
    va_end(arguments);
    return status;
}

}  // namespace devval_sim
