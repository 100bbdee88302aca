// Decides from the pieces' measures whether their solutions can be trusted. pieces.h describes the whole
// method.
#pragma once

#include "band/lane_rows.h"
#include "band/pieces.h"

namespace ascend_ops {

// One core takes a repeat's worth of systems at a time. If there are fewer, a row has several pieces of each.
class PieceCheck {
public:
    __aicore__ inline PieceCheck(AscendC::TPipe& pipe, const PiecesTiling& tiling, GM_ADDR workspace)
        : pipe_(pipe),
          tiling_(tiling),
          workspace_(Global<float>(workspace)),
          totals_(Reserve<float, AscendC::TPosition::VECOUT>(pipe, kMeasures * kWidth)),
          row_length_(tiling.systems),
          rows_(int64_t{1} << tiling.levels) {
        pipe.InitBuffer(inputs_, kQueueBuffers, kMeasures * kPlane * sizeof(float));
        for (; rows_ > 1 && 2 * row_length_ <= kWidth; rows_ /= 2) row_length_ *= 2;
    }

    // The call's first systems write the flag, and later ones can only raise it.
    __aicore__ inline void Run(GM_ADDR flag) {
        bool in_doubt = false;
        for (int64_t first = 0; first < tiling_.systems && !in_doubt; first += kWidth) {
            const uint32_t lanes = Smaller<int64_t>(kWidth, row_length_ - first);
            const uint32_t systems = Smaller<int64_t>(kWidth, tiling_.systems - first);
            Total(first, lanes);
            for (uint32_t system = 0; system < systems; ++system)
                in_doubt = in_doubt || IsInDoubt(system, systems, lanes);
        }
        if (!in_doubt && tiling_.first_system > 0) return;
        AscendC::Duplicate(As<int32_t>(totals_), in_doubt ? 1 : 0, kFloatsPerBlock);
        Order<AscendC::HardEvent::V_MTE3>(pipe_);
        CopyOut(Global<int32_t>(flag), As<int32_t>(totals_), 1);
    }

private:
    static constexpr uint32_t kWidth = kFloatsPerRepeat, kTileRows = 64, kPlane = kTileRows * kWidth;

    __aicore__ inline void Total(int64_t first, uint32_t lanes) {
        AscendC::Duplicate(totals_, 0.0f, kMeasures * kWidth);
        for (int64_t row = 0; row < rows_; row += kTileRows) {
            const uint32_t rows = Smaller<int64_t>(kTileRows, rows_ - row);
            Floats tile = inputs_.AllocTensor<float>();
            for (uint32_t measure = 0; measure < kMeasures; ++measure) {
                LoadRows(tile[measure * kPlane],
                         workspace_[measure * tiling_.pitch + first + row * row_length_],
                         {rows, lanes, row_length_, kWidth});
            }
            inputs_.EnQue(tile);
            tile = inputs_.DeQue<float>();
            Include<kMaximum>(kLargestSide, tile, rows);
            Include<kMaximum>(kLargestError, tile, rows);
            Include<kSum>(kExcess, tile, rows);
            inputs_.FreeTensor(tile);
        }
    }

    template <Fold kFold>
    __aicore__ inline void Include(Measure measure, const Floats& tile, uint32_t rows) const {
        const Floats total = totals_[measure * kWidth];
        FoldRows<kFold>(tile[measure * kPlane], rows, kWidth);
        Combine<kFold>(total, tile[measure * kPlane], total, kWidth);
    }

    __aicore__ inline bool IsInDoubt(uint32_t system, uint32_t systems, uint32_t lanes) const {
        // Magnitudes are in the order of their bits, and NaN comes last.
        const AscendC::LocalTensor<uint32_t> bits = As<uint32_t>(totals_);
        uint32_t side = kLeastNormalBits, error = 0;
        float excess = 0.0f;
        for (uint32_t lane = system; lane < lanes; lane += systems) {
            side = Larger(side, bits.GetValue(kLargestSide * kWidth + lane));
            error = Larger(error, bits.GetValue(kLargestError * kWidth + lane));
            excess += totals_.GetValue(kExcess * kWidth + lane);
        }
        return side >= kInfinityBits || error > side || !(excess >= 0.0f);
    }

    static constexpr uint32_t kLeastNormalBits = 0x00800000, kInfinityBits = 0x7f800000;

    AscendC::TPipe& pipe_;
    const PiecesTiling& tiling_;
    GlobalFloats workspace_;
    Floats totals_;
    int64_t row_length_, rows_;
    InQueue inputs_;
};

}  // namespace ascend_ops
