// The first steps of block Jacobi: scaling the matrix, and laying out the first basis.
#pragma once

#include "common/rows.h"
#include "common/shuffle.h"
#include "svd/grid.h"
#include "svd/record.h"
#include "svd/tiling.h"

namespace ascend_ops::svd {

// Reads the transpose of a square matrix in tiles, with zeros outside it. Of a symmetric matrix it reads one
// triangle. `tables` has Gather's offsets that transpose a tile, and those that mirror that triangle of it.
class TransposedTiles {
public:
    static constexpr uint32_t kSide = kFloatsPerRepeat;
    static constexpr uint32_t kFloats = kSide * kSide;

    __aicore__ inline TransposedTiles(AscendC::TPipe& pipe, const SvdTilesTiling& tiling, GM_ADDR tables)
        : pipe_(pipe),
          size_(tiling.size),
          triangle_(tiling.triangle),
          offsets_(Reserve<uint32_t, AscendC::TPosition::VECIN>(pipe, 2 * kFloats)),
          staged_(Reserve<float, AscendC::TPosition::VECIN>(pipe, kFloats)),
          tile_(Reserve<float, AscendC::TPosition::VECOUT>(pipe, kFloats)) {
        CopyIn(offsets_, Global<uint32_t>(tables), 2 * kFloats);
    }

    __aicore__ inline Floats Fetch(const GlobalFloats& matrix, uint32_t row, uint32_t column) const {
        const bool as_stored = (triangle_ == kLower && row > column) || (triangle_ == kUpper && row < column);
        const uint32_t top = as_stored ? row : column, left = as_stored ? column : row;
        if (Larger(top, left) + kSide > size_) AscendC::Duplicate(staged_, 0.0F, kFloats);
        Order<AscendC::HardEvent::V_MTE2>(pipe_);
        if (Larger(top, left) < size_)
            LoadRows(staged_, matrix[top * size_ + left], {Within(top), Within(left), size_, kSide});
        Order<AscendC::HardEvent::MTE2_V>(pipe_);
        if (as_stored) {
            AscendC::Adds(tile_, staged_, 0.0F, kFloats);
        } else {
            GatherLanes(tile_, staged_, offsets_[triangle_ != 0 && row == column ? kFloats : 0], 0, kFloats);
        }
        return tile_;
    }

    __aicore__ inline void Store(const GlobalFloats& to, uint32_t pitch, uint32_t rows,
                                 uint32_t column) const {
        Order<AscendC::HardEvent::V_MTE3>(pipe_);
        StoreRows(to, tile_, {rows, Within(column), pitch, kSide});
        Order<AscendC::HardEvent::MTE3_V>(pipe_);
    }

    __aicore__ inline uint32_t Within(uint32_t first) const { return Smaller(kSide, size_ - first); }

private:
    static constexpr uint32_t kLower = 1, kUpper = 2;

    AscendC::TPipe& pipe_;
    const uint32_t size_, triangle_;
    const AscendC::LocalTensor<uint32_t> offsets_;
    const Floats staged_, tile_;
};

// Writes each entry's transpose, scaled so that its largest element is near 1, and starts its record.
__aicore__ inline void ScaleEntries(AscendC::TPipe& pipe, const SvdTilesTiling& tiling, GM_ADDR a,
                                    GM_ADDR tables, GM_ADDR scaled, GM_ADDR records) {
    constexpr uint32_t kSide = TransposedTiles::kSide, kFloats = TransposedTiles::kFloats;
    const TransposedTiles tiles(pipe, tiling, tables);
    const Floats record = Reserve<float, AscendC::TPosition::VECOUT>(pipe, kRecordWords);
    const Floats totals = Reserve<float>(pipe, kFloats), inverse = Reserve<float>(pipe, kFloatsPerBlock);
    const uint32_t size = tiling.size;
    const Range share = ShareOfCore(tiling.entries);
    for (int64_t entry = share.begin; entry < share.end; ++entry) {
        const GlobalFloats source = Global<float>(a)[entry * size * size];
        const GlobalFloats target = Global<float>(scaled)[entry * size * size];
        AscendC::Duplicate(record, 0.0F, kRecordWords);
        AscendC::Duplicate(As<int32_t>(record[kFirstFlag]), 1, 1);

        AscendC::Duplicate(totals, 0.0F, kFloats);
        for (uint32_t row = 0; row < size; row += kSide) {
            for (uint32_t column = 0; column < size; column += kSide) {
                const Floats tile = tiles.Fetch(source, row, column);
                AscendC::Abs(tile, tile, kFloats);
                AscendC::Max(totals, totals, tile, kFloats);
            }
        }
        Fold<Op::kMax>(totals, kSide, kSide);
        AscendC::WholeReduceMax(record[kUnitWord], totals, kSide, 1, 1, 1, kFloatsPerBlock,
                                AscendC::ReduceOrder::ORDER_ONLY_VALUE);
        ToPowersOfTwo(record[kUnitWord], inverse, 1);
        const float factor = inverse.GetValue(0);

        AscendC::Duplicate(totals, 0.0F, kFloats);
        for (uint32_t row = 0; row < size; row += kSide) {
            for (uint32_t column = 0; column < size; column += kSide) {
                const Floats tile = tiles.Fetch(source, row, column);
                AscendC::Muls(tile, tile, factor, kFloats);
                AscendC::MulAddDst(totals, tile, tile, kFloats);
                tiles.Store(target[row * size + column], size, tiles.Within(row), column);
            }
        }
        Fold<Op::kAdd>(totals, kSide, kSide);
        AscendC::WholeReduceSum(record[kFloorWord], totals, kSide, 1, 1, 1, kFloatsPerBlock);
        AscendC::Muls(record[kFloorWord], record[kFloorWord], tiling.floor_share, 1);
        Order<AscendC::HardEvent::V_MTE3>(pipe);
        CopyOut(Global<float>(records)[entry * kRecordWords], record, kRecordWords);
        Order<AscendC::HardEvent::MTE3_V>(pipe);
    }
}

// A row of the state is a vector's image, then the vector. This writes the vectors: the columns of `q`, and
// zeros.
__aicore__ inline void StartBasis(AscendC::TPipe& pipe, const SvdTilesTiling& tiling, GM_ADDR q,
                                  GM_ADDR tables, GM_ADDR state) {
    constexpr uint32_t kSide = TransposedTiles::kSide;
    const TransposedTiles tiles(pipe, tiling, tables);
    const uint32_t size = tiling.size, padded = tiling.padded_size;
    const uint32_t down = DivideUp(padded, kSide), across = DivideUp(size, kSide);
    const Range share = ShareOfCore(tiling.entries * down * across);
    for (int64_t item = share.begin; item < share.end; ++item) {
        const int64_t entry = item / (down * across);
        const uint32_t row = item / across % down * kSide, column = item % across * kSide;
        tiles.Fetch(Global<float>(q)[entry * size * size], row, column);
        tiles.Store(Global<float>(state)[(entry * padded + row) * 2 * size + size + column], 2 * size,
                    Smaller(kSide, padded - row), column);
    }
}

}  // namespace ascend_ops::svd
