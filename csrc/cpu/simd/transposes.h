// Transposes of vectors. x86 shuffles are cheap only inside a 16-byte block, so whole blocks are moved.
#pragma once

#include "simd/vectors.h"

namespace ascend_ops {

// One step of a transpose: exchanges a bit of the row's number with a bit of the lane's.
template <int RowBit, int LaneBit, int Rows, class V>
SIMD_INLINE void exchange_bits(V* rows) {
    constexpr int N = kLanesOf<V>;
#pragma GCC unroll 32
    for (int r = 0; r < Rows; ++r) {
        if (r & RowBit) continue;
        const V a = rows[r], b = rows[r + RowBit];
        rows[r] = shuffle<N>(a, b, [](int i) { return i & LaneBit ? N + i - LaneBit : i; });
        rows[r + RowBit] = shuffle<N>(a, b, [](int i) { return i & LaneBit ? N + i : i + LaneBit; });
    }
}

namespace detail {
template <class V>
constexpr int kBlockLanes = 16 / sizeof(ElementOf<V>);

// Transposes every square that kBlockLanes rows form in one block.
template <class V>
SIMD_INLINE void transpose_blocks(V* rows) {
    constexpr int N = kLanesOf<V>, B = kBlockLanes<V>;
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctz(B); ++round) {
        V zipped[B];
#pragma GCC unroll 8
        for (int r = 0; r < B / 2; ++r) {
            const V a = rows[r], b = rows[r + B / 2];
            zipped[2 * r] = shuffle<N>(a, b, [](int i) { return i / B * B + i % B / 2 + i % 2 * N; });
            zipped[2 * r + 1] =
                shuffle<N>(a, b, [](int i) { return i / B * B + (B + i % B) / 2 + i % 2 * N; });
        }
#pragma GCC unroll 16
        for (int r = 0; r < B; ++r) rows[r] = zipped[r];
    }
}

// Exchanges the off-diagonal squares of side Side, then those of twice that, up to half of Size.
template <int Side, int Size, class V>
SIMD_INLINE void exchange_squares(V* rows) {
    if constexpr (Side < Size) exchange_bits<Side, Side, Size>(rows), exchange_squares<2 * Side, Size>(rows);
}

// Returns row R of columns of an odd height that lie end to end. No two of its elements share a lane, so that
// blends collect them and one shuffle orders them.
template <int Height, int R, int Next = 1, class V>
SIMD_INLINE V collect_row(const V* packed, V collected) {
    constexpr int N = kLanesOf<V>;
    if constexpr (Next == Height) {
        return shuffle<N>(collected, collected, [](int i) { return (Height * i + R) % N; });
    } else {
        const V blend = shuffle<N>(collected, packed[Next],
                                   [](int i) { return (Next * N + i) % Height == R ? N + i : i; });
        return collect_row<Height, R, Next + 1>(packed, blend);
    }
}

}  // namespace detail

// Loads a vector whose 16-byte block i comes from address(First + i).
template <class T, int N, int First = 0, class Address>
SIMD_INLINE Vec<T, N> load_blocks(const Address& address) {
    constexpr int blocks = N * sizeof(T) / 16;
#if defined(__AVX2__)
    // Inserts straight from memory, which GCC does not find by itself.
    [[maybe_unused]] const auto block = [&](int i) {
        return __m128(load<T, N / blocks>(address(First + i)));
    };
    if constexpr (blocks == 2)
        return Vec<T, N>(_mm256_insertf128_ps(_mm256_castps128_ps256(block(0)), block(1), 1));
#if defined(__AVX512F__)
    if constexpr (blocks == 4) {
        const __m512 two = _mm512_insertf32x4(_mm512_maskz_broadcast_f32x4(0xffff, block(0)), block(1), 1);
        return Vec<T, N>(_mm512_insertf32x4(_mm512_insertf32x4(two, block(2), 2), block(3), 3));
    }
#endif
#endif
    if constexpr (blocks == 1) {
        return load<T, N>(address(First));
    } else {
        return concatenate(load_blocks<T, N / 2, First>(address),
                           load_blocks<T, N / 2, First + blocks / 2>(address));
    }
}

template <int First = 0, class V, class Address>
SIMD_INLINE void store_blocks(const Address& address, V v) {
    constexpr int blocks = sizeof(V) / 16;
    if constexpr (blocks == 1) {
        store(address(First), v);
    } else {
        store_blocks<First>(address, low_half(v));
        store_blocks<First + blocks / 2>(address, high_half(v));
    }
}

// Transposes the square matrices of Size rows that lie side by side in the lanes.
template <class V, int Size = kLanesOf<V>>
SIMD_INLINE void transpose(V* rows) {
    constexpr int B = detail::kBlockLanes<V>;
#pragma GCC unroll 4
    for (int r = 0; r < Size; r += B) detail::transpose_blocks(rows + r);
    detail::exchange_squares<B, Size>(rows);
}

// columns[c][r] = from[r * stride + c] for c < Columns, a multiple of 16 bytes. Cheaper than loading rows and
// transposing them, because the loads move the blocks.
template <class V, int Columns = kLanesOf<V>>
SIMD_INLINE void load_transposed(const ElementOf<V>* from, int64_t stride, V* columns) {
    constexpr int B = detail::kBlockLanes<V>;
    static_assert(Columns % B == 0);
#pragma GCC unroll 4
    for (int c = 0; c < Columns; c += B) {
        V rows[B];
#pragma GCC unroll 16
        for (int r = 0; r < B; ++r) {
            const auto* const row = opaque(from + r * stride) + c;
            rows[r] = load_blocks<ElementOf<V>, kLanesOf<V>>([=](int i) { return row + i * B * stride; });
        }
        detail::transpose_blocks(rows);
#pragma GCC unroll 16
        for (int r = 0; r < B; ++r) columns[c + r] = rows[r];
    }
}

// load_transposed for a stride that equals the number of columns, from 2 to 4: whole vectors are loaded.
template <class V, int Columns>
SIMD_INLINE void load_packed(const ElementOf<V>* from, V* columns) {
    V packed[Columns];
#pragma GCC unroll 4
    for (int v = 0; v < Columns; ++v) packed[v] = in_register(load(from + v * kLanesOf<V>));
    if constexpr (Columns == 3) {
        columns[0] = detail::collect_row<3, 0>(packed, packed[0]);
        columns[1] = detail::collect_row<3, 1>(packed, packed[0]);
        columns[2] = detail::collect_row<3, 2>(packed, packed[0]);
    } else if constexpr (Columns == 2) {
        const VecPair<V> both = deinterleave(packed[0], packed[1]);
        columns[0] = both.first, columns[1] = both.second;
    } else {
        const VecPair<V> low = deinterleave(packed[0], packed[1]), high = deinterleave(packed[2], packed[3]);
        const VecPair<V> even = deinterleave(low.first, high.first),
                         odd = deinterleave(low.second, high.second);
        columns[0] = even.first, columns[1] = odd.first, columns[2] = even.second, columns[3] = odd.second;
    }
}

// to[r * stride + c] = columns[c][r]: the inverse of load_transposed.
template <class V, int Columns = kLanesOf<V>>
SIMD_INLINE void store_transposed(ElementOf<V>* to, int64_t stride, const V* columns) {
    constexpr int B = detail::kBlockLanes<V>;
    static_assert(Columns % B == 0);
#pragma GCC unroll 4
    for (int c = 0; c < Columns; c += B) {
        V rows[B];
#pragma GCC unroll 16
        for (int r = 0; r < B; ++r) rows[r] = columns[c + r];
        detail::transpose_blocks(rows);
#pragma GCC unroll 16
        for (int r = 0; r < B; ++r)
            store_blocks([=](int i) { return to + (r + i * B) * stride + c; }, rows[r]);
    }
}

// columns[c][r] = rows[r][offset + c], for the columns of one 16-byte block.
template <class V>
SIMD_INLINE void load_strip(const ElementOf<V>* const* rows, int64_t offset, V* columns) {
    constexpr int B = detail::kBlockLanes<V>;
#pragma GCC unroll 4
    for (int r = 0; r < B; ++r)
        columns[r] = load_blocks<ElementOf<V>, kLanesOf<V>>([=](int i) { return rows[r + i * B] + offset; });
    detail::transpose_blocks(columns);
}

// The inverse of load_strip. Overwrites the columns.
template <class V>
SIMD_INLINE void store_strip(ElementOf<V>* const* rows, int64_t offset, V* columns) {
    constexpr int B = detail::kBlockLanes<V>;
    detail::transpose_blocks(columns);
#pragma GCC unroll 4
    for (int r = 0; r < B; ++r) store_blocks([=](int i) { return rows[r + i * B] + offset; }, columns[r]);
}

}  // namespace ascend_ops
