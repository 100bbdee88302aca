// Reduces the columns of row-major matrices on a vector core.
#pragma once

#include "qr/block.h"
#include "qr/blocked_tiling.h"

namespace ascend_ops::tsqr {

constexpr uint32_t kTileFloats = 4096;
constexpr uint32_t kMostChunk = kTileFloats / kFloatsPerBlock;

// Returns one of `parts` nearly equal ranges of `count` rows.
__aicore__ inline Range PartOf(int64_t count, int64_t parts, int64_t part) {
    const int64_t each = count / parts, extra = count % parts;
    const int64_t begin = part * each + Smaller(part, extra);
    return {begin, begin + each + (part < extra ? 1 : 0)};
}

// Some columns of a matrix, a tile of rows at a time. Whole rows are copied as one piece, however short they
// are, so their pitch in UB need not be a multiple of 32 bytes.
struct RowTiles {
    __aicore__ inline RowTiles(int64_t all_rows, uint32_t columns, int64_t global_pitch)
        : columns(columns),
          global_pitch(global_pitch),
          pitch(columns == global_pitch ? columns : RoundUp(columns, kFloatsPerBlock)) {
        while (rows < all_rows && 2 * rows * pitch <= kTileFloats) rows *= 2;
        while (aligned_rows < rows && aligned_rows * pitch % kFloatsPerBlock != 0) aligned_rows *= 2;
    }

    __aicore__ inline Floats Load(InQueue& queue, const GlobalFloats& from, uint32_t count) const {
        const Floats tile = queue.AllocTensor<float>();
        if (columns == global_pitch) {
            CopyIn(tile, from, count * columns);
        } else {
            LoadRows(tile, from, {count, columns, global_pitch, pitch});
        }
        queue.EnQue(tile);
        return queue.DeQue<float>();
    }

    __aicore__ inline void Store(const GlobalFloats& to, const Floats& tile, uint32_t count) const {
        if (columns == global_pitch) return CopyOut(to, tile, count * columns);
        StoreRows(to, tile, {count, columns, global_pitch, pitch});
    }

    const uint32_t columns;
    const int64_t global_pitch;
    const uint32_t pitch;
    uint32_t rows = 1;          // a power of two
    uint32_t aligned_rows = 1;  // the fewest that end on a boundary of 32 bytes, or all
};

class ColumnReducer {
public:
    __aicore__ inline ColumnReducer(AscendC::TPipe& pipe, uint32_t reduction)
        : reduction_(reduction),
          recent_(Reserve<float>(pipe, kTileFloats)),
          total_(Room(pipe, kTileFloats)),
          offsets_(Reserve<int32_t>(pipe, kMostChunk)) {
        pipe.InitBuffer(in_, kQueueBuffers, kTileFloats * sizeof(float));
        if (reduction != kSquaredDifference) return;
        pipe.InitBuffer(other_, kQueueBuffers, kTileFloats * sizeof(float));
        pipe.InitBuffer(differences_, kQueueBuffers, kTileFloats * sizeof(float));
    }

    // Returns a value for each column. Only a difference uses `other`, which it replaces.
    __aicore__ inline Floats Reduce(const GlobalFloats& from, const GlobalFloats& other, int64_t rows,
                                    const RowTiles& tiles) {
        const uint32_t floats = tiles.rows * tiles.pitch;
        AscendC::Duplicate(total_, 0.0f, floats);
        for (int64_t first = 0; first < rows; first += kRun * tiles.rows) {
            const Floats sums = first == 0 ? total_ : recent_;
            if (first > 0) AscendC::Duplicate(recent_, 0.0f, floats);
            for (int64_t row = first; row < Smaller<int64_t>(rows, first + kRun * tiles.rows);
                 row += tiles.rows) {
                const int64_t offset = row * tiles.global_pitch;
                AddTile(sums, from[offset], other[offset], Smaller<int64_t>(tiles.rows, rows - row), tiles);
            }
            if (first > 0) Combine(total_, recent_, floats);
        }
        Fold(tiles);
        return total_;
    }

    __aicore__ inline InQueue& Queue() { return in_; }

private:
    static constexpr uint32_t kRun = 16;  // tiles that are summed one after another

    __aicore__ inline void AddTile(const Floats& sums, const GlobalFloats& from, const GlobalFloats& other,
                                   uint32_t rows, const RowTiles& tiles) {
        const uint32_t floats = rows * tiles.pitch;
        Floats tile = tiles.Load(in_, from, rows);
        if (reduction_ == kLargestMagnitude) AscendC::Abs(tile, tile, floats);
        if (reduction_ == kSquaredDifference) SquareDifference(tile, other, rows, tiles);
        Combine(sums, tile, floats);
        in_.FreeTensor(tile);
    }

    __aicore__ inline void SquareDifference(const Floats& tile, const GlobalFloats& other, uint32_t rows,
                                            const RowTiles& tiles) {
        Floats second = tiles.Load(other_, other, rows), difference = differences_.AllocTensor<float>();
        AscendC::Sub(difference, tile, second, rows * tiles.pitch);
        other_.FreeTensor(second);
        AscendC::Mul(tile, difference, difference, rows * tiles.pitch);
        differences_.EnQue(difference);
        difference = differences_.DeQue<float>();
        tiles.Store(other, difference, rows);
        differences_.FreeTensor(difference);
    }

    __aicore__ inline void Combine(const Floats& into, const Floats& from, uint32_t floats) const {
        if (reduction_ == kLargestMagnitude) return AscendC::Max(into, into, from, floats);
        AscendC::Add(into, into, from, floats);
    }

    __aicore__ inline void Fold(const RowTiles& tiles) const {
        for (uint32_t rows = tiles.rows / 2; rows >= tiles.aligned_rows; rows /= 2)
            Combine(total_, total_[rows * tiles.pitch], rows * tiles.pitch);
        if (tiles.aligned_rows == 1) return;
        AscendC::CreateVecIndex(offsets_, 0, tiles.columns);
        AscendC::Muls(offsets_, offsets_, static_cast<int32_t>(sizeof(float)), tiles.columns);
        for (uint32_t row = 1; row < tiles.aligned_rows; ++row) {
            GatherLanes(recent_, total_, As<uint32_t>(offsets_), row * tiles.pitch * sizeof(float),
                        tiles.columns);
            Combine(total_, recent_, tiles.columns);
        }
    }

    const uint32_t reduction_;
    const Floats recent_, total_;
    const Ints offsets_;
    InQueue in_, other_;
    OutQueue differences_;
};

// `Gate::Runs(matrix)` says which matrices to reduce.
template <typename Gate>
__aicore__ inline void ReduceColumns(const ColumnsTiling& tiling, Gate gate, GM_ADDR from, GM_ADDR other,
                                     GM_ADDR to) {
    AscendC::TPipe pipe;
    ColumnReducer reducer(pipe, tiling.reduction);
    const int64_t chunks = DivideUp<int64_t>(tiling.columns, tiling.chunk);
    const Range share = ShareOfCore(tiling.matrices * tiling.bands * chunks);
    for (int64_t item = share.begin; item < share.end; ++item) {
        const int64_t band = item / chunks, matrix = band / tiling.bands,
                      first = item % chunks * tiling.chunk;
        if (!gate.Runs(matrix)) continue;
        const Range rows = PartOf(tiling.rows, tiling.bands, band % tiling.bands);
        const RowTiles tiles(rows.end - rows.begin, Smaller<int64_t>(tiling.chunk, tiling.columns - first),
                             tiling.columns);
        const int64_t offset = matrix * tiling.matrix_stride + rows.begin * tiling.columns + first;
        const Floats row = reducer.Reduce(Global<float>(from)[offset], Global<float>(other)[offset],
                                          rows.end - rows.begin, tiles);
        Order<AscendC::HardEvent::V_MTE3>(pipe);
        CopyOut(Global<float>(to)[band * tiling.columns + first], row, tiles.columns);
        Order<AscendC::HardEvent::MTE3_V>(pipe);
    }
}

struct EveryMatrix {
    __aicore__ inline bool Runs(int64_t) const { return true; }
};

}  // namespace ascend_ops::tsqr
