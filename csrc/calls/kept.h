// Memory for what a prepared call keeps. From malloc, its small pieces would settle in the holes that freed
// tensors leave, and a program whose sizes keep changing would grow by a hole for each.
#pragma once

#include <cstddef>
#include <vector>

namespace calls {

void* keep(size_t bytes);
void let_go(void* memory, size_t bytes);

template <class T>
struct Kept {
    using value_type = T;

    Kept() = default;
    template <class Other>
    Kept(const Kept<Other>&) {}

    T* allocate(size_t count) { return static_cast<T*>(keep(count * sizeof(T))); }
    void deallocate(T* memory, size_t count) { let_go(memory, count * sizeof(T)); }

    friend bool operator==(Kept, Kept) { return true; }
    friend bool operator!=(Kept, Kept) { return false; }
};

template <class T>
using KeptVector = std::vector<T, Kept<T>>;

}  // namespace calls
