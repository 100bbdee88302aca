// The first and the last step of Cholesky QR: scale the columns by powers of two, and give R their scales
// back.
#pragma once

#include "qr/cholesky/state.h"
#include "qr/columns.h"

namespace ascend_ops::tsqr {

class ColumnScaler {
public:
    __aicore__ inline ColumnScaler(AscendC::TPipe& pipe, const CholeskyTiling& tiling)
        : tiling_(tiling),
          layout_(tiling),
          reducer_(pipe, kLargestMagnitude),
          pattern_(Reserve<float>(pipe, kTileFloats)),
          offsets_(Reserve<int32_t>(pipe, 2 * kTileFloats)),
          scales_(Room(pipe, kMostChunk)),
          unscales_(Room(pipe, kMostChunk)) {
        pipe.InitBuffer(out_, kQueueBuffers, kTileFloats * sizeof(float));
    }

    // `largest` has the largest magnitudes of each band's columns.
    __aicore__ inline void Run(GM_ADDR a, GM_ADDR largest, GM_ADDR copy, GM_ADDR vectors, GM_ADDR flags) {
        const uint32_t columns = tiling_.columns, bands = tiling_.bands,
                       chunks = DivideUp(columns, tiling_.chunk);
        const Range share = ShareOfCore(tiling_.matrices * bands * chunks);
        for (int64_t item = share.begin; item < share.end; ++item) {
            const int64_t matrix = item / chunks / bands, band = item / chunks % bands;
            const uint32_t first = item % chunks * tiling_.chunk,
                           count = Smaller(tiling_.chunk, columns - first);
            const GlobalFloats maxima = Global<float>(largest)[matrix * bands * columns + first];
            FindScales(reducer_.Reduce(maxima, maxima, bands, RowTiles(bands, count, columns)), count);
            const Range rows = PartOf(tiling_.rows, bands, band);
            Scale(layout_.Whole(copy, matrix).At(rows.begin, first),
                  layout_.Whole(a, matrix).At(rows.begin, first), rows.end - rows.begin,
                  RowTiles(rows.end - rows.begin, count, columns));
            if (band > 0) continue;
            Drain();
            CopyOut(layout_.VectorOf(vectors, matrix, kScales)[first], scales_, count);
            CopyOut(layout_.VectorOf(vectors, matrix, kUnscales)[first], unscales_, count);
            Drain();
            if (first == 0) WriteFlags(flags, matrix, scales_, kUndecided, false, 0);
        }
    }

private:
    static constexpr uint32_t kMantissaBits = 23;
    static constexpr int32_t kExponentBias = 127;

    // The largest element comes to between 2 and 4, so that both factors are normal numbers. A zero column
    // gets 0 as its way back.
    __aicore__ inline void FindScales(const Floats& largest, uint32_t count) const {
        const Ints bits = As<int32_t>(unscales_), is_nonzero = As<int32_t>(largest);
        AscendC::ShiftRight(As<uint32_t>(bits), As<uint32_t>(largest), kMantissaBits, count);
        AscendC::Adds(bits, bits, -1, count);
        AscendC::Maxs(bits, bits, 1, count);
        AscendC::ShiftLeft(As<uint32_t>(bits), As<uint32_t>(bits), kMantissaBits, count);
        AscendC::Duplicate(scales_, 0.0f, RoundUp(count, kFloatsPerBlock));
        AscendC::Muls(As<int32_t>(scales_), bits, -1, count);
        AscendC::Adds(As<int32_t>(scales_), As<int32_t>(scales_), 2 * kExponentBias << kMantissaBits, count);
        AscendC::Mins(is_nonzero, is_nonzero, 1, count);
        AscendC::Mul(bits, bits, is_nonzero, count);
    }

    // Repeats the scales for each row of a tile.
    __aicore__ inline void MakePattern(const RowTiles& tiles) const {
        const uint32_t floats = tiles.aligned_rows * tiles.pitch;
        if (tiles.aligned_rows == 1) {
            AscendC::Adds(pattern_, scales_, 0.0f, floats);
        } else {
            const Ints rows = offsets_[kTileFloats];
            AscendC::CreateVecIndex(offsets_, 0, floats);
            AscendC::Cast(pattern_, offsets_, AscendC::RoundMode::CAST_RINT, floats);
            AscendC::Adds(pattern_, pattern_, 0.5f, floats);
            AscendC::Muls(pattern_, pattern_, 1.0f / static_cast<float>(static_cast<int32_t>(tiles.pitch)),
                          floats);
            AscendC::Cast(rows, pattern_, AscendC::RoundMode::CAST_FLOOR, floats);
            AscendC::Muls(rows, rows, static_cast<int32_t>(tiles.pitch), floats);
            AscendC::Sub(offsets_, offsets_, rows, floats);
            AscendC::Muls(offsets_, offsets_, static_cast<int32_t>(sizeof(float)), floats);
            GatherLanes(pattern_, scales_, As<uint32_t>(offsets_), 0, floats);
        }
        for (uint32_t rows = tiles.aligned_rows; rows < tiles.rows; rows *= 2)
            AscendC::Adds(pattern_[rows * tiles.pitch], pattern_, 0.0f, rows * tiles.pitch);
    }

    __aicore__ inline void Scale(const GlobalMatrix& to, const GlobalMatrix& from, int64_t rows,
                                 const RowTiles& tiles) {
        MakePattern(tiles);
        for (int64_t row = 0; row < rows; row += tiles.rows) {
            const uint32_t count = Smaller<int64_t>(tiles.rows, rows - row);
            Floats tile = tiles.Load(reducer_.Queue(), from.At(row, 0).data, count);
            Floats scaled = out_.AllocTensor<float>();
            AscendC::Mul(scaled, tile, pattern_, count * tiles.pitch);
            reducer_.Queue().FreeTensor(tile);
            out_.EnQue(scaled);
            scaled = out_.DeQue<float>();
            tiles.Store(to.At(row, 0).data, scaled, count);
            out_.FreeTensor(scaled);
        }
    }

    const CholeskyTiling& tiling_;
    const Layout layout_;
    ColumnReducer reducer_;
    const Floats pattern_;
    const Ints offsets_;
    const Floats scales_, unscales_;
    OutQueue out_;
};

__aicore__ inline void Unscale(const CholeskyTiling& tiling, GM_ADDR flags, GM_ADDR vectors, GM_ADDR total,
                               GM_ADDR r) {
    AscendC::TPipe pipe;
    const Layout layout(tiling);
    const Floats block = Room(pipe, kBlockFloats), factors = Room(pipe, kSide);
    PassGate gate(flags, 0);
    const uint32_t size = tiling.columns, panels = layout.panels;
    const Range share = ShareOfCore(tiling.matrices * panels * panels);
    for (int64_t item = share.begin; item < share.end; ++item) {
        const int64_t matrix = item / panels / panels;
        const uint32_t top = item / panels % panels * kSide, left = item % panels * kSide;
        const uint32_t rows = SideAt(top, size), columns = SideAt(left, size);
        LoadBlock(block, layout.Square(total, matrix).At(top, left), rows, columns);
        CopyIn(factors, layout.VectorOf(vectors, matrix, kUnscales)[left], columns);
        // Each pass has multiplied T by -R.
        const bool is_negated = gate.Runs(matrix) && gate.LastPass(matrix) % 2 == 0;
        Drain();
        if (is_negated) AscendC::Muls(factors, factors, -1.0f, columns);
        ScaleColumns(block, factors, rows);
        AscendC::Adds(block, block, 0.0f, rows * kSide);  // turns -0 into 0
        Drain();
        StoreBlock(GlobalMatrix{Global<float>(r)[matrix * size * size], size}.At(top, left), block, rows,
                   columns);
        Drain();
    }
}

}  // namespace ascend_ops::tsqr
