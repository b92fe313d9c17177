#include "reader.h"

#include <algorithm>

#include "parameters.h"
#include "spins.h"

namespace devval_sim::timing {

Reader::Reader(const std::string& path) : path_(path), file_(path, std::ios::binary) {
    trace::Chunk chunk{};
    read(&chunk, sizeof(chunk));
    if (chunk.type != trace::Chunk::kHeader || chunk.bytes != sizeof(header))
        give_up(path + " is not a trace");
    read(&header, sizeof(header));
}

void Reader::read(void* destination, uint64_t bytes) {
    if (!file_.read(static_cast<char*>(destination), bytes)) give_up(path_ + " is missing or cut short");
}

std::optional<Step> Reader::next_step() {
    while (file_.peek() != EOF) {
        trace::Chunk chunk{};
        read(&chunk, sizeof(chunk));
        if (chunk.type == trace::Chunk::kName) {
            read(names.emplace_back(chunk.bytes, '\0').data(), chunk.bytes);
        } else if (chunk.type == trace::Chunk::kProgram) {
            Program program;
            read(static_cast<trace::Program*>(&program), sizeof(trace::Program));
            program.records.resize((chunk.bytes - sizeof(trace::Program)) / sizeof(trace::Record));
            read(program.records.data(), program.records.size() * sizeof(trace::Record));
            put_in_program_order(program.records);
            programs_[program.step].push_back(std::move(program));
        } else {
            Step step;
            read(static_cast<trace::Step*>(&step), sizeof(trace::Step));
            if (auto own = programs_.extract(step.number)) step.programs = std::move(own.mapped());
            std::sort(step.programs.begin(), step.programs.end(),
                      [](const Program& left, const Program& right) {
                          return std::pair(left.kind, left.index) < std::pair(right.kind, right.index);
                      });
            for (const Program& program : step.programs)
                step.bytes += program.records.size() * sizeof(trace::Record);
            return step;
        }
    }
    return std::nullopt;
}

}  // namespace devval_sim::timing
