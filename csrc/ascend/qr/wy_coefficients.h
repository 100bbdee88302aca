// The Y of qr/compact.h: the coefficient of each reflector in each column of Q.
//
// The last reflector is applied to [S; 0] first, so row k of Y is weight_k (v_kᵀ [S; 0] + the sum over j > k
// of v_kᵀ v_j times row j). Y is upper triangular, and its slices of columns are independent.
#pragma once

#include "qr/compact.h"

namespace ascend_ops::tsqr {

class WyCoefficients {
public:
    __aicore__ inline WyCoefficients(AscendC::TPipe& pipe, const TsqrCompactTiling& tiling, GM_ADDR parked,
                                     GM_ADDR overlaps, GM_ADDR coefficients)
        : pipe_(pipe),
          v_(tiling, parked),
          width_(tiling.slice_columns),
          padded_rank_(RoundUp(v_.rank, kFloatsPerBlock)),
          overlaps_(Global<float>(overlaps)),
          coefficients_(Global<float>(coefficients)) {
        rows_ = Reserve<float, AscendC::TPosition::VECIN>(pipe, padded_rank_ * width_);
        trailers_ = Reserve<float, AscendC::TPosition::VECIN>(pipe, padded_rank_ * kTrailerFloats);
        spread_ = Reserve<float>(pipe, padded_rank_ * kFloatsPerBlock);
        signs_ = Reserve<float>(pipe, kFloatsPerRepeat);
        pipe.InitBuffer(in_, kQueueBuffers, kStageFloats * sizeof(float));
    }

    // The last slices are the longest, so they are assigned to cores first.
    __aicore__ inline void Run() {
        const uint32_t slices = DivideUp(v_.rank, width_);
        for (int64_t item = AscendC::GetBlockIdx(); item < v_.nodes * slices;
             item += AscendC::GetBlockNum()) {
            const int64_t node = item % v_.nodes;
            const uint32_t first = (slices - 1 - item / v_.nodes) * width_;
            const uint32_t end = Smaller(first + width_, v_.rank);
            Start(node, first, end);
            Solve(node, end);
            Store(node, first, end);
        }
    }

private:
    static constexpr uint32_t kStageFloats = 2048;
    static constexpr uint32_t kTrailerFloats = 2 * kFloatsPerBlock;  // the weight, then the sign
    static constexpr uint32_t kMostRepeats = 255;

    __aicore__ inline void Start(int64_t node, uint32_t first, uint32_t end) {
        CopyPiecesIn(rows_, width_, v_.Row(node, first), v_.pitch, end, width_);
        CopyPiecesIn(trailers_, kTrailerFloats, v_.Trailer(node, kWeight), v_.pitch, end, kTrailerFloats);
        Order<AscendC::HardEvent::MTE2_V>(pipe_);
        AscendC::Duplicate(signs_, 0.0f, kFloatsPerRepeat);
        AscendC::WholeReduceSum(signs_, trailers_[first * kTrailerFloats + kFloatsPerBlock], 1, end - first,
                                1, 1, kTrailerFloats / kFloatsPerBlock);
        const AscendC::BinaryRepeatParams strides(1, 1, RowBlockStride(), kBlocksPerRepeat, kBlocksPerRepeat,
                                                  0);
        for (Part part = PartAt(0, end); part.repeats > 0; part = PartAt(part.End(), end))
            AscendC::Mul(rows_[part.offset], rows_[part.offset], signs_, part.mask, part.repeats, strides);
        if (end < v_.rank) AscendC::Duplicate(rows_[end * width_], 0.0f, (v_.rank - end) * width_);
    }

    // The rows of overlaps that the next steps need arrive while these steps run.
    __aicore__ inline void Solve(int64_t node, uint32_t end) {
        const uint32_t pitch = RoundUp(end, kFloatsPerBlock), at_once = kStageFloats / pitch;
        for (uint32_t top = end; top > 0;) {
            const uint32_t bottom = top - Smaller(top, at_once);
            Floats stage = in_.AllocTensor<float>();
            CopyPiecesIn(stage, pitch, overlaps_[(node * v_.rank + bottom) * v_.rank], v_.rank, top - bottom,
                         top);
            in_.EnQue(stage);
            stage = in_.DeQue<float>();
            for (; top > bottom; --top) ScaleAndAddRow(top - 1, stage[(top - 1 - bottom) * pitch]);
            in_.FreeTensor(stage);
        }
    }

    // Scales row k, and adds its multiples to rows 0 to k - 1.
    __aicore__ inline void ScaleAndAddRow(uint32_t k, const Floats& overlaps) const {
        const Floats row = rows_[k * width_];
        AscendC::Mul(row, row, trailers_[k * kTrailerFloats], width_, 1,
                     AscendC::BinaryRepeatParams(1, 1, 0, kBlocksPerRepeat, kBlocksPerRepeat, 0));
        if (k == 0) return;
        AscendC::Brcb(spread_, overlaps, DivideUp(k, kFloatsPerBlock),
                      AscendC::BrcbRepeatParams(1, kBlocksPerRepeat));
        const AscendC::BinaryRepeatParams strides(1, RowBlockStride(), 1 - RowBlockStride(), kBlocksPerRepeat,
                                                  0, kFloatsPerRepeat / width_);
        for (Part part = PartAt(0, k); part.repeats > 0; part = PartAt(part.End(), k)) {
            AscendC::MulAddDst(rows_[part.offset], row, spread_[part.offset / width_ * kFloatsPerBlock],
                               part.mask, part.repeats, strides);
        }
    }

    __aicore__ inline void Store(int64_t node, uint32_t first, uint32_t end) {
        const uint32_t count = end - first;
        Order<AscendC::HardEvent::V_MTE3>(pipe_);
        AscendC::DataCopyPad(
            coefficients_[node * v_.rank * v_.rank + first], rows_,
            AscendC::DataCopyExtParams(v_.rank, count * sizeof(float), (width_ - count) / kFloatsPerBlock,
                                       (v_.rank - count) * sizeof(float), 0));
        Order<AscendC::HardEvent::MTE3_MTE2>(pipe_);
    }

    // The part of the first rows that one instruction can process.
    struct Part {
        uint32_t offset;
        uint32_t mask;
        uint32_t repeats;

        __aicore__ inline uint32_t End() const { return offset + mask * repeats; }
    };

    __aicore__ inline Part PartAt(uint32_t offset, uint32_t rows) const {
        const uint32_t left = rows * width_ - offset;
        if (left < kFloatsPerRepeat) return {offset, left, left > 0};
        return {offset, kFloatsPerRepeat, Smaller(left / kFloatsPerRepeat, kMostRepeats)};
    }

    // Repeats one row over all the rows of a repeat, of which a narrow slice has eight.
    __aicore__ inline uint8_t RowBlockStride() const { return width_ == kFloatsPerRepeat ? 1 : 0; }

    AscendC::TPipe& pipe_;
    const ParkedReflectors v_;
    const uint32_t width_;
    const uint32_t padded_rank_;
    const AscendC::GlobalTensor<float> overlaps_;
    const AscendC::GlobalTensor<float> coefficients_;
    Floats rows_;
    Floats trailers_;
    Floats spread_;
    Floats signs_;
    InQueue in_;
};

}  // namespace ascend_ops::tsqr
