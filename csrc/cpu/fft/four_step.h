// The middle of the four-step FFT. With the signal as a matrix of `height` rows and `width` columns:
// transform the columns, multiply element (k, j) by the root of unity k j, and transform the rows. Row k then
// holds bins k, k + height, k + 2 height and so on. A group is as many neighbouring columns, or rows, as
// there are lanes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "../buffer.h"
#include "../parallel.h"
#include "kept_buffer.h"
#include "lane_fft.h"
#include "stream.h"

namespace ascend_ops::fft {

// A line of tiles through the matrix, each tile a square of kLanes vectors.
template <class T>
struct Tiles {
    ComplexVec<T>* first;
    int64_t stride;
    bool shared;  // true if several threads use the tiles

    ComplexVec<T>& operator[](uint64_t j) const { return first[j / kLanes<T> * stride + j % kLanes<T>]; }

    // Returns the tile that is visited a few tiles after that of element j.
    SIMD_INLINE Stream ahead_of(int64_t j) const {
        constexpr int kTilesAhead = std::max(2, 32 / kLanes<T>);
        return Stream(first, (j / kLanes<T> + kTilesAhead) * stride);
    }

    // Call this after the last read of the tile of element j. A line that two cores hold is up to ten times
    // slower to overwrite than one that a single core does, so a store takes it away from the core that
    // filled it.
    SIMD_INLINE void consume(int64_t j) const {
        if (!shared) return;
        char* const tile = reinterpret_cast<char*>(&(*this)[j]);
#pragma GCC unroll 32
        for (size_t i = 0; i < kLanes<T> * sizeof *first; i += kCacheLineBytes) tile[i] = 0;
    }

    // Fills the tiles with the transposed squares of data[0, count). Zeros complete the last one, in data
    // too.
    void fill(ComplexVec<T>* data, int64_t count) const;
};

// The columns' transforms, kept as tiles so that a group of rows and a group of columns are both easy to
// reach.
template <class T>
class TileMatrix {
public:
    // The odd stride keeps a column of tiles out of a single cache set.
    TileMatrix(int64_t rows, int64_t columns, int threads)
        : stride_(round_up(columns, kLanes<T>) + 1),
          threads_(threads),
          buffer_(ceil_div(rows, kLanes<T>) * stride_ * sizeof(ComplexVec<T>)) {}

    int threads() const { return threads_; }

    Tiles<T> row_group(int64_t group) const {
        return {buffer_.as<ComplexVec<T>>() + group * stride_, kLanes<T>, threads_ > 1};
    }
    Tiles<T> column_group(int64_t group) const {
        return {buffer_.as<ComplexVec<T>>() + group * kLanes<T>, stride_, threads_ > 1};
    }

private:
    int64_t stride_;
    int threads_;
    KeptBuffer buffer_;
};

// Multiplies a group of rows by their twiddles, and transforms them. A twiddle is the product of one for the
// group and one for the lane, which makes the tables smaller than the matrix by the number of lanes.
template <class T>
class RowFft {
    static constexpr int L = kLanes<T>;

public:
    // Only the first `rows` rows are ever transformed.
    RowFft(int64_t height, int64_t width, int64_t rows);

    int64_t width() const { return fft_.length(); }
    int64_t groups() const { return groups_; }
    const LaneFft<T>& fft() const { return fft_; }

    // Overwrites the rows.
    void run(int64_t group, Tiles<T> rows, ComplexVec<T>* spectrum) const;

    int64_t bytes() const { return fft_.bytes() + table_bytes(by_group_) + table_bytes(by_lane_); }

private:
    LaneFft<T> fft_;
    int64_t groups_;
    std::vector<Complex<T>> by_group_;
    std::vector<ComplexVec<T>> by_lane_;
};

}  // namespace ascend_ops::fft
