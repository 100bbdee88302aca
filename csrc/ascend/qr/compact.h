// Computes a node's own Q from its parked reflectors V, mostly on the cube: Q = [S; 0] + V Y, with the signs
// in S.
//
// Four launches make the overlaps VᵀV, then Y from them (qr/wy_coefficients.h), then V Y, and then add S.
#pragma once

#include "common/copy.h"
#include "qr/rebuild.h"
#include "qr/tile.h"

namespace ascend_ops::tsqr {

// The cube sums term by term, and over more rows the errors of a constant column would exceed the bounds.
constexpr uint32_t kSummedRows = 128;

// The reflectors of all nodes, each a column with its trailer.
class ParkedReflectors {
public:
    __aicore__ inline ParkedReflectors(const TsqrCompactTiling& tiling, GM_ADDR parked)
        : nodes(tiling.level.matrices * tiling.level.nodes),
          rows(DivideUp(tiling.level.rows, tiling.level.nodes)),
          rank(Smaller(rows, tiling.level.columns)),
          pitch(tiling.height + kTrailerValues * kFloatsPerBlock),
          tiling_(tiling),
          parked_(parked) {}

    __aicore__ inline Matrix Of(int64_t node) const {
        return {reinterpret_cast<__gm__ float*>(parked_) + node * tiling_.parked_floats, 1, pitch};
    }

    __aicore__ inline AscendC::GlobalTensor<float> Row(int64_t node, uint32_t row) const {
        return Global<float>(parked_)[node * tiling_.parked_floats + row];
    }

    // Returns a value in the trailer of the node's first reflector.
    __aicore__ inline AscendC::GlobalTensor<float> Trailer(int64_t node, TrailerValue value) const {
        return Row(node, tiling_.height + value * kFloatsPerBlock);
    }

    const int64_t nodes;
    const uint32_t rows;
    const uint32_t rank;
    const uint32_t pitch;

private:
    const TsqrCompactTiling& tiling_;
    GM_ADDR parked_;
};

__aicore__ inline void FindOverlaps(AscendC::TPipe& pipe, const TsqrCompactTiling& tiling, GM_ADDR parked,
                                    GM_ADDR overlaps) {
    const ParkedReflectors v(tiling, parked);
    const TsqrLevel squares = {v.nodes, v.rank, 1, v.rank, 0, 1};
    const Range share = ShareOfBands(squares, tiling.band_rows);
    CubeProduct cube(pipe, tiling.tiles);
    for (int64_t item = share.begin; item < share.end; ++item) {
        const Band band = BandAt(squares, tiling.band_rows, item);
        for (uint32_t row = 0; row < v.rows; row += kSummedRows) {
            const Matrix part = v.Of(band.node).At(row, 0);
            cube.Multiply(RowMajorMatrix(overlaps, v.rank).At(band.first, 0),
                          part.Transposed().At(band.first_in_node, 0), part, band.rows, v.rank,
                          Smaller(kSummedRows, v.rows - row));
            // One core adds the parts in order, so the sum is the same in every run.
            AscendC::PipeBarrier<PIPE_FIX>();
            AscendC::SetAtomicAdd<float>();
        }
        AscendC::SetAtomicNone();
    }
    cube.Finish();
}

__aicore__ inline void CombineReflectors(AscendC::TPipe& pipe, const TsqrCompactTiling& tiling,
                                         GM_ADDR parked, GM_ADDR coefficients, GM_ADDR q) {
    const ParkedReflectors v(tiling, parked);
    const Range share = ShareOfBands(tiling.level, tiling.band_rows);
    CubeProduct cube(pipe, tiling.tiles);
    for (int64_t item = share.begin; item < share.end; ++item) {
        const Band band = BandAt(tiling.level, tiling.band_rows, item);
        if (band.rows == 0) continue;
        cube.Multiply(RowMajorMatrix(q, v.rank).At(band.first, 0), v.Of(band.node).At(band.first_in_node, 0),
                      RowMajorMatrix(coefficients, v.rank).At(band.node * v.rank, 0), band.rows, v.rank,
                      v.rank);
    }
    cube.Finish();
}

__aicore__ inline void AddSigns(AscendC::TPipe& pipe, const TsqrCompactTiling& tiling, GM_ADDR parked,
                                GM_ADDR q) {
    const ParkedReflectors v(tiling, parked);
    const uint32_t floats = v.rank * kFloatsPerBlock;  // a block for each element
    InQueue in;
    OutQueue out;
    pipe.InitBuffer(in, 1, 2 * floats * sizeof(float));
    pipe.InitBuffer(out, 1, floats * sizeof(float));
    const Range share = ShareOfCore(v.nodes);
    for (int64_t node = share.begin; node < share.end; ++node) {
        const auto diagonal = Global<float>(q)[RowsOfNode(tiling.level, node).begin * v.rank];
        Floats terms = in.AllocTensor<float>();
        CopyPiecesIn(terms, kFloatsPerBlock, diagonal, v.rank + 1, v.rank, 1);
        CopyPiecesIn(terms[floats], kFloatsPerBlock, v.Trailer(node, kSign), v.pitch, v.rank, 1);
        in.EnQue(terms);
        terms = in.DeQue<float>();
        Floats sums = out.AllocTensor<float>();
        AscendC::Add(sums, terms, terms[floats], floats);
        in.FreeTensor(terms);
        out.EnQue(sums);
        sums = out.DeQue<float>();
        AscendC::DataCopyPad(diagonal, sums,
                             AscendC::DataCopyExtParams(v.rank, sizeof(float), 0, v.rank * sizeof(float), 0));
        out.FreeTensor(sums);
    }
}

}  // namespace ascend_ops::tsqr
