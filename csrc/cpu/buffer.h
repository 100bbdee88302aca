// Memory: aligned scratch, and huge pages for what is large and fresh.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <type_traits>

namespace ascend_ops {

constexpr int kCacheLineBytes = 64;

// First writes to a large allocation are dominated by page faults, and a huge page needs one fault instead of
// 512. Call this before the first write. It is only advice, so a refusal is harmless.
void advise_huge_pages(void* data, size_t bytes);

namespace detail {
void* allocate(size_t count, size_t item_bytes);
void release(void* data);
}  // namespace detail

// Uninitialised, movable storage on a cache-line boundary. Throws std::bad_alloc.
template <class T>
class Buffer {
    static_assert(std::is_trivially_destructible_v<T>);

public:
    Buffer() = default;

    explicit Buffer(size_t count) : data_(static_cast<T*>(detail::allocate(count, sizeof(T)))) {}

    T* data() const { return data_.get(); }
    T& operator[](size_t index) const { return data()[index]; }

private:
    struct Release {
        void operator()(T* data) const { detail::release(data); }
    };
    std::unique_ptr<T, Release> data_;
};

}  // namespace ascend_ops
