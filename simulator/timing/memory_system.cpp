#include "memory_system.h"

#include <algorithm>

namespace devval_sim::timing {

using trace::Record;

Time Server::serve(Time now, Time duration) {
    if (duration == 0) return now;
    while (!ends_.empty() && ends_.front() <= now) ends_.pop_front();
    ends_.push_back((ends_.empty() ? now : ends_.back()) + duration);
    return std::min(ends_.back(), now + duration * static_cast<double>(ends_.size()));
}

MemorySystem::MemorySystem(const Parameters& parameters, uint32_t n_pes)
    : parameters_(parameters), pes_(n_pes, Pe{L2Cache(parameters.l2_bytes / parameters.l2_line_bytes)}) {}

void MemorySystem::empty_caches() {
    for (Pe& pe : pes_) pe.cache.clear();
}

void MemorySystem::add_row(Traffic& traffic, const Requester& requester, const Record& record,
                           uint64_t address, uint64_t bytes, Time now) {
    L2Cache& cache = pes_[record.id].cache;
    const uint64_t line_bytes = parameters_.l2_line_bytes;
    const uint64_t first = address / line_bytes;
    const uint64_t lines = (address + bytes - 1) / line_bytes + 1 - first;
    // A row that lies across one more line than its length needs costs the memory a whole further line.
    const uint64_t straddled_bytes = lines > (bytes + line_bytes - 1) / line_bytes ? line_bytes : 0;
    const bool writes = record.type == Record::kWrite;

    if (record.flags & Record::kSkipsCache && record.lane != trace::kScalarLane) {
        (writes ? traffic.other_lines : traffic.lines_from_hbm) += lines;
        traffic.hbm_bytes += bytes + straddled_bytes;
        for (uint64_t line = first; !writes && line < first + lines; ++line)
            traffic.contended_lines +=
                cache.is_contended(line, requester.core, now, now + parameters_.same_line_window);
        return;
    }
    uint64_t misses = 0;
    for (uint64_t line = first; line < first + lines; ++line) {
        const int moved = writes ? cache.write(line) : cache.read(line);
        traffic.hbm_bytes += moved * line_bytes;
        misses += !writes && moved > 0;
    }
    traffic.lines_from_hbm += misses;
    traffic.other_lines += lines - misses;
    traffic.l2_bytes += bytes + straddled_bytes;
    if (misses > 0) traffic.hbm_bytes += straddled_bytes;
}

Time MemorySystem::cross_link(uint32_t from, uint32_t to, const Record& record, Time now) {
    const auto bytes = static_cast<double>(record.rows.bytes * record.rows.count);
    if (record.flags & Record::kByRoce) {
        const Time duration = bytes / parameters_.roce_rate;
        return std::max(pes_[from].roce_ports[0].serve(now, duration),
                        pes_[to].roce_ports[1].serve(now, duration));
    }
    return std::max({pes_[from].links[to].serve(now, bytes / parameters_.link_rate),
                     pes_[from].ports[0].serve(now, bytes / parameters_.port_rate),
                     pes_[to].ports[1].serve(now, bytes / parameters_.port_rate)});
}

MemorySystem::Ends MemorySystem::access(const Requester& requester, const Record& record, Time now) {
    const trace::Rows& rows = record.rows;
    const bool is_one_run = rows.stride == static_cast<int64_t>(rows.bytes);
    Traffic traffic;
    for (uint32_t row = 0; row < (is_one_run ? 1 : rows.count); ++row) {
        add_row(traffic, requester, record, rows.address + row * rows.stride,
                is_one_run ? rows.bytes * rows.count : rows.bytes, now);
    }

    const bool writes = record.type == Record::kWrite;
    Time end = now;
    if (const PipeRates* rates = requester.rates) {
        end +=
            parameters_.l2_line_bytes * (traffic.lines_from_hbm / rates->from_hbm +
                                         traffic.other_lines / (writes ? rates->to_memory : rates->from_l2));
    }
    Pe& owner = pes_[record.id];
    const Time hbm_time =
        traffic.hbm_bytes / parameters_.hbm_rate + traffic.contended_lines * parameters_.same_line;
    end = std::max(
        {end, owner.hbm.serve(now, hbm_time), owner.l2.serve(now, traffic.l2_bytes / parameters_.l2_rate)});

    Time latency = traffic.lines_from_hbm > 0 ? parameters_.hbm_latency : parameters_.l2_latency;
    if (record.id != requester.pe) {
        end = std::max(end, writes ? cross_link(requester.pe, record.id, record, now)
                                   : cross_link(record.id, requester.pe, record, now));
        latency += parameters_.link_latency;
    }
    return {end, end + latency};
}

}  // namespace devval_sim::timing
