// An allocator for memory that all PEs of a job map at the same address, so that objects in it may hold plain
// pointers. It has no lock of its own: callers must hold the WorldLock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <new>
#include <string>
#include <utility>
#include <vector>

namespace devval_sim {

class Arena {
  public:
    Arena(char* begin, char* end) : begin_(begin), next_(begin), end_(end) {}

    void* allocate(size_t bytes);
    // Ignores a block of another arena. Objects made before this PE joined the shared world have such blocks.
    void release(void* block, size_t bytes);

    // From now on, new memory comes in huge pages, where the kernel can supply them.
    void use_huge_pages() { huge_end_ = next_; }

    static inline Arena* current = nullptr;

  private:
    static constexpr size_t kSizeClasses = 160;

    char* begin_;
    char* next_;
    char* end_;
    char* huge_end_ =
        nullptr;  // Of the memory for which huge pages have been asked; null if they are not used.
    void* free_lists_[kSizeClasses] = {};
};

template <typename T>
struct ArenaAllocator {
    using value_type = T;

    ArenaAllocator() = default;
    template <typename Other>
    ArenaAllocator(const ArenaAllocator<Other>&) {}

    T* allocate(size_t count) { return static_cast<T*>(Arena::current->allocate(count * sizeof(T))); }
    void deallocate(T* block, size_t count) { Arena::current->release(block, count * sizeof(T)); }
    bool operator==(const ArenaAllocator&) const { return true; }
    bool operator!=(const ArenaAllocator&) const { return false; }
};

template <typename T>
using SharedVector = std::vector<T, ArenaAllocator<T>>;

template <typename Key, typename Value>
using SharedMap = std::map<Key, Value, std::less<>, ArenaAllocator<std::pair<const Key, Value>>>;

using SharedString = std::basic_string<char, std::char_traits<char>, ArenaAllocator<char>>;

inline SharedString shared(const std::string& text) { return {text.data(), text.size()}; }

template <typename T, typename... Arguments>
T* arena_new(Arguments&&... arguments) {
    return new (Arena::current->allocate(sizeof(T))) T(std::forward<Arguments>(arguments)...);
}

// The base class of objects that a Ref points to. A copy starts with a reference count of zero.
struct Counted {
    Counted() = default;
    Counted(const Counted&) {}
    Counted& operator=(const Counted&) = delete;

    uint32_t owners = 0;
};

// A reference-counted pointer into the arena. std::shared_ptr cannot be used: its control block holds a
// vtable pointer, which is valid in one process only.
template <typename T>
class Ref {
  public:
    Ref() = default;
    Ref(std::nullptr_t) {}
    explicit Ref(T* object) : object_(object) { retain(); }
    Ref(const Ref& other) : object_(other.object_) { retain(); }
    Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
    ~Ref() {
        if (object_ && --object_->owners == 0) destroy(object_);
    }

    Ref& operator=(Ref other) noexcept {
        std::swap(object_, other.object_);
        return *this;
    }

    template <typename... Arguments>
    static Ref make(Arguments&&... arguments) {
        return Ref(arena_new<T>(std::forward<Arguments>(arguments)...));
    }

    T* get() const { return object_; }
    T* operator->() const { return object_; }
    T& operator*() const { return *object_; }
    explicit operator bool() const { return object_ != nullptr; }
    bool operator==(const Ref& other) const { return object_ == other.object_; }
    bool operator!=(const Ref& other) const { return object_ != other.object_; }
    bool unique() const { return object_->owners == 1; }

  private:
    void retain() {
        if (object_) ++object_->owners;
    }

    __attribute__((noinline)) static void destroy(T* object) {
        object->~T();
        Arena::current->release(object, sizeof(T));
    }

    T* object_ = nullptr;
};

}  // namespace devval_sim
