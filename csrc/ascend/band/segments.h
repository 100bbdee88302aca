// Long vectors: a core owns a tile of rows and walks over the diagonals, a group at a time.
#pragma once

#include "band/lanes.h"
#include "band/output.h"

namespace ascend_ops {

// Columns [centre - before, centre + tile + after), of which those inside the matrix are loaded.
struct Window {
    int64_t centre;
    uint32_t before, after;
};

// One group of diagonals d for one tile of rows i. Forward terms use x[i + d], and backward ones x[i - d].
// The group that holds the main diagonal serves both from one load.
struct Step {
    int64_t row;
    int64_t diagonal;
    bool forward, backward;
};

template <typename T>
class SegmentsProduct {
public:
    using Tiling = SegmentsTiling;

    __aicore__ inline SegmentsProduct(AscendC::TPipe& pipe, const SegmentsTiling& tiling, GM_ADDR a,
                                      GM_ADDR x, GM_ADDR y, GM_ADDR out)
        : tiling_(tiling),
          band_(tiling.band),
          tile_(tiling.length * kSegments),
          a_(Global<T>(a)),
          x_(Global<T>(x)),
          output_(pipe, tiling, y, out),
          a_lanes_(Reserve<float>(pipe, tiling.bundle * (tiling.length + tiling.halo) * kSegments)),
          x_lanes_(Reserve<float>(pipe, (tiling.length + 2 * tiling.halo) * kSegments)),
          row_numbers_(Reserve<float>(pipe, tile_)),
          sums_(Reserve<float>(pipe, tile_)),
          totals_(Reserve<float>(pipe, tile_)),
          terms_(Reserve<float>(pipe, tile_)),
          inside_(Reserve<uint8_t>(pipe, tile_ / 8)) {
        pipe.InitBuffer(a_queue_, kQueueBuffers, tiling.band_elements * sizeof(T));
        pipe.InitBuffer(x_queue_, kQueueBuffers, (tile_ + 2 * tiling.halo) * sizeof(T));
        if constexpr (sizeof(T) < sizeof(float)) {
            widened_ = Reserve<float>(pipe, Larger(tiling.band_elements, tile_ + 2 * tiling.halo));
        }
    }

    __aicore__ inline void Run() {
        TileCursor cursor(tiling_.loops);
        Step next = BeginTile(cursor);
        AscendC::CreateVecIndex(terms_, 0.0f, tile_);
        VectorToLanes(row_numbers_, terms_, tiling_.length, tiling_.length);
        output_.addend.BuildTable(terms_);
        while (!cursor.Done()) {
            const Extent rows = cursor.Locate(tiling_.out);
            const AscendC::LocalTensor<T> y = output_.addend.template Take<T>();
            AscendC::Duplicate(totals_, 0.0f, tile_);
            bool more = true;
            while (more) {
                // Two levels of sums keep the rounding error of a wide band down.
                AscendC::Duplicate(sums_, 0.0f, tile_);
                for (uint32_t steps = 0; more && steps < tiling_.steps_per_sum; ++steps) {
                    const Step step = next;
                    AscendC::LocalTensor<T> a = a_queue_.template DeQue<T>(),
                                            x = x_queue_.template DeQue<T>();
                    more = Advance(next);
                    if (more) {
                        Prefetch(cursor, next);
                    } else {
                        cursor.Advance();
                        if (!cursor.Done()) next = BeginTile(cursor);
                    }
                    Multiply(step, a, x);
                    a_queue_.FreeTensor(a);
                    x_queue_.FreeTensor(x);
                }
                AscendC::Add(totals_, totals_, sums_, tile_);
            }
            LanesToVector(sums_, totals_, tiling_.length);
            output_.Store(rows, sums_, y, terms_);
        }
        output_.addend.Release();
    }

private:
    __aicore__ inline Step BeginTile(const TileCursor& cursor) {
        const Step step{static_cast<int64_t>(cursor.Index(0)) * tile_, 0, true, true};
        Prefetch(cursor, step);
        output_.addend.Prefetch(cursor);
        return step;
    }

    // The diagonals below the returned number have a term in some row of the tile.
    __aicore__ inline int64_t Reach(const Step& step) const {
        const int64_t forward = step.forward ? band_.n - step.row : 0;
        const int64_t backward = step.backward ? step.row + tile_ : 0;
        return Smaller(band_.diagonals, Larger(forward, backward));
    }

    // Forward groups come first, then backward ones. Returns false after the tile's last group.
    __aicore__ inline bool Advance(Step& step) const {
        step = {step.row, step.diagonal + tiling_.group, step.forward, !step.forward};
        if (step.forward && step.diagonal >= Reach(step)) step = {step.row, tiling_.group, false, true};
        return step.diagonal < Reach(step);
    }

    __aicore__ inline uint32_t Diagonals(const Step& step) const {
        return static_cast<uint32_t>(Smaller<int64_t>(tiling_.group, Reach(step) - step.diagonal));
    }

    __aicore__ inline Window WindowOf(const Step& step, bool forward, bool backward) const {
        const int64_t shift = (forward ? step.diagonal : 0) - (backward ? step.diagonal : 0);
        return {step.row + shift, backward ? tiling_.halo : 0, forward ? tiling_.halo : 0};
    }

    __aicore__ inline Window VectorWindow(const Step& step) const {
        return WindowOf(step, step.forward, step.backward);
    }

    // A[i, j] is stored in column max(i, j) of an upper band, and in column min(i, j) of a lower one.
    __aicore__ inline Window BandWindow(const Step& step) const {
        return WindowOf(step, step.forward && band_.upper, step.backward && !band_.upper);
    }

    struct Columns {
        int64_t first;
        uint32_t count, skipped;
    };

    __aicore__ inline Columns Clip(const Window& window) const {
        const int64_t start = window.centre - window.before;
        const int64_t first = Larger<int64_t>(start, 0);
        const int64_t end = Smaller<int64_t>(window.centre + tile_ + window.after, band_.n);
        return {first, static_cast<uint32_t>(end - first), static_cast<uint32_t>(first - start)};
    }

    __aicore__ inline void Prefetch(const TileCursor& cursor, const Step& step) {
        const Columns of_x = Clip(VectorWindow(step));
        const AscendC::LocalTensor<T> x = x_queue_.template AllocTensor<T>();
        CopyIn(x[of_x.skipped], x_[cursor.Locate(tiling_.x).offset + of_x.first], of_x.count);
        x_queue_.EnQue(x);

        const Columns columns = Clip(BandWindow(step));
        const uint32_t rows = Diagonals(step), pitch = tiling_.pitch;
        const int64_t first_row = band_.upper ? band_.diagonals - step.diagonal - rows : step.diagonal;
        const AscendC::GlobalTensor<T> from =
            a_[cursor.Locate(tiling_.a).offset + first_row * band_.diagonal_stride +
               columns.first * band_.column_stride];
        const AscendC::LocalTensor<T> a = a_queue_.template AllocTensor<T>();
        if (tiling_.layout == kByDiagonals) {
            // The halo is copied separately: with it, an aligned piece would cost a whole line more.
            const Window window = BandWindow(step);
            const int64_t edge = window.before ? window.centre : window.centre + tile_;
            const bool apart = columns.skipped == 0 && edge - columns.first < columns.count;
            const uint32_t cut = apart ? edge - columns.first : 0;
            if (cut > 0) CopyPiecesIn(a[columns.skipped], pitch, from, band_.diagonal_stride, rows, cut);
            CopyPiecesIn(a[columns.skipped + cut], pitch, from[cut], band_.diagonal_stride, rows,
                         columns.count - cut);
        } else if (tiling_.layout == kByColumns) {
            CopyPiecesIn(a[columns.skipped * pitch], pitch, from, band_.column_stride, columns.count, rows);
        } else {
            CopyIn(a[columns.skipped * pitch], from, (columns.count - 1) * pitch + rows);
        }
        a_queue_.EnQue(a);
    }

    __aicore__ inline void Multiply(const Step& step, const AscendC::LocalTensor<T>& a,
                                    const AscendC::LocalTensor<T>& x) const {
        const Window of_x = VectorWindow(step), of_a = BandWindow(step);
        const uint32_t x_halo = of_x.before + of_x.after, rows = Diagonals(step);
        VectorToLanes(x_lanes_, Widened(widened_, x, tile_ + x_halo), tiling_.length,
                      tiling_.length + x_halo);
        const Floats band = Widened(widened_, a, tiling_.band_elements);
        for (uint32_t first_row = 0; first_row < rows; first_row += tiling_.bundle) {
            const Bundle bundle = BundleAt(step, of_a, first_row, rows);
            BandToLanes(a_lanes_, band, bundle, tiling_);
            for (uint32_t row = 0; row < bundle.rows; ++row) {
                const uint32_t shift = band_.upper ? rows - 1 - first_row - row : first_row + row;
                const uint32_t a_centre = row * bundle.positions + of_a.before - bundle.first;
                const int64_t d = step.diagonal + shift;
                if (step.forward) {
                    AddTerms(a_centre + (band_.upper ? shift : 0), of_x.before + shift, AscendC::CMPMODE::LT,
                             band_.n - d - step.row);
                }
                if (step.backward && d > 0) {
                    AddTerms(a_centre - (band_.upper ? 0 : shift), of_x.before - shift, AscendC::CMPMODE::GE,
                             d - step.row);
                }
            }
        }
    }

    // The positions of the window that these stored rows use.
    __aicore__ inline Bundle BundleAt(const Step& step, const Window& window, uint32_t first_row,
                                      uint32_t all_rows) const {
        const uint32_t rows = Smaller(tiling_.bundle, all_rows - first_row);
        const uint32_t nearest = band_.upper ? all_rows - first_row - rows : first_row;
        const uint32_t least = step.forward && step.backward ? 0 : nearest, most = nearest + rows - 1;
        const uint32_t begin = window.before > 0 ? window.before - most : window.after > 0 ? least : 0;
        const uint32_t end = tiling_.length + (window.before > 0  ? window.before - least
                                               : window.after > 0 ? most
                                                                  : 0);
        const uint32_t first = begin / kFloatsPerBlock * kFloatsPerBlock;
        return {first_row, rows, first, RoundUp(end, kFloatsPerBlock) - first};
    }

    // Only rows whose number compares to `bound` have this term. The others read the corner of the band, or
    // nothing, and their product is dropped: a factor of zero would let a NaN through.
    __aicore__ inline void AddTerms(uint32_t a_position, uint32_t x_position, AscendC::CMPMODE mode,
                                    int64_t bound) const {
        const Floats a = a_lanes_[a_position * kSegments], x = x_lanes_[x_position * kSegments];
        if (mode == AscendC::CMPMODE::LT ? bound >= tile_ : bound <= 0) {
            AscendC::MulAddDst(sums_, a, x, tile_);
            return;
        }
        AscendC::CompareScalar(inside_, row_numbers_, static_cast<float>(static_cast<int32_t>(bound)), mode,
                               tile_);
        AscendC::Mul(terms_, a, x, tile_);
        AscendC::Select(terms_, inside_, terms_, 0.0f, AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE, tile_);
        AscendC::Add(sums_, sums_, terms_, tile_);
    }

    const SegmentsTiling& tiling_;
    const BandShape& band_;
    uint32_t tile_;
    AscendC::GlobalTensor<T> a_, x_;
    InQueue a_queue_, x_queue_;
    ScaledOutput<T> output_;
    Floats a_lanes_, x_lanes_, row_numbers_, sums_, totals_, terms_, widened_;
    Bytes inside_;
};

}  // namespace ascend_ops
