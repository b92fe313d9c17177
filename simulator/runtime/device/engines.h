// Transfers by SDMA, RoCE and UDMA. They land late, and nobody may count on one before its engine's quiet.
#pragma once

#include <vector>

#include "device/operation.h"

namespace devval_sim {

struct EngineTransfer {
    shmem::Engine engine;
    int pe;
    Copy copy;  // Without a source, it writes or adds `value`.
    Origin origin;
    uint64_t value = 0;
    bool signals_previous = false;  // The engine delivers it after the transfer posted just before.
    Clock issuer = {};
};

// A transfer that has landed, as far as the simulator goes, and still awaits its quiet.
struct Unquieted {
    shmem::Engine engine;
    int pe;
    uint32_t block;
    Stamp posted;
    Ref<Access> access;
};

class Engines {
  public:
    explicit Engines(Core& core) : core_(core) {}

    void post(EngineTransfer transfer);
    void deliver();
    void quiet(shmem::Engine engine, int pe);
    bool has_incomplete() const;
    void reset();

    Clock learned;

  private:
    Core& core_;
    std::vector<EngineTransfer> posted_;
};

}  // namespace devval_sim
