#include "base/arena.h"

#include <sys/mman.h>

#include "base/system.h"

namespace devval_sim {
namespace {

constexpr size_t kGrain = 16;
constexpr size_t kFineClasses = 32;

struct SizeClass {
    size_t index;
    size_t bytes;
};

// Multiples of 16 up to 512 bytes, then four sizes in each doubling. Many strings are a power of two long,
// and need one more byte for their end.
SizeClass size_class(size_t bytes) {
    const size_t grains = (bytes + kGrain - 1) / kGrain;
    if (grains <= kFineClasses) return {grains, (grains ? grains : 1) * kGrain};
    const size_t shift = 61 - __builtin_clzll(bytes - 1);
    const size_t quarters = ((bytes - 1) >> shift) + 1;  // From 5 to 8.
    return {kFineClasses + 4 * (shift - 7) + quarters - 4, quarters << shift};
}

// Returns the end of the huge page around `unused`, a byte that holds nothing yet. Unlike MADV_HUGEPAGE, this
// also works where shared memory has no huge pages by default. Before Linux 6.1 it has no effect.
char* back_with_huge_page(char* unused) {
    constexpr size_t kHugePage = 2 << 20;
    constexpr int kMadvCollapse = 25;  // Older C libraries lack the name.
    char* page = unused - reinterpret_cast<uintptr_t>(unused) % kHugePage;
    *unused = 0;  // The kernel refuses a range without any page.
    madvise(page, kHugePage, kMadvCollapse);
    return page + kHugePage;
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
    while (huge_end_ && huge_end_ < next_ + size.bytes) huge_end_ = back_with_huge_page(huge_end_);
    return std::exchange(next_, next_ + size.bytes);
}

void Arena::release(void* block, size_t bytes) {
    if (block < begin_ || block >= end_) return;
    void*& list = free_lists_[size_class(bytes).index];
    *static_cast<void**>(block) = list;
    list = block;
}

}  // namespace devval_sim
