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

void* detail::allocate(size_t count, size_t item_bytes) {
    ptrdiff_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes)) throw std::bad_alloc();
    void* const data = ::operator new(bytes, kAlignment);
    advise_huge_pages(data, bytes);
    return data;
}

}  // namespace ascend_ops
