// An array in the arena whose copies share their items, until one of them is changed. The items lie right
// after the reference count, so that reading them takes one cache miss and not two.
#pragma once

#include <cstdint>
#include <utility>

#include "base/arena.h"

namespace devval_sim {

template <typename T>
class CopyOnWrite {
  public:
    CopyOnWrite() = default;
    CopyOnWrite(const CopyOnWrite& other) : header_(other.header_) {
        if (header_) ++header_->owners;
    }
    CopyOnWrite(CopyOnWrite&& other) noexcept : header_(std::exchange(other.header_, nullptr)) {}
    ~CopyOnWrite() {
        if (header_ && --header_->owners == 0) destroy(header_);
    }
    CopyOnWrite& operator=(CopyOnWrite other) noexcept {
        std::swap(header_, other.header_);
        return *this;
    }

    uint32_t size() const { return header_ ? header_->size : 0; }
    const T& operator[](uint32_t index) const { return header_->items()[index]; }
    bool shares_items_with(const CopyOnWrite& other) const { return header_ == other.header_; }

    // The items, which no other array shares any longer. Any that are missing from `count` are added as T().
    T* edit(uint32_t count) {
        if (!header_ || header_->owners > 1 || header_->size < count) unshare(count);
        return header_->items();
    }

    // Starts to load the first items into the processor's cache.
    __attribute__((always_inline)) void prefetch() const {
        const auto start = reinterpret_cast<uintptr_t>(header_);
        for (const uintptr_t offset : {0, 64, 128})
            __builtin_prefetch(reinterpret_cast<void*>(start + offset));
    }

  private:
    struct Header {
        uint32_t owners;
        uint32_t size;

        T* items() { return reinterpret_cast<T*>(this + 1); }
    };
    static_assert(alignof(T) <= sizeof(Header));

    static size_t bytes_for(uint32_t count) { return sizeof(Header) + count * sizeof(T); }

    void unshare(uint32_t count) {
        const uint32_t kept = size();
        if (count < kept) count = kept;
        CopyOnWrite copy;
        copy.header_ = new (Arena::current->allocate(bytes_for(count))) Header{1, count};
        T* items = copy.header_->items();
        for (uint32_t index = 0; index < kept; ++index) new (items + index) T((*this)[index]);
        for (uint32_t index = kept; index < count; ++index) new (items + index) T();
        std::swap(header_, copy.header_);
    }

    __attribute__((noinline)) static void destroy(Header* header) {
        for (uint32_t index = 0; index < header->size; ++index) header->items()[index].~T();
        Arena::current->release(header, bytes_for(header->size));
    }

    Header* header_ = nullptr;
};

}  // namespace devval_sim
