// The signs of vectors that lie in rows: the first element of largest magnitude becomes positive.
#pragma once

#include "common/rows.h"
#include "svd/tiling.h"

namespace ascend_ops::svd {

// `source` may be `target`. If the tiling corrects, `cubed` is V VT V for the rows V of `source`, and the
// result is (3 V - V VT V) / 2, which squares their distance from orthogonality.
class Orienter {
public:
    __aicore__ inline Orienter(AscendC::TPipe& pipe, const SvdOrientTiling& tiling, GM_ADDR source,
                               GM_ADDR cubed)
        : pipe_(pipe),
          tiling_(tiling),
          source_(Global<float>(source)),
          cubed_(Global<float>(cubed)),
          piece_(Reserve<float, AscendC::TPosition::VECIN>(pipe, tiling.piece)),
          spare_(Reserve<float, AscendC::TPosition::VECIN>(pipe, tiling.piece)),
          scratch_(Reserve<float>(pipe, tiling.piece)),
          found_(Reserve<float>(pipe, kFloatsPerBlock)) {}

    __aicore__ inline void Run(GM_ADDR target, GM_ADDR partners) const {
        const Range share = ShareOfCore(tiling_.rows);
        for (int64_t row = share.begin; row < share.end; ++row) {
            const int64_t start = row * tiling_.length, end = start + tiling_.length;
            const float sign = SignOf(start, end);
            for (int64_t first = start; first < end; first += tiling_.piece) {
                if (tiling_.length > tiling_.piece) Fetch(first, Count(first, end));
                Store(Global<float>(target)[first], sign, Count(first, end));
            }
            if (tiling_.partner_length == 0 || sign > 0) continue;
            const GlobalFloats partner = Global<float>(partners)[row * tiling_.partner_length];
            CopyIn(piece_, partner, tiling_.partner_length);
            Order<AscendC::HardEvent::MTE2_V>(pipe_);
            Store(partner, sign, tiling_.partner_length);
        }
    }

private:
    __aicore__ inline uint32_t Count(int64_t first, int64_t end) const {
        return Smaller<int64_t>(tiling_.piece, end - first);
    }

    __aicore__ inline void Fetch(int64_t first, uint32_t count) const {
        Order<AscendC::HardEvent::V_MTE2>(pipe_);
        CopyIn(piece_, source_[first], count);
        if (tiling_.corrects) CopyIn(spare_, cubed_[first], count);
        Order<AscendC::HardEvent::MTE2_V>(pipe_);
        if (!tiling_.corrects) return;
        AscendC::Sub(spare_, piece_, spare_, count);
        AscendC::Axpy(piece_, spare_, 0.5F, count);
    }

    __aicore__ inline float SignOf(int64_t start, int64_t end) const {
        float largest = 0.0F, sign = 1.0F;
        for (int64_t first = start; first < end; first += tiling_.piece) {
            const uint32_t count = Count(first, end);
            Fetch(first, count);
            AscendC::Abs(spare_, piece_, count);
            AscendC::ReduceMax(found_, spare_, scratch_, count, true);
            if (!(found_.GetValue(0) > largest)) continue;  // a row of NaN has no index to trust
            largest = found_.GetValue(0);
            sign = piece_.GetValue(As<uint32_t>(found_).GetValue(1)) < 0 ? -1.0F : 1.0F;
        }
        return sign;
    }

    __aicore__ inline void Store(const GlobalFloats& to, float sign, uint32_t count) const {
        AscendC::Muls(piece_, piece_, sign, count);
        Order<AscendC::HardEvent::V_MTE3>(pipe_);
        CopyOut(to, piece_, count);
        Order<AscendC::HardEvent::MTE3_MTE2>(pipe_);
    }

    AscendC::TPipe& pipe_;
    const SvdOrientTiling& tiling_;
    const GlobalFloats source_, cubed_;
    const Floats piece_, spare_, scratch_, found_;
};

}  // namespace ascend_ops::svd
