// Walks strided dimensions that several operands share, in row-major order.
#pragma once

#include <array>
#include <cstdint>

#include "unroll.h"

namespace ascend_ops {

// Dimensions of size 1 are dropped, and a count of entries fits 63 bits.
constexpr int kMaxRank = 63;

// The dimensions of a batch, innermost first. Two are merged if every operand can step through them as one.
template <int Operands>
struct Batch {
    using Offsets = std::array<int64_t, Operands>;

    int rank = 0;
    int64_t sizes[kMaxRank];
    Offsets strides[kMaxRank];

    Batch() = default;

    // Takes dimensions in PyTorch's order, outermost first. No size is 0.
    Batch(int64_t dims, const int64_t* dim_sizes, std::array<const int64_t*, Operands> dim_strides) {
        for (int64_t dim = dims - 1; dim >= 0; --dim) {
            Offsets step;
            for (int operand = 0; operand < Operands; ++operand) step[operand] = dim_strides[operand][dim];
            add_outer(dim_sizes[dim], step);
        }
    }

    NOT_INLINED void add_outer(int64_t size, const Offsets& step) {
        if (size == 1) return;
        bool merges = rank > 0;
        for (int operand = 0; merges && operand < Operands; ++operand) {
            merges = step[operand] == strides[rank - 1][operand] * sizes[rank - 1];
        }
        if (merges) {
            sizes[rank - 1] *= size;
        } else {
            sizes[rank] = size;
            strides[rank++] = step;
        }
    }

    int64_t count() const {
        int64_t product = 1;
        for (int dim = 0; dim < rank; ++dim) product *= sizes[dim];
        return product;
    }
};

// A position in a batch. Only the constructor needs divisions.
template <int Operands>
class BatchCursor {
public:
    BatchCursor(const Batch<Operands>& batch, int64_t entry) : batch_(batch) {
        for (int dim = 0; dim < batch.rank; ++dim) {
            index_[dim] = entry % batch.sizes[dim];
            entry /= batch.sizes[dim];
            move(dim, index_[dim]);
        }
    }

    int64_t offset(int operand = 0) const { return offsets_[operand]; }

    // The last entry is followed by the first.
    void next() {
        for (int dim = 0; dim < batch_.rank; ++dim) {
            if (++index_[dim] < batch_.sizes[dim]) return move(dim, 1);
            index_[dim] = 0;
            move(dim, 1 - batch_.sizes[dim]);
        }
    }

    // Returns how many entries follow each other at equal distances from here, this one included.
    int64_t left_in_run() const { return batch_.rank > 0 ? batch_.sizes[0] - index_[0] : 1; }

    // Moves on by 1 to left_in_run() entries.
    void skip(int64_t entries) {
        if (entries > 1) index_[0] += entries - 1, move(0, entries - 1);
        next();
    }

private:
    void move(int dim, int64_t steps) {
        for (int operand = 0; operand < Operands; ++operand) {
            offsets_[operand] += steps * batch_.strides[dim][operand];
        }
    }

    const Batch<Operands>& batch_;
    typename Batch<Operands>::Offsets offsets_{};
    int64_t index_[kMaxRank];
};

}  // namespace ascend_ops
