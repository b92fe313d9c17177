#include "base/events.h"

#include <unistd.h>

#include "base/settings.h"
#include "base/system.h"

namespace devval_sim {

void write_event(const std::string& json, const std::string& plain) {
    if (settings.events_fd >= 0) {
        write_whole(settings.events_fd, json + "\n");
    } else {
        write_whole(STDERR_FILENO, plain);
    }
}

}  // namespace devval_sim
