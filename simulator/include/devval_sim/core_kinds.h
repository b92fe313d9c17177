// The kinds of core, each with its pipes and local memories, and the kinds of core that a kernel starts.
#pragma once

#include <stdint.h>

namespace devval_sim {

// A pipe is one of a core's units, each with its own instruction queue. The scalar unit runs the kernel's own
// code. MTE2 copies from global memory, and MTE3 to it. The vector pipe computes in UB. On a cube core, MTE1
// loads operands from L1, the matrix pipe multiplies them, and FIX converts the results and copies them out.
enum class Pipe : uint8_t { kScalar, kVector, kMte2, kMte3, kMte1, kMatrix, kFix, kAll };
constexpr int kPipeCount = 7;

// A memory inside one core. UB, the unified buffer, is the vector core's. In a cube core L1 stages the
// operands, L0A and L0B hold those of one multiplication, and L0C accumulates its result.
enum class Memory : uint8_t { kUb, kL1, kL0A, kL0B, kL0C, kBiasTable, kFixpipeBuffer };
constexpr int kMemoryCount = 7;

// A local address names a byte of any of them: the memory's number in the upper bits, above the offset.
constexpr uint32_t kMemoryWindowBytes = 1u << 28;
constexpr uint32_t start_of(Memory memory) { return static_cast<uint32_t>(memory) * kMemoryWindowBytes; }

// An address that is beyond every memory counts as an offset in UB.
constexpr Memory memory_at(uint64_t local_address) {
    const uint64_t window = local_address / kMemoryWindowBytes;
    return window < kMemoryCount ? static_cast<Memory>(window) : Memory::kUb;
}

enum class CoreKind : uint8_t { kVector, kCube };
constexpr int kCoreKindCount = 2;
constexpr CoreKind kCoreKinds[] = {CoreKind::kVector, CoreKind::kCube};

template <typename... Members>
constexpr uint32_t bit_set(Members... members) {
    return ((1u << static_cast<int>(members)) | ...);
}

struct CoreUnits {
    uint32_t pipes;
    uint32_t memories;
};

// By CoreKind. The sizes of the memories are in the chip's profile.
constexpr CoreUnits kCoreUnits[kCoreKindCount] = {
    {bit_set(Pipe::kScalar, Pipe::kVector, Pipe::kMte2, Pipe::kMte3), bit_set(Memory::kUb)},
    {bit_set(Pipe::kScalar, Pipe::kMte2, Pipe::kMte3, Pipe::kMte1, Pipe::kMatrix, Pipe::kFix),
     bit_set(Memory::kL1, Memory::kL0A, Memory::kL0B, Memory::kL0C, Memory::kBiasTable,
             Memory::kFixpipeBuffer)},
};

constexpr bool has(CoreKind kind, Pipe pipe) {
    return kCoreUnits[static_cast<int>(kind)].pipes & bit_set(pipe);
}
constexpr bool has(CoreKind kind, Memory memory) {
    return kCoreUnits[static_cast<int>(kind)].memories & bit_set(memory);
}

constexpr CoreKind other_kind(CoreKind kind) {
    return kind == CoreKind::kCube ? CoreKind::kVector : CoreKind::kCube;
}

// As the vendor's documents spell them.
constexpr const char* name_of(Pipe pipe) {
    constexpr const char* kNames[] = {"S", "V", "MTE2", "MTE3", "MTE1", "M", "FIX", "ALL"};
    return kNames[static_cast<int>(pipe)];
}
constexpr const char* name_of(Memory memory) {
    constexpr const char* kNames[] = {"UB", "L1", "L0A", "L0B", "L0C", "BT", "FB"};
    return kNames[static_cast<int>(memory)];
}
constexpr const char* name_of(CoreKind kind) { return kind == CoreKind::kCube ? "cube" : "vector"; }

// What one block of a kernel runs on, as `__mix__(cube_cores, vector_cores)` declares it.
struct KernelType {
    constexpr uint32_t cores(CoreKind kind) const {
        return kind == CoreKind::kCube ? cube_cores : vector_cores;
    }

    uint8_t cube_cores = 0;
    uint8_t vector_cores = 1;
    bool joins_cores = true;  // False for `__vector__` and `__cube__`, which have no cross-core flags.
};

}  // namespace devval_sim
