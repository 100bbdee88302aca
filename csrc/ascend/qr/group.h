// A few reflectors whose changes to a column are summed before they are added to it.
//
// Added one by one, slight changes to a large element all round the same way, and 256 such errors pass the
// bounds. As in the compact WY form, each reflector learns of the earlier ones from its product with them.
#pragma once

#include "qr/tile.h"

namespace ascend_ops::tsqr {

constexpr uint32_t kGroupSize = 4;

class ReflectorGroup {
public:
    __aicore__ inline ReflectorGroup(AscendC::TPipe& pipe, const Tile& tile) : tile_(tile) {
        members_ = Reserve<float>(pipe, kGroupSize * tile.pitch);
        amounts_ = Reserve<float>(pipe, kGroupSize * tile.amounts_pitch);
        overlaps_ = Reserve<float>(pipe, kGroupSize * tile.value_floats);
    }

    // Laid out as a column: v, zero where it does not reach, then a trailer with the weight.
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
                AscendC::MulAddDst(totals, Amounts(earlier), overlaps_[earlier * floats], floats, count,
                                   AscendC::BinaryRepeatParams(1, 1, 1, kBlocksPerRepeat, blocks, 0));
            }
            AscendC::Mul(Amounts(i), totals, tile_.Trailer(v, kWeight), floats, count,
                         AscendC::BinaryRepeatParams(1, 1, 1, blocks, kBlocksPerRepeat, 0));
        }
        tile_.AddMultiples(first, count, Member(begin), amounts_, size, span);
    }

private:
    // How much of a member each column takes.
    __aicore__ inline Floats Amounts(uint32_t index) const { return amounts_[index * tile_.amounts_pitch]; }

    const Tile& tile_;
    Floats members_;
    Floats amounts_;
    Floats overlaps_;
};

}  // namespace ascend_ops::tsqr
