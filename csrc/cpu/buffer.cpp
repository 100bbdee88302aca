#include "buffer.h"

#include <sys/mman.h>

namespace ascend_ops {

void advise_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
    constexpr uintptr_t kHugePage = 2 << 20;
    if (bytes < 2 * kHugePage) return;
    const uintptr_t address = reinterpret_cast<uintptr_t>(data);
    const uintptr_t begin = (address + kHugePage - 1) & -kHugePage, end = (address + bytes) & -kHugePage;
    madvise(reinterpret_cast<void*>(begin), end - begin, MADV_HUGEPAGE);
#endif
}

// The byte before the data says how far that is from the allocation's start. glibc's own aligned allocation
// leaves small pieces beside each buffer, so the next buffer would often not reuse a freed one.
void* detail::allocate(size_t count, size_t item_bytes) {
    ptrdiff_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes)) throw std::bad_alloc();
    char* const base = static_cast<char*>(::operator new(size_t(bytes) + kCacheLineBytes));
    char* const data = base + (kCacheLineBytes - uintptr_t(base) % kCacheLineBytes);
    data[-1] = char(data - base);
    advise_huge_pages(data, bytes);
    return data;
}

void detail::release(void* data) {
    char* const bytes = static_cast<char*>(data);
    ::operator delete(bytes - bytes[-1]);
}

}  // namespace ascend_ops
