// The signs of qr/signs.h for small matrices, on the scalar unit. Many matrices share each copy.
#pragma once

#include "qr/signs.h"

namespace ascend_ops::tsqr {

class SmallSigns {
public:
    __aicore__ inline SmallSigns(AscendC::TPipe& pipe, const SignsTiling& tiling)
        : tiling_(tiling),
          rows_(tiling.rows),
          columns_(tiling.columns),
          tile_a_(Room(pipe, kBlockFloats)),
          tile_r_(Room(pipe, kBlockFloats)),
          signs_(Room(pipe, kBlockFloats)) {}

    __aicore__ inline void Run(GM_ADDR a, GM_ADDR r, GM_ADDR signs) {
        const uint32_t a_floats = rows_ * columns_, r_floats = columns_ * columns_,
                       most = kBlockFloats / a_floats;
        const Range share = ShareOfCore(tiling_.matrices);
        for (int64_t first = share.begin; first < share.end; first += most) {
            const uint32_t count = Smaller<int64_t>(most, share.end - first);
            CopyIn(tile_a_, Global<float>(a)[first * a_floats], count * a_floats);
            CopyIn(tile_r_, Global<float>(r)[first * r_floats], count * r_floats);
            Drain();
            for (uint32_t matrix = 0; matrix < count; ++matrix) {
                a_ = matrix * a_floats;
                r_ = matrix * r_floats;
                RemoveNoise();
                Eliminate(matrix * columns_);
            }
            Drain();
            CopyOut(Global<float>(signs)[first * columns_], signs_, count * columns_);
            Drain();
        }
    }

private:
    __aicore__ inline float A(uint32_t i, uint32_t j) const {
        return tile_a_.GetValue(a_ + i * columns_ + j);
    }
    __aicore__ inline float R(uint32_t i, uint32_t j) const {
        return tile_r_.GetValue(r_ + i * columns_ + j);
    }

    __aicore__ inline void RemoveNoise() const {
        for (uint32_t j = 0; j < columns_; ++j) {
            float largest = -1.0f;
            for (uint32_t i = 0; i <= j; ++i) {
                if (A(i, j) != 0.0f) continue;
                for (uint32_t k = largest < 0.0f ? 0 : j + 1; k <= j; ++k)
                    largest = Larger(largest, Magnitude(R(k, j)));
                if (Magnitude(R(i, j)) <= kNoise * largest) tile_r_.SetValue(r_ + i * columns_ + j, 0.0f);
            }
        }
    }

    __aicore__ inline bool IsZero(uint32_t j, uint32_t begin, uint32_t end) const {
        while (begin < end && A(begin, j) == 0.0f) ++begin;
        return begin == end;
    }

    __aicore__ inline void Eliminate(uint32_t first_sign) const {
        bool is_mixed = false;
        for (uint32_t j = 0; j < columns_; ++j) {
            const float pivot = A(j, j), diagonal = R(j, j), head = HeadOf(pivot, diagonal);
            const bool has_tail = !IsZero(j, columns_, rows_);
            is_mixed = is_mixed || has_tail;
            signs_.SetValue(first_sign + j,
                            SignOf(pivot, diagonal, !has_tail && IsZero(j, j + 1, columns_), is_mixed));
            for (uint32_t k = j + 1; k < columns_; ++k) {
                const float change = (pivot < 0.0f ? A(j, k) - R(j, k) : A(j, k) + R(j, k)) / head;
                for (uint32_t i = j + 1; i < columns_; ++i)
                    tile_a_.SetValue(a_ + i * columns_ + k, A(i, k) - A(i, j) * change);
            }
        }
    }

    const SignsTiling& tiling_;
    const uint32_t rows_, columns_;
    const Floats tile_a_, tile_r_, signs_;
    uint32_t a_ = 0, r_ = 0;  // where the current matrix starts in each tile
};

}  // namespace ascend_ops::tsqr
