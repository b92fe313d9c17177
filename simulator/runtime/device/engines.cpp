#include "device/engines.h"

#include "base/settings.h"
#include "device/aliases.h"
#include "device/core.h"
#include "device/device.h"
#include "device/trace_file.h"

namespace devval_sim {
namespace {

constexpr size_t kMaxPosted = 1024;

}  // namespace

void Engines::post(EngineTransfer transfer) {
    if (posted_.size() >= kMaxPosted && !transfer.signals_previous) deliver();
    // The library flushes the whole scalar cache to hand its request to SDMA.
    if (transfer.engine == shmem::Engine::kSdma) core_.scalar.cache.flush(nullptr);
    transfer.copy = aliases.resolve(transfer.copy);
    transfer.issuer = core_.actor.clock;
    core_.actor.clock.tick();
    ++core_.cycles;
    if (core_.trace) core_.trace->transfer(transfer);
    posted_.push_back(std::move(transfer));
}

void Engines::deliver() {
    if (posted_.empty()) return;
    std::vector<Unquieted>& unquieted = device->unquieted;
    const auto is_forgotten = [](const Unquieted& entry) { return entry.access.unique(); };
    unquieted.erase(std::remove_if(unquieted.begin(), unquieted.end(), is_forgotten), unquieted.end());

    Ref<Access> previous;
    for (EngineTransfer& transfer : posted_) {
        Copy& copy = transfer.copy;
        Operation operation(core_, transfer.origin);
        operation.on_engine(transfer.engine, transfer.issuer);
        operation.is_signal = transfer.signals_previous;
        bool is_admitted =
            !copy.source || operation.read({copy.source, copy.bytes, copy.count, copy.source_stride});
        is_admitted &= operation.write_destination(copy);
        if (!copy.source) copy.source = &transfer.value;
        if (is_admitted) move_bytes(copy);
        if (transfer.signals_previous && operation.write_access) operation.write_access->carried = previous;
        operation.finish();
        previous = operation.write_access;
        for (const Ref<Access>& access : {operation.read_access, operation.write_access}) {
            if (access)
                unquieted.push_back(
                    {transfer.engine, transfer.pe, core_.info.block_index, transfer.issuer.stamp(), access});
        }
    }
    posted_.clear();
}

void Engines::quiet(shmem::Engine engine, int pe) {
    if (engine == shmem::Engine::kSdma) core_.scalar.cache.flush(nullptr);
    deliver();
    if (core_.trace) core_.trace->quiet();
    Clock& clock = core_.actor.clock;
    // A new epoch shows that the transfers end after the fill of any line that the scalar cache holds.
    clock.tick();
    const auto complete = [&](const Unquieted& entry) {
        // SDMA has a channel for each core. The others have a queue for each peer, which all cores share.
        const bool is_mine = engine == shmem::Engine::kSdma ? entry.block == core_.info.block_index
                                                            : pe == shmem::kEveryPe || pe == entry.pe;
        if (entry.engine != engine || !is_mine || !clock.covers(entry.posted)) return false;
        if (entry.notified.empty()) entry.access->stamp = clock.stamp();
        clock.join(entry.notified);
        return true;
    };
    std::vector<Unquieted>& unquieted = device->unquieted;
    unquieted.erase(std::remove_if(unquieted.begin(), unquieted.end(), complete), unquieted.end());
    clock.join(std::exchange(learned, {}));
}

void Engines::record(Notify& notify, const Origin& origin) {
    core_.scalar.cache.flush(nullptr);
    deliver();
    if (core_.trace) {
        trace::count_use(trace::key_of(&notify));
        core_.trace->raise(trace::kEngineLane, trace::key_of(&notify));
    }
    Clock& issuer = core_.actor.clock;
    Clock& channel = notify.channel;
    if (settings.checked) {
        if (channel.empty()) channel = Clock(issuer, my_pe, device->new_actor_number(issuer));
        channel.join(issuer);
        channel.join(learned);
        channel.tick();
    }
    for (Unquieted& entry : device->unquieted) {
        const bool is_mine = entry.engine == shmem::Engine::kSdma && entry.block == core_.info.block_index;
        if (!is_mine || !entry.notified.empty() || !issuer.covers(entry.posted)) continue;
        entry.access->stamp = channel.stamp();
        entry.notified = channel;
    }
    notify.record(channel, core_.actor, origin);
    issuer.tick();
    device->note_streams_may_advance();
}

bool Engines::has_incomplete() const {
    const auto is_mine = [&](const Unquieted& entry) {
        return entry.posted.same_actor(core_.actor.clock.stamp());
    };
    return !posted_.empty() || std::any_of(device->unquieted.begin(), device->unquieted.end(), is_mine);
}

void Engines::reset() {
    posted_.clear();
    learned = {};
}

}  // namespace devval_sim
