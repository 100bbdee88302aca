// The last step of both vector kernels: alpha * product + beta * y, rounded once and stored.
#pragma once

#include "common/broadcast.h"

namespace ascend_ops {

template <typename T>
class ScaledOutput {
public:
    // Without y, its address is null and it reads as zero.
    template <typename Tiling>
    __aicore__ inline ScaledOutput(AscendC::TPipe& pipe, const Tiling& tiling, GM_ADDR y, GM_ADDR out)
        : addend(pipe, tiling.y, y, 0, tiling.out.span),
          out_(Global<T>(out)),
          alpha_(tiling.alpha),
          beta_(tiling.beta) {
        pipe.InitBuffer(queue_, kQueueBuffers, tiling.out.span * sizeof(T));
    }

    // `product` and `scratch` are overwritten.
    __aicore__ inline void Store(const Extent& rows, const Floats& product, const AscendC::LocalTensor<T>& y,
                                 const Floats& scratch) {
        AscendC::LocalTensor<T> tile = queue_.template AllocTensor<T>();
        const Floats result = sizeof(T) == sizeof(float) ? As<float>(tile) : product;
        if (alpha_ == 0.0f) {
            AscendC::Duplicate(result, 0.0f, rows.span);
        } else {
            AscendC::Muls(result, product, alpha_, rows.span);
        }
        AscendC::Axpy(result, Widened(scratch, y, rows.span), beta_, rows.span);
        if constexpr (sizeof(T) < sizeof(float))
            AscendC::Cast(tile, result, AscendC::RoundMode::CAST_RINT, rows.span);
        queue_.EnQue(tile);
        tile = queue_.template DeQue<T>();
        CopyOut(out_[rows.offset], tile, rows.span);
        queue_.FreeTensor(tile);
    }

    OperandStream addend;

private:
    OutQueue queue_;
    AscendC::GlobalTensor<T> out_;
    float alpha_, beta_;
};

}  // namespace ascend_ops
