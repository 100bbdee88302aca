// Rows of a contiguous tensor, which the scalar unit reads one at a time.
#pragma once

#include "common/rows.h"

namespace ascend_ops::tsqr {

class RowWindow {
public:
    __aicore__ inline RowWindow(AscendC::TPipe& pipe, GM_ADDR rows, uint32_t width, uint32_t capacity)
        : rows_(Global<float>(rows)), width_(width), capacity_(capacity) {
        pipe.InitBuffer(queue_, 1, capacity * width * sizeof(float));
        held_ = queue_.AllocTensor<float>();
    }

    // Announces that the rows from `row` to `last`, which may lie on either side of it, will be needed next.
    __aicore__ inline void Select(int64_t row, int64_t last) {
        if (row < begin_ || row >= end_) {
            begin_ = Larger(Smaller(row, last), row + 1 - capacity_);
            end_ = Smaller(Larger(row, last) + 1, row + capacity_);
            queue_.FreeTensor(held_);
            held_ = queue_.AllocTensor<float>();
            CopyIn(held_, rows_[begin_ * width_], (end_ - begin_) * width_);
            queue_.EnQue(held_);
            held_ = queue_.DeQue<float>();
        }
        start_ = (row - begin_) * width_;
    }

    __aicore__ inline float At(uint32_t column) const { return held_.GetValue(start_ + column); }
    __aicore__ inline void Release() { queue_.FreeTensor(held_); }

private:
    GlobalFloats rows_;
    int64_t width_, capacity_, begin_ = 0, end_ = 0;
    uint32_t start_ = 0;
    InQueue queue_;
    Floats held_;
};

}  // namespace ascend_ops::tsqr
