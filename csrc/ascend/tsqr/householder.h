// Householder QR of the columns in a tile.
//
// Reflector j is I + weight v vᵀ, with weight = -2 / vᵀv, followed by the change of sign of row j that makes
// R's diagonal positive. Below row j, v is the column as it stood, so a factored column holds R down to the
// diagonal and v under it; v's row j (the head), the weight and the sign are in its trailer.
#pragma once

#include "tsqr/tile.h"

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
        : tile_(tile), rows_(rows), stair_(children == 0 ? rows : children) {
        v_ = Reserve<float>(pipe, tile.height);
        scratch_ = Reserve<float>(pipe, kScratchRepeats * kFloatsPerRepeat);
        AscendC::Duplicate(Scratch(kOne), 1.0f, kFloatsPerRepeat);
    }

    // The rows that reflector `pivot` touches. Interleaved triangles are zero under a staircase.
    __aicore__ inline Span SpanOf(uint32_t pivot) const {
        return tile_.SpanOfRows(pivot, Smaller(rows_, (pivot + 1) * stair_));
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

    // Applies the reflector in `column`, a copy of a factored column of an earlier panel, to `count` columns.
    template <Operand operand>
    __aicore__ inline void ApplyEarlier(const Floats& column, uint32_t pivot, uint32_t count) const {
        ClearDownToPivot(column, pivot);
        tile_.SetRow(column, pivot, tile_.Trailer(column, kHead));
        tile_.Reflect(0, count, column, tile_.Trailer(column, kWeight), SpanOf(pivot));
        // For Q the sign would come first, while that row is still zero.
        if constexpr (operand == Operand::kA) tile_.ScaleRow(0, count, pivot, tile_.Trailer(column, kSign));
    }

    // Factors a panel to which all earlier reflectors have been applied, and gives R its true scale.
    __aicore__ inline void Factor(Panel panel) const {
        for (uint32_t k = 0; k < panel.count; ++k) {
            const Floats column = tile_.Column(k);
            const uint32_t pivot = panel.first + k;
            if (k < panel.pivots) {
                MakeReflector(column, pivot);
                if (k + 1 < panel.count) {
                    ApplyOwn(column, pivot, k + 1, panel.count);
                    tile_.ScaleRow(k + 1, panel.count - k - 1, pivot, tile_.Trailer(column, kSign));
                }
            }
            tile_.Scale(column, Smaller(pivot + 1, rows_) * tile_.lanes, tile_.Trailer(column, kUnscale));
        }
    }

    // Replaces a factored panel by its own reflectors times its columns of the identity.
    __aicore__ inline void Expand(Panel panel) const {
        for (uint32_t k = panel.pivots; k-- > 0;) {
            const Floats column = tile_.Column(k);
            const uint32_t pivot = panel.first + k;
            TakeRowsUnderPivot(column, pivot);
            AscendC::Duplicate(column, 0.0f, tile_.height);
            tile_.SetRow(column, pivot, tile_.Trailer(column, kSign));
            ApplyOwn(column, pivot, k, panel.pivots);
        }
    }

private:
    enum ScratchRepeat : uint32_t { kOne, kPivotRow, kNorm, kTemporary, kScratchRepeats };

    static constexpr uint32_t kMantissaBits = 23;
    static constexpr uint32_t kSignBit = 31;
    static constexpr int32_t kExponentBias = 127;
    // High enough that squares of elements 2^-100 of the largest are normal numbers, and low enough that
    // 4096 squares of the largest, four times over, are finite.
    static constexpr int32_t kScaledExponent = 50;
    static constexpr int32_t kMinusOneBits = -0x40800000;
    // A column under this norm is far below rounding, and its vᵀv would be near underflow.
    static constexpr float kNegligibleNorm = 0x1p-50f;
    static constexpr float kSteepness = 0x1p90f;

    __aicore__ inline Floats Scratch(ScratchRepeat repeat) const {
        return scratch_[repeat * kFloatsPerRepeat];
    }

    __aicore__ inline void ClearDownToPivot(const Floats& v, uint32_t pivot) const {
        const uint32_t offset = SpanOf(pivot).offset;
        AscendC::Duplicate(v[offset], 0.0f, (pivot + 1) * tile_.lanes - offset);
    }

    __aicore__ inline void TakeRowsUnderPivot(const Floats& column, uint32_t pivot) const {
        const Span span = SpanOf(pivot);
        AscendC::Adds(v_[span.offset], column[span.offset], 0.0f, span.floats());
        ClearDownToPivot(v_, pivot);
    }

    // Completes v from TakeRowsUnderPivot, and reflects the columns in [begin, end).
    __aicore__ inline void ApplyOwn(const Floats& column, uint32_t pivot, uint32_t begin,
                                    uint32_t end) const {
        tile_.SetRow(v_, pivot, tile_.Trailer(column, kHead));
        tile_.Reflect(begin, end - begin, v_, tile_.Trailer(column, kWeight), SpanOf(pivot));
    }

    // The reflector takes the column to the side away from its pivot element. Reflecting straight to +norm
    // would make the v of an almost triangular matrix parallel, and their rounding errors would add up.
    __aicore__ inline void MakeReflector(const Floats& column, uint32_t pivot) const {
        TakeRowsUnderPivot(column, pivot);
        tile_.Dot(v_, 1, v_, SpanOf(pivot));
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

        // -1.0 with its sign bit flipped by alpha's, as the addition wraps.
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

        // From the v that is stored, so that an inexact square root costs no orthogonality.
        AscendC::Mul(temporary, head, head, floats);
        AscendC::Add(temporary, temporary, under, floats);
        AscendC::Muls(temporary, temporary, -0.5f, floats);
        Invert(tile_.Trailer(column, kWeight), temporary);
        tile_.SetRow(column, pivot, norm);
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
    const uint32_t rows_;
    const uint32_t stair_;
    Floats v_;
    Floats scratch_;
};

}  // namespace ascend_ops::tsqr
