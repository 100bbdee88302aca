// Decides whether the columns of a triangle R are independent. csrc/cpu/qr/independence.h has the method.
#pragma once

#include "qr/row_window.h"

namespace ascend_ops::tsqr {

class IndependenceTest {
public:
    // `limit` is the inverse square of the singular value at which columns are dependent.
    __aicore__ inline IndependenceTest(AscendC::TPipe& pipe, uint32_t size, float limit)
        : size_(size),
          limit_(limit),
          diagonal_(Reserve<float>(pipe, size)),
          squares_(Reserve<float>(pipe, size)),
          w_(Reserve<float>(pipe, size)) {}

    // Takes row i of R, from the last row to the first. Returns false as soon as the test is sure to fail.
    __aicore__ inline bool AddRow(const RowWindow& row, uint32_t i) const {
        // A scalar division by zero can fault the core, and the divider may take a subnormal number for zero.
        const float diagonal = row.At(i);
        if (!(diagonal >= kLeastNormal && diagonal - diagonal == 0.0f)) return false;
        diagonal_.SetValue(i, diagonal);
        squares_.SetValue(i, 1.0f);
        for (uint32_t j = i + 1; j < size_; ++j) {
            const float u = U(row, j), squares = squares_.GetValue(j) + u * u;
            if (!(squares < limit_)) return false;
            squares_.SetValue(j, squares);
        }
        return true;
    }

    // Call this after all rows were added. `top` is the first of them.
    __aicore__ inline bool Passes(RowWindow& rows, int64_t top) const {
        float product = 3.0f;
        for (uint32_t j = 0; j < size_ && product < limit_; ++j) product *= squares_.GetValue(j);
        return product < limit_ || EstimatePasses(rows, top);
    }

private:
    static constexpr float kLeastNormal = 0x1p-126f;

    __aicore__ inline float U(const RowWindow& row, uint32_t j) const {
        return row.At(j) / diagonal_.GetValue(j);
    }

    __aicore__ inline bool EstimatePasses(RowWindow& rows, int64_t top) const {
        uint32_t random = 1;
        float first = 0.0f, second = 0.0f;
        for (uint32_t i = size_; i-- > 0;) {
            rows.Select(top + i, top);
            random = random * 1664525u + 1013904223u;
            float sum = static_cast<float>(static_cast<int32_t>(random)) * 0x1p-31f;
            for (uint32_t j = i + 1; j < size_; ++j) sum -= U(rows, j) * w_.GetValue(j);
            w_.SetValue(i, sum);
            first += squares_.GetValue(i) * sum * sum;
        }
        for (uint32_t j = 0; j < size_; ++j) w_.SetValue(j, w_.GetValue(j) * squares_.GetValue(j));
        for (uint32_t i = 0; i < size_; ++i) {
            rows.Select(top + i, top + size_ - 1);
            const float y = w_.GetValue(i);
            for (uint32_t j = i + 1; j < size_; ++j) w_.SetValue(j, w_.GetValue(j) - U(rows, j) * y);
            second += y * y;
        }
        return second / limit_ < first;
    }

    const uint32_t size_;
    const float limit_;
    const Floats diagonal_, squares_, w_;
};

}  // namespace ascend_ops::tsqr
