// A large array of zeros whose pages cost nothing until they are touched.
#pragma once

#include <cstdlib>
#include <memory>
#include <new>

namespace simulator {

struct Free {
    void operator()(void* memory) const { std::free(memory); }
};

template <typename T>
using Zeroed = std::unique_ptr<T[], Free>;

template <typename T>
Zeroed<T> zeroed(size_t count) {
    Zeroed<T> array(static_cast<T*>(std::calloc(count, sizeof(T))));
    if (!array) throw std::bad_alloc();
    return array;
}

}  // namespace simulator
