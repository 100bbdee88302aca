// Householder QR of the columns in a tile.
//
// Reflector j is I + weight v vᵀ, with weight = -2 / vᵀv, followed by the change of sign of row j that makes
// R's diagonal positive. Below row j, v is the column as it stood, so a factored column holds R down to the
// diagonal and v under it; v's row j (the head), the weight and the sign are in its trailer.
#pragma once

#include "qr/group.h"

namespace ascend_ops::tsqr {

// The columns of a node that are in the tile.
struct Panel {
    uint32_t first;
    uint32_t count;
    uint32_t pivots;  // how many of them have a diagonal element
};

enum class Operand { kA, kQ };

class Householder {
public:
    __aicore__ inline Householder(AscendC::TPipe& pipe, const Tile& tile, uint32_t rows, uint32_t children)
        : tile_(tile), group_(pipe, tile), rows_(rows), stair_(children == 0 ? rows : children) {
        scratch_ = Reserve<float>(pipe, kScratchRepeats * kFloatsPerRepeat);
        AscendC::Duplicate(Scratch(kOne), 1.0f, kFloatsPerRepeat);
    }

    // The rows that `size` reflectors from `pivot` on touch. Interleaved triangles are zero under a
    // staircase.
    __aicore__ inline Span SpanOf(uint32_t pivot, uint32_t size = 1) const {
        return tile_.SpanOfRows(pivot, Smaller(rows_, (pivot + size) * stair_));
    }

    // Scales each column by a power of two, to a largest element of about 2^kScaledExponent.
    __aicore__ inline void Equilibrate(Panel panel) const {
        tile_.FindLargest(panel.count);
        const Ints bits = As<int32_t>(tile_.Total(0));
        const uint32_t floats = panel.count * kFloatsPerRepeat;
        AscendC::ShiftRight(As<uint32_t>(bits), As<uint32_t>(bits), kMantissaBits, floats);
        AscendC::Adds(bits, bits, -kScaledExponent, floats);
        AscendC::Maxs(bits, bits, 1, floats);
        AscendC::ShiftLeft(As<uint32_t>(bits), As<uint32_t>(bits), kMantissaBits, floats);
        // The whole trailer is filled, so that a column can be parked before it is factored.
        const AscendC::UnaryRepeatParams fill(1, 1, tile_.value_floats / kFloatsPerBlock, 0);
        for (uint32_t k = 0; k < panel.count; ++k) {
            AscendC::Adds(tile_.Trailer(tile_.Column(k), kUnscale), tile_.Total(k), 0.0f, tile_.value_floats,
                          kTrailerValues, fill);
        }
        // The reciprocal of a power of two, without trusting the divide.
        AscendC::Muls(bits, bits, -1, floats);
        AscendC::Adds(bits, bits, 2 * kExponentBias << kMantissaBits, floats);
        for (uint32_t k = 0; k < panel.count; ++k) tile_.Scale(tile_.Column(k), tile_.height, tile_.Total(k));
    }

    // Makes the reflector of a factored column a member of the group.
    __aicore__ inline void Admit(uint32_t member, const Floats& column, uint32_t pivot) const {
        TakeRowsUnderPivot(group_.Member(member), column, pivot);
        TakeTrailer(group_.Member(member), column, pivot);
    }

    // Applies `size` members from `member` on to the columns in [begin, end). They are the reflectors from
    // `pivot` on: rising for A, falling for Q.
    template <Operand operand>
    __aicore__ inline void Apply(uint32_t member, uint32_t size, uint32_t pivot, uint32_t begin,
                                 uint32_t end) const {
        if (begin == end) return;
        group_.Reflect(member, size, begin, end - begin, SpanOf(pivot, size));
        // No later reflector reaches that row. For Q the sign would come first, while the row is still zero.
        if constexpr (operand == Operand::kA) {
            for (uint32_t i = 0; i < size; ++i) {
                tile_.ScaleRow(begin, end - begin, pivot + i,
                               tile_.Trailer(group_.Member(member + i), kSign));
            }
        }
    }

    // Factors a panel to which all earlier reflectors have been applied, and gives R its true scale.
    __aicore__ inline void Factor(Panel panel) const {
        for (uint32_t begin = 0; begin < panel.pivots; begin += kGroupSize) {
            const uint32_t end = Smaller(begin + kGroupSize, panel.pivots);
            for (uint32_t k = begin; k < end; ++k) {
                MakeReflector(k - begin, tile_.Column(k), panel.first + k);
                Apply<Operand::kA>(k - begin, 1, panel.first + k, k + 1, end);
            }
            Apply<Operand::kA>(0, end - begin, panel.first + begin, end, panel.count);
        }
        for (uint32_t k = 0; k < panel.count; ++k) {
            const Floats column = tile_.Column(k);
            const uint32_t rows = Smaller(panel.first + k + 1, rows_);
            tile_.Scale(column, rows * tile_.lanes, tile_.Trailer(column, kUnscale));
        }
    }

    // Replaces R in a factored panel by the heads, and zeros above them.
    __aicore__ inline void LeaveReflectors(Panel panel) const {
        for (uint32_t k = 0; k < panel.pivots; ++k) {
            const Floats column = tile_.Column(k);
            AscendC::Duplicate(column, 0.0f, (panel.first + k + 1) * tile_.lanes);
            tile_.SetRow(column, panel.first + k, tile_.Trailer(column, kHead));
        }
    }

    // Replaces a factored panel by its own reflectors times its columns of the identity.
    __aicore__ inline void Expand(Panel panel) const {
        for (uint32_t end = panel.pivots; end > 0;) {
            const uint32_t size = Smaller(kGroupSize, end);
            for (uint32_t member = 0; member < size; ++member) {
                const uint32_t k = end - 1 - member, pivot = panel.first + k;
                const Floats column = tile_.Column(k);
                Admit(member, column, pivot);
                AscendC::Duplicate(column, 0.0f, tile_.height);
                tile_.SetRow(column, pivot, tile_.Trailer(column, kSign));
                Apply<Operand::kQ>(member, 1, pivot, k, end);
            }
            Apply<Operand::kQ>(0, size, panel.first + end - size, end, panel.pivots);
            end -= size;
        }
    }

private:
    enum ScratchRepeat : uint32_t { kOne, kPivotRow, kNorm, kTemporary, kScratchRepeats };

    static constexpr uint32_t kMantissaBits = 23;
    static constexpr uint32_t kSignBit = 31;
    static constexpr int32_t kExponentBias = 127;
    // This is high enough that squares of elements 2^-100 of the largest are normal numbers, and low enough
    // that 4096 squares of the largest, four times over, are finite.
    static constexpr int32_t kScaledExponent = 50;
    static constexpr int32_t kMinusOneBits = -0x40800000;
    // A column under this norm is far below rounding, and its vᵀv would be near underflow.
    static constexpr float kNegligibleNorm = 0x1p-50f;
    static constexpr float kSteepness = 0x1p90f;

    __aicore__ inline Floats Scratch(ScratchRepeat repeat) const {
        return scratch_[repeat * kFloatsPerRepeat];
    }

    __aicore__ inline void TakeRowsUnderPivot(const Floats& v, const Floats& column, uint32_t pivot) const {
        const Span span = SpanOf(pivot);
        const uint32_t end = span.offset + span.floats();
        AscendC::Adds(v[span.offset], column[span.offset], 0.0f, span.floats());
        AscendC::Duplicate(v, 0.0f, (pivot + 1) * tile_.lanes);
        if (end < tile_.height) AscendC::Duplicate(v[end], 0.0f, tile_.height - end);
    }

    // Completes v after TakeRowsUnderPivot.
    __aicore__ inline void TakeTrailer(const Floats& v, const Floats& column, uint32_t pivot) const {
        AscendC::Adds(v[tile_.height], column[tile_.height], 0.0f, tile_.pitch - tile_.height);
        tile_.SetRow(v, pivot, tile_.Trailer(column, kHead));
    }

    // The reflector gives the diagonal the opposite sign to the pivot element. Reflecting straight to +norm
    // would make the v of an almost triangular matrix parallel, and their rounding errors would add up.
    __aicore__ inline void MakeReflector(uint32_t member, const Floats& column, uint32_t pivot) const {
        const Floats v = group_.Member(member);
        TakeRowsUnderPivot(v, column, pivot);
        tile_.Dot(v, 1, v, SpanOf(pivot));
        const Floats under = tile_.Total(0);
        const Floats alpha = tile_.GetRow(column, pivot, Scratch(kPivotRow));
        const Floats head = tile_.Trailer(column, kHead);
        const Floats sign = tile_.Trailer(column, kSign);
        const Floats norm = Scratch(kNorm);
        const Floats temporary = Scratch(kTemporary);
        const uint32_t floats = tile_.value_floats;

        AscendC::Mul(norm, alpha, alpha, floats);
        AscendC::Add(norm, norm, under, floats);
        AscendC::Sqrt(norm, norm, floats);

        // This is -1.0 with its sign bit flipped by alpha's, as the addition wraps.
        AscendC::ShiftRight(As<uint32_t>(sign), As<uint32_t>(alpha), kSignBit, floats);
        AscendC::ShiftLeft(As<uint32_t>(sign), As<uint32_t>(sign), kSignBit, floats);
        AscendC::Adds(As<int32_t>(sign), As<int32_t>(sign), kMinusOneBits, floats);

        // A negligible column gets a head of 2^16 to 2^40, so its reflector only flips a row. The step must
        // be sharp: in between lie rotations so slight that rounding drops half of each, and that adds up.
        AscendC::Adds(temporary, norm, -kNegligibleNorm, floats);
        AscendC::Muls(temporary, temporary, -kSteepness, floats);
        AscendC::Max(temporary, temporary, norm, floats);
        AscendC::Mul(temporary, temporary, sign, floats);
        AscendC::Sub(head, alpha, temporary, floats);

        // The weight comes from the v that is stored, so that an inexact square root costs no orthogonality.
        AscendC::Mul(temporary, head, head, floats);
        AscendC::Add(temporary, temporary, under, floats);
        AscendC::Muls(temporary, temporary, -0.5f, floats);
        Invert(tile_.Trailer(column, kWeight), temporary);
        tile_.SetRow(column, pivot, norm);
        TakeTrailer(v, column, pivot);
    }

    // Overwrites `x`. A Newton step removes any bias of the divide, which would add up over the reflectors.
    __aicore__ inline void Invert(const Floats& inverse, const Floats& x) const {
        const uint32_t floats = tile_.value_floats;
        AscendC::Div(inverse, Scratch(kOne), x, floats);
        AscendC::Mul(x, x, inverse, floats);
        AscendC::Adds(x, x, -1.0f, floats);
        AscendC::Mul(x, x, inverse, floats);
        AscendC::Sub(inverse, inverse, x, floats);
    }

    const Tile& tile_;
    const ReflectorGroup group_;
    const uint32_t rows_;
    const uint32_t stair_;
    Floats scratch_;
};

}  // namespace ascend_ops::tsqr
