// The one mapping that holds a job's world and its symmetric heaps, at the same address in every PE.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "world/world.h"

namespace devval_sim {

class Segment {
  public:
    // For a PE that is alone. Null after fail().
    static std::unique_ptr<Segment> create_private();
    // PE 0 makes a memfd and hands it to the others on an abstract socket called after `name`. Returns on
    // PE 0 when all have it. Null after fail().
    static std::unique_ptr<Segment> meet(const std::string& name, int pe, int n_pes, int64_t deadline);
    ~Segment();

    World* world() const { return reinterpret_cast<World*>(base_); }

    // Room for every PE's heap, `bytes` in all. Null after fail().
    char* map_heaps(size_t bytes);

  private:
    Segment(int descriptor, char* base) : descriptor_(descriptor), base_(base) {}

    static std::unique_ptr<Segment> host(const std::string& name, int n_pes, int64_t deadline);
    static std::unique_ptr<Segment> join(const std::string& name, int pe, int n_pes, int64_t deadline);

    int descriptor_;  // -1 for a private segment.
    char* base_;
    char* heaps_ = nullptr;
    size_t heaps_bytes_ = 0;
};

}  // namespace devval_sim
