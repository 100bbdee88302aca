// Decides whether the columns of a triangle R are independent, by the smallest singular value of R with its
// columns scaled to unit length.
//
// That matrix is U / n: U is R with each column divided by its diagonal element, and n holds the norms of U's
// columns. U does not depend on the scale of the input, and overflows only if the columns are dependent.
#pragma once

#include <cstdint>

#include "buffer.h"
#include "unroll.h"

namespace ascend_ops {

template <class T>
class IndependenceTest {
public:
    IndependenceTest(int64_t size, T least_value)
        : size_(size), limit_(1 / (least_value * least_value)), scratch_(3 * size) {}

    // `r` is row-major. A value in it that is not finite fails the test.
    bool passes(const T* r, int64_t stride) const {
        if (size_ > kUnrolledSize) return passes(size_, r, stride);
        bool result = false;
        with_constant<kUnrolledSize>(size_, [&](auto size) INLINED { result = passes(size, r, stride); });
        return result;
    }

private:
    // For batches of tiny fits, the loops would cost more than the arithmetic.
    static constexpr int kUnrolledSize = 4;

    template <class Size>
    SIMD_INLINE bool passes(Size size, const T* r, int64_t stride) const {
        T *const inverses = scratch_.data(), *const squares = inverses + size;
        T product = 1;
        for (int64_t j = 0; j < size; ++j) {
            const T inverse = inverses[j] = 1 / r[j * stride + j];
            T sum = 0;
            for (int64_t i = 0; i <= j; ++i) {
                const T u = r[i * stride + j] * inverse;
                sum += u * u;
            }
            if (!(sum < limit_)) return false;
            product *= squares[j] = sum;
        }
        // With unit columns the smallest singular value is above the determinant over the root of e.
        return 3 * product < limit_ || estimate_passes(r, stride, inverses, squares, squares + size);
    }

    // One step of inverse iteration from a fixed random vector. Its estimate is never too small.
    NOT_INLINED bool estimate_passes(const T* r, int64_t stride, const T* inverses, const T* squares,
                                     T* w) const {
        uint32_t random = 1;
        T first = 0, second = 0;  // the squared norms after each solve
        for (int64_t i = size_ - 1; i >= 0; --i) {
            random = random * 1664525u + 1013904223u;
            T sum = int32_t(random) * T(0x1p-31);
            for (int64_t j = i + 1; j < size_; ++j) sum -= r[i * stride + j] * inverses[j] * w[j];
            w[i] = sum;
            first += squares[i] * sum * sum;
        }
        for (int64_t j = 0; j < size_; ++j) w[j] *= squares[j];
        for (int64_t i = 0; i < size_; ++i) {
            const T y = w[i];
            for (int64_t j = i + 1; j < size_; ++j) w[j] -= r[i * stride + j] * inverses[j] * y;
            second += y * y;
        }
        return second / limit_ < first;
    }

    const int64_t size_;
    const T limit_;
    const Buffer<T> scratch_;
};

}  // namespace ascend_ops
