// Moves signals between memory and the lanes of vectors.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "../unroll.h"
#include "complex.h"
#include "stream.h"

namespace ascend_ops::fft {

// One strided signal for each lane. An element is `Parts` values: 1 if real, 2 if complex.
template <class Value, int Parts>
struct Rows {
    using T = std::remove_const_t<Value>;
    using Element = std::conditional_t<Parts == 1, Vec<T>, ComplexVec<T>>;
    static constexpr int L = kLanes<T>;
    static constexpr int kTile = L / Parts;                // elements in a square that is transposed at once
    static constexpr int kStrip = 16 / sizeof(T) / Parts;  // elements in a narrower piece at a row's end
    static constexpr int kColumnBytesAhead = 256;

    Value* starts[L];
    int64_t stride;
    // The rows come in sets of this many neighbouring columns of a matrix. With L, nothing needs transposing.
    int neighbours = 1;

    // Calls use(j, element j of every row) for each j < count; near the end, maybe twice.
    template <class Use>
    SIMD_INLINE void read(int64_t count, Stream ahead, const Use& use) const {
        if (stride == Parts && count >= kStrip) {
            const int64_t tiled = tiled_part(count);
            for (int64_t next = 0; next < tiled; next += kTile) {
                const int64_t j = std::min(next, count - kTile);
                Vec<T> tile[L];
#pragma GCC unroll 16
                for (int lane = 0; lane < L; ++lane) tile[lane] = load(starts[lane] + j * Parts);
                transpose(tile);
#pragma GCC unroll 16
                for (int i = 0; i < kTile; ++i) {
                    ahead.fetch<Parts * kVectorBytes>();
                    use(j + i, element(tile + i * Parts));
                }
            }
            for (int64_t next = tiled; next < count; next += kStrip) {
                const int64_t j = std::min(next, count - kStrip);
                ahead.fetch<L * 16>();
                Vec<T> strip[kStrip * Parts];
                load_strip(starts, j * Parts, strip);
#pragma GCC unroll 4
                for (int i = 0; i < kStrip; ++i) use(j + i, element(strip + i * Parts));
            }
        } else if (are_columns()) {
            for (int64_t j = 0; j < count; ++j) {
                prefetch_beside(j, ahead);
                if constexpr (Parts == 1) use(j, load(starts[0] + j * stride));
                if constexpr (Parts == 2) use(j, load_interleaved(starts[0] + j * stride));
            }
        } else {
            for (int64_t j = 0; j < count; ++j) {
                ahead.fetch<Parts * kVectorBytes>();
                use(j, gather(j * stride));
            }
        }
    }

    // Sets element j of every row to make(j) for each j < count.
    template <class Make>
    SIMD_INLINE void write(int64_t count, Stream ahead, const Make& make) const {
        if (stride == Parts && count >= kStrip) {
            const int64_t tiled = tiled_part(count);
            for (int64_t next = 0; next < tiled; next += kTile) {
                const int64_t j = std::min(next, count - kTile);
                Vec<T> tile[L];
#pragma GCC unroll 16
                for (int i = 0; i < kTile; ++i) {
                    ahead.fetch<Parts * kVectorBytes>();
                    take_apart(make(j + i), tile + i * Parts);
                }
                transpose(tile);
#pragma GCC unroll 16
                for (int lane = 0; lane < L; ++lane) store(starts[lane] + j * Parts, tile[lane]);
            }
            for (int64_t next = tiled; next < count; next += kStrip) {
                const int64_t j = std::min(next, count - kStrip);
                ahead.fetch<L * 16>();
                Vec<T> strip[kStrip * Parts];
#pragma GCC unroll 4
                for (int i = 0; i < kStrip; ++i) take_apart(make(j + i), strip + i * Parts);
                store_strip(starts, j * Parts, strip);
            }
        } else if (are_columns()) {
            for (int64_t j = 0; j < count; ++j) {
                prefetch_beside(j, ahead);
                if constexpr (Parts == 1) store(starts[0] + j * stride, make(j));
                if constexpr (Parts == 2) store_interleaved(starts[0] + j * stride, make(j));
            }
        } else {
            for (int64_t j = 0; j < count; ++j) scatter(j * stride, make(j));
        }
    }

    // Prefetches `count` values from the start of the rows that lie `distance` values after these.
    SIMD_INLINE void prefetch(int64_t distance, int64_t count) const {
        const int64_t last = count * sizeof(T) - 1;
        for (Value* const start : starts) {
            const Stream row(start, distance);
            for (int64_t byte = 0; byte < last; byte += kCacheLineBytes) row.after(byte).template fetch<1>();
            row.after(last).template fetch<1>();
        }
    }

    bool are_columns() const { return neighbours == L; }

private:
    // Hardware follows only a few rows of a matrix at once, so each asks for its own later columns.
    SIMD_INLINE void prefetch_beside(int64_t j, Stream& ahead) const {
        ahead.fetch<Parts * kVectorBytes>();
        Stream(starts[0], j * stride).after(kColumnBytesAhead).template fetch<Parts * kVectorBytes>();
    }

    // A long remainder is covered by a last tile that overlaps the one before it.
    static int64_t tiled_part(int64_t count) {
        const int64_t end = uint64_t(count) % kTile;
        return count > kTile && end > kTile / 2 ? count : count - end;
    }

    SIMD_INLINE Element gather(int64_t offset) const {
        if constexpr (Parts == 1) {
            return gather_words<T>(starts, offset, std::make_integer_sequence<int, L>());
        } else {
            const auto half = [&](Value* const* rows) INLINED {
                if (neighbours % kStrip == 0)
                    return load_blocks<T, L>([&](int i) INLINED { return rows[i * kStrip] + offset; });
                return gather_words<double>(rows, offset,
                                            std::make_integer_sequence<int, kVectorBytes / 8>());
            };
            const auto [re, im] = deinterleave(half(starts), half(starts + L / 2));
            return {re, im};
        }
    }

    // Fills a vector with one word from each row. The parts of a complex float make one word.
    template <class Word, int... Row>
    static SIMD_INLINE Vec<T> gather_words(Value* const* rows, int64_t offset,
                                           std::integer_sequence<int, Row...>) {
        const auto word = [&](int row) INLINED {
            Word bits;
            std::memcpy(&bits, rows[row] + offset, sizeof bits);
            return bits;
        };
        return Vec<T>(Vec<Word>{word(Row)...});
    }

    SIMD_INLINE void scatter(int64_t offset, Element element) const {
        T values[Parts * L];
        if constexpr (Parts == 1) store(values, element);
        if constexpr (Parts == 2) store_interleaved(values, element);
        const T* const stored = opaque(values);  // reading them back is cheaper than extracting each lane
        const auto in_sets_of = [&](auto rows) INLINED {
            UNROLLED for (int lane = 0; lane < L; lane += rows)
                std::memcpy(starts[lane] + offset, stored + lane * Parts, rows * Parts * sizeof(T));
        };
        if (Parts == 2 && neighbours % kStrip == 0) return in_sets_of(std::integral_constant<int, kStrip>());
        in_sets_of(std::integral_constant<int, 1>());
    }

    static SIMD_INLINE Element element(const Vec<T>* parts) {
        if constexpr (Parts == 1) return parts[0];
        if constexpr (Parts == 2) return {parts[0], parts[1]};
    }

    static SIMD_INLINE void take_apart(Vec<T> x, Vec<T>* parts) { parts[0] = x; }
    static SIMD_INLINE void take_apart(ComplexVec<T> z, Vec<T>* parts) { parts[0] = z.re, parts[1] = z.im; }
};

}  // namespace ascend_ops::fft
