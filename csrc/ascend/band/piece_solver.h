// The two passes over the pieces' own rows. pieces.h describes the whole method.
#pragma once

#include "band/front.h"
#include "common/shuffle.h"

namespace ascend_ops {

// Without `out` it makes the records, and with it the solutions. Pieces arrive as [diagonal or b][lane][row],
// and are transposed to planes of [row][lane]. A tile has at most one repeat of lanes.
class PieceSolver {
public:
    __aicore__ inline PieceSolver(AscendC::TPipe& pipe, const PiecesTiling& tiling, GM_ADDR band,
                                  GM_ADDR sides, GM_ADDR workspace, GM_ADDR out)
        : pipe_(pipe),
          tiling_(tiling),
          band_(Global<float>(band)),
          sides_(Global<float>(sides)),
          out_(out),
          workspace_(tiling, workspace),
          s_(workspace_.Separator()),
          rows_(tiling.piece_rows),
          width_(tiling.tile_lanes),
          pitch_(RoundUp(rows_, kTransposedBlocks)),
          plane_(pitch_ * width_),
          floats_(
              Reserve<float, AscendC::TPosition::VECOUT>(pipe, (rows_ * (2 * s_ + 2) + 3 * s_ + 2) * width_)),
          numerators_(Reserve<float>(pipe, width_)),
          front_(floats_, numerators_, rows_ - s_, s_ + 1, s_, width_),
          diagonal_(Reserve<float>(pipe, plane_)),
          scaled_sides_(Reserve<float>(pipe, plane_)),
          x_(Reserve<float>(pipe, plane_ + s_ * width_)),
          pivots_(Reserve<float>(pipe, s_ * width_)) {
        pipe.InitBuffer(inputs_, 1, ((tiling.k + 2) * plane_ + 3 * s_ * width_) * sizeof(float));
        pipe.InitBuffer(outputs_, 1, (plane_ + kMeasures * width_) * sizeof(float));
        AscendC::Duplicate(numerators_, kInverseNumerator, width_);
    }

    __aicore__ inline void Run() {
        const Range share = ShareOfCore(DivideUp<int64_t>(tiling_.systems << tiling_.levels, width_));
        const int64_t end = share.end * width_;
        Prefetch(share.begin * width_);
        for (int64_t column = share.begin * width_; column < end; column += width_) {
            Floats input = inputs_.DeQue<float>();
            Floats output = outputs_.AllocTensor<float>();
            Assemble(input);
            if (out_ != nullptr) TakeSeparators(input);
            inputs_.FreeTensor(input);
            if (column + width_ < end) Prefetch(column + width_);
            front_.Eliminate(out_ == nullptr);
            if (out_ != nullptr) Solve(output);
            outputs_.EnQue(output);
            output = outputs_.DeQue<float>();
            workspace_.Select(column, Lanes(column), width_);
            if (out_ != nullptr) {
                StoreSolutions(output, column);
            } else {
                front_.StoreRecord(workspace_);
            }
            outputs_.FreeTensor(output);  // which also guards the front
        }
    }

private:
    __aicore__ inline uint32_t Lanes(int64_t column) const {
        return Smaller<int64_t>(width_, (tiling_.systems << tiling_.levels) - column);
    }

    // Diagonals keep the order in which they are stored.
    __aicore__ inline uint32_t Stored(uint32_t d) const { return tiling_.upper ? tiling_.k - d : d; }

    __aicore__ inline void Prefetch(int64_t column) {
        const uint32_t k = tiling_.k, lanes = Lanes(column);
        // In upper storage each diagonal starts one element further on.
        const int64_t n = tiling_.n, step = tiling_.upper ? n - 1 : n;
        const Floats input = inputs_.AllocTensor<float>();
        PieceCursor piece(tiling_, column);
        for (uint32_t lane = 0; lane < lanes; ++lane, piece.Advance()) {
            const int64_t matrix = piece.System() / tiling_.matrix_run % tiling_.matrices;
            const int64_t in_band = matrix * (k + 1) * n + (tiling_.upper ? k : 0) + piece.FirstRow();
            const int64_t in_sides = piece.System() * n + piece.FirstRow();
            const Floats to = input[lane * pitch_], side = to[(k + 1) * plane_];
            if (piece.RowsOn(k) == rows_) {
                CopyPiecesIn(to, plane_, band_[in_band], step, k + 1, rows_);
                CopyIn(side, sides_[in_sides], rows_);
                continue;
            }
            for (uint32_t d = 0; d <= k; ++d) AscendC::Duplicate(to[Stored(d) * plane_], Padding(d), pitch_);
            AscendC::Duplicate(side, 0.0f, pitch_);
            Order<AscendC::HardEvent::V_MTE2>(pipe_);
            for (uint32_t d = 0; d <= k; ++d)
                LoadPadded(to[Stored(d) * plane_], band_, in_band + Stored(d) * step, piece.RowsOn(d),
                           Padding(d));
            LoadPadded(side, sides_, in_sides, piece.RowsOn(0), 0.0f);
        }
        if (out_ != nullptr) {
            workspace_.Select(column, lanes, width_);
            workspace_.Load(input[(k + 2) * plane_], PieceWorkspace::kLeftSolution, 3 * s_);
        }
        inputs_.EnQue(input);
    }

    __aicore__ static inline float Padding(uint32_t d) { return d == 0 ? 1.0f : 0.0f; }

    __aicore__ static inline void LoadPadded(const Floats& to, const GlobalFloats& from, int64_t start,
                                             uint32_t count, float padding) {
        if (count == 0) return;
        AscendC::DataCopyPad(
            to, from[start], AscendC::DataCopyExtParams(1, count * sizeof(float), 0, 0, 0),
            AscendC::DataCopyPadExtParams<float>(true, 0, RoundUp(count, kFloatsPerBlock) - count, padding));
    }

    __aicore__ inline void ToLanes(const Floats& plane, const Floats& pieces) const {
        for (uint32_t row = 0; row < rows_; row += kTransposedBlocks) {
            TransposeBlocks(InPairs(plane[row * width_], width_, kFloatsPerBlock * width_, 1),
                            InHalves(pieces[row], pitch_, pitch_), width_ / kFloatsPerBlock);
        }
    }

    __aicore__ inline void FromLanes(const Floats& pieces, const Floats& plane) const {
        for (uint32_t row = 0; row < rows_; row += kTransposedBlocks) {
            TransposeBlocks(InPairs(pieces[row], pitch_, kFloatsPerBlock, pitch_),
                            EvenlySpaced(plane[row * width_], width_, 1), width_ / kFloatsPerBlock);
        }
    }

    // The plan keeps the steps within a repeat's stride.
    __aicore__ inline void Scale(const SpacedRows& to, const SpacedRows& from, float by,
                                 uint32_t rows) const {
        const AscendC::UnaryRepeatParams strides(1, 1, to.step / kFloatsPerBlock,
                                                 from.step / kFloatsPerBlock);
        AscendC::Muls(to.first, from.first, by, width_, rows, strides);
    }

    __aicore__ inline SpacedRows Interior(uint32_t element) const {
        return {front_.At(0, element), front_.Longest() * width_};
    }

    // Builds the front, and leaves the diagonal in diagonal_ and b in x_.
    __aicore__ inline void Assemble(const Floats& input) const {
        const uint32_t interior = rows_ - s_;
        AscendC::Duplicate(floats_, 0.0f, front_.Before(front_.Left(s_)) * width_);
        for (uint32_t d = 0; d <= tiling_.k; ++d) {
            const Floats plane = d == 0 ? diagonal_ : x_;
            ToLanes(plane, input[Stored(d) * plane_]);
            Scale(Interior(d), {plane[s_ * width_], width_}, 1.0f, interior);
            // What couples the left separator to later rows is stored in those rows.
            for (uint32_t r = 0; r < s_; ++r) {
                const uint32_t later = r + d - s_;
                const Floats to =
                    r + d < s_ ? front_.At(front_.Left(r), d) : front_.At(later, front_.Near(later) + r);
                AscendC::Muls(to, plane[r * width_], 1.0f, width_);
            }
        }
        ToLanes(x_, input[(tiling_.k + 1) * plane_]);
        Scale(Interior(front_.Longest() - 1), {x_[s_ * width_], width_}, -1.0f, interior);
        for (uint32_t r = 0; r < s_; ++r)
            AscendC::Muls(front_.At(front_.Left(r), s_ - r), x_[r * width_], -1.0f, width_);
    }

    // Replaces b in x_ by the separators' solutions.
    __aicore__ inline void TakeSeparators(const Floats& input) const {
        const uint32_t count = rows_ * width_, separator = s_ * width_;
        AscendC::Rsqrt(scaled_sides_, diagonal_, count);  // its few digits are enough for a threshold
        AscendC::Mul(scaled_sides_, scaled_sides_, x_, count);
        const Floats known = input[(tiling_.k + 2) * plane_];
        AscendC::Muls(x_, known, 1.0f, separator);
        AscendC::Muls(x_[count], known[separator], 1.0f, separator);
        AscendC::Muls(pivots_, known[2 * separator], 1.0f, separator);
    }

    __aicore__ inline void Solve(const Floats& output) const {
        front_.Substitute(x_);
        MeasurePieces(output[plane_], output);
        FromLanes(output, x_);
    }

    // Overwrites the diagonal, the scaled sides and a plane of `scratch`.
    __aicore__ inline void MeasurePieces(const Floats& measures, const Floats& scratch) const {
        const uint32_t count = rows_ * width_;
        const Floats error = measures[kLargestError * width_], margins = scratch, scaled_x = diagonal_;
        AscendC::Muls(margins, pivots_, 1.0f, s_ * width_);
        Scale({margins[s_ * width_], width_}, Interior(0), 1.0f, rows_ - s_);
        AscendC::Axpy(margins, diagonal_, -kDoubt * kLeastPivot, count);
        FoldRowsInto<kMinimum>(pivots_, margins, rows_, width_);
        AscendC::Ln(pivots_, pivots_, width_);  // finite only if all margins are positive

        AscendC::Sqrt(scaled_x, diagonal_, count);
        AscendC::Mul(scaled_x, scaled_x, x_, count);
        Largest(error, scaled_x, scratch);
        AscendC::Muls(error, error, kDoubt * kEpsilon, width_);
        AscendC::Axpy(error, pivots_, 0.0f, width_);
        Largest(measures[kLargestSide * width_], scaled_sides_, scratch);

        AscendC::Axpy(scaled_sides_, scaled_x, -kDoubt * kEpsilon, count);
        AscendC::Mul(scaled_sides_, scaled_sides_, scaled_x, count);
        FoldRowsInto<kSum>(measures[kExcess * width_], scaled_sides_, rows_, width_);
    }

    __aicore__ inline void Largest(const Floats& to, const Floats& plane, const Floats& scratch) const {
        AscendC::Abs(scratch, plane, rows_ * width_);
        FoldRowsInto<kMaximum>(to, scratch, rows_, width_);
    }

    __aicore__ inline void StoreSolutions(const Floats& output, int64_t column) const {
        const GlobalFloats out = Global<float>(out_);
        PieceCursor piece(tiling_, column);
        for (uint32_t lane = 0; lane < Lanes(column); ++lane, piece.Advance()) {
            if (piece.RowsOn(0) == 0) continue;
            CopyOut(out[piece.System() * tiling_.n + piece.FirstRow()], output[lane * pitch_],
                    piece.RowsOn(0));
        }
        workspace_.Store(0, output[plane_], kMeasures);
    }

    AscendC::TPipe& pipe_;
    const PiecesTiling& tiling_;
    GlobalFloats band_, sides_;
    GM_ADDR out_;
    PieceWorkspace workspace_;
    uint32_t s_, rows_, width_, pitch_, plane_;
    Floats floats_, numerators_;
    Front front_;
    Floats diagonal_, scaled_sides_, x_, pivots_;
    InQueue inputs_;
    OutQueue outputs_;
};

}  // namespace ascend_ops
