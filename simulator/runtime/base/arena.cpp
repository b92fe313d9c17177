#include "base/arena.h"

#include "base/system.h"

namespace devval_sim {
namespace {

constexpr size_t kGrain = 16;
constexpr size_t kFineClasses = 32;

struct SizeClass {
    size_t index;
    size_t bytes;
};

// Multiples of 16 up to 512 bytes, then powers of two.
SizeClass size_class(size_t bytes) {
    const size_t grains = (bytes + kGrain - 1) / kGrain;
    if (grains <= kFineClasses) return {grains, (grains ? grains : 1) * kGrain};
    const size_t power = 64 - __builtin_clzll(bytes - 1);
    return {kFineClasses + power - 9, size_t{1} << power};
}

}  // namespace

void* Arena::allocate(size_t bytes) {
    const SizeClass size = size_class(bytes);
    if (size.index < kSizeClasses && free_lists_[size.index]) {
        void* block = free_lists_[size.index];
        free_lists_[size.index] = *static_cast<void**>(block);
        return block;
    }
    if (size.bytes > static_cast<size_t>(end_ - next_)) {
        die("the checker's %zu MiB of memory are used up; use a smaller shape, or --no-check",
            static_cast<size_t>(end_ - begin_) >> 20);
    }
    return std::exchange(next_, next_ + size.bytes);
}

void Arena::release(void* block, size_t bytes) {
    if (block < begin_ || block >= end_) return;
    void*& list = free_lists_[size_class(bytes).index];
    *static_cast<void**>(block) = list;
    list = block;
}

}  // namespace devval_sim
