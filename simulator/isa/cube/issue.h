// What the cube core's instructions share: the sizes of fractals, the checks of operands, and queueing.
#pragma once

#include <initializer_list>
#include <vector>

#include "devval_sim/cube_core.h"
#include "devval_sim/registers.h"

namespace devval_sim::cube {

constexpr uint32_t kFractalLines = 16;
constexpr uint32_t kFractalBytes = kFractalLines * kBlockBytes;
// In L0C an element has 4 bytes, and a row of a fractal has 16 of them.
constexpr uint32_t kResultColumns = 16;
constexpr uint32_t kResultRowBytes = kResultColumns * 4;
constexpr uint32_t kResultFractalBytes = kFractalLines * kResultRowBytes;

constexpr uint64_t divide_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit; }

inline Report error(Call call, const char* hint = "") {
    return {Kind::kHardwareLimit, Severity::kError, call.name, call.site, hint};
}

inline Memory memory_of(const Tensor& local) { return memory_at(local.view.address); }
const char* type_name(const Tensor& tensor);

// Each of these returns false after reporting a finding, if the call breaks the rule.
bool check_bits(Call call, const char* use, const Tensor& tensor, std::initializer_list<int> element_bits);
bool check_destination(Call call, const Tensor& local, std::initializer_list<Memory> memories);
bool check_multiple(Call call, const char* parameter, uint64_t value, uint64_t unit);

// The chip does not read a stride if there is only one of what it separates, so any value will do there.
inline void ignore_if_single(uint64_t count, HardwareFields& params,
                             std::initializer_list<const char*> strides) {
    for (const char* stride : strides) {
        if (count <= 1) params.forget_overflow(stride);
    }
}

// Pieces of `bytes` each, repeated along up to three axes. Offsets and strides are in bytes.
struct Pieces {
    struct Axis {
        uint64_t count = 1;
        uint64_t stride = 0;
    };

    // From the start of the tensor to the end of the last piece.
    uint64_t reach() const;
    bool overlap() const;

    uint64_t bytes;
    Axis axes[3] = {};
    uint64_t offset = 0;
};

// One instruction on its way to a pipe. If an operand breaks a rule, that is reported and nothing is queued.
class Issue {
  public:
    Issue(Call call, Pipe pipe) : call_(call), pipe_(pipe) {}

    // These return where the tensor starts. A local one must lie in `memory`. An `alignment` of 0 stands for
    // the memory's usual one.
    const uint8_t* read(const char* role, const Tensor& tensor, Memory memory, const Pieces& pieces,
                        uint32_t alignment = 0);
    uint8_t* write(const char* role, const Tensor& tensor, Memory memory, const Pieces& pieces);

    bool is_valid() const { return is_valid_; }

    // Later, the pipe calls `run()` on a copy of the instruction.
    template <typename Instruction>
    void submit(const Instruction& instruction) {
        static_assert(sizeof(Instruction) <= kMaxClosureBytes && std::is_trivially_copyable_v<Instruction>);
        submit([](const void* closure) { static_cast<const Instruction*>(closure)->run(); }, &instruction,
               sizeof(instruction));
    }

    // As in Work.
    bool follows_earlier_work = false;
    Atomic atomic = Atomic::kNone;
    Element element = Element::kUint8;
    Cost cost = {};

  private:
    uint8_t* add(std::vector<Range>& ranges, const char* role, const Tensor& tensor, Memory memory,
                 const Pieces& pieces, uint32_t alignment);
    void submit(void (*run)(const void*), const void* closure, uint32_t closure_bytes);

    Call call_;
    Pipe pipe_;
    bool is_valid_ = true;
    bool bypasses_l2_ = false;
    std::vector<Range> reads_;
    std::vector<Range> writes_;
};

}  // namespace devval_sim::cube
