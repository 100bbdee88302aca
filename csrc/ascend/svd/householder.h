// The Q of a QR factorisation, for a matrix in each lane.
#pragma once

#include "svd/columns.h"

namespace ascend_ops::svd {

// Replaces the images by the Q whose R has no negative diagonal. Dividing them by their norms would not do:
// at low rank some are zero, or are rounding errors that point anywhere. The diagonal's row is overwritten.
class LaneHouseholder {
public:
    __aicore__ inline LaneHouseholder(const LaneColumns& columns, const Angles& angles,
                                      const SvdLaneLayout& layout)
        : columns_(columns),
          angles_(angles),
          layout_(layout),
          stored_{columns.Diagonal(), layout.pitch},
          spread_{columns.Scratch()[layout.rows * layout.odd_start], layout.odd_start} {}

    __aicore__ inline void Run() const {
        for (uint32_t j = 0; j < layout_.columns; ++j) {
            MakeReflector(j);
            if (j + 1 == layout_.columns) break;
            SpreadReflector(j);
            Reflect(j, j + 1);
        }
        for (uint32_t j = layout_.columns; j-- > 0;) {
            SpreadReflector(j);
            StartColumn(j);
            Reflect(j, j);
        }
    }

private:
    // It is added to each pivot, so that no norm underflows. The matrix's largest element is about 1.
    static constexpr float kLeastPivot = 1e-15F;

    // Reflector j is I - tau v vT. The vector v replaces column j from row j on, and tau stands above it.
    __aicore__ inline void MakeReflector(uint32_t j) const {
        const uint32_t n = layout_.lanes;
        const Grid v = columns_.Image().At(j, columns_.StartOf(j));
        const Floats pivot = v.first, tau = stored_.At(j, columns_.StartOf(j)).first;
        AscendC::Adds(pivot, pivot, 0.0F, n);  // so that the sign of a zero does not matter
        AscendC::Duplicate(tau, kLeastPivot, n);
        angles_.CopySigns(tau, pivot, n);
        AscendC::Add(pivot, pivot, tau, n);
        const Floats norm = columns_.Dot(v, v, layout_.rows - j, n);
        AscendC::Sqrt(norm, norm, n);
        angles_.CopySigns(norm, pivot, n);
        AscendC::Add(pivot, pivot, norm, n);
        AscendC::Mul(norm, norm, pivot, n);
        AscendC::Duplicate(tau, 1.0F, n);
        AscendC::Div(tau, tau, norm, n);
    }

    __aicore__ inline void SpreadReflector(uint32_t j) const {
        const uint32_t rows = 1 + layout_.rows - j;
        CopyGrid(spread_, stored_.At(j, columns_.StartOf(j)), rows, layout_.lanes);
        Spread(spread_, rows, layout_.lanes, LengthFrom(j));
    }

    // Column j becomes the unit vector j, with the sign that the reflector gave to R's diagonal.
    __aicore__ inline void StartColumn(uint32_t j) const {
        const uint32_t n = layout_.lanes;
        const Grid column = columns_.Image().At(0, columns_.StartOf(j));
        const Floats zeros = columns_.Scratch(), one = column.Row(j);
        AscendC::Duplicate(zeros, 0.0F, n);
        CopyGrid(column, {zeros, 0}, layout_.rows, n);
        AscendC::Duplicate(one, 1.0F, n);
        angles_.CopySigns(one, spread_.Row(1), n);
        AscendC::Muls(one, one, -1.0F, n);
    }

    // The floats in a row of the columns `first`, `first` + 2 and so on.
    __aicore__ inline uint32_t LengthFrom(uint32_t first) const {
        return (layout_.columns - first + 1) / 2 * layout_.lanes;
    }

    __aicore__ inline void Reflect(uint32_t j, uint32_t first_column) const {
        const uint32_t rows = layout_.rows - j;
        const Grid v = spread_.At(1, 0), products = {columns_.Scratch(), layout_.odd_start};
        const Floats amounts = spread_.Row(1 + rows);
        for (uint32_t first = first_column; first < Smaller(first_column + 2, layout_.columns); ++first) {
            const uint32_t length = LengthFrom(first);
            const Grid target = columns_.Image().At(j, columns_.StartOf(first));
            AscendC::Mul(amounts, columns_.Dot(v, target, rows, length), spread_.first, length);
            Apply<Op::kMul>(products, v, {amounts, 0}, rows, length);
            Apply<Op::kSub>(target, target, products, rows, length);
        }
    }

    const LaneColumns& columns_;
    const Angles& angles_;
    const SvdLaneLayout& layout_;
    const Grid stored_;  // the images, with one more row above them
    const Grid spread_;  // tau and v, once for each column of one parity
};

}  // namespace ascend_ops::svd
