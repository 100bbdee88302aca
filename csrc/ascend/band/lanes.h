// A vector in UB cannot be shifted by one element, but a transposed one can. A tile of rows is cut into
// sixteen segments, laid out as [position][segment]: the next element is then two blocks further on.
// Segments overlap as far as the band reaches.
#pragma once

#include "band/tiling.h"
#include "common/shuffle.h"

namespace ascend_ops {

constexpr uint32_t kSegments = kTransposedBlocks;
constexpr uint32_t kSquareFloats = kSegments * kFloatsPerBlock;

// Transposes `positions` positions of each segment, a multiple of 8. Segments start `length` apart.
__aicore__ inline void VectorToLanes(const Floats& lanes, const Floats& vector, uint32_t length,
                                     uint32_t positions) {
    TransposeBlocks(EvenlySpaced(lanes, kFloatsPerBlock, kSegments), EvenlySpaced(vector, length, 1),
                    positions / kFloatsPerBlock);
}

__aicore__ inline void LanesToVector(const Floats& vector, const Floats& lanes, uint32_t length) {
    TransposeBlocks(InPairs(vector, length, kFloatsPerBlock * length, 1),
                    InHalves(lanes, kSegments, kSegments), length / kFloatsPerBlock);
}

// Stored rows [row, row + rows) of a group, at positions [first, first + positions), both multiples of 8.
struct Bundle {
    uint32_t row, rows, first, positions;
};

// Each row goes to `lanes`, `bundle.positions` positions after the one before.
__aicore__ inline void BandToLanes(const Floats& lanes, const Floats& band, const Bundle& bundle,
                                   const SegmentsTiling& tiling) {
    const uint32_t length = tiling.length, pitch = tiling.pitch;
    const uint32_t row_floats = bundle.positions * kSegments;
    const uint32_t squares = bundle.positions / kFloatsPerBlock;
    if (tiling.layout == kByDiagonals) {
        const Floats source = band[bundle.row * pitch + bundle.first];
        if (bundle.rows <= squares) {
            for (uint32_t row = 0; row < bundle.rows; ++row) {
                VectorToLanes(lanes[row * row_floats], source[row * pitch], length, bundle.positions);
            }
            return;
        }
        for (uint32_t square = 0; square < squares; ++square) {
            TransposeBlocks(
                EvenlySpaced(lanes[square * kSquareFloats], kFloatsPerBlock, row_floats / kFloatsPerBlock),
                EvenlySpaced(source[square * kFloatsPerBlock], length, pitch / kFloatsPerBlock), bundle.rows);
        }
    } else if (tiling.layout == kByColumns) {
        TransposeBlocks(
            InPairs(lanes, row_floats, kFloatsPerBlock, kSegments / kFloatsPerBlock),
            EvenlySpaced(band[bundle.first * pitch + bundle.row], length * pitch, pitch / kFloatsPerBlock),
            bundle.positions);
    } else {
        // Eight columns fill `pitch` blocks, and the pattern of rows in them repeats.
        uint32_t row = 0, position = 0;
        for (uint32_t block = 0; block < pitch; ++block) {
            BlockList<float> targets;
            targets.repeat_blocks = kSegments;
            for (uint32_t lane = 0; lane < kFloatsPerBlock; ++lane) {
                targets.blocks[2 * lane] = lanes[row * row_floats + position * kSegments];
                targets.blocks[2 * lane + 1] = targets.blocks[2 * lane][kFloatsPerBlock];
                if (++row == pitch) row = 0, ++position;
            }
            const Floats source = band[bundle.first * pitch + block * kFloatsPerBlock];
            TransposeBlocks(targets, EvenlySpaced(source, length * pitch, pitch), squares);
        }
    }
}

}  // namespace ascend_ops
