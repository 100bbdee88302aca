// Memory: aligned scratch, and huge pages for what is large and fresh.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <type_traits>

namespace ascend_ops {

constexpr int kCacheLineBytes = 64;

// First writes to a large allocation are dominated by page faults, and a huge page needs one fault instead of
// 512. Call this before the first write. It is only advice, so a refusal is harmless.
inline void advise_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
    constexpr uintptr_t kHugePage = 2 << 20;
    if (bytes < 2 * kHugePage) return;
    const uintptr_t address = reinterpret_cast<uintptr_t>(data);
    const uintptr_t begin = (address + kHugePage - 1) & -kHugePage, end = (address + bytes) & -kHugePage;
    madvise(reinterpret_cast<void*>(begin), end - begin, MADV_HUGEPAGE);
#endif
}

// Uninitialised, movable storage on a cache-line boundary. Throws std::bad_alloc.
template <class T>
class Buffer {
    static_assert(std::is_trivially_destructible_v<T>);

public:
    Buffer() = default;

    explicit Buffer(size_t count) {
        if (count > PTRDIFF_MAX / sizeof(T)) throw std::bad_alloc();
        data_.reset(static_cast<T*>(::operator new(count * sizeof(T), kAlignment)));
        advise_huge_pages(data(), count * sizeof(T));
    }

    T* data() const { return data_.get(); }
    T& operator[](size_t index) const { return data()[index]; }

private:
    static constexpr std::align_val_t kAlignment{kCacheLineBytes};
    struct Release {
        void operator()(T* data) const { ::operator delete(data, kAlignment); }
    };
    std::unique_ptr<T, Release> data_;
};

}  // namespace ascend_ops
