// The vector cores' part of a round of block Jacobi: from the couplings within a pair of blocks to the
// orthogonal matrix that reduces them.
#pragma once

#include "common/flag.h"
#include "common/rows.h"
#include "common/shuffle.h"
#include "svd/angles.h"
#include "svd/record.h"
#include "svd/tiling.h"

namespace ascend_ops::svd {

// The couplings form a symmetric matrix, which this rotates as eigh does. Each column has a slot, in which
// its image and its vector of the basis fill one repeat each. A number that belongs to a column fills a
// block.
class PairSolver {
public:
    __aicore__ inline PairSolver(AscendC::TPipe& pipe, const SvdPairsTiling& tiling)
        : pipe_(pipe),
          tiling_(tiling),
          block_(tiling.block),
          angles_(pipe, kMostBlock * kLanes, tiling.singular),
          image_{ReserveBanks(pipe, kSlots * kPitch), kPitch},
          basis_{ReserveBanks(pipe, kSlots * kPitch), kPitch},
          scratch_{ReserveBanks(pipe, kSide * kPitch), kPitch},
          diagonal_{ReserveBanks(pipe, kSlots * kLanes), kLanes},
          dots_(ReserveBanks(pipe, kSide * kLanes)),
          word_(Reserve<float, AscendC::TPosition::VECIN>(pipe, kLanes)) {}

    __aicore__ inline void Run(GM_ADDR couplings, GM_ADDR rotations, GM_ADDR records) const {
        const uint32_t floats = 4 * block_ * block_;
        const Range share = ShareOfCore(tiling_.entries * tiling_.pairs);
        for (int64_t item = share.begin; item < share.end; ++item) {
            const int64_t record = item / tiling_.pairs * kRecordWords;
            const int64_t flag = record + kFirstFlag + tiling_.sweep;
            if (ReadFlag(records, flag) == 0) continue;
            Load(Global<float>(couplings)[item * floats], Global<float>(records)[record + kFloorWord]);
            const bool rotates = IsCoupled(), reverses = rotates && tiling_.whole;
            uint32_t second = block_;
            angles_.StartSweep();
            if (rotates) {
                second = tiling_.whole ? RotateAll() : RotateAcross();
                Normalise(0);
                Normalise(second);
            }
            const bool unsettled = angles_.FindUnsettled(block_, kLanes, tiling_.settled);
            AscendC::Duplicate(As<int32_t>(word_), 1, 1);
            Order<AscendC::HardEvent::V_MTE3>(pipe_);
            Store(Global<float>(rotations)[item * floats], second, reverses);
            if (unsettled) Raise(Global<int32_t>(records)[flag + 1]);
            Order<AscendC::HardEvent::MTE3_V>(pipe_);
        }
    }

private:
    static constexpr uint32_t kLanes = kFloatsPerBlock, kSide = kFloatsPerRepeat, kMostBlock = kSide / 2;
    static constexpr uint32_t kSlots = 3 * kMostBlock;
    // From slot to slot, a column and its factor both move on by one bank, so they stay in different banks.
    static constexpr uint32_t kPitch = kBankFloats + kLanes;

    // Works on `count` slots. An operand whose pitch is one block is a number for each slot.
    template <Op op>
    __aicore__ static inline void InSlots(const Grid& to, const Grid& a, const Grid& b, uint32_t count) {
        const AscendC::BinaryRepeatParams strides(1, a.pitch != kLanes, b.pitch != kLanes, to.Stride(),
                                                  a.Stride(), b.Stride());
        Issue<op>(to.first, a.first, b.first, uint64_t{kSide}, static_cast<uint8_t>(count), strides);
    }

    __aicore__ inline void Clear(const Grid& grid) const {
        AscendC::Duplicate(grid.first, 0.0F, uint64_t{kSide}, kSide, 1, grid.Stride());
    }

    // The basis starts as the identity, so the images are the couplings themselves.
    __aicore__ inline void Load(const GlobalFloats& couplings, const GlobalFloats& floor) const {
        const uint32_t size = 2 * block_;
        Clear(image_);
        Order<AscendC::HardEvent::V_MTE2>(pipe_);
        CopyPiecesIn(image_.first, kPitch, couplings, size, size, size);
        CopyIn(word_, floor, 1);
        Clear(basis_);
        for (uint32_t j = 0; j < size; ++j) basis_.Row(j).SetValue(j, 1.0F);
        Order<AscendC::HardEvent::MTE2_V>(pipe_);
        if (!tiling_.singular) Symmetrise();
        AscendC::Duplicate(angles_.Floor(), word_.GetValue(0), block_ * kLanes);
        Dot(diagonal_.first, basis_, image_, size);
    }

    // Rounding makes v_i . w_j differ from v_j . w_i, and only their mean can be rotated away.
    __aicore__ inline void Symmetrise() const {
        for (uint32_t first = 0; first < kSide; first += kTransposedBlocks) {
            TransposeBlocks(InPairs(scratch_.first[first], kPitch, kLanes, kPitch),
                            EvenlySpaced(image_.Row(first), kPitch, 1), kSide / kLanes);
        }
        InSlots<Op::kAdd>(image_, image_, scratch_, kSide);
        AscendC::Muls(image_.first, image_.first, 0.5F, uint64_t{kSide}, kSide,
                      AscendC::UnaryRepeatParams(1, 1, image_.Stride(), image_.Stride()));
    }

    // Judges all couplings at once, as Angles does step by step. That spares most pairs the steps of the last
    // sweep. The margin allows for the rounding errors since the couplings were last found negligible.
    __aicore__ inline bool IsCoupled() const {
        constexpr float kMargin = 2.25F;
        const uint32_t size = 2 * block_;
        const Grid squares = scratch_, scales = scratch_.At(0, kSide);
        const Floats betas = dots_, terms = dots_[kSide], floor = angles_.Floor();
        AscendC::BlockReduceMax(betas, diagonal_.first, size / kLanes, kSide, 1, 1, kLanes);
        InSlots<Op::kMul>(squares, diagonal_, basis_, size);
        InSlots<Op::kSub>(squares, image_, squares, size);
        InSlots<Op::kMul>(squares, squares, squares, size);
        if (tiling_.singular) {
            AscendC::Add(terms, betas, floor, size);
            InSlots<Op::kMul>(scales, diagonal_, {terms, 0}, size);
            AscendC::Mul(terms, betas, floor, size);
        } else {
            InSlots<Op::kMul>(scales, diagonal_, diagonal_, size);
            AscendC::Mul(terms, betas, betas, size);
            AscendC::Add(terms, terms, floor, size);
        }
        AscendC::Maxs(terms, terms, Angles::kLeastScale, size);
        InSlots<Op::kAdd>(scales, scales, {terms, 0}, size);
        InSlots<Op::kDiv>(squares, squares, scales, size);
        for (uint32_t rows = size; rows > 1; rows -= rows / 2)
            InSlots<Op::kMax>(squares, squares, squares.At(rows - rows / 2, 0), rows / 2);
        AscendC::WholeReduceMax(betas, squares.first, size, 1, 1, 1, kLanes,
                                AscendC::ReduceOrder::ORDER_ONLY_VALUE);
        return betas.GetValue(0) > kMargin * angles_.Negligible();
    }

    __aicore__ inline void Dot(const Floats& to, const Grid& a, const Grid& b, uint32_t count) const {
        const uint32_t repeats = DivideUp(count, kLanes);
        InSlots<Op::kMul>(scratch_, a, b, count);
        AscendC::BlockReduceSum(to, scratch_.first, count, kSide, 1, 1, scratch_.Stride());
        AscendC::BlockReduceSum(scratch_.first, to, repeats, kSide, 1, 1, kLanes);
        AscendC::Brcb(to, scratch_.first, static_cast<uint8_t>(repeats), {1, kLanes});
    }

    // Rotates `count` slots from `x` with as many from `y`.
    __aicore__ inline void Rotate(uint32_t x, uint32_t y, uint32_t count, bool exchange) const {
        Dot(dots_, basis_.At(x, 0), image_.At(y, 0), count);
        const Factors factors =
            angles_.Rotation(diagonal_.Row(x), diagonal_.Row(y), dots_, count * kLanes, exchange);
        Mix(image_.At(x, 0), image_.At(y, 0), count, factors);
        Mix(basis_.At(x, 0), basis_.At(y, 0), count, factors);
    }

    __aicore__ inline void Mix(const Grid& x, const Grid& y, uint32_t count, const Factors& factors) const {
        const Grid from_y = scratch_, from_x = scratch_.At(kMostBlock, 0);
        InSlots<Op::kMul>(from_y, {factors.xy, kLanes}, y, count);
        InSlots<Op::kMul>(from_x, {factors.yx, kLanes}, x, count);
        InSlots<Op::kScaleAndAdd>(x, {factors.xx, kLanes}, from_y, count);
        InSlots<Op::kScaleAndAdd>(y, {factors.yy, kLanes}, from_x, count);
    }

    // The steps of LaneColumns, with the first block as the even columns. They reverse the order of the
    // slots. Like RotateAcross, it returns the slot at which the second block then starts.
    __aicore__ inline uint32_t RotateAll() const {
        for (uint32_t step = 0; step < 2 * block_; ++step) {
            const uint32_t odd = step % 2;
            Rotate(odd * block_, odd ? 1 : block_, block_ - odd, true);
        }
        return block_;
    }

    // The second block slides past the first. After each step its first column goes to its end.
    __aicore__ inline uint32_t RotateAcross() const {
        for (uint32_t slot = block_; slot < 2 * block_; ++slot) {
            Rotate(0, slot, block_, false);
            AscendC::Adds(image_.Row(slot + block_), image_.Row(slot), 0.0F, kSide);
            AscendC::Adds(basis_.Row(slot + block_), basis_.Row(slot), 0.0F, kSide);
            AscendC::Adds(diagonal_.Row(slot + block_), diagonal_.Row(slot), 0.0F, kLanes);
        }
        return 2 * block_;
    }

    // Rounding may favour long or short vectors, and that would add up over hundreds of rounds. One step of
    // Newton's method corrects it without a square root, which could have a bias of its own.
    __aicore__ inline void Normalise(uint32_t first) const {
        const Grid basis = basis_.At(first, 0);
        Dot(dots_, basis, basis, block_);
        AscendC::Muls(dots_, dots_, -0.5F, block_ * kLanes);
        AscendC::Adds(dots_, dots_, 1.5F, block_ * kLanes);
        InSlots<Op::kMul>(basis, {dots_, kLanes}, basis, block_);
    }

    // Each vector of the basis becomes a row, in the order that they had at first.
    __aicore__ inline void Store(const GlobalFloats& rotation, uint32_t second, bool reversed) const {
        const uint32_t size = 2 * block_;
        if (reversed) {
            for (uint32_t j = 0; j < size; ++j) CopyOut(rotation[j * size], basis_.Row(size - 1 - j), size);
        } else {
            StoreRows(rotation, basis_.first, {block_, size, size, kPitch});
            StoreRows(rotation[block_ * size], basis_.Row(second), {block_, size, size, kPitch});
        }
    }

    // Other cores may raise the same flag at the same time.
    __aicore__ inline void Raise(const AscendC::GlobalTensor<int32_t>& flag) const {
        AscendC::PipeBarrier<PIPE_MTE3>();
        AscendC::SetAtomicAdd<int32_t>();
        CopyOut(flag, As<int32_t>(word_), 1);
        AscendC::SetAtomicNone();
    }

    AscendC::TPipe& pipe_;
    const SvdPairsTiling& tiling_;
    const uint32_t block_;
    const Angles angles_;
    const Grid image_, basis_, scratch_, diagonal_;
    const Floats dots_, word_;
};

}  // namespace ascend_ops::svd
