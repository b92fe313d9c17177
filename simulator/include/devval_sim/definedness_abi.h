// How an instruction or a device task tells the checker which of its results depend on uninitialised bytes.
// Kernels do not include this file. runtime/undefined/data_flow.h explains the model.
#pragma once

#include "devval_sim/device_abi.h"

namespace devval_sim {

// Stands for where some uninitialised bytes came from, until the block ends. 0 means that they are defined.
using OriginId = uint8_t;

// Two arrays that are indexed like a local memory, with one entry for each of its bytes. An entry is zero in
// both or in neither. Null if the work touches nothing that is undefined.
struct ShadowBytes {
    uint8_t* bits = nullptr;  // Which bits of the byte are undefined.
    OriginId* origins = nullptr;

    explicit operator bool() const { return bits != nullptr; }

    ShadowBytes from(uint64_t offset) const { return {bits + offset, origins + offset}; }

    // The origin of the first undefined byte.
    OriginId origin_of(uint64_t offset, uint64_t bytes) const {
        for (uint64_t index = offset; index < offset + bytes; ++index) {
            if (origins[index]) return origins[index];
        }
        return 0;
    }

    OriginId origin_of_bit(uint64_t bit) const { return bits[bit / 8] >> bit % 8 & 1 ? origins[bit / 8] : 0; }

    void fill(uint64_t offset, uint64_t bytes, OriginId origin) const {
        __builtin_memset(bits + offset, origin ? 0xff : 0, bytes);
        __builtin_memset(origins + offset, origin, bytes);
    }

    void copy(uint64_t to, const ShadowBytes& source, uint64_t from, uint64_t bytes) const {
        __builtin_memmove(bits + to, source.bits + from, bytes);
        __builtin_memmove(origins + to, source.origins + from, bytes);
    }
};

// What the work's declared ranges leave unsaid.
struct ShadowRequest {
    Range may_read = {nullptr, 0};  // Holds every read whose address depends on data.
    bool writes_partly = false;     // Some bytes of the declared writes keep their contents.
    bool reads_undefined_register = false;
    bool writes_bit_mask = false;  // Each bit of the results is a value of its own.
};

// ---- For use inside Work::run

// The shadow of the bytes that the work reads in the local memory that starts at `memory`. Call it once,
// before changing memory, and then set the shadow of each result. Work that never calls it gets undefined
// results throughout if it reads any undefined byte.
DEVVAL_SIM_API ShadowBytes shadow_in_work(const void* memory, const ShadowRequest& request = {});

// The work leaves arbitrary values in these bytes of its declared writes: it uses them as scratch, or they
// only fill up a fractal.
DEVVAL_SIM_API void leave_undefined_in_work(const Range& range);
DEVVAL_SIM_API void leave_unspecified_in_work(const Range& range);

// ---- For use anywhere in a kernel's call

// Reports that the call uses an undefined value, unless `origin` is 0. `use` is as in "takes an offset from".
DEVVAL_SIM_API void report_undefined(OriginId origin, Call call, const char* use);

// The value that scalar_load has just read at `address` decides nothing, so it may be undefined.
DEVVAL_SIM_API void discard_loaded_value(const void* address);

// ---- For use inside DeviceTask::run, or inside Work::run in place of shadow_in_work
//
// These suit operands in any memory. Each range is one piece, and each operand has its state from before the
// run began.

// Call this first. If it gives true, the results are defined except where the calls below say otherwise.
DEVVAL_SIM_API bool reads_undefined();

DEVVAL_SIM_API bool is_undefined(const Range& operand);  // In any of its bytes.

// Makes all of `result` undefined if any byte of `operand` is.
DEVVAL_SIM_API void derive_undefined(const Range& result, const Range& operand);

// The bytes at `result` are a copy of `operand`.
DEVVAL_SIM_API void move_undefined(const void* result, const Range& operand);

}  // namespace devval_sim
