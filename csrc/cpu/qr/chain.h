// A run of rows that joins R one block after another: a leaf of the input, or the R of a sibling in the tree.
#pragma once

#include "block.h"

namespace ascend_ops::tsqr {

template <class T>
class Triangles {
public:
    Triangles(int64_t count, int64_t rank, int64_t columns)
        : rank_(round_up(rank, kPanel)),
          columns_(round_up(columns, kPanel)),
          stride_(rank_ % 64 ? rank_ : rank_ + kPanel),  // keeps a group's columns in different cache sets
          size_(round_up((stride_ + 1) * columns_, kCacheLineBytes / sizeof(T))),
          storage_(count * size_) {}

    Triangle<T> operator[](int64_t index) const {
        T* peaks = &storage_[index * size_];
        return {peaks + columns_, peaks, stride_};
    }

    // Columns past the diagonal's end are left alone: they are written in full before they are read.
    void clear(const Triangle<T>& triangle) const { std::fill(triangle.peaks, triangle.column(rank_), T(0)); }

private:
    int64_t rank_, columns_, stride_, size_;
    Buffer<T> storage_;
};

// The scratch memory of one thread, or of one team that shares blocks.
template <class T>
struct Workspace {
    Workspace(int64_t block_rows, int64_t columns, int64_t rank, int64_t triangle_count)
        : v_stride(column_stride<T>(block_rows)),
          v(std::min(round_up(rank, kGroup), columns) * v_stride),
          t(ceil_div(rank, kPanel)),
          signs(round_up(rank, kPanel)),
          triangles(triangle_count, rank, columns) {}

    Columns<T> columns() const { return {v.data(), v_stride}; }

    int64_t v_stride;
    Buffer<T> v;
    Buffer<Coefficients<T>> t;
    Buffer<T> signs;
    Triangles<T> triangles;
};

template <class T>
struct Chain {
    Source source;
    const T* source_peaks;  // not null if the source is a sibling's R
    int64_t rows, columns;
    int64_t rank;     // the rank of the whole matrix
    int64_t tallest;  // the most rows of a block, before they are rounded up

    // In the stash, this is the stride of the columns too.
    int64_t block_rows = column_stride<T>(ceil_div(rows, ceil_div(rows, tallest)));

    // The remaining fields are null or false when Q is not needed.
    Coefficients<T>* t = nullptr;  // a set for each block
    View stash = {};  // rows * rank elements, which hold reflectors on the way up; may be the target
    bool expands_next = false;  // nothing uses the workspace in between, so the last block can stay there

    void absorb(const Triangle<T>& r, const Workspace<T>& workspace, int threads) const {
        absorb_rows(rows, expands_next, r, workspace, threads);
    }

    // Multiplies x by the chain's Q, last block first. A stash of 16-bit elements holds only the later half
    // of the reflectors; the others are computed again, in `spare`, when they are needed.
    NOT_INLINED void expand(const Triangle<T>& x, const View& target, const Triangle<T>& spare,
                            const Workspace<T>& workspace, int threads) const {
        int64_t stashed_end = rows;
        bool keeps_last = expands_next;
        for (int64_t begin = (rows - 1) / block_rows * block_rows; begin >= 0; begin -= block_rows) {
            const Block<T> block = block_at(begin, stashed_end, keeps_last, workspace);
            if (block.stash) {
                if (!block.lives_in_stash()) restore_block(block, threads);
            } else if (!keeps_last || begin + block.rows < stashed_end) {
                stashed_end = begin + block.rows;
                keeps_last = true;
                absorb_rows(stashed_end, keeps_last, spare, workspace, threads);
            }
            // The next matrix of the batch follows a whole matrix.
            const int64_t next_row = begin == 0 && expands_next ? rows : -block.rows;
            expand_block(block, x, rank, target.from(begin, 0), next_row, workspace.columns(), threads);
        }
    }

private:
    // Reflectors are packed against row `end` of the stash. Writing a block's rows of Q then overwrites only
    // its own reflectors and those of later blocks.
    Block<T> block_at(int64_t begin, int64_t end, bool keeps_last, const Workspace<T>& workspace) const {
        const int64_t count = std::min(block_rows, rows - begin);
        Block<T> block{count,
                       source_peaks ? rank : std::min(begin, rank),
                       source_peaks ? rank : std::min(begin + count, rank),
                       source_peaks ? begin : kNoZeros,
                       workspace.columns(),
                       t ? t + begin / block_rows * ceil_div(rank, kPanel) : workspace.t.data(),
                       nullptr,
                       count};
        const int64_t offset = (end * item_bytes(stash.dtype) - (end - begin) * int64_t(sizeof(T))) * rank;
        if (!stash.data || offset < 0 || (keeps_last && begin + count == end)) return block;
        if (stash.column_stride > 1) {  // in a column-major Q, they wait in the block's own rows
            block.stash = static_cast<char*>(stash.from(begin, 0).data);
            block.stash_stride = stash.column_stride;
            return block;
        }
        block.stash = static_cast<char*>(stash.data) + offset;
        const bool whole_vectors = uintptr_t(block.stash) % kVectorBytes == 0 && count % kRowStep<T> == 0;
        if (whole_vectors && block.pivots == columns) block.v = {reinterpret_cast<T*>(block.stash), count};
        return block;
    }

    NOT_INLINED void absorb_rows(int64_t end, bool keeps_last, const Triangle<T>& r,
                                 const Workspace<T>& workspace, int threads) const {
        if (!source_peaks) workspace.triangles.clear(r);
        for (int64_t begin = 0; begin < end; begin += block_rows) {
            absorb_block(block_at(begin, end, keeps_last, workspace), source.from_row(begin), source_peaks,
                         columns, r, threads);
        }
    }
};

}  // namespace ascend_ops::tsqr
