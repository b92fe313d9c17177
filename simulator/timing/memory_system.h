// What all cores share: each PE's L2 cache and HBM, and the links between PEs.
//
// A copy asks for one line of L2 at a time, so a short row takes its pipe as long as a whole line does. The
// copy is over when its own pipe and each shared part on its way have had the time that its bytes need.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "l2_cache.h"

namespace devval_sim::timing {

// A part that serves one transfer at a time, in the order in which they come.
class Server {
  public:
    // Returns when the transfer is over. Real parts serve all transfers in turn, a little at a time, so a
    // short one is not held up for longer than it would be then.
    Time serve(Time now, Time duration);

  private:
    std::deque<Time> ends_;  // Of the transfers that are queued.
};

class MemorySystem {
  public:
    // When the lane can start its next copy, and when this one's bytes have arrived.
    struct Ends {
        Time lane;
        Time data;
    };
    struct Requester {
        uint32_t pe;
        const void* core;
        const PipeRates* rates;  // Null for one that is as fast as the memory.
    };

    MemorySystem(const Parameters& parameters, uint32_t n_pes);

    // A read or write. Calls must come in the order of `now`.
    Ends access(const Requester& requester, const trace::Record& record, Time now);
    void empty_caches();

  private:
    struct Pe {
        L2Cache cache;
        Server l2 = {};
        Server hbm = {};
        // All of its links together, and its RoCE port: outwards, then inwards.
        Server ports[2] = {};
        Server roce_ports[2] = {};
        std::map<uint32_t, Server> links = {};  // By the PE to which each leads.
    };
    struct Traffic {
        uint64_t lines_from_hbm = 0;
        uint64_t other_lines = 0;
        uint64_t hbm_bytes = 0;
        uint64_t l2_bytes = 0;
        uint64_t contended_lines = 0;
    };

    void add_row(Traffic& traffic, const Requester& requester, const trace::Record& record, uint64_t address,
                 uint64_t bytes, Time now);
    Time cross_link(uint32_t from, uint32_t to, const trace::Record& record, Time now);

    const Parameters& parameters_;
    std::vector<Pe> pes_;
};

}  // namespace devval_sim::timing
