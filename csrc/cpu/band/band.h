// Shared parts of the band kernels: the addresses of a band's elements, loads at its edges, and the output.
#pragma once

#include <cstdint>

#include "half.h"
#include "simd.h"

namespace ascend_ops {

// Readable memory. A vector at an edge of the matrix also covers lanes that the kernels mask off, and at
// either end of a tensor those may not exist.
template <class Stored>
struct Span {
    const Stored* data;
    int64_t size;

    template <class T, bool Clipped>
    SIMD_INLINE Vec<T> load(int64_t offset) const {
        const bool readable = !Clipped || (offset >= 0 && offset <= size - kLanes<T>);
        return __builtin_expect(readable, true) ? load_as<T>(data + offset)
                                                : load_lanes<T>(data, size, offset);
    }

private:
    template <class T>
    __attribute__((noinline)) static Vec<T> load_lanes(const Stored* data, int64_t size, int64_t offset) {
        Stored lanes[kLanes<T>] = {};
        for (int i = 0; i < kLanes<T>; ++i) {
            if (offset + i >= 0 && offset + i < size) lanes[i] = data[offset + i];
        }
        return load_as<T>(lanes);
    }
};

// One matrix in band storage: a[row, column] is at origin + row * row_stride + column * column_stride.
template <class Stored>
struct Band {
    Span<Stored> memory;
    int64_t origin, row_stride, column_stride;
    int64_t main_row;  // the row that holds the main diagonal
    int64_t n, k;      // k < n
    bool upper;

    // Returns the offset of A[j + d, j], which equals A[j, j + d].
    int64_t offset(int64_t d, int64_t j) const {
        return origin + main_row * row_stride + d * diagonal_step() + j * column_stride;
    }
    int64_t diagonal_step() const { return upper ? column_stride - row_stride : row_stride; }
};

// A window of a vector: element i is at origin + i.
template <class T>
struct Window {
    Span<T> memory;
    int64_t origin;
};

// The output rows of a block: to[i] = alpha * sum + beta * y[i], without the second term if y is null.
template <class T>
struct Output {
    T* to;
    const T* y;
    T alpha, beta;
    int64_t count;

    // Stores a vector of sums for the rows that start at i. Rows past the block are dropped.
    SIMD_INLINE void put(int64_t i, Vec<T> sums) const {
        if (__builtin_expect(i + kLanes<T> <= count, true)) {
            store(to + i, y ? multiply_add(broadcast(beta), load(y + i), alpha * sums) : alpha * sums);
        } else if (i < count) {
            put_partial(to + i, y ? y + i : nullptr, beta, alpha * sums, count - i);
        }
    }

    void put_all(const T* sums) const {
        const Output copy = *this;  // the stores cannot change a copy
        for (int64_t i = 0; i < copy.count; i += kLanes<T>) copy.put(i, load(sums + i));
    }

private:
    __attribute__((noinline)) static void put_partial(T* to, const T* y, T beta, Vec<T> scaled,
                                                      int64_t count) {
        store_partial(to, y ? multiply_add(broadcast(beta), load_partial(y, count), scaled) : scaled, count);
    }
};

// Lane numbers for masks, in 32 bits even for doubles: SSE2 cannot compare wider integers.
template <class T>
SIMD_INLINE Vec<int32_t> lane_indices() {
    return lane_numbers<int32_t>() / int32_t(sizeof(T) / 4);
}

// Returns v with zeros where the mask is clear. Kernels mask both factors of a product: the band's unused
// corner may hold NaN, and an infinity in x must not reach the rows that do not depend on it.
template <class V, class Mask>
SIMD_INLINE V masked(V v, Mask mask) {
    return V(Mask(v) & mask);
}

}  // namespace ascend_ops
