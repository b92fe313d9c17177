#include "device/trace_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/events.h"
#include "base/settings.h"
#include "device/memory.h"
#include "world/world.h"

namespace devval_sim::trace {
namespace {

constexpr size_t kBufferBytes = 1 << 20;
constexpr int kPeShift = 48;

struct File {
    pid_t process = getpid();
    std::string path;
    std::string unwritten;
    std::string error;
    std::map<uint64_t, uint64_t> names;  // By the hash of an origin.
    std::map<uint64_t, uint64_t> uses;   // By key.
};

File* open_file = nullptr;

// The file is opened for each write, so that the program holds no descriptor that it could close.
void write_out(File& file, std::string_view more = {}) {
    const int descriptor = open(file.path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0 || !write_whole(descriptor, file.unwritten) || !write_whole(descriptor, more))
        file.error = strerror(errno);
    if (descriptor >= 0) close(descriptor);
    file.unwritten.clear();
}

template <typename T>
std::string_view bytes_of(const T* objects, size_t count = 1) {
    return {reinterpret_cast<const char*>(objects), count * sizeof(T)};
}

void add_chunk(File& file, Chunk::Type type, std::string_view head, std::string_view rest = {}) {
    const Chunk chunk{type, head.size() + rest.size()};
    file.unwritten.append(bytes_of(&chunk)).append(head);
    if (file.unwritten.size() + rest.size() > kBufferBytes) return write_out(file, rest);
    file.unwritten.append(rest);
}

File& current_file() {
    if (open_file) return *open_file;
    open_file = new File;
    const uint64_t unique[] = {static_cast<uint64_t>(getpid()), static_cast<uint64_t>(now())};
    const uint64_t number = hash_bytes(unique, sizeof(unique)) | 1;
    uint64_t none = 0;
    world->trace_number.compare_exchange_strong(none, number);
    mkdir(settings.trace_folder.c_str(), 0777);
    open_file->path = text("%s/%016lx", settings.trace_folder.c_str(), number);
    const Header header{world->trace_number, static_cast<uint32_t>(my_pe),
                        static_cast<uint32_t>(world->n_pes)};
    add_chunk(*open_file, Chunk::kHeader, bytes_of(&header));
    return *open_file;
}

bool is_on_device(const Range& range) {
    const Space space = addresses.space_of(range.address);
    return (space == Space::kDevice || space == Space::kHeap) &&
           addresses.is_mapped(range.address, range.bytes);
}

// The records of a copy within the device or of a prefetch; none for any other task.
std::vector<Record> transfer_records(const Task& task) {
    const bool is_copy = task.is_runtime_copy && task.reads.size() == 1 && is_on_device(task.reads[0]) &&
                         is_on_device(task.writes[0]);
    std::vector<Record> records;
    if (is_copy || is_on_device(task.prefetched))
        records.push_back(access_record(false, kEngineLane, is_copy ? task.reads[0] : task.prefetched));
    if (is_copy) {
        records.push_back(access_record(true, kEngineLane, task.writes[0]));
        records.back().flags = Record::kContinues;
    }
    for (Record& record : records) record.name = name_of(task.origin);
    return records;
}

}  // namespace

bool is_full() { return world->traced_bytes > settings.trace_limit; }

void count_bytes(uint64_t bytes) { world->traced_bytes += bytes; }

uint16_t name_of(const Origin& origin) {
    File& file = current_file();
    const void* place[] = {origin.what, origin.site.file, origin.return_address};
    const uint64_t hash = hash_bytes(place, sizeof(place)) + origin.site.line;
    if (const auto known = file.names.find(hash); known != file.names.end()) return known->second;
    if (file.names.size() == UINT16_MAX) {
        file.error = "the kernels have more lines than a trace can name";
        return 0;
    }
    std::string name = origin.what;
    if (origin.site.file) name += text(" (%s:%d)", basename(origin.site.file), origin.site.line);
    add_chunk(file, Chunk::kName, json_string(name));
    return file.names.emplace(hash, file.names.size()).first->second;
}

void save_program(const Program& program, const std::vector<Record>& records) {
    if (!is_full())
        add_chunk(current_file(), Chunk::kProgram, bytes_of(&program),
                  bytes_of(records.data(), records.size()));
}

void save_step(const Stream& stream) {
    const StreamStep& done = stream.steps.front();
    const Task& task = *done.task;
    Step step{};
    step.type = Step::kSync;
    const void* event = task.notify ? static_cast<const void*>(task.notify.get()) : done.marker.get();
    if (task.type == Task::Type::kRecord || task.type == Task::Type::kRecordNotify) {
        step.raised_key = key_of(event);
        count_use(step.raised_key);
    } else if (task.type == Task::Type::kWait || task.type == Task::Type::kAwaitNotify) {
        step.awaited_key = key_of(event);
        step.awaited_count = current_file().uses[step.awaited_key];
    } else if (task.is_real_kernel()) {
        step.type = Step::kKernel;
    } else if (task.is_user_kernel) {
        step.type = Step::kUntimed;
    } else if (const std::vector<Record> records = transfer_records(task); !records.empty()) {
        step.type = Step::kTransfer;
        save_program({done.number, 0, 0, 0}, records);
    } else {
        return;
    }
    step.number = done.number;
    step.loop = done.loop_of_case();
    step.batch = done.batch;
    step.stream = stream.id;
    step.device = stream.device_id;
    step.blocks = task.blocks;
    step.name = name_of({task.origin.what, {}});
    for (const CoreKind kind : kCoreKinds)
        step.cores_per_block[static_cast<int>(kind)] = task.build.type.cores(kind);
    if (is_full()) return;
    add_chunk(current_file(), Chunk::kStep, bytes_of(&step));
    count_bytes(sizeof(step));
}

void close_file() {
    const std::unique_ptr<File> file(std::exchange(open_file, nullptr));
    if (!file) return;
    // A forked child leaves the file to its parent, and starts a world of its own.
    if (file->process != getpid()) return void(world->trace_number = 0);
    write_out(*file);
    write_event(text(R"({"event":"traced","file":%s,"world":"%lx","is_cut":%s,"error":%s})",
                     json_string(file->path).c_str(), world->trace_number.load(),
                     is_full() ? "true" : "false", json_string(file->error).c_str()),
                "");
}

uint64_t key_of(const void* address) {
    return reinterpret_cast<uintptr_t>(address) | static_cast<uint64_t>(addresses.owner_of(address))
                                                      << kPeShift;
}

uint64_t count_use(uint64_t key) { return ++current_file().uses[key]; }

Record access_record(bool writes, int lane, const Range& range) {
    Record record{writes ? Record::kWrite : Record::kRead, static_cast<uint8_t>(lane), 0, 0, 0, 0, {}};
    record.id = addresses.owner_of(range.address);
    record.rows = {reinterpret_cast<uintptr_t>(range.address), range.bytes, range.stride, range.count, 0};
    return record;
}

}  // namespace devval_sim::trace
