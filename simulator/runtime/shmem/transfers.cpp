// SHMEM: puts and gets, and their completion.

#include "devval_sim/vector_core.h"
#include "shmem/calls.h"
#include "shmem/mte_copies.h"

namespace devval_sim::shmem {
namespace {

// The stride between rows in UB, where both a row and the gap after it are whole 32-byte blocks.
int64_t ub_stride(uint64_t bytes, int64_t wanted) {
    return round_up(bytes, kBlockBytes) + std::max<int64_t>(wanted - bytes, 0) / kBlockBytes * kBlockBytes;
}

void copy_in(Core& core, Copy copy, const Origin& origin) {
    copy.padding = {0, static_cast<uint16_t>(round_up(copy.bytes, kBlockBytes) - copy.bytes), 1, true};
    core.pipes.copy(Pipe::kMte2, copy, origin);
}

bool check_rows(uint32_t rows, const Origin& origin) {
    return check_limit({origin.what, origin.site}, "the number of rows in one copy", rows, 0, kMaxPieces);
}

void set_and_wait(Core& core, Pipe from, Pipe to, uint32_t event, const Origin& origin) {
    core.pipes.set_flag(from, to, event, origin);
    core.pipes.wait_flag(from, to, event, origin);
}

// GM to GM goes through UB a piece at a time. The last piece is left in flight, as in the vendor's code.
void copy_through_ub(Core& core, const Copy& copy, Scratch scratch, bool splits_rows, const Origin& origin) {
    if (!scratch.address)
        scratch = {core.ub() + state()->mte_config.aclshmem_ub, state()->mte_config.ub_size,
                   state()->mte_config.sync_id};
    if (scratch.bytes == 0 || scratch.event >= kHardwareEvents) {
        return core.report(
            Kind::kHardwareLimit, Severity::kError, origin,
            text("is given a buffer of %u bytes and event id %u; it needs some bytes and an id below %u",
                 scratch.bytes, scratch.event, kHardwareEvents));
    }
    is_aligned(core, scratch.address, kBlockBytes, origin);
    const int64_t row = round_up(copy.bytes, kBlockBytes);
    const uint64_t bytes_at_once = copy.count == 1 ? scratch.bytes : copy.bytes;
    const uint32_t rows_at_once = splits_rows ? std::max<int64_t>(scratch.bytes / row, 1) : copy.count;
    if (!check_rows(std::min(rows_at_once, copy.count), origin)) return;
    for (uint64_t first_row = 0; first_row < copy.count; first_row += rows_at_once) {
        for (uint64_t offset = 0; offset < copy.bytes; offset += bytes_at_once) {
            const uint64_t bytes = std::min(bytes_at_once, copy.bytes - offset);
            const uint32_t rows = std::min<uint64_t>(rows_at_once, copy.count - first_row);
            const char* source =
                static_cast<const char*>(copy.source) + first_row * copy.source_stride + offset;
            char* destination =
                static_cast<char*>(copy.destination) + first_row * copy.destination_stride + offset;
            if (first_row + offset > 0) set_and_wait(core, Pipe::kMte3, Pipe::kMte2, scratch.event, origin);
            copy_in(core, {scratch.address, source, bytes, rows, row, copy.source_stride}, origin);
            set_and_wait(core, Pipe::kMte2, Pipe::kMte3, scratch.event, origin);
            copy_out(core, {destination, scratch.address, bytes, rows, copy.destination_stride, row}, origin);
        }
    }
}

void complete(Core& core, Engine engine, int pe, const Origin& origin) {
    engine == Engine::kMte ? complete_pipes(core, origin) : core.engines.quiet(engine, pe);
}

}  // namespace

void start_transfer(Core& core, const Transfer& transfer, const Origin& origin) {
    if (!can_use_ub(origin)) return;
    const Shape& shape = transfer.shape;
    const bool is_put = transfer.direction == Direction::kPut;
    const Engine engine = engine_for(transfer.engine, transfer.pe);
    const bool is_empty = shape.bytes == 0 || shape.count == 0;
    char* remote =
        is_empty ? nullptr
                 : remote_address(core, is_put ? transfer.destination : transfer.source, transfer.pe, origin);
    Copy copy{is_put ? remote : transfer.destination,
              is_put ? transfer.source : remote,
              shape.bytes,
              shape.count,
              shape.destination_stride,
              shape.source_stride};
    const void* local = is_put ? copy.source : copy.destination;

    if (remote && core.local.is_near(local)) {
        if (!check_rows(copy.count, origin)) return;
        is_aligned(core, local, kBlockBytes, origin);
        int64_t& stride = is_put ? copy.source_stride : copy.destination_stride;
        stride = ub_stride(copy.bytes, stride);
        is_put ? copy_out(core, copy, origin) : copy_in(core, copy, origin);
    } else if (remote && engine == Engine::kMte) {
        copy_through_ub(core, copy, transfer.scratch, transfer.blocking, origin);
    } else if (remote) {
        core.engines.post({engine, transfer.pe, copy, origin});
    }
    if (transfer.blocking)
        complete(core, core.local.is_near(local) ? Engine::kMte : engine, transfer.pe, origin);
}

void complete_pipes(Core& core, const Origin& origin) {
    core.pipes.barrier(Pipe::kAll, origin);
    core.scalar.cache.flush(nullptr);
}

void transfer(const Transfer& transfer, Call call) {
    const Origin origin = DEVVAL_SIM_SHMEM_ORIGIN(call);
    Transfer wanted = transfer;
    // A host's call returns once its kernel is enqueued, and that kernel must complete the transfer.
    wanted.blocking |= !running_core;
    on_core(origin, false, [=](Core& core) { start_transfer(core, wanted, origin); });
}

void put_with_signal(const Transfer& transfer, void* flag, uint64_t value, int operation, Call call) {
    const Origin origin = DEVVAL_SIM_SHMEM_ORIGIN(call);
    on_core(origin, false, [=](Core& core) {
        start_transfer(core, transfer, origin);
        if (transfer.engine != Engine::kUdma)
            return give_signal(core, flag, value, operation, transfer.pe, origin);
        char* remote = remote_address(core, flag, transfer.pe, origin);
        if (remote && is_aligned(core, remote, sizeof(value), origin)) {
            core.engines.post(
                {Engine::kUdma, transfer.pe, {remote, nullptr, sizeof(value)}, origin, value, true});
        }
    });
}

void put_value(void* address, uint64_t value, uint32_t bytes, int pe, Call call) {
    const Origin origin = DEVVAL_SIM_SHMEM_ORIGIN(call);
    on_core(origin, false, [=](Core& core) {
        char* remote = remote_address(core, address, pe, origin);
        if (!remote || !is_aligned(core, remote, bytes, origin)) return;
        core.note_signal(origin);
        core.scalar.store(remote, &value, bytes, ScalarUnit::Store::kFlushed, origin);
        core.maybe_pause();
    });
}

void store_through_ub(void* address, uint64_t value, uint32_t bytes, Scratch scratch, Call call) {
    const Origin origin = DEVVAL_SIM_SHMEM_ORIGIN(call);
    const CoreCall core(origin);
    if (!can_use_ub(origin) || !check_limit(call, "the event id", scratch.event, 0, kHardwareEvents - 1) ||
        !is_aligned(*core, scratch.address, kBlockBytes, origin))
        return;
    core->scalar.store(scratch.address, &value, bytes, ScalarUnit::Store::kCached, origin);
    core->pipes.barrier(Pipe::kAll, origin);
    copy_out(*core, {address, scratch.address, bytes}, origin);
    set_and_wait(*core, Pipe::kMte3, Pipe::kMte2, scratch.event, origin);
}

uint64_t get_value(const void* address, uint32_t bytes, int pe, Call call) {
    const Origin origin = DEVVAL_SIM_SHMEM_ORIGIN(call);
    uint64_t value = 0;
    on_core(origin, true, [&](Core& core) {
        const char* remote = remote_address(core, address, pe, origin);
        if (!remote || !is_aligned(core, remote, bytes, origin)) return;
        core.scalar.cache.flush(remote);
        core.scalar.load(&value, remote, bytes, ScalarUnit::Load::kCached, origin);
    });
    return value;
}

void quiet(Engine engine, int pe, Call call) {
    const Origin origin = DEVVAL_SIM_SHMEM_ORIGIN(call);
    on_core(origin, false, [=](Core& core) { complete(core, engine, pe, origin); });
}

}  // namespace devval_sim::shmem

using namespace devval_sim;
using namespace devval_sim::shmem;

void aclshmemx_putmem_on_stream(void* destination, void* source, size_t bytes, int32_t pe,
                                aclrtStream stream) {
    DEVVAL_SIM_HOST_CALL(call);
    launch_call(call, stream, [=, origin = call.origin](Core& core) {
        start_transfer(core, {shmem::Direction::kPut, destination, source, {bytes}, pe, true}, origin);
    });
}

void aclshmemx_getmem_on_stream(void* destination, void* source, size_t bytes, int32_t pe,
                                aclrtStream stream) {
    DEVVAL_SIM_HOST_CALL(call);
    launch_call(call, stream, [=, origin = call.origin](Core& core) {
        start_transfer(core, {shmem::Direction::kGet, destination, source, {bytes}, pe, true}, origin);
    });
}

void aclshmemx_quiet_on_stream(aclrtStream stream) {
    DEVVAL_SIM_HOST_CALL(call);
    launch_call(call, stream, [origin = call.origin](Core& core) {
        complete_pipes(core, origin);
        for (const Engine engine : {Engine::kRoce, Engine::kUdma}) core.engines.quiet(engine, kEveryPe);
    });
}
