// The tree over the pieces' records: block cyclic reduction. pieces.h describes the whole method.
#pragma once

#include "band/front.h"

namespace ascend_ops {

// Steps 0 to `levels` go up the tree, and as many again go down. A merged record replaces the first of its
// two, and the eliminated rows replace the second.
//
// The root's right separator is padding, which is coupled to nothing. So the last step up merges the root
// with itself, and that eliminates its left separator.
class PieceMerger {
public:
    __aicore__ inline PieceMerger(AscendC::TPipe& pipe, const PiecesTiling& tiling, GM_ADDR workspace)
        : tiling_(tiling), first_(tiling, workspace), second_(first_), s_(first_.Separator()) {
        const uint32_t elements = (3 * s_ + 1) * (3 * s_ + 4) / 2 - 1;
        floats_ = Reserve<float, AscendC::TPosition::VECIN>(pipe, elements * tiling.tile_lanes);
        extra_ = Reserve<float, AscendC::TPosition::VECIN>(
            pipe, Larger(s_ * (s_ + 3) / 2, 4 * s_) * tiling.tile_lanes);
        numerators_ = Reserve<float>(pipe, tiling.tile_lanes);
        AscendC::Duplicate(numerators_, kInverseNumerator, tiling.tile_lanes);
    }

    // The plan gives several steps only to a single core.
    __aicore__ inline void Run() {
        for (uint32_t step = tiling_.first_step; step < tiling_.first_step + tiling_.steps; ++step) {
            const bool is_up = step <= tiling_.levels;
            const uint32_t depth = is_up ? tiling_.levels - step : step - tiling_.levels - 1;
            const int64_t half = tiling_.systems << depth >> 1, pairs = depth > 0 ? half : tiling_.systems;
            width_ = Smaller<int64_t>(tiling_.tile_lanes, RoundUp<int64_t>(pairs, kFloatsPerBlock));
            const Front front(floats_, numerators_, s_, 2 * s_, s_, width_);
            const Range share = ShareOfCore(DivideUp<int64_t>(pairs, width_));
            for (int64_t column = share.begin * width_; column < share.end * width_; column += width_) {
                const uint32_t lanes = Smaller<int64_t>(width_, pairs - column);
                first_.Select(column, lanes, width_);
                second_.Select(depth > 0 ? column + half : column, lanes, width_);
                if (is_up) {
                    Merge(front, depth == 0);
                } else {
                    Split(front, depth == 0);
                }
                AscendC::PipeBarrier<PIPE_ALL>();
            }
        }
    }

private:
    // The separator between the two is the front's interior.
    __aicore__ inline void Merge(const Front& front, bool is_root) const {
        for (uint32_t r = 0, extra = 0; r < s_; extra += (s_ + 1 - r) * width_, ++r) {
            const uint32_t rest = s_ - r, right = first_.RightRow(r), left = first_.LeftRow(r);
            first_.Load(front.At(r), right, rest);
            second_.Load(front.At(r, rest), first_.Record() + s_ + r, s_, first_.RightPitch());
            first_.Load(front.At(r, rest + s_), right + rest, s_ + 1);
            second_.Load(extra_[extra], left, rest + 1);
            second_.Load(front.At(front.Right(r)), right, rest);
            second_.Load(front.At(front.Right(r), rest + s_), right + rest + s_, 1);
            first_.Load(front.At(front.Left(r)), left, rest + 1);
        }
        AscendC::PipeBarrier<PIPE_ALL>();
        for (uint32_t r = 0, extra = 0; r < s_; extra += (s_ + 1 - r) * width_, ++r) {
            const uint32_t rest = s_ - r;
            const Floats side = front.At(r, rest + 2 * s_);
            AscendC::Add(front.At(r), front.At(r), extra_[extra], rest * width_);
            AscendC::Add(side, side, extra_[extra + rest * width_], width_);
            AscendC::Duplicate(front.At(front.Right(r), rest), 0.0f, s_ * width_);
        }
        front.Eliminate(!is_root);
        AscendC::PipeBarrier<PIPE_ALL>();
        if (!is_root) front.StoreRecord(first_);
        second_.Store(second_.Record(), floats_, front.Before(s_));
    }

    __aicore__ inline void Split(const Front& front, bool is_root) const {
        const uint32_t rows = s_ * width_;
        const Floats left = extra_, middle = left[rows], right = middle[rows], pivots = right[rows];
        second_.Load(floats_, second_.Record(), front.Before(s_));
        if (is_root) {
            AscendC::Duplicate(left, 0.0f, 3 * rows);
        } else {
            first_.Load(left, PieceWorkspace::kLeftSolution, s_);
            first_.Load(right, first_.RightSolution(), s_);
        }
        AscendC::PipeBarrier<PIPE_ALL>();
        front.Substitute(left);
        for (uint32_t r = 0; r < s_; ++r) AscendC::Muls(pivots[r * width_], front.At(r), 1.0f, width_);
        AscendC::PipeBarrier<PIPE_ALL>();
        second_.Store(PieceWorkspace::kLeftSolution, middle, 3 * s_);
        if (!is_root) first_.Store(first_.RightSolution(), middle, s_);
    }

    const PiecesTiling& tiling_;
    PieceWorkspace first_, second_;
    uint32_t s_, width_ = 0;
    Floats floats_, extra_, numerators_;
};

}  // namespace ascend_ops
