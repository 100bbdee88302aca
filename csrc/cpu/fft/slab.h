// The shape of a small dense array that is transformed as a whole, along several axes.
#pragma once

#include <cstdint>

namespace ascend_ops::fft {

// The axes are packed in one number, innermost first, so that it can be the key of a plan.
class Slab {
public:
    static constexpr int64_t kMaxRank = 5, kMaxSize = 2047;

    Slab() = default;
    explicit Slab(int64_t key) : key_(key) {}

    int64_t key() const { return key_; }
    bool is_empty() const { return key_ == 0; }

    // These describe the innermost axis, and the slab without it.
    int64_t size() const { return key_ % kBase / 2; }
    bool is_transformed() const { return key_ % 2; }
    Slab outer() const { return Slab(key_ / kBase); }

    Slab with_inner(int64_t size, bool is_transformed) const {
        return Slab(key_ * kBase + 2 * size + is_transformed);
    }
    int64_t elements() const { return is_empty() ? 1 : size() * outer().elements(); }

    // Returns the element whose frequencies are the opposites of those of element i.
    int64_t mirror(int64_t i) const {
        if (is_empty()) return 0;
        return outer().mirror(i / size()) * size() + (is_transformed() ? size() - i % size() : i) % size();
    }

private:
    static constexpr int64_t kBase = 2 * (kMaxSize + 1);
    static_assert(kBase <= 1 << (63 / kMaxRank));
    int64_t key_ = 0;
};

// A real slab whose whole spectrum is wanted.
struct TwoSidedSlab : Slab {
    using Slab::Slab;
};

}  // namespace ascend_ops::fft
