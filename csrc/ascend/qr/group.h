// A few reflectors whose changes to a column are summed before they are added to it.
//
// If they are added one by one, slight changes to a large element all round the same way, and 256 such errors
// exceed the bounds. As in the compact WY form, each reflector's coefficients are corrected by its products
// with the earlier reflectors.
#pragma once

#include "qr/tile.h"

namespace ascend_ops::tsqr {

constexpr uint32_t kGroupSize = 4;

class ReflectorGroup {
public:
    __aicore__ inline ReflectorGroup(AscendC::TPipe& pipe, const Tile& tile) : tile_(tile) {
        members_ = Reserve<float>(pipe, kGroupSize * tile.pitch);
        coefficients_ = Reserve<float>(pipe, kGroupSize * tile.coefficients_pitch);
        overlaps_ = Reserve<float>(pipe, kGroupSize * tile.value_floats);
    }

    // A member is laid out as a column: v, zero where it does not reach, then a trailer with the weight.
    __aicore__ inline Floats Member(uint32_t index) const { return members_[index * tile_.pitch]; }

    // Applies `size` members from `begin` on, in that order, to the `count` columns from `first` on.
    __aicore__ inline void Reflect(uint32_t begin, uint32_t size, uint32_t first, uint32_t count,
                                   Span span) const {
        const uint32_t floats = tile_.value_floats, blocks = floats / kFloatsPerBlock;
        const Floats totals = tile_.Total(0);
        for (uint32_t i = 0; i < size; ++i) {
            const Floats v = Member(begin + i);
            if (i > 0) {
                tile_.Dot(Member(begin), i, v, span);
                AscendC::Adds(overlaps_, totals, 0.0f, floats, i,
                              AscendC::UnaryRepeatParams(1, 1, blocks, kBlocksPerRepeat));
            }
            tile_.Dot(tile_.Column(first), count, v, span);
            for (uint32_t earlier = 0; earlier < i; ++earlier) {
                AscendC::MulAddDst(totals, Coefficients(earlier), overlaps_[earlier * floats], floats, count,
                                   AscendC::BinaryRepeatParams(1, 1, 1, kBlocksPerRepeat, blocks, 0));
            }
            AscendC::Mul(Coefficients(i), totals, tile_.Trailer(v, kWeight), floats, count,
                         AscendC::BinaryRepeatParams(1, 1, 1, blocks, kBlocksPerRepeat, 0));
        }
        tile_.AddMultiples(first, count, Member(begin), coefficients_, size, span);
    }

private:
    // Returns the coefficient of a member for each column.
    __aicore__ inline Floats Coefficients(uint32_t index) const {
        return coefficients_[index * tile_.coefficients_pitch];
    }

    const Tile& tile_;
    Floats members_;
    Floats coefficients_;
    Floats overlaps_;
};

}  // namespace ascend_ops::tsqr
