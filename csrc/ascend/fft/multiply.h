// The elementwise steps: window, zero padding, twiddle factors, chirps and the chirp's spectrum.
#pragma once

#include "common/shuffle.h"
#include "fft/real_bins.h"
#include "fft/tiling.h"

namespace ascend_ops::rfft {

// A tile in UB is a plane of real parts, then one of imaginary parts. Interleaved rows are the transform's
// ends; `offsets` gathers them into planes, or out of planes.
class TableMultiplier {
public:
    __aicore__ inline TableMultiplier(AscendC::TPipe& pipe, GM_ADDR source, GM_ADDR table, GM_ADDR window,
                                      GM_ADDR offsets, GM_ADDR target, const MultiplyTiling& tiling)
        : tiling_(tiling),
          source_(Global<float>(source)),
          table_(Global<float>(table)),
          window_(Global<float>(window)),
          target_(Global<float>(target)),
          plane_(tiling.tile_rows * tiling.tile_columns) {
        const uint32_t plane_bytes = plane_ * sizeof(float);
        pipe.InitBuffer(inputs_, kQueueBuffers, 2 * plane_bytes);
        pipe.InitBuffer(tables_, kQueueBuffers, 2 * plane_bytes);
        pipe.InitBuffer(outputs_, kQueueBuffers, 2 * plane_bytes);
        pipe.InitBuffer(offset_queue_, 1, 2 * plane_bytes);
        scratch_ = Reserve<float>(pipe, 3 * plane_);
        offsets_ = offset_queue_.AllocTensor<uint32_t>();
        if (tiling.source.format == kInterleaved || tiling.target.format == kInterleaved) {
            CopyIn(offsets_, Global<uint32_t>(offsets), 2 * plane_);
        }
        offset_queue_.EnQue(offsets_);
        offsets_ = offset_queue_.DeQue<uint32_t>();
    }

    // Tiles that share a part of the table follow each other.
    __aicore__ inline void Run() {
        const int64_t row_tiles = DivideUp<int64_t>(tiling_.rows, tiling_.tile_rows);
        const int64_t column_tiles = DivideUp(tiling_.target.columns, tiling_.tile_columns);
        const int64_t tasks_of_table = tiling_.groups * (tiling_.table.row == 0 ? row_tiles : 1);
        const Range share = ShareOfCore(column_tiles * row_tiles * tiling_.groups);
        Floats factors;
        for (int64_t task = share.begin; task < share.end; ++task) {
            const Tile tile = TileAt(task % tiling_.groups, task / tiling_.groups % row_tiles,
                                     task / tiling_.groups / row_tiles);
            if (task == share.begin || task % tasks_of_table == 0) factors = LoadFactors(tile);
            Process(tile, factors);
            if (task + 1 == share.end || (task + 1) % tasks_of_table == 0) tables_.FreeTensor(factors);
        }
        offset_queue_.FreeTensor(offsets_);
    }

private:
    struct Tile {
        int64_t group;
        int64_t row;
        uint32_t column;
        uint32_t rows;
        uint32_t columns;
    };

    __aicore__ inline Tile TileAt(int64_t group, int64_t row_tile, int64_t column_tile) const {
        const int64_t row = row_tile * tiling_.tile_rows;
        const uint32_t column = column_tile * tiling_.tile_columns;
        return {group, row, column,
                static_cast<uint32_t>(Smaller<int64_t>(tiling_.tile_rows, tiling_.rows - row)),
                Smaller(tiling_.tile_columns, tiling_.target.columns - column)};
    }

    __aicore__ static inline uint32_t FloatsInNumber(const RowLayout& layout) {
        return layout.format == kInterleaved ? 2 : 1;
    }

    __aicore__ static inline uint32_t Planes(const RowLayout& layout) {
        return layout.format == kPlanar ? 2 : 1;
    }

    __aicore__ static inline int64_t Start(const RowLayout& layout, const Tile& tile) {
        return tile.group * layout.group + tile.row * layout.row + tile.column * FloatsInNumber(layout);
    }

    __aicore__ inline Rows RowsOf(const RowLayout& layout, const Tile& tile) const {
        const uint32_t present = Smaller(layout.columns - Smaller(layout.columns, tile.column), tile.columns);
        const uint32_t floats = FloatsInNumber(layout);
        return {tile.rows, present * floats, layout.row, tiling_.tile_columns * floats};
    }

    __aicore__ inline Floats Load(InQueue& queue, const GlobalFloats& from, const RowLayout& layout,
                                  const Tile& tile) {
        const Rows rows = RowsOf(layout, tile);
        Floats values = queue.AllocTensor<float>();
        for (uint32_t plane = 0; plane < Planes(layout) && rows.length > 0; ++plane) {
            LoadRows(values[plane * plane_], from[Start(layout, tile) + plane * layout.plane], rows);
        }
        queue.EnQue(values);
        values = queue.DeQue<float>();
        const uint32_t loaded = rows.length > 0 ? rows.PaddedLength() : 0;
        if (loaded >= tile.columns * FloatsInNumber(layout)) return values;
        for (uint32_t plane = 0; plane < Planes(layout); ++plane) {
            for (uint32_t row = 0; row < tile.rows; ++row) {
                AscendC::Duplicate(values[plane * plane_ + row * rows.local_pitch + loaded], 0.0F,
                                   rows.local_pitch - loaded);
            }
        }
        return values;
    }

    // A table that all rows share is repeated for each row that a tile may have.
    __aicore__ inline Floats LoadFactors(Tile tile) {
        if (tiling_.table.row == 0) tile.rows = tiling_.tile_rows;
        const uint32_t count = tile.rows * tiling_.tile_columns;
        const Floats factors = Load(tables_, table_, tiling_.table, tile);
        if (tiling_.conjugates) AscendC::Muls(factors[plane_], factors[plane_], -1.0F, count);
        if (tiling_.windowed) {
            Floats window = Load(inputs_, window_, {0, 0, 0, tiling_.source.columns, kReal}, tile);
            for (uint32_t plane = 0; plane < Planes(tiling_.table); ++plane) {
                AscendC::Mul(factors[plane * plane_], factors[plane * plane_], window, count);
            }
            inputs_.FreeTensor(window);
        }
        return factors;
    }

    __aicore__ inline void Process(const Tile& tile, const Floats& factors) {
        const uint32_t count = tile.rows * tiling_.tile_columns;
        const Floats planes = scratch_;
        Floats input = Load(inputs_, source_, tiling_.source, tile);
        Floats output = outputs_.AllocTensor<float>();
        if (tiling_.source.format == kInterleaved) {
            GatherLanes(planes, input, offsets_, 0, count);
            GatherLanes(planes[plane_], input, offsets_[plane_], 0, count);
            MakeBinsReal(planes, tile, true);
            Multiply(output, planes, factors, count);
        } else if (tiling_.target.format == kInterleaved) {
            Multiply(planes, input, factors, count);
            MakeBinsReal(planes, tile, false);
            GatherLanes(output, planes, offsets_, 0, 2 * count);
        } else {
            Multiply(output, input, factors, count);
        }
        inputs_.FreeTensor(input);
        outputs_.EnQue(output);
        output = outputs_.DeQue<float>();
        const RowLayout& layout = tiling_.target;
        for (uint32_t plane = 0; plane < Planes(layout); ++plane) {
            StoreRows(target_[Start(layout, tile) + plane * layout.plane], output[plane * plane_],
                      RowsOf(layout, tile));
        }
        outputs_.FreeTensor(output);
    }

    __aicore__ inline void Multiply(const Floats& y, const Floats& x, const Floats& factors, uint32_t count) {
        const bool complex_source = tiling_.source.format != kReal;
        const Floats term = scratch_[2 * plane_];
        AscendC::Mul(y, x, factors, count);
        if (complex_source) {
            AscendC::Mul(term, x[plane_], factors[plane_], count);
            AscendC::Sub(y, y, term, count);
        }
        if (tiling_.target.format == kReal) return;
        AscendC::Mul(y[plane_], x, factors[plane_], count);
        if (complex_source) AscendC::MulAddDst(y[plane_], x[plane_], factors, count);
    }

    __aicore__ inline void MakeBinsReal(const Floats& planes, const Tile& tile, bool halve) {
        if (tiling_.last_real_bin >= 0) MakeColumnReal(planes, tile, 0, halve);
        if (tiling_.last_real_bin > 0) MakeColumnReal(planes, tile, tiling_.last_real_bin, halve);
    }

    __aicore__ inline void MakeColumnReal(const Floats& planes, const Tile& tile, uint32_t bin, bool halve) {
        if (bin < tile.column || bin >= tile.column + tile.columns) return;
        for (uint32_t row = 0; row < tile.rows; ++row) {
            const uint32_t index = row * tiling_.tile_columns + bin - tile.column;
            MakeBinReal(planes, index, plane_ + index, halve);
        }
    }

    const MultiplyTiling tiling_;
    GlobalFloats source_;
    GlobalFloats table_;
    GlobalFloats window_;
    GlobalFloats target_;
    const uint32_t plane_;
    InQueue inputs_;
    InQueue tables_;
    InQueue offset_queue_;
    OutQueue outputs_;
    Floats scratch_;
    AscendC::LocalTensor<uint32_t> offsets_;
};

}  // namespace ascend_ops::rfft
