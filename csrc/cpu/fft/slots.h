// The position of each input of an in-place transform.
#pragma once

#include <cstdint>
#include <vector>

#include "../simd.h"

namespace ascend_ops::fft {

// The work area, indexed by input.
template <class Element>
struct Inputs {
    char* work;
    const uint32_t* offsets;

    SIMD_INLINE Element& operator[](int64_t j) const {
        return *reinterpret_cast<Element*>(work + offsets[j]);
    }
};

// The positions are kept as byte offsets, which saves a shift on every store.
template <class Element>
class Slots {
public:
    explicit Slots(int64_t count) : offsets_(count) {}

    int64_t count() const { return offsets_.size(); }
    int64_t bytes() const { return count() * sizeof(uint32_t); }
    int64_t operator[](int64_t j) const { return offsets_[j] / sizeof(Element); }
    void set(int64_t j, int64_t slot) { offsets_[j] = slot * sizeof(Element); }
    Inputs<Element> in(void* work) const { return {static_cast<char*>(work), offsets_.data()}; }

private:
    std::vector<uint32_t> offsets_;
};

}  // namespace ascend_ops::fft
