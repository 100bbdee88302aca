// polar and the complex exponential, from polynomials: the manual gives no bound for the error of A2's Exp.
#pragma once

#include "common/copy.h"
#include "elementwise/complex_tile.h"

namespace ascend_ops {

// Adding this to a float below 2^22 rounds it to an integer, and leaves that integer in the sum's last bits.
constexpr float kRounder = 0x1.8p23f;

// The cosine and sine of the angles in plane 2, which it keeps. It overwrites the planes up to 7.
class UnitCircle {
public:
    __aicore__ inline explicit UnitCircle(const ComplexTile& tile)
        : tile_(tile), angle_(tile.Plane(2)), rest_(tile.Plane(3)), quarters_(tile.Plane(4)) {}

    // Fills planes 0 and 1. Returns true if all angles are ordinary: neither huge nor special.
    __aicore__ inline bool Evaluate() const {
        const uint32_t count = tile_.count;
        const Floats cosine = tile_.Plane(0), sine = tile_.Plane(1), spare = tile_.Plane(5);
        ReduceByProducts();
        const bool ordinary = SumIsFinite(rest_, cosine, sine, count);
        if (!ordinary) ReduceByBits();

        // Minimax fits of cos(r) - 1 and sin(r) / r - 1 in r², for |r| up to 0.79.
        const Floats square = tile_.Plane(7), even = tile_.Plane(6), odd = rest_;
        AscendC::Mul(square, rest_, rest_, count);
        tile_.Polynomial(even, square, 2.4430661e-05f, -0.0013887301f, 0.041666646f, -0.5f);
        AscendC::Adds(even, even, 1.0f, count);
        tile_.Polynomial(cosine, square, -0.00019516832f, 0.008332183f, -0.16666655f);
        AscendC::Mul(cosine, cosine, rest_, count);
        AscendC::Add(odd, rest_, cosine, count);

        // An odd quarter turn swaps the two. The sine is negated in quarters 2 and 3, the cosine in 1 and 2.
        const Bytes straight = tile_.Mask(0);
        AscendC::ShiftLeft(As<uint32_t>(spare), As<uint32_t>(quarters_), 31u, count);
        tile_.Test(straight, As<int32_t>(spare), CMPMODE::EQ, 0);
        tile_.Choose(cosine, straight, even, odd);
        tile_.Choose(sine, straight, odd, even);
        AscendC::ShiftLeft(As<uint32_t>(quarters_), As<uint32_t>(quarters_), 30u, count);
        tile_.KeepBits(quarters_, quarters_, kSignField);
        tile_.FlipSigns(sine, quarters_);
        tile_.FlipSigns(spare, quarters_);
        tile_.FlipSigns(cosine, spare);
        return ordinary;
    }

    // An angle of ±0 gives an imaginary part of ±0.
    __aicore__ inline void KeepZeros(const Floats& imag) const {
        tile_.Test(tile_.Mask(0), angle_, CMPMODE::EQ, 0.0f);
        tile_.Choose(imag, tile_.Mask(0), angle_, imag);
    }

private:
    static constexpr float kHuge = 0x1p22f;
    static constexpr uint32_t kWindows = 151;

    // angle = quarters π/2 + rest, by Cody and Waite's method. The quarters come in two pieces of 12 bits, as
    // do the first 24 bits of π/2, so their products are exact without a fused multiply-add. An angle of
    // kHuge or more overflows in the first step, and leaves a rest that is not finite.
    __aicore__ inline void ReduceByProducts() const {
        constexpr float kInverse = 0.63661975f, kHead = 0x1.922p0f, kMiddle = -0x1.2aep-18f;
        constexpr float kTail = -0x1.de973ep-31f;
        const uint32_t count = tile_.count;
        const Floats high = tile_.Plane(0), low = tile_.Plane(6);
        AscendC::Muls(high, angle_, 0x1p106f, count);
        AscendC::Muls(high, high, 0x1p-106f * kInverse, count);
        AscendC::Adds(high, high, 1024 * kRounder, count);
        AscendC::Adds(high, high, -1024 * kRounder, count);
        AscendC::Muls(rest_, high, -kHead, count);
        AscendC::Add(rest_, rest_, angle_, count);
        AscendC::Muls(low, high, -kMiddle * kInverse, count);
        AscendC::Axpy(low, rest_, kInverse, count);
        AscendC::Adds(quarters_, low, kRounder, count);
        AscendC::Adds(low, quarters_, -kRounder, count);
        AscendC::Axpy(rest_, low, -kHead, count);
        AscendC::Axpy(rest_, high, -kMiddle, count);
        AscendC::Axpy(rest_, low, -kMiddle, count);
        AscendC::Add(high, high, low, count);
        AscendC::Axpy(rest_, high, -kTail, count);
    }

    // Entry j is the first 32 bits of the fraction of 2^(j - 1) / 2π.
    __aicore__ static inline void FillWindows(const AscendC::LocalTensor<uint32_t>& windows) {
        uint64_t first = 0x145f306dc9c882a5, second = 0x3f84eafa3ea69bb8, third = 0x1b6c52b327887208;
        for (uint32_t j = 0; j < kWindows; ++j) {
            windows.SetValue(j, static_cast<uint32_t>(first >> 32));
            first = first << 1 | second >> 63;
            second = second << 1 | third >> 63;
            third <<= 1;
        }
        Order<AscendC::HardEvent::S_V>(*GetTPipePtr());
    }

    // The same for the huge angles, by Payne and Hanek's method. Such an angle is an integer times 2^(j - 1).
    // Each 12-bit piece of the integer is multiplied by 56 bits of 1 / 2π: by the first 32 in wrapping int32,
    // which drops the whole turns, and by the others in float.
    __aicore__ inline void ReduceByBits() const {
        const uint32_t count = tile_.count;
        const Floats piece = tile_.Plane(0), factor = tile_.Plane(1), fraction = tile_.Plane(5);
        const Ints offsets = As<int32_t>(tile_.Plane(6)), turns = As<int32_t>(tile_.Plane(7));
        const Ints piece_bits = As<int32_t>(piece), factor_bits = As<int32_t>(factor);
        const AscendC::LocalTensor<uint32_t> windows = As<uint32_t>(tile_.Plane(8));
        FillWindows(windows);
        tile_.KeepBits(As<float>(offsets), angle_, kExponentField);
        AscendC::Adds(offsets, offsets, -149 * kExponentUnit, count);
        AscendC::Maxs(offsets, offsets, 0, count);
        AscendC::ShiftRight(offsets, offsets, 21, count);  // 4 j
        AscendC::Duplicate(turns, 0, count);
        AscendC::Duplicate(fraction, 0.0f, count);
        for (uint32_t shift = 0; shift <= 12; shift += 12) {
            AscendC::Muls(piece_bits, offsets, -kExponentUnit / 4, count);
            AscendC::Adds(piece_bits, piece_bits, 128 * kExponentUnit, count);
            AscendC::Mul(piece, piece, angle_, count);
            AscendC::Muls(factor, piece, 0x1p-12f, count);
            AscendC::Cast(shift ? piece : factor, factor, RoundMode::CAST_RINT, count);
            if (!shift) AscendC::Axpy(piece, factor, -0x1p12f, count);

            GatherLanes(As<uint32_t>(factor), windows, As<uint32_t>(offsets), 4 * (shift + 32), count);
            AscendC::ShiftRight(As<uint32_t>(factor), As<uint32_t>(factor), 8u, count);
            AscendC::Cast(factor, factor_bits, RoundMode::CAST_RINT, count);
            AscendC::FusedMulAdd(factor, piece, fraction, count);
            AscendC::Muls(fraction, factor, 1.0f, count);
            GatherLanes(As<uint32_t>(factor), windows, As<uint32_t>(offsets), 4 * shift, count);
            AscendC::Cast(piece_bits, piece, RoundMode::CAST_RINT, count);
            AscendC::Mul(factor_bits, factor_bits, piece_bits, count);
            AscendC::Add(turns, turns, factor_bits, count);
        }

        // A turn is 2^32. The top two bits, rounded, are the quarters, and the others are the signed rest.
        const Bytes moderate = tile_.Mask(0);
        tile_.TestMagnitude(moderate, angle_, CMPMODE::LT, kHuge, piece);
        AscendC::Adds(piece_bits, turns, 1 << 29, count);
        AscendC::ShiftRight(piece_bits, piece_bits, 30, count);
        tile_.Choose(quarters_, moderate, quarters_, piece);
        AscendC::ShiftLeft(As<uint32_t>(turns), As<uint32_t>(turns), 2u, count);
        AscendC::Cast(piece, turns, RoundMode::CAST_RINT, count);
        AscendC::Axpy(piece, fraction, 0x1p-22f, count);
        AscendC::Muls(piece, piece, 0x1.921fb6p-32f, count);
        tile_.Choose(rest_, moderate, rest_, piece);
    }

    const ComplexTile& tile_;
    const Floats angle_, rest_, quarters_;
};

struct Polar {
    __aicore__ static inline void Run(const ComplexTile& tile) {
        const UnitCircle circle(tile);
        tile.Load(tile.Plane(2), kSecond, kReal, tile.Plane(3));
        circle.Evaluate();
        circle.KeepZeros(tile.Plane(1));
        tile.Load(tile.Plane(2), kFirst, kReal, tile.Plane(3));
        tile.Scale(tile.Planes(0), tile.Plane(2));
    }
};

struct Exponential {
    __aicore__ static inline void Run(const ComplexTile& tile) {
        const uint32_t count = tile.count;
        const Parts result = tile.Planes(0);
        const Floats angle = tile.Plane(2), x = tile.Plane(3), power = tile.Plane(4), third = tile.Plane(5);
        const Floats modulus = tile.Plane(6);
        const UnitCircle circle(tile);
        tile.Load(angle, kFirst, kImag, x);
        const bool ordinary = circle.Evaluate();
        tile.Load(x, kFirst, kReal, power);
        if (!ordinary) DefineLimits(tile, x, angle, power);

        // x = n log 2 + r. Beyond the bounds, each part of the result is 0 or infinite at any angle.
        AscendC::Maxs(x, x, -110.0f, count);
        AscendC::Mins(x, x, 200.0f, count);
        AscendC::Muls(power, x, 1.442695f, count);
        AscendC::Cast(As<int32_t>(power), power, RoundMode::CAST_RINT, count);
        AscendC::Cast(modulus, As<int32_t>(power), RoundMode::CAST_RINT, count);
        AscendC::Axpy(x, modulus, -0x1.62ep-1f, count);
        AscendC::Axpy(x, modulus, -0x1.0bfbe8p-15f, count);
        // A minimax fit of exp(r) - 1, for |r| up to 0.347.
        tile.Polynomial(modulus, x, 0.0013819512f, 0.0083686905f, 0.04166828f, 0.16666521f, 0.49999994f,
                        1.0f);
        AscendC::Adds(modulus, modulus, 1.0f, count);

        // A part may fit although 2^n does not, so 2^n comes in three factors.
        AscendC::Muls(As<int32_t>(third), As<int32_t>(power), 21, count);
        AscendC::ShiftRight(As<int32_t>(third), As<int32_t>(third), 6, count);
        AscendC::Sub(As<int32_t>(power), As<int32_t>(power), As<int32_t>(third), count);
        AscendC::Sub(As<int32_t>(power), As<int32_t>(power), As<int32_t>(third), count);
        tile.RaiseTwo(third);
        tile.RaiseTwo(power);
        AscendC::Mul(modulus, modulus, third, count);
        tile.Scale(result, modulus);
        tile.Scale(result, third);
        tile.Scale(result, power);
        circle.KeepZeros(result.imag);
    }

private:
    // At an angle that is not finite, an x of -∞ gives 0, and +∞ gives ∞ + NaN i.
    __aicore__ static inline void DefineLimits(const ComplexTile& tile, const Floats& x, const Floats& angle,
                                               const Floats& spare) {
        const Bytes finite = tile.Mask(0), kept = tile.Mask(1);
        tile.TestMagnitude(finite, angle, CMPMODE::LT, kInfinity, spare);
        tile.TestMagnitude(kept, x, CMPMODE::LT, kInfinity, spare);
        tile.Either(kept, kept, finite);
        tile.Choose(tile.Plane(0), kept, tile.Plane(0), 1.0f);
        tile.Test(kept, x, CMPMODE::GT, -kInfinity);
        tile.Either(kept, kept, finite);
        tile.Choose(tile.Plane(1), kept, tile.Plane(1), 0.0f);
    }
};

}  // namespace ascend_ops
