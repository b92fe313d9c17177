// The launches whose blocks wait for each other, and so need all of their cores at once.
//
// Unless a kernel is in batch mode, the chip starts its blocks on whichever cores are free. Two such launches
// on different streams can each get a part of the cores, and then wait for ever for the rest.
#pragma once

#include <map>

#include "check/access.h"

namespace devval_sim {

class Core;

class JoiningLaunches {
  public:
    // The core waits for other blocks of its launch. Reports an unordered launch that does so too, if the two
    // do not fit on the chip together.
    void note(Core& core, const Origin& origin);

  private:
    void note_cores(Core& core, CoreKind kind, const Origin& origin);

    // The first wait of the latest such launch: by device and kind of core, then by its cores and its stream.
    std::map<std::pair<int, CoreKind>, std::map<std::pair<uint32_t, int>, Ref<Access>>> latest_;
};

}  // namespace devval_sim
