// QR of a block of rows stacked under R. Leaves and tree nodes both consist of this step.
#pragma once

#include "buffer.h"
#include "panel.h"
#include "parallel.h"
#include "source.h"

namespace ascend_ops::tsqr {

// A column-major upper trapezoid, padded with zeros to whole panels. On the way up the tree it is R, each
// column multiplied by the column_scale of its peak. On the way down it is the factor by which the Q of the
// subtree is multiplied, which is upper triangular as well.
template <class T>
struct Triangle {
    T* values;
    T* peaks;  // the largest magnitude so far in each column of the input
    int64_t stride;

    T* column(int64_t index) const { return values + index * stride; }
    View view() const { return {values, kDtypeOf<T>, 1, stride}; }
};

// Blocks are padded with zeros to a multiple of this many rows.
template <class T>
constexpr int kRowStep = std::max(kLanes<T>, kPanel);

// With few columns a block can be taller, which spreads its fixed costs.
template <class T>
constexpr int64_t tallest_block(int64_t columns) {
    return kBlockVectors * kLanes<T> * ceil_div(kGroup, columns);
}

// An odd number of cache lines spreads the columns of a group over the cache's sets.
template <class T>
constexpr int64_t column_stride(int64_t rows) {
    constexpr int64_t kLine = kCacheLineBytes / sizeof(T);
    return (ceil_div(rows, kLine) | 1) * kLine;
}

// A block of fewer columns is taller, but never holds twice as much as a whole group.
template <class T>
struct GroupBuffer {
    alignas(kCacheLineBytes) T data[2 * kGroup * column_stride<T>(tallest_block<T>(kGroup))];
};

// Columns before `rank` have their pivot in R. The next ones take theirs from the block, which adds rows to
// R. So a square or wide matrix is a sequence of blocks too.
template <class T>
struct Block {
    int64_t rows;          // at most the column_stride of tallest_block
    int64_t rank;          // rows of R before the block: a multiple of kPanel, or all
    int64_t pivots;        // rows of R after it, and the number of its reflectors
    int64_t diagonal;      // row i of the block is known to be zero before column diagonal + i
    Columns<T> v;          // the reflectors, with room for whole groups or for all columns
    Coefficients<T>* t;    // one for each panel
    char* stash;           // null, or room that keeps rows * pivots values of v during the next block
    int64_t stash_stride;  // between its columns

    char* stashed(int64_t column) const { return stash + column * stash_stride * sizeof(T); }
    bool lives_in_stash() const { return static_cast<void*>(v.data) == stash; }
};

constexpr int64_t kNoZeros = INT64_MIN / 2;

// Updates r with the block at `source`. If that is part of a Triangle, `source_peaks` are its peaks.
template <class T>
void absorb_block(const Block<T>& block, const Source& source, const T* source_peaks, int64_t columns,
                  const Triangle<T>& r, int threads);

// Copies v back from the stash.
template <class T>
void restore_block(const Block<T>& block, int threads);

// Multiplies x by the block's Q. The block's rows of the product go to `target`, and the others replace x.
// If v lives in the stash, which the target may overlap, they are first collected in `spare`.
// The rows that are written next begin `next_row` after the target's.
template <class T>
void expand_block(const Block<T>& block, const Triangle<T>& x, int64_t columns, const View& target,
                  int64_t next_row, Columns<T> spare, int threads);

}  // namespace ascend_ops::tsqr
