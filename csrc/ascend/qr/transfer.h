// Moves a tile between UB and device memory: to and from row-major matrices, or parked as it is.
#pragma once

#include "common/copy.h"
#include "common/shuffle.h"
#include "qr/householder.h"

namespace ascend_ops::tsqr {

// The rows of one node, in each of the `lanes` matrices that exist.
struct RowMajor {
    AscendC::GlobalTensor<float> data;
    uint32_t rows;
    uint32_t row_stride;
    uint32_t lanes;
    uint32_t lane_stride;
};

enum class Fill { kFull, kUpperTriangle };

class Transfer {
public:
    __aicore__ inline Transfer(AscendC::TPipe& pipe, const Tile& tile) : pipe_(pipe), tile_(tile) {
        pipe.InitBuffer(in_, kQueueBuffers, Larger(kStageFloats, tile.pitch) * sizeof(float));
        pipe.InitBuffer(out_, kQueueBuffers, kStageFloats * sizeof(float));
    }

    // Fills the whole height of the panel's columns, with zeros where `from` has no row or lane.
    __aicore__ inline void Load(const RowMajor& from, Panel panel) {
        for (Slab slab = FirstSlab(panel.count, tile_.height); slab.width > 0;
             slab = NextSlab(slab, panel.count, tile_.height)) {
            Floats stage = in_.AllocTensor<float>();
            CopySlab<true>(stage, from, panel, slab);
            in_.EnQue(stage);
            stage = in_.DeQue<float>();
            ZeroMissing(stage, from, slab);
            Transpose<true>(stage, slab);
            in_.FreeTensor(stage);
        }
    }

    __aicore__ inline void Store(const RowMajor& to, Panel panel, Fill fill) {
        const uint32_t lines = RoundUp(to.rows * tile_.lanes, kTransposedBlocks);
        for (Slab slab = FirstSlab(panel.count, lines); slab.width > 0;
             slab = NextSlab(slab, panel.count, lines)) {
            Floats stage = out_.AllocTensor<float>();
            Transpose<false>(stage, slab);
            if (fill == Fill::kUpperTriangle) ZeroUnderDiagonal(stage, to, panel, slab);
            out_.EnQue(stage);
            stage = out_.DeQue<float>();
            CopySlab<false>(stage, to, panel, slab);
            out_.FreeTensor(stage);
        }
    }

    // `parked` holds a node's columns at the tile's pitch.
    __aicore__ inline void Park(const AscendC::GlobalTensor<float>& parked, uint32_t first, uint32_t count) {
        Order<AscendC::HardEvent::V_MTE3>(pipe_);
        CopyOut(parked[first * tile_.pitch], tile_.Column(0), count * tile_.pitch);
        Order<AscendC::HardEvent::MTE3_V>(pipe_);
        Order<AscendC::HardEvent::MTE3_MTE2>(pipe_);
    }

    __aicore__ inline void Unpark(const AscendC::GlobalTensor<float>& parked, uint32_t first,
                                  uint32_t count) {
        Order<AscendC::HardEvent::V_MTE2>(pipe_);
        CopyIn(tile_.Column(0), parked[first * tile_.pitch], count * tile_.pitch);
        Order<AscendC::HardEvent::MTE2_V>(pipe_);
    }

    // Loads one parked column, starting at `offset`, into its own buffer. Free the buffer with Release.
    __aicore__ inline Floats Fetch(const AscendC::GlobalTensor<float>& parked, uint32_t column,
                                   uint32_t offset) {
        const Floats buffer = in_.AllocTensor<float>();
        CopyIn(buffer[offset], parked[column * tile_.pitch + offset], tile_.pitch - offset);
        in_.EnQue(buffer);
        return in_.DeQue<float>();
    }

    __aicore__ inline void Release(Floats& column) { in_.FreeTensor(column); }

private:
    static constexpr uint32_t kStageFloats = 2048;
    static constexpr uint32_t kSlabColumns = kStageFloats / kFloatsPerRepeat;

    // The part of the tile that is staged at once. A line is one row of one lane; staged lines are `pitch`
    // floats apart.
    struct Slab {
        uint32_t column;
        uint32_t width;
        uint32_t pitch;
        uint32_t line;
        uint32_t lines;
    };

    __aicore__ inline static Slab SlabAt(uint32_t column, uint32_t line, uint32_t columns, uint32_t lines) {
        if (column >= columns) return {};
        const uint32_t width = Smaller(columns - column, kSlabColumns);
        const uint32_t pitch = RoundUp(width, kFloatsPerBlock);
        return {column, width, pitch, line, Smaller(lines - line, kSlabColumns / pitch * kFloatsPerRepeat)};
    }

    __aicore__ inline static Slab FirstSlab(uint32_t columns, uint32_t lines) {
        return SlabAt(0, 0, columns, lines);
    }

    __aicore__ inline static Slab NextSlab(Slab slab, uint32_t columns, uint32_t lines) {
        if (slab.line + slab.lines < lines)
            return SlabAt(slab.column, slab.line + slab.lines, columns, lines);
        return SlabAt(slab.column + slab.width, 0, columns, lines);
    }

    // Returns how many of the slab's rows `matrix` has.
    __aicore__ inline uint32_t RowsIn(const RowMajor& matrix, Slab slab) const {
        const uint32_t first = Smaller(slab.line / tile_.lanes, matrix.rows);
        return Smaller(matrix.rows - first, slab.lines / tile_.lanes);
    }

    template <bool inbound>
    __aicore__ inline void CopySlab(const Floats& stage, const RowMajor& matrix, Panel panel,
                                    Slab slab) const {
        const uint32_t rows = RowsIn(matrix, slab);
        if (rows == 0) return;
        const AscendC::GlobalTensor<float> corner =
            matrix.data[slab.line / tile_.lanes * matrix.row_stride + panel.first + slab.column];
        if (tile_.lanes == 1) return CopyLines<inbound>(stage, corner, rows, matrix.row_stride, slab);
        for (uint32_t row = 0; row < rows; ++row) {
            CopyLines<inbound>(stage[row * tile_.lanes * slab.pitch], corner[row * matrix.row_stride],
                               matrix.lanes, matrix.lane_stride, slab);
        }
    }

    template <bool inbound>
    __aicore__ inline static void CopyLines(const Floats& stage, const AscendC::GlobalTensor<float>& global,
                                            uint32_t lines, uint32_t stride, Slab slab) {
        const bool dense = stride == slab.width && slab.pitch == slab.width;
        const uint32_t pieces = dense ? 1 : lines;
        const uint32_t bytes = (dense ? lines : 1) * slab.width * sizeof(float);
        const uint32_t gap = (stride - slab.width) * sizeof(float);
        if constexpr (inbound) {
            AscendC::DataCopyPad(stage, global, AscendC::DataCopyExtParams(pieces, bytes, gap, 0, 0),
                                 AscendC::DataCopyPadExtParams<float>());
        } else {
            AscendC::DataCopyPad(global, stage, AscendC::DataCopyExtParams(pieces, bytes, 0, gap, 0));
        }
    }

    __aicore__ inline void ZeroMissing(const Floats& stage, const RowMajor& matrix, Slab slab) const {
        const uint32_t rows = RowsIn(matrix, slab);
        for (uint32_t row = 0; matrix.lanes < tile_.lanes && row < rows; ++row) {
            ZeroLines(stage, slab, row * tile_.lanes + matrix.lanes, (row + 1) * tile_.lanes);
        }
        ZeroLines(stage, slab, rows * tile_.lanes, slab.lines);
    }

    __aicore__ inline void ZeroUnderDiagonal(const Floats& stage, const RowMajor& matrix, Panel panel,
                                             Slab slab) const {
        const uint32_t rows = RowsIn(matrix, slab);
        const uint32_t first_row = slab.line / tile_.lanes;
        const uint32_t first_column = panel.first + slab.column;
        for (uint32_t row = Larger(first_column + 1, first_row) - first_row; row < rows; ++row) {
            const uint32_t zeros = first_row + row - first_column;
            if (zeros >= slab.width) return ZeroLines(stage, slab, row * tile_.lanes, slab.lines);
            AscendC::Duplicate(stage[row * tile_.lanes * slab.pitch], 0.0f, zeros, tile_.lanes, 1,
                               slab.pitch / kFloatsPerBlock);
        }
    }

    __aicore__ inline static void ZeroLines(const Floats& stage, Slab slab, uint32_t begin, uint32_t end) {
        if (begin < end) AscendC::Duplicate(stage[begin * slab.pitch], 0.0f, (end - begin) * slab.pitch);
    }

    // Transposes sixteen lines of eight columns at a time. A transpose reads its sixteen blocks as two halves
    // of eight, and writes them in pairs, one from each half.
    template <bool inbound>
    __aicore__ inline void Transpose(const Floats& stage, Slab slab) const {
        const uint32_t repeats = slab.lines / kTransposedBlocks;
        for (uint32_t column = 0; column < slab.width; column += kFloatsPerBlock) {
            const Floats tiled = tile_.Column(slab.column + column)[slab.line];
            if constexpr (inbound) {
                TransposeBlocks(InPairs(tiled, tile_.pitch, kFloatsPerBlock, 2),
                                EvenlySpaced(stage[column], slab.pitch, 2 * slab.pitch), repeats);
            } else {
                TransposeBlocks(
                    InPairs(stage[column], slab.pitch, kFloatsPerBlock * slab.pitch, 2 * slab.pitch),
                    InHalves(tiled), repeats);
            }
        }
    }

    __aicore__ inline BlockList<float> InHalves(const Floats& tiled) const {
        BlockList<float> list;
        for (uint32_t i = 0; i < kTransposedBlocks; ++i) {
            list.blocks[i] = tiled[i % kFloatsPerBlock * tile_.pitch + i / kFloatsPerBlock * kFloatsPerBlock];
        }
        list.repeat_blocks = 2;
        return list;
    }

    AscendC::TPipe& pipe_;
    const Tile& tile_;
    InQueue in_;
    OutQueue out_;
};

}  // namespace ascend_ops::tsqr
