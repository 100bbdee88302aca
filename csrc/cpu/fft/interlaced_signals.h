// The signals that share the lanes in the interlaced driver, each dense in memory.
#pragma once

#include <algorithm>

#include "../unroll.h"
#include "pieces.h"
#include "roots.h"
#include "stream.h"

namespace ascend_ops::fft {

// The lanes of one signal. A square of complex numbers any wider would not fit the registers.
template <class T>
constexpr int kWidth = std::min(kLanes<T>, 8);

// Complex signals may take this many instead. It divides more lengths, and leaves fewer rows of squares
// empty.
template <class T>
constexpr int kNarrowWidth = std::min(kLanes<T>, 4);

// Returns the numbers in a row of a complex signal that fits the registers, or 0 if length n does not. A row
// is a vector, or half of one.
template <class T>
constexpr int width_in_registers(int64_t n) {
    for (const int width : {kLanes<T> / 2, kLanes<T> / 4}) {
        for (const int height : {4, 8, 12, 16, 24}) {
            if (n == width * height && width > 1 && height % width == 0 && height <= kRegisters) return width;
        }
    }
    return 0;
}

// `Count` signals share the lanes, and each such group is `step` values after the one before it.
template <class Value, int Count>
struct Groups {
    Value* starts[Count];
    int64_t step;

    SIMD_INLINE void skip(int64_t groups) { UNROLLED for (Value*& start : starts) start += groups * step; }

    // These move a vector, of which each signal of the first group has an equal part.
    SIMD_INLINE auto load(int64_t offset) const {
        if constexpr (Count == 1) return ascend_ops::load(starts[0] + offset);
        if constexpr (Count == 2) return load_halves(starts[0] + offset, starts[1] + offset);
    }

    template <class V>
    SIMD_INLINE void store(int64_t offset, V values) const {
        if constexpr (Count == 1) ascend_ops::store(starts[0] + offset, values);
        if constexpr (Count == 2) {
            ascend_ops::store(starts[0] + offset, low_half(values));
            ascend_ops::store(starts[1] + offset, high_half(values));
        }
    }

    // Returns the first row of complex numbers of the first group.
    SIMD_INLINE auto pieces() const {
        Pieces<Value, std::max(Count, 2)> all;
        UNROLLED for (int i = 0; i < Count; ++i) all.starts[i] = starts[i];
        if (Count == 1) all.starts[1] = starts[0] + all.L;
        return all;
    }
};

// Groups that go through each step together. Their work fits the first-level cache, unless there is only one.
template <class T, int Count>
struct Block {
    const Groups<const T, Count>& input;
    const Groups<T, Count>& output;
    int64_t groups;
    T scale, sign;
    Stream own_output, next_input;  // to prefetch in the first and in the last step
};

// Returns the twiddles [square][column - 1] for the first `rows` rows of a signal that is W wide. A lane
// holds row row_in_square(lane) of a square. The last square overlaps the one before it.
template <class T, int W, class Row>
std::vector<ComplexVec<T>> square_twiddles(const Roots& roots, int64_t rows, T factor, Row row_in_square) {
    std::vector<ComplexVec<T>> twiddles((rows + W - 1) / W * (W - 1));
    for (size_t i = 0; i < twiddles.size(); ++i) {
        const int64_t first = std::min<int64_t>(i / (W - 1) * W, rows - W), column = 1 + i % (W - 1);
#pragma GCC unroll 1
        for (int lane = 0; lane < kLanes<T>; ++lane)
            set_lane(twiddles[i], lane, roots.at<T>((first + row_in_square(lane) % W) * column) * factor);
    }
    return twiddles;
}

}  // namespace ascend_ops::fft
