// SHMEM: init, finalize, and what a PE can ask about the library.

#include <sys/random.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "base/settings.h"
#include "base/supervisor.h"
#include "host/framework.h"
#include "shmem/state.h"

using namespace devval_sim;
using namespace devval_sim::shmem;

namespace {

constexpr int64_t kBootstrapTimeout = 120 * kSecond;
constexpr int kMaxSimulatedPes = 1024;
constexpr uint32_t kDefaultScratchBytes = 16 << 10;
constexpr uint64_t kMaxInstanceId = 254;

bool is_ip_port(const std::string& address) {
    const size_t colon = address.rfind(':');
    if (address.rfind("tcp://", 0) != 0 && address.rfind("tcp6://", 0) != 0) return false;
    char* end = nullptr;
    const long port = strtol(address.c_str() + colon + 1, &end, 10);
    return colon > address.find("//") + 2 && *end == '\0' && port > 1024 && port <= 65535;
}

// The name under which PEs that did not meet in aclInit find each other: the port or the unique id; empty if
// neither.
std::string meeting_name(aclshmemx_bootstrap_t bootstrap, const aclshmemx_init_attr_t& attributes) {
    const std::string address(attributes.ip_port, strnlen(attributes.ip_port, sizeof(attributes.ip_port)));
    if (bootstrap == ACLSHMEMX_INIT_WITH_DEFAULT && is_ip_port(address))
        return "port " + address.substr(address.rfind(':') + 1);
    const auto* id = static_cast<const aclshmemx_uniqueid_t*>(attributes.comm_args);
    if (!id || id->version != ACLSHMEM_UNIQUEID_VERSION) return "";
    return {id->internal, strnlen(id->internal, sizeof(id->internal))};
}

// An instance other than 0 that has no unique id is given port 0. This replaces that with the start of
// SHMEM_INSTANCE_PORT_RANGE plus the instance's id, as the vendor's library does.
int choose_port(const HostCall& call, aclshmemx_init_attr_t& attributes) {
    const uint64_t id = attributes.instance_id;
    if (id == 0 || (attributes.ip_port[0] == '\0' && attributes.comm_args)) return 0;
    const char* range = getenv("SHMEM_INSTANCE_PORT_RANGE");
    uint64_t first = 0;
    uint64_t last = 0;
    if (!range || sscanf(range, "%lu:%lu", &first, &last) != 2 || first > last || last > 65535 ||
        id > last - first) {
        return fail_call(
            call.origin, ACLSHMEM_INVALID_VALUE,
            text("instance %lu needs SHMEM_INSTANCE_PORT_RANGE=FIRST:LAST, with more than %lu ports", id,
                 id));
    }
    const std::string address(attributes.ip_port, strnlen(attributes.ip_port, sizeof(attributes.ip_port)));
    const size_t colon = address.rfind(':');
    if (colon == std::string::npos || address.substr(colon) != ":0")
        return fail_call(call.origin, ACLSHMEM_INVALID_VALUE,
                         text("the ip_port of instance %lu must have port 0", id));
    snprintf(attributes.ip_port + colon, sizeof(attributes.ip_port) - colon, ":%lu", first + id);
    return 0;
}

int check_attributes(const HostCall& call, aclshmemx_bootstrap_t bootstrap,
                     const aclshmemx_init_attr_t& attributes) {
    const int pe = attributes.my_pe;
    const int n_pes = attributes.n_pes;
    const auto refuse = [&](int status, const std::string& reason) {
        return fail_call(call.origin, status, reason);
    };
    if (bootstrap == ACLSHMEMX_INIT_WITH_MPI)
        return refuse(ACLSHMEM_NOT_SUPPORTED, "the simulator has no MPI bootstrap");
    if (bootstrap != ACLSHMEMX_INIT_WITH_DEFAULT && bootstrap != ACLSHMEMX_INIT_WITH_UNIQUEID) {
        return refuse(ACLSHMEM_INVALID_PARAM, text("%u is no way to bootstrap", bootstrap));
    }
    if (pe < 0 || n_pes <= 0 || n_pes > kMaxSimulatedPes) {
        return refuse(ACLSHMEM_INVALID_VALUE, text("this is PE %d of %d; the simulator takes 1 to %d PEs", pe,
                                                   n_pes, kMaxSimulatedPes));
    }
    if (pe >= n_pes) return refuse(ACLSHMEM_INVALID_PARAM, text("PE %d is not one of %d", pe, n_pes));
    const uint64_t bytes = attributes.local_mem_size;
    if (bytes == 0 || bytes > ACLSHMEM_MAX_LOCAL_SIZE || bytes % ACLSHMEM_PAGE_SIZE != 0) {
        return refuse(ACLSHMEM_INVALID_VALUE,
                      text("local_mem_size is %lu; it must be a multiple of 2 MiB, up to 40 GiB", bytes));
    }
    const aclshmem_init_optional_attr_t& options = attributes.option_attr;
    if (options.data_op_engine_type == 0 || options.shm_init_timeout == 0 ||
        options.control_operation_timeout == 0) {
        return refuse(ACLSHMEM_INVALID_VALUE, "option_attr has no engine, or a timeout of 0");
    }
    if (attributes.instance_id > kMaxInstanceId)
        return refuse(ACLSHMEM_INVALID_VALUE, text("the instance's id is %lu; it must be 0 to %lu",
                                                   attributes.instance_id, kMaxInstanceId));
    if (attributes.instance_id != 0 && options.data_op_engine_type != ACLSHMEM_DATA_OP_MTE)
        return refuse(ACLSHMEM_NOT_SUPPORTED, "only instance 0 may have an engine other than MTE");
    if (meeting_name(bootstrap, attributes).empty()) {
        return refuse(
            ACLSHMEM_INVALID_PARAM,
            "there is neither a unique id nor an ip_port like tcp://127.0.0.1:8666, with a port above 1024");
    }
    // The first instance makes the world. Any later one but instance 0 may have some of its PEs, in any
    // order.
    if (attributes.instance_id != 0 && n_pes <= world->n_pes) return 0;
    if (n_pes > world->n_pes && (has_any_instance() || (attributes.instance_id != 0 && world->n_pes > 1))) {
        return refuse(ACLSHMEM_NOT_SUPPORTED, text("the instance has %d PEs, and an earlier one had %d; the "
                                                   "simulator needs all PEs in the first",
                                                   n_pes, world->n_pes));
    }
    const int own_pe = settings.job.empty() ? my_pe : settings.pe;
    const int own_n_pes = settings.job.empty() ? world->n_pes : settings.n_pes;
    const bool is_placed = !settings.job.empty() || world->n_pes > 1;
    if (is_placed && (pe != own_pe || n_pes != own_n_pes)) {
        return refuse(ACLSHMEM_INVALID_PARAM,
                      text("the program says that it is PE %d of %d, but was started as PE %d of %d", pe,
                           n_pes, own_pe, own_n_pes));
    }
    return 0;
}

void close_instance() {
    const Instance& closing = *instance();
    if (Stream* stream = find_handle(device->streams, closing.host_state.default_stream))
        device->destroy_stream(*stream);
    for (aclrtNotify notify : closing.host_state.notify_arr) device->destroy_notify(notify);
    addresses.heap_sizes.erase(closing.group->heap_offset);
    dissolve_group(*closing.group);
    remove_instance();
}

// Call once all members have come.
void fill_in_state(Instance& opened) {
    aclshmem_device_host_state_t& state = opened.state;
    for (int pe = 0; pe < state.npes; ++pe) opened.heap_bases.push_back(opened.heap_of(pe));
    state.heap_base = opened.heap_bases[state.mype];
    state.p2p_device_heap_base = opened.heap_bases.data();
    state.mte_config = {0, kDefaultScratchBytes, 0};
    state.udma_config = {189 << 10, ACLSHMEM_UDMA_MTE_STAGING_UB_SIZE, 0};
    state.rdma_config = {190 << 10, ACLSHMEM_RDMA_MTE_STAGING_UB_SIZE, 0};
    state.sdma_config = {191 << 10, 64, 0};
    const char* profiled_pe = getenv("SHMEM_CYCLE_PROF_PE");
    if (profiled_pe && profiled_pe == std::to_string(state.mype)) {
        opened.spans = std::make_unique<aclshmem_prof_pe_t>();
        opened.spans->pe_id = state.mype;
        state.profs = opened.spans.get();
    }
    opened.host_state.default_stream = &device->create_unnumbered_stream();
    if (opened.engines & ACLSHMEM_DATA_OP_SDMA) {
        for (aclrtNotify& notify : opened.host_state.notify_arr) notify = &device->create_notify();
    }
    add_team(0, 1, state.npes);
}

// A peer's kernels take far longer here than on a card, so a correct program can exceed the default timeout.
// Under devval, whose own limit ends a hang, only a timeout that the program has shortened applies.
int64_t control_timeout_of(const aclshmemx_init_attr_t& attributes) {
    const uint32_t seconds = attributes.option_attr.control_operation_timeout;
    return has_harness || (has_supervisor() && seconds >= DEFAULT_TIMEOUT) ? kForever : seconds * kSecond;
}

int open_instance(const HostCall& call, const std::string& name, const aclshmemx_init_attr_t& attributes) {
    const size_t heap_size = attributes.local_mem_size + ACLSHMEM_EXTRA_SIZE;
    Group* group = nullptr;
    const int status = join_group(call, name, attributes.my_pe, attributes.n_pes, heap_size, group);
    if (status != 0 || !group) return status;
    Instance& opened = add_instance(attributes.instance_id);
    opened.group = group;
    opened.device_id = device->in_use.current_id();
    opened.state.mype = attributes.my_pe;
    opened.state.npes = attributes.n_pes;
    opened.state.heap_size = addresses.heap_sizes[group->heap_offset] = heap_size;
    opened.heap_bytes = attributes.local_mem_size;
    opened.engines = attributes.option_attr.data_op_engine_type;
    opened.control_timeout = control_timeout_of(attributes);
    opened.heap = BlockAllocator(opened.heap_bytes);
    track_whole_heap(call);
    if (meet_hosts(call, text("aclshmemx_init_attr with a heap of %zu bytes", opened.heap_bytes)) != 0) {
        close_instance();
        return ACLSHMEM_INNER_ERROR;
    }
    fill_in_state(opened);
    return 0;
}

int finalize(const HostCall& call) {
    if (const int status = require_instance(call)) return status;
    Stream* stream = find_handle(device->streams, instance()->host_state.default_stream);
    const bool was_used = stream && stream->id >= 0;
    const int own_status = was_used ? synchronise(*stream, {call.origin, {}}) : 0;
    const int status = own_status != 0 ? own_status : meet_hosts(call, "aclshmem_finalize");
    if (status == 0) track_end_of_heap(call);
    close_instance();
    return status == 0 ? ACLSHMEM_SUCCESS : ACLSHMEM_INNER_ERROR;
}

void print_spans(const aclshmem_prof_pe_t& spans) {
    printf(
        "PE %d: SHMEMI_PROF spans, in counts of instructions (not measured, and no times)\n%8s %8s %10s "
        "%14s\n",
        spans.pe_id, "block", "span", "count", "cycles");
    for (int block = 0; block < ACLSHMEM_CYCLE_PROF_MAX_BLOCK; ++block) {
        for (int span = 0; span < ACLSHMEM_CYCLE_PROF_FRAME_CNT; ++span) {
            const aclshmem_prof_block_t& counters = spans.block_prof[block];
            if (counters.ccount[span] > 0)
                printf("%8d %8d %10ld %14ld\n", block, span, counters.ccount[span], counters.cycles[span]);
        }
    }
}

}  // namespace

int shmem::fail_call(const Origin& origin, int status, const std::string& reason) {
    write_whole(STDERR_FILENO, text("devval simulator: %s: %s\n", origin.what, reason.c_str()));
    return fail(status, "%s: %s", origin.what, reason.c_str());
}

int shmem::require_instance(const HostCall& call) {
    return call.status == 0 && instance()
               ? 0
               : fail_call(call.origin, ACLSHMEM_NOT_INITED, "SHMEM is not initialised");
}

int shmem::configure(Engine engine, uint64_t offset, uint32_t bytes, uint32_t event) {
    aclshmem_ub_config_t& config = engine == Engine::kSdma   ? state()->sdma_config
                                   : engine == Engine::kRoce ? state()->rdma_config
                                   : engine == Engine::kUdma ? state()->udma_config
                                                             : state()->mte_config;
    config = {static_cast<int64_t>(offset), bytes, event};
    if (!running_core) publish_state();
    return ACLSHMEM_SUCCESS;
}

void shmem::profile_span(uint32_t id, bool start, Site site) {
    if (!state()->profs || id >= ACLSHMEM_CYCLE_PROF_FRAME_CNT) return;
    const Origin origin = DEVVAL_SIM_ORIGIN("SHMEMI_PROF", site);
    const CoreCall core(origin);
    if (core->info.block_index >= ACLSHMEM_CYCLE_PROF_MAX_BLOCK) return;
    core->pipes.barrier(Pipe::kAll, origin);
    if (core->trace) core->trace->mark_span(id, start);
    aclshmem_prof_block_t& counters = state()->profs->block_prof[core->info.block_index];
    counters.cycles[id] += start ? -system_cycle() : system_cycle();
    counters.ccount[id] += !start;
}

int aclshmemx_init_attr(aclshmemx_bootstrap_t bootstrap, aclshmemx_init_attr_t* attributes) {
    DEVVAL_SIM_HOST_CALL(call);
    if (!attributes) return fail_call(call.origin, ACLSHMEM_INVALID_PARAM, "the attributes are null");
    if (require_device(call) != 0)
        return fail_call(call.origin, ACLSHMEM_INNER_ERROR, "no device is set; call aclrtSetDevice first");
    if (find_instance(attributes->instance_id)) {
        make_current(attributes->instance_id);
        return fail_call(call.origin, ACLSHMEM_INNER_ERROR, "SHMEM is initialised already");
    }
    if (const int status = choose_port(call, *attributes)) return status;
    if (const int status = check_attributes(call, bootstrap, *attributes)) return status;
    if (attributes->n_pes > world->n_pes) {
        // In a job, the launcher enforces the time limit.
        const bool is_patient = settings.patient || !settings.job.empty();
        const int64_t deadline = now() + (is_patient ? 1000 : 1) * kBootstrapTimeout;
        if (join_world(call, meeting_name(bootstrap, *attributes), attributes->my_pe, attributes->n_pes,
                       deadline) != 0)
            return ACLSHMEM_INNER_ERROR;
    }
    const bool is_default = attributes->instance_id == 0;
    return open_instance(call, is_default ? "instance 0" : meeting_name(bootstrap, *attributes), *attributes);
}

int aclshmem_finalize() {
    DEVVAL_SIM_HOST_CALL(call);
    // torch_npu calls this at every exit, whether or not the program has used SHMEM, so nothing is printed.
    if (framework::is_loaded() && call.status == 0 && !instance())
        return fail(ACLSHMEM_NOT_INITED, "aclshmem_finalize: SHMEM is not initialised");
    return finalize(call);
}

int aclshmemx_finalize(uint64_t instance_id) {
    DEVVAL_SIM_HOST_CALL(call);
    if (instance_id != 0 && !find_instance(instance_id))
        return fail_call(call.origin, ACLSHMEM_INNER_ERROR, text("there is no instance %lu", instance_id));
    make_current(instance_id);
    return finalize(call);
}

void aclshmem_global_exit(int status) {
    {
        DEVVAL_SIM_HOST_CALL(call);
        if (call.status == 0) world->abandon(my_pe, text("called aclshmem_global_exit(%d)", status));
    }
    exit(status);
}

int aclshmemx_init_status() {
    return instance() ? ACLSHMEM_STATUS_IS_INITIALIZED : ACLSHMEM_STATUS_NOT_INITIALIZED;
}

int aclshmemx_get_uniqueid(aclshmemx_uniqueid_t* id) {
    uint64_t random[2];
    if (!id) return ACLSHMEM_INVALID_PARAM;
    if (getrandom(random, sizeof(random), 0) != sizeof(random)) return ACLSHMEM_INNER_ERROR;
    *id = ACLSHMEM_UNIQUEID_INITIALIZER;
    snprintf(id->internal, sizeof(id->internal), "id %016lx%016lx", random[0], random[1]);
    return ACLSHMEM_SUCCESS;
}

int aclshmemx_set_attr_uniqueid_args(int pe, int n_pes, int64_t heap_bytes, aclshmemx_uniqueid_t* id,
                                     aclshmemx_init_attr_t* attributes) {
    if (!id || !attributes) return ACLSHMEM_INVALID_PARAM;
    attributes->my_pe = pe;
    attributes->n_pes = n_pes;
    attributes->local_mem_size = heap_bytes;
    attributes->comm_args = id;
    return ACLSHMEM_SUCCESS;
}

void aclshmem_info_get_version(int* major, int* minor) {
    if (major) *major = ACLSHMEM_MAJOR_VERSION;
    if (minor) *minor = ACLSHMEM_MINOR_VERSION;
}

void aclshmem_info_get_name(char* name) {
    if (name) snprintf(name, ACLSHMEM_MAX_NAME_LEN, "devval's SHMEM simulator");
}

// The PEs meet on a local socket that checks their user, so there is nothing to encrypt.
int32_t aclshmemx_set_conf_store_tls(bool, const char*, uint32_t) { return ACLSHMEM_SUCCESS; }

// The simulator prints only errors, at every level.
int32_t aclshmemx_set_log_level(int level) {
    return level >= 0 && level <= 4 ? ACLSHMEM_SUCCESS : ACLSHMEM_INVALID_PARAM;
}

// The chip needs this address for synchronising cores. The simulator ignores it, so any value will do.
uint64_t util_get_ffts_config() { return has_any_instance() ? reinterpret_cast<uintptr_t>(state()) : 0; }

void aclshmemx_get_prof(aclshmem_prof_pe_t** spans, bool print) {
    const SessionLock lock;
    if (!instance() || !instance()->spans) return;
    if (!instance()->spans_for_host) instance()->spans_for_host = std::make_unique<aclshmem_prof_pe_t>();
    *instance()->spans_for_host = *instance()->spans;
    if (spans) *spans = instance()->spans_for_host.get();
    if (print) print_spans(*instance()->spans);
}

void aclshmemx_show_prof() { aclshmemx_get_prof(nullptr, true); }
