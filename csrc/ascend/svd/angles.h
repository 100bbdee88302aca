// The angles of Jacobi rotations, for many pairs of columns at once.
//
// A column is a vector v of the basis together with its image w = A v, and a rotation acts on both. For svd
// the rotations make the images orthogonal. For eigh they make v_i . w_j zero: that is the two-sided method,
// but it needs only operations on columns. Either product of two columns is called their coupling.
#pragma once

#include "svd/grid.h"

namespace ascend_ops::svd {

// Column x becomes xx x + xy y, and column y becomes yx x + yy y.
struct Factors {
    Floats xx, xy, yx, yy;
};

// Each lane of its arrays serves one pair of columns of one matrix.
class Angles {
public:
    // With this least scale, a coupling that is not negligible has a normal square.
    static constexpr float kLeastScale = 1e-23F;

    __aicore__ inline Angles(AscendC::TPipe& pipe, uint32_t most_lanes, bool singular)
        : room_(RoundUp(most_lanes, kBankFloats)), singular_(singular) {
        floor_ = ReserveBanks(pipe, kArrays * room_ + kFloatsPerRepeat);
        worst_ = floor_[room_];
        ones_ = floor_[2 * room_];
        sign_bits_ = floor_[3 * room_];
        spare_ = floor_[4 * room_];
        // The columns start in the first half of the banks, so their factors start in the second.
        cosine_ = floor_[5 * room_ + kFloatsPerRepeat];
        sine_ = cosine_[room_];
        other_ = cosine_[2 * room_];
        bits_ = As<uint8_t>(ReserveBanks(pipe, kBankFloats));
        AscendC::Duplicate(ones_, 1.0F, room_);
        AscendC::Duplicate(As<uint32_t>(sign_bits_), 0x80000000U, room_);
    }

    // The square of a value below which errors count as absolute, not relative.
    __aicore__ inline Floats Floor() const { return floor_; }

    // Rotating by a smaller squared coupling would only stir a cluster of values. For equal values it is the
    // square of four rounding errors.
    __aicore__ inline float Negligible() const { return singular_ ? 5.7e-14F : 1.9e-14F; }

    // Room for the 4096 bits of a comparison.
    __aicore__ inline Bytes Bits() const { return bits_; }

    __aicore__ inline void StartSweep() const { AscendC::Duplicate(worst_, 0.0F, room_); }

    // Returns the rotations that make [alpha gamma; gamma beta] diagonal, and updates alpha and beta to
    // match. If asked, they also exchange the two columns. Gamma is overwritten.
    __aicore__ inline Factors Rotation(const Floats& alpha, const Floats& beta, const Floats& gamma,
                                       uint32_t n, bool exchange) const {
        const Floats tangent = Tangents(alpha, beta, gamma, n);
        FindCosines(tangent, n);
        AscendC::Mul(sine_, tangent, cosine_, n);
        AscendC::Muls(other_, sine_, -1.0F, n);
        AscendC::Mul(gamma, gamma, tangent, n);
        if (!exchange) {
            AscendC::Sub(alpha, alpha, gamma, n);
            AscendC::Add(beta, beta, gamma, n);
            return {cosine_, other_, sine_, cosine_};
        }
        AscendC::Add(spare_, beta, gamma, n);
        AscendC::Sub(beta, alpha, gamma, n);
        AscendC::Adds(alpha, spare_, 0.0F, n);
        return {sine_, cosine_, cosine_, other_};
    }

    __aicore__ inline Factors Exchange() const {
        AscendC::Duplicate(cosine_, 0.0F, room_);
        return {cosine_, ones_, ones_, cosine_};
    }

    // Returns factors that exchange the pairs whose values are out of order: svd's descend, and eigh's
    // ascend.
    __aicore__ inline Factors Ordering(const Floats& alpha, const Floats& beta, uint32_t n) const {
        const auto misplaced = singular_ ? AscendC::CMPMODE::LT : AscendC::CMPMODE::GT;
        AscendC::Compare(bits_, alpha, beta, misplaced, RoundUp(n, kFloatsPerRepeat));
        KeepWhereSet(sine_, ones_, n);
        AscendC::Sub(cosine_, ones_, sine_, n);
        return {cosine_, sine_, sine_, cosine_};
    }

    // Sets a bit for each of the `lanes` of a pair if this sweep met a squared coupling above `settled`
    // there, in any pair. Returns whether it set any. A lane of NaN gets none.
    __aicore__ inline bool FindUnsettled(uint32_t pairs, uint32_t lanes, float settled) const {
        Fold<Op::kMax>(worst_, pairs, lanes);
        AscendC::CompareScalar(bits_, worst_, settled, AscendC::CMPMODE::GT,
                               RoundUp(lanes, kFloatsPerRepeat));
        uint32_t any = 0;
        for (uint32_t byte = 0; byte < lanes / 8; ++byte) any |= bits_.GetValue(byte);
        return any != 0;
    }

    // Gives `values`, which are not negative, the signs of `signs`.
    __aicore__ inline void CopySigns(const Floats& values, const Floats& signs, uint32_t n) const {
        const auto bits = As<uint16_t>(spare_);
        AscendC::And(bits, As<uint16_t>(signs), As<uint16_t>(sign_bits_), 2 * n);
        AscendC::Or(As<uint16_t>(values), As<uint16_t>(values), bits, 2 * n);
    }

private:
    static constexpr uint32_t kArrays = 8;

    __aicore__ inline void KeepWhereSet(const Floats& to, const Floats& from, uint32_t n) const {
        AscendC::Select(to, bits_, from, 0.0F, AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE, n);
    }

    // Of the two angles that would do, this takes the smaller.
    __aicore__ inline Floats Tangents(const Floats& alpha, const Floats& beta, const Floats& gamma,
                                      uint32_t n) const {
        const Floats square = sine_, half_gap = cosine_, root = other_, tangent = spare_;
        AscendC::Mul(square, gamma, gamma, n);
        Judge(alpha, beta, square, n);
        AscendC::Sub(half_gap, beta, alpha, n);
        AscendC::Muls(half_gap, half_gap, 0.5F, n);
        AscendC::Mul(root, half_gap, half_gap, n);
        AscendC::Add(root, root, square, n);
        AscendC::Sqrt(root, root, n);
        CopySigns(root, half_gap, n);
        AscendC::Add(root, root, half_gap, n);
        AscendC::Div(tangent, gamma, root, n);
        KeepWhereSet(tangent, tangent, n);
        return tangent;
    }

    // With q = sqrt(1 + t^2), the cosine is 1 - t^2 / (q^2 + q). Unlike 1 / q, that is right for small angles
    // even if Div and Sqrt are off by an ulp. Most angles are small, so such an error would add up.
    __aicore__ inline void FindCosines(const Floats& tangent, uint32_t n) const {
        const Floats square = sine_;
        AscendC::Mul(square, tangent, tangent, n);
        AscendC::Adds(other_, square, 1.0F, n);
        AscendC::Sqrt(cosine_, other_, n);
        AscendC::Add(other_, other_, cosine_, n);
        AscendC::Div(square, square, other_, n);
        AscendC::Sub(cosine_, ones_, square, n);
    }

    // Sets the bits of the pairs that are worth rotating, and records the largest coupling. A squared
    // coupling is measured against alpha beta + floor (alpha + beta) for svd, and alpha^2 + beta^2 + floor
    // for eigh.
    __aicore__ inline void Judge(const Floats& alpha, const Floats& beta, const Floats& square,
                                 uint32_t n) const {
        const Floats scale = spare_, term = other_;
        if (singular_) {
            AscendC::Add(scale, alpha, beta, n);
            AscendC::Mul(term, alpha, beta, n);
            AscendC::FusedMulAdd(scale, floor_, term, n);
        } else {
            AscendC::Mul(scale, alpha, alpha, n);
            AscendC::Mul(term, beta, beta, n);
            AscendC::Add(term, term, floor_, n);
            AscendC::Add(scale, scale, term, n);
        }
        AscendC::Maxs(scale, scale, kLeastScale, n);
        AscendC::Div(term, square, scale, n);
        AscendC::Max(worst_, worst_, term, n);
        AscendC::CompareScalar(bits_, term, Negligible(), AscendC::CMPMODE::GT, RoundUp(n, kFloatsPerRepeat));
    }

    const uint32_t room_;
    const bool singular_;
    Floats floor_, worst_, ones_, sign_bits_, spare_, cosine_, sine_, other_;
    Bytes bits_;
};

}  // namespace ascend_ops::svd
