#include "packing.h"

#include "half.h"
#include "unroll.h"

namespace ascend_ops::tsqr {
namespace {

// A tile is a vector's worth of rows by Count columns, at most this many. It touches Reach elements of each
// stored row.
constexpr int kTileColumns = 4;

template <class T, int Count, class Stored>
SIMD_INLINE Vec<T, kTileColumns> load_row(const Stored* from) {
    if constexpr (kIsHalf<Stored>) {
        return Stored::widen(load_partial<uint16_t, kTileColumns>(&from->bits, Count));
    } else {
        return load_partial<T, kTileColumns>(from, Count);
    }
}

template <int Count, class Stored, class V>
SIMD_INLINE void store_row(Stored* to, V row) {
    if constexpr (kIsHalf<Stored>) {
        store_partial(&to->bits, Stored::narrow(row), Count);
    } else {
        store_partial(to, row, Count);
    }
}

struct Packing {
    template <class Stored, class T>
    static SIMD_INLINE void run(const Stored* stored, int64_t step, int64_t count, T* packed) {
        if (std::is_same_v<Stored, T> && step == 1) {
            std::memcpy(packed, stored, count * sizeof(T));
        } else {
            convert_run(stored, step, count, packed);
        }
    }

    template <int Count, int Reach, class Stored, class T>
    static SIMD_INLINE void tile(const Stored* stored, int64_t step, T* packed, int64_t stride) {
        Vec<T> columns[kTileColumns];
        if constexpr (Reach == kTileColumns && !kIsHalf<Stored>) {
            load_transposed<Vec<T>, kTileColumns>(stored, step, columns);
        } else {
            T rows[kLanes<T> * kTileColumns];
            UNROLLED for (int row = 0; row < kLanes<T>; ++row) {
                store(rows + row * kTileColumns, load_row<T, Reach>(stored + row * step));
            }
            load_transposed<Vec<T>, kTileColumns>(rows, kTileColumns, columns);
        }
        UNROLLED for (int c = 0; c < Count; ++c) store(packed + c * stride, columns[c]);
    }

    template <class Stored, class T>
    static SIMD_INLINE void pairs(const Stored* stored, T* packed, int64_t stride) {
        const auto [first, second] = deinterleave(load_as<T>(stored), load_as<T>(stored + kLanes<T>));
        store(packed, first);
        store(packed + stride, second);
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

    template <int Count, int Reach, class Stored, class T>
    static SIMD_INLINE void tile(Stored* stored, int64_t step, const T* packed, int64_t stride) {
        Vec<T> columns[kTileColumns] = {};
        UNROLLED for (int c = 0; c < Count; ++c) columns[c] = load(packed + c * stride);
        if constexpr (Count == kTileColumns && !kIsHalf<Stored>) {
            store_transposed<Vec<T>, kTileColumns>(stored, step, columns);
        } else {
            T rows[kLanes<T> * kTileColumns];
            store_transposed<Vec<T>, kTileColumns>(rows, kTileColumns, columns);
            UNROLLED for (int row = 0; row < kLanes<T>; ++row) {
                store_row<Reach>(stored + row * step, load<T, kTileColumns>(rows + row * kTileColumns));
            }
        }
    }

    template <class Stored, class T>
    static SIMD_INLINE void pairs(Stored* stored, const T* packed, int64_t stride) {
        const auto [first, second] = interleave(load(packed), load(packed + stride));
        store_as(stored, first);
        store_as(stored + kLanes<T>, second);
    }
};

template <class Direction, class Stored, class Packed>
void copy_as(const View& view, int64_t rows, int64_t columns, Packed* packed, int64_t stride) {
    constexpr int kTileRows = kLanes<Packed>;
    Stored* const stored = static_cast<Stored*>(view.data);
    const int64_t step = view.row_stride;
    const int64_t tiled_rows = view.column_stride == 1 && step != 1 ? rows / kTileRows * kTileRows : 0;
    const int64_t tiled_columns = columns / kTileColumns * kTileColumns;
    const auto tile = [&](auto count, auto reach, int64_t row, int64_t c) __attribute__((always_inline)) {
        Direction::template tile<count, reach>(stored + row * step + c, step, packed + c * stride + row,
                                               stride);
    };
    constexpr std::integral_constant<int, kTileColumns> kWhole;
    with_constant<kTileColumns - 1>(columns - tiled_columns, [&](auto count) {
        int64_t row = 0;
        for (; step == 2 && columns == 2 && row < tiled_rows; row += kTileRows) {
            Direction::pairs(stored + 2 * row, packed + row, stride);
        }
        // Rows without gaps may reach into the next one: what that spoils is written afterwards.
        for (; step == columns && row + kTileRows < tiled_rows; row += kTileRows)
            tile(count, kWhole, row, tiled_columns);
        for (; row < tiled_rows; row += kTileRows) tile(count, count, row, tiled_columns);
    });
    for (int64_t row = 0; row < tiled_rows; row += kTileRows) {
        for (int64_t c = 0; c < tiled_columns; c += kTileColumns) tile(kWhole, kWhole, row, c);
    }
    for (int64_t c = 0; c < columns && tiled_rows < rows; ++c) {
        Direction::run(stored + tiled_rows * step + c * view.column_stride, step, rows - tiled_rows,
                       packed + c * stride + tiled_rows);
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

}  // namespace ascend_ops::tsqr
