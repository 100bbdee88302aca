// The steps of a pass that run on the cube.
#pragma once

#include "qr/batch_product.h"
#include "qr/cholesky/state.h"

namespace ascend_ops::tsqr {

// A short row takes the cube as long as a longer one, so it sees `fold` rows side by side. The rows that are
// left over at the end make one shorter row.
struct FoldedRows {
    __aicore__ inline explicit FoldedRows(const CholeskyTiling& tiling)
        : count(tiling.rows / tiling.fold), rest(tiling.rows % tiling.fold * tiling.columns) {}

    const int64_t count;
    const uint32_t rest;
};

// Computes the upper part of WᵀW for each part of the rows.
__aicore__ inline void FindGram(const CholeskyTiling& tiling, GM_ADDR flags, GM_ADDR source, GM_ADDR grams) {
    AscendC::TPipe pipe;
    CubeProduct cube(pipe, tiling.tiles);
    const Layout layout(tiling);
    const FoldedRows folded(tiling);
    PassGate gate(flags, tiling.current_pass);
    const uint32_t strips = DivideUp(layout.width, kStripRows), tiles = strips * (strips + 1) / 2;
    const Range share = ShareOfCore(tiling.matrices * tiling.parts * tiles);
    for (int64_t item = share.begin; item < share.end; ++item) {
        const int64_t index = item / tiles, matrix = index / tiling.parts, part = index % tiling.parts;
        if (!gate.Runs(matrix)) continue;
        uint32_t strip = 0, tile = item % tiles;
        for (; tile >= strips - strip; ++strip) tile -= strips - strip;
        const uint32_t top = strip * kStripRows, left = top + tile * kStripRows;
        const Matrix w = RowMajorAt(source, matrix * layout.floats, layout.width);
        const Matrix gram = RowMajorAt(grams, layout.GramOffset(index, top, left), layout.GramPitch(top));
        SumInBlocks(cube, gram, w.At(0, top).Transposed(), w.At(0, left),
                    Smaller(kStripRows, layout.width - top), Smaller(kStripRows, layout.width - left),
                    PartOf(folded.count, tiling.parts, part));
        if (folded.rest > 0 && part == 0) {
            AddToTargets();
            const Matrix rest = w.At(folded.count, 0);
            cube.Multiply(gram, rest.Transposed(), rest, folded.rest, folded.rest, 1);
        }
        AscendC::SetAtomicNone();
    }
    cube.Finish();
}

// Sums what the finished panels contribute to this one: RᵀR from the diagonal on, and -RᵀR⁻ᵀ before it.
__aicore__ inline void SumPanels(const CholeskyTiling& tiling, GM_ADDR flags, GM_ADDR factor, GM_ADDR inverse,
                                 GM_ADDR sums) {
    AscendC::TPipe pipe;
    CubeProduct cube(pipe, tiling.tiles);
    const Layout layout(tiling);
    PassGate gate(flags, tiling.current_pass);
    const uint32_t top = tiling.step * kSide;
    for (int64_t item = AscendC::GetBlockIdx(); item < tiling.matrices * layout.panels;
         item += AscendC::GetBlockNum()) {
        const int64_t matrix = item / layout.panels;
        if (!gate.Runs(matrix)) continue;
        const uint32_t left = item % layout.panels * kSide, first = left < top ? left : 0;
        const Matrix r = RowMajorAt(factor, layout.SquareStart(matrix), layout.pitch);
        const Matrix other = left < top ? RowMajorAt(inverse, layout.SquareStart(matrix), layout.pitch) : r;
        cube.Multiply(RowMajorAt(sums, matrix * kSide * layout.pitch + left, layout.pitch),
                      r.At(first, top).Transposed(), other.At(first, left), SideAt(top, layout.columns),
                      SideAt(left, layout.columns), top - first);
    }
    cube.Finish();
}

// Replaces W by W R⁻¹, and T by -R T.
class FactorApplier {
public:
    __aicore__ inline FactorApplier(AscendC::TPipe& pipe, const CholeskyTiling& tiling)
        : tiling_(tiling), layout_(tiling), cube_(pipe, tiling.tiles) {}

    // W goes back and forth between two buffers, and the last pass leaves it in `even`.
    __aicore__ inline void Run(GM_ADDR flags, GM_ADDR factor, GM_ADDR inverse, GM_ADDR total, GM_ADDR even,
                               GM_ADDR odd) {
        const FoldedRows folded(tiling_);
        PassGate gate(flags, tiling_.current_pass);
        const Range share = ShareOfCore(tiling_.matrices * tiling_.bands);
        for (int64_t item = share.begin; item < share.end; ++item) {
            const int64_t matrix = item / tiling_.bands, band = item % tiling_.bands;
            if (!gate.Runs(matrix)) continue;
            r_ = RowMajorAt(factor, layout_.SquareStart(matrix), layout_.pitch);
            inverse_ = RowMajorAt(inverse, layout_.SquareStart(matrix), layout_.pitch).Transposed();
            if (tiling_.current_pass > 0)
                UpdateTotal(RowMajorAt(total, layout_.SquareStart(matrix), layout_.pitch), band);
            const bool is_last = gate.IsLast(matrix), is_even = tiling_.current_pass % 2 == 0;
            if (is_last && !tiling_.want_q) continue;
            const bool refines = !is_last && gate.Read(matrix, kRefines) != 0;
            const Matrix from = RowMajorAt(is_even ? even : odd, matrix * layout_.floats, layout_.width);
            const Matrix to =
                RowMajorAt(is_even && !is_last ? odd : even, matrix * layout_.floats, layout_.width);
            const Range rows = PartOf(folded.count, tiling_.bands, band);
            Divide(to.At(rows.begin, 0), from.At(rows.begin, 0), rows.end - rows.begin, layout_.width,
                   refines);
            if (folded.rest > 0 && band == 0)
                Divide(to.At(folded.count, 0), from.At(folded.count, 0), 1, folded.rest, refines);
        }
        cube_.Finish();
    }

private:
    // The product with an inverse has a residual that grows with R's condition. One step of refinement makes
    // it as small as that of a substitution.
    __aicore__ inline void Divide(const Matrix& to, const Matrix& from, uint32_t rows, uint32_t width,
                                  bool refines) {
        TimesTriangle(to, from, inverse_, rows, width);
        if (!refines) return;
        AwaitResults();
        AscendC::SetAtomicAdd<float>();
        TimesTriangle(from, to, r_, rows, width);
        AwaitResults();
        TimesTriangle(to, from, inverse_, rows, width);
        AscendC::SetAtomicNone();
    }

    __aicore__ inline void AwaitResults() {
        cube_.Finish();
        Drain();
    }

    // The last columns come first, so `to` may be `from`.
    __aicore__ inline void TimesTriangle(const Matrix& to, const Matrix& from, const Matrix& upper,
                                         uint32_t rows, uint32_t width) {
        for (uint32_t end = width; end > 0;) {
            const uint32_t first = (end - 1) / tiling_.tiles.n * tiling_.tiles.n;
            cube_.Multiply(to.At(0, first), from, upper.At(0, first), rows, end - first, end);
            end = first;
        }
    }

    // The bands share the columns. The first rows come first, because the later ones do not need them.
    __aicore__ inline void UpdateTotal(const Matrix& total, uint32_t band) {
        for (uint32_t panel = band; panel < layout_.panels; panel += tiling_.bands) {
            const uint32_t left = (layout_.panels - 1 - panel) * kSide,
                           columns = SideAt(left, layout_.columns);
            for (uint32_t top = 0, end = left + columns; top < end; top += tiling_.tiles.m) {
                cube_.Multiply(total.At(top, left), r_.At(top, top), total.At(top, left),
                               Smaller(tiling_.tiles.m, end - top), columns, end - top);
            }
        }
    }

    const CholeskyTiling& tiling_;
    const Layout layout_;
    CubeProduct cube_;
    Matrix r_ = {}, inverse_ = {};
};

}  // namespace ascend_ops::tsqr
