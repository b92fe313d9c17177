// What ACL's handles stand for, and the steps that all its calls share.
#pragma once

#include <list>
#include <thread>

#include "acl/acl.h"
#include "device/device.h"
#include "host/session.h"
#include "host/waiting.h"

namespace devval_sim {

struct Graph {
    struct Node {
        std::shared_ptr<const Task> task;
        size_t lane;
        int marker = -1;                        // Of an event of the graph's own; each replay has new ones.
        std::shared_ptr<Marker> external = {};  // Of an event that the graph shares with the world outside.
    };
    // How many nodes of each lane come before some point.
    using Reach = std::vector<size_t>;

    std::vector<Node> nodes;

    bool is_capturing = true;
    aclmdlRICaptureMode mode;
    std::thread::id thread = std::this_thread::get_id();
    std::vector<Stream*> captured_streams;  // One for each lane, the origin first.
    std::vector<Reach> lane_reach;
    std::vector<Reach> marker_reach;

    std::vector<Stream*> side_streams;  // On which the lanes but the first are replayed.
    std::shared_ptr<void> running = std::make_shared<char>();
    int64_t replays = 0;

    size_t lane_of(const Stream& stream) const;
    void add(const Stream& stream, Node node);
};

struct Event {
    uint32_t flags;
    bool is_extended;
    std::shared_ptr<Marker> marker = {};  // Of its latest record.
    uint32_t world = 0;                   // In which that was.
    Graph* captured_in = nullptr;
    int captured_marker = -1;
};

struct AclState {
    bool is_initialised = false;
    int device_id = 0;
    int device_users = 0;
    Stream* default_stream = nullptr;
    std::vector<Stream*> streams;  // The user's.
    std::list<Event> events;
    std::list<Graph> graphs;

    // A host that reads the same few bytes over and over, with nothing enqueued in between, is polling them.
    const void* last_read = nullptr;
    int repeated_reads = 0;
};

// Of this session.
AclState& acl();

template <typename T>
T* find_handle(std::list<T>& objects, const void* handle) {
    for (T& object : objects) {
        if (&object == handle) return &object;
    }
    return nullptr;
}

// These return an ACL status, after fail() if it is not 0.
int require_device(const HostCall& call);
int find_stream(const HostCall& call, aclrtStream handle, Stream*& stream);
int refuse_parameter(const HostCall& call, const char* fault);
// A call that capture does not allow: also a finding.
int refuse_in_capture(const HostCall& call, int status, const std::string& fault, const char* hint = "");
// Converts a timeout as ACL takes it.
int read_timeout(const HostCall& call, int32_t milliseconds, int64_t& timeout);

// Enqueues the task, or adds it to the graph that the stream is capturing.
void submit(Stream& stream, Task task, std::shared_ptr<Marker> marker = {});
// `wait` needs only its origin and what sets it apart.
int synchronise(Stream& stream, HostWait wait);
int synchronise_device(const HostCall& call, int64_t timeout);

// Whether a capture's mode forbids this thread the calls that block.
bool is_blocking_forbidden();

}  // namespace devval_sim
