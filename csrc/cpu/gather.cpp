#include "gather.h"

#include <algorithm>

#include "half.h"
#include "parallel.h"
#include "simd.h"
#include "tensor.h"

namespace ascend_ops {
namespace {

// A gather is soon over, so the hardware would not get ahead of it.
constexpr int kAheadBytes = 4096;

// Elements are only moved here, so their size is all that matters.
template <class Body>
void with_word(int64_t bytes, const Body& body) {
    if (bytes == 1) return body(uint8_t{});
    if (bytes == 2) return body(uint16_t{});
    if (bytes == 4) return body(uint32_t{});
    return body(uint64_t{});
}

// Covers [0, count) by pieces of `width` <= count. The last overlaps the one before.
template <class Body>
SIMD_INLINE void cover(int64_t count, int64_t width, const Body& body) {
    for (int64_t i = 0; i < count - width; i += width) body(i);
    body(count - width);
}

// Uses the narrowest vector that covers a row: a wider one would mostly straddle two cache lines.
template <class T, int N = 16 / sizeof(T)>
void repeat_rows(const T* from, Tile tile, T* to, int64_t pitch) {
    const auto repeat = [&](int64_t columns) __attribute__((always_inline)) {
#pragma GCC unroll 4
        for (int64_t r = 0; r < tile.rows; ++r) {
            prefetch(from + r * tile.row_stride, kAheadBytes);
            const Vec<T, N> value = broadcast<T, N>(from[r * tile.row_stride]);
            for (int64_t c = 0; c < columns; c += N) store(to + r * pitch + c, value);
        }
    };
    // Rows of one vector would spend most of their time on the inner loop's bookkeeping.
    if (tile.columns <= N) return repeat(1);
    if constexpr (N < kLanes<T>) {
        repeat_rows<T, 2 * N>(from, tile, to, pitch);
    } else {
        repeat(tile.columns);
    }
}

// Returns how many columns can be read `height` rows deep without passing the tile's last element.
int64_t readable_columns(const Tile& tile, int64_t height) {
    return tile.columns - ceil_div(std::max<int64_t>(0, height - tile.rows), tile.column_stride);
}

// The functions that return a count copy as many leading columns as vectors can, and say how many.

template <class T>
int64_t copy_rows(const T* from, Tile tile, T* to, int64_t pitch) {
    if (tile.columns < kLanes<T>) return 0;
    for (int64_t r = 0; r < tile.rows; ++r) {
        const T* row = from + r * tile.row_stride;
        cover(tile.columns, kLanes<T>, [&](int64_t c) {
            prefetch(row + c, kAheadBytes);
            store(to + r * pitch + c, load(row + c));
        });
    }
    return tile.columns;
}

template <class T>
int64_t split_pairs(const T* from, Tile tile, T* to, int64_t pitch) {
    const int64_t columns = tile.columns - 1;
    if (columns < kLanes<T>) return 0;
    for (int64_t r = 0; r < tile.rows; ++r) {
        const T* row = from + r * tile.row_stride;
        cover(columns, kLanes<T>, [&](int64_t c) {
            prefetch(row + 2 * c, kAheadBytes);
            prefetch(row + 2 * c + kLanes<T>, kAheadBytes);
            store(to + r * pitch + c, deinterleave(load(row + 2 * c), load(row + 2 * c + kLanes<T>)).first);
        });
    }
    return columns;
}

template <class T>
int64_t transpose_columns(const T* from, Tile tile, T* to, int64_t pitch) {
    constexpr int kHeight = 16 / sizeof(T);
    const int64_t columns = readable_columns(tile, kHeight);
    if (columns < kLanes<T>) return 0;
    // Columns are finished one vector after another, because all of them may compete for one cache set.
    cover(columns, kLanes<T>, [&](int64_t c) __attribute__((always_inline)) {
        for (int64_t next = 0; next < tile.rows; next += kHeight) {
            const int64_t r = std::max<int64_t>(0, std::min(next, tile.rows - kHeight));
            Vec<T> rows[kHeight];
            load_transposed<Vec<T>, kHeight>(from + c * tile.column_stride + r, tile.column_stride, rows);
#pragma GCC unroll 16
            for (int i = 0; i < kHeight; ++i) {
                if (i < tile.rows) store(to + (r + i) * pitch + c, rows[i]);
            }
        }
    });
    return columns;
}

template <class T>
void gather(const T* from, Tile tile, T* to, int64_t pitch) {
    if (tile.column_stride == 0) return repeat_rows(from, tile, to, pitch);
    int64_t done = 0;
    if (tile.column_stride == 1) {
        done = copy_rows(from, tile, to, pitch);
    } else if (tile.column_stride == 2) {
        done = split_pairs(from, tile, to, pitch);
    } else if (tile.row_stride == 1 && tile.rows > 1) {
        done = transpose_columns(from, tile, to, pitch);
    }
    for (int64_t r = 0; r < tile.rows && done < tile.columns; ++r) {
#pragma GCC unroll 4
        for (int64_t c = done; c < tile.columns; ++c)
            to[r * pitch + c] = from[r * tile.row_stride + c * tile.column_stride];
    }
}

// The last piece of a run overlaps the one before it.
template <int Piece>
void gather_runs(int64_t item_bytes, int64_t bytes, const char* from, const int64_t* offsets, int64_t count,
                 char* to) {
    for (int64_t i = 0; i < count; ++i, to += bytes) {
        const char* const source = from + offsets[i] * item_bytes;
        prefetch(source, kAheadBytes);
        for (int64_t at = 0; at < bytes - Piece; at += Piece) store(to + at, load<char, Piece>(source + at));
        store(to + bytes - Piece, load<char, Piece>(source + bytes - Piece));
    }
}

}  // namespace

Converter converter(Dtype from, Dtype to) {
    return with_type(from, [to](auto source) {
        return with_type(to, [](auto target) -> Converter {
            using From = decltype(source);
            using To = decltype(target);
            if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>) {
                return nullptr;
            } else {
                return [](const void* values, int64_t stride, int64_t count, void* converted) {
                    convert_run(static_cast<const From*>(values), stride, count, static_cast<To*>(converted));
                };
            }
        });
    });
}

void gather_tile(int64_t item_bytes, const void* from, const Tile& tile, void* to, int64_t pitch) {
    with_word(item_bytes, [&](auto word) {
        using T = decltype(word);
        gather(static_cast<const T*>(from), tile, static_cast<T*>(to), pitch);
    });
}

void gather_offsets(int64_t item_bytes, int64_t run, const void* from, const int64_t* offsets, int64_t count,
                    void* to) {
    if (run > 1) {
        const auto copy =
            run * item_bytes >= kVectorBytes ? gather_runs<kVectorBytes> : gather_runs<kShortestRunBytes>;
        return copy(item_bytes, run * item_bytes, static_cast<const char*>(from), offsets, count,
                    static_cast<char*>(to));
    }
    with_word(item_bytes, [=](auto word) {
        using T = decltype(word);
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; ++i) static_cast<T*>(to)[i] = static_cast<const T*>(from)[offsets[i]];
    });
}

}  // namespace ascend_ops
