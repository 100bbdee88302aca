#include "packing.h"

#include <algorithm>

#include "half.h"
#include "unroll.h"

namespace ascend_ops {
namespace {

// Tiles are transposed in vectors of one or two pieces. Loads join the pieces, so that no shuffle has to
// cross between them.
template <class T>
constexpr int kPiece = 16 / sizeof(T);
template <class T>
constexpr int kTileSide = std::min(kLanes<T>, 2 * kPiece<T>);

// Up to this many columns without gaps are sorted by shuffles of whole vectors.
constexpr int kMostInterleaved = kRegisterBytes == 64 ? 5 : 3;

// GCC turns `concatenate` into a shuffle, where an insertion from memory is cheaper.
template <class V>
SIMD_INLINE auto join(V low, V high) {
#if defined(__AVX2__)
    using Joined = Vec<ElementOf<V>, 2 * kLanesOf<V>>;
    if constexpr (sizeof(V) == 16) {
        return Joined(_mm256_insertf128_ps(_mm256_castps128_ps256(__m128(low)), __m128(high), 1));
    } else {
        Joined joined;
        __asm__("vinsertf32x8 $1, %2, %g1, %0" : "=v"(joined) : "v"(low), "vm"(high));
        return joined;
    }
#else
    return concatenate(low, high);
#endif
}

// to[c * to_stride + r] = from[r * from_stride + c]
template <int Rows, int Columns, class T, class From, class To>
SIMD_INLINE void transpose_tile(const From* from, int64_t from_stride, To* to, int64_t to_stride) {
    constexpr int P = kPiece<T>;
    Vec<T, Rows> lines[Columns];
    UNROLLED for (int r = 0; r < P; ++r, from += from_stride) {
        from = opaque(from);
        UNROLLED for (int c = 0; c < Columns; c += P) {
            if constexpr (Rows == P) {
                lines[c + r] = load_as<T, P>(from + c);
            } else {
                lines[c + r] = join(load_as<T, P>(from + c), load_as<T, P>(from + P * from_stride + c));
            }
        }
    }
    UNROLLED for (int c = 0; c < Columns; ++c, to += to_stride) {
        if (c % P == 0) detail::transpose_blocks(lines + c);
        to = opaque(to);
        store_as(to, lines[c]);
    }
}

// With AVX-512 two squares fit side by side, and the packed columns move in whole vectors.
template <class T>
constexpr bool kPairsTiles = kRegisterBytes == 64 && kLanes<T> == 2 * kTileSide<T>;

// Returns vector Index of the transpose of a matrix with rows of Width elements, which fills Count vectors.
// Only the first Used of them are read.
template <int Width, int Count, int Index, int Used = Count, class V>
SIMD_INLINE V transposed_vector(const V* matrix) {
    if constexpr (Used == 1) {
        return matrix[0];
    } else {
        constexpr int N = kLanesOf<V>, kHeight = Count * N / Width;
        return shuffle<N>(
            transposed_vector<Width, Count, Index, Used - 1>(matrix), matrix[Used - 1], [](int i) {
                const int element = Index * N + i, source = element % kHeight * Width + element / kHeight;
                return source / N == Used - 1 ? N + source % N : Used == 2 && source < N ? source : i;
            });
    }
}

template <int Width, class T, class From, class To, int... Index>
SIMD_INLINE void transpose_vectors(const From* from, int64_t from_stride, To* to, int64_t to_stride,
                                   std::integer_sequence<int, Index...>) {
    const Vec<T> matrix[] = {in_register(load_as<T>(from + Index * from_stride))...};
    (store_as(to + Index * to_stride, transposed_vector<Width, sizeof...(Index), Index>(matrix)), ...);
}

struct Packing {
    template <class Stored, class T>
    static SIMD_INLINE void run(const Stored* stored, int64_t step, int64_t count, T* packed) {
        if (std::is_same_v<Stored, T> && step == 1) {
            std::memcpy(packed, stored, count * sizeof(T));
        } else if (std::is_same_v<Stored, T> && step == 2) {  // as in the real part of a complex tensor
            for (int64_t i = 0; i < count; ++i) packed[i] = convert<T>(stored[2 * i]);
        } else {
            convert_run(stored, step, count, packed);
        }
    }

    template <int Columns, class Stored, class T>
    static SIMD_INLINE void tile(const Stored* stored, int64_t step, T* packed, int64_t stride) {
        transpose_tile<kTileSide<T>, Columns, T>(stored, step, packed, stride);
    }

    template <class Stored, class T>
    static SIMD_INLINE void tile_pair(const Stored* stored, int64_t step, T* packed, int64_t stride) {
        constexpr int kSide = kTileSide<T>;
        Vec<T> lines[kSide];
        UNROLLED for (int r = 0; r < kSide; ++r, stored += step) {
            stored = opaque(stored);
            lines[r] = join(load_as<T, kSide>(stored), load_as<T, kSide>(stored + kSide * step));
        }
        transpose<Vec<T>, kSide>(lines);
        UNROLLED for (int c = 0; c < kSide; ++c, packed += stride) store(packed = opaque(packed), lines[c]);
    }

    template <int Columns, class Stored, class T>
    static SIMD_INLINE void interleaved(const Stored* stored, T* packed, int64_t stride) {
        transpose_vectors<Columns, T>(stored, kLanes<T>, packed, stride,
                                      std::make_integer_sequence<int, Columns>());
    }
};

struct Unpacking {
    template <class Stored, class T>
    static SIMD_INLINE void run(Stored* stored, int64_t step, int64_t count, const T* packed) {
        if (step != 1) {
            for (int64_t i = 0; i < count; ++i) stored[i * step] = convert<Stored>(packed[i]);
        } else if constexpr (kIsHalf<Stored>) {
            convert_run(packed, 1, count, stored);
        } else {
            std::memcpy(stored, packed, count * sizeof(T));
        }
    }

    template <int Columns, class Stored, class T>
    static SIMD_INLINE void tile(Stored* stored, int64_t step, const T* packed, int64_t stride) {
        transpose_tile<Columns, kTileSide<T>, T>(packed, stride, stored, step);
    }

    template <class Stored, class T>
    static SIMD_INLINE void tile_pair(Stored* stored, int64_t step, const T* packed, int64_t stride) {
        constexpr int kSide = kTileSide<T>;
        Vec<T> lines[kSide];
        UNROLLED for (int c = 0; c < kSide; ++c, packed += stride) lines[c] = load(packed = opaque(packed));
        transpose<Vec<T>, kSide>(lines);
        UNROLLED for (int r = 0; r < kSide; ++r, stored += step) {
            stored = opaque(stored);
            store_as(stored, low_half(lines[r]));
            store_as(stored + kSide * step, high_half(lines[r]));
        }
    }

    template <int Columns, class Stored, class T>
    static SIMD_INLINE void interleaved(Stored* stored, const T* packed, int64_t stride) {
        transpose_vectors<kLanes<T>, T>(packed, stride, stored, kLanes<T>,
                                        std::make_integer_sequence<int, Columns>());
    }
};

// The last tile of each direction overlaps the one before it, so only a matrix smaller than a tile is copied
// element by element.
template <class Direction, class Stored, class Packed>
void copy_as(const View& view, int64_t rows, int64_t columns, Packed* packed, int64_t stride) {
    using T = std::remove_const_t<Packed>;
    constexpr int kSide = kTileSide<T>, P = kPiece<T>;
    Stored* const stored = static_cast<Stored*>(view.data);
    const int64_t step = view.row_stride;
    const bool by_rows = view.column_stride == 1 && step != 1;
    if (by_rows && step == columns && columns <= kMostInterleaved && rows >= kLanes<T>) {
        return with_constant<kMostInterleaved, 2>(columns, [&](auto count) {
            for (int64_t next = 0; next < rows; next += kLanes<T>) {
                const int64_t row = std::min(next, rows - kLanes<T>);
                Direction::template interleaved<count>(stored + row * count, packed + row, stride);
            }
        });
    }
    if (!by_rows || rows < kSide || columns < P) {
        for (int64_t c = 0; c < columns; ++c) {
            Direction::run(stored + c * view.column_stride, step, rows, packed + c * stride);
        }
        return;
    }
    const int64_t in_squares = columns / kSide * kSide;
    const auto last_columns = [&](int64_t row) INLINED {
        for (int64_t next_column = in_squares; next_column < columns; next_column += P) {
            const int64_t c = std::min(next_column, columns - P);
            Direction::template tile<P>(stored + row * step + c, step, packed + c * stride + row, stride);
        }
    };
    int64_t next = 0;
    if constexpr (kPairsTiles<T>) {
        for (; next + 2 * kSide <= rows; next += 2 * kSide) {
            Stored* const line = stored + next * step;
            for (int64_t c = 0; c < in_squares; c += kSide)
                Direction::tile_pair(line + c, step, packed + c * stride + next, stride);
            last_columns(next);
            last_columns(next + kSide);
        }
    }
    for (; next < rows; next += kSide) {
        const int64_t row = std::min(next, rows - kSide);
        Stored* const line = stored + row * step;
        for (int64_t c = 0; c < in_squares; c += kSide) {
            Direction::template tile<kSide>(line + c, step, packed + c * stride + row, stride);
        }
        last_columns(row);
    }
}

template <class Direction, class Packed>
void copy(const View& view, int64_t rows, int64_t columns, Packed* packed, int64_t stride) {
    using T = std::remove_const_t<Packed>;
    auto* as_dtype = copy_as<Direction, T, Packed>;
    if constexpr (std::is_same_v<T, float>) {
        if (view.dtype == Dtype::Float16) as_dtype = copy_as<Direction, Float16, Packed>;
        if (view.dtype == Dtype::BFloat16) as_dtype = copy_as<Direction, BFloat16, Packed>;
    }
    as_dtype(view, rows, columns, packed, stride);
}

}  // namespace

template <class T>
void pack(const View& view, int64_t rows, int64_t columns, T* packed, int64_t stride) {
    copy<Packing>(view, rows, columns, packed, stride);
}

template <class T>
void unpack(const View& view, int64_t rows, int64_t columns, const T* packed, int64_t stride) {
    copy<Unpacking>(view, rows, columns, packed, stride);
}

template void pack(const View&, int64_t, int64_t, float*, int64_t);
template void pack(const View&, int64_t, int64_t, double*, int64_t);
template void unpack(const View&, int64_t, int64_t, const float*, int64_t);
template void unpack(const View&, int64_t, int64_t, const double*, int64_t);

}  // namespace ascend_ops
