// Visiting the tiles of a strided, broadcast iteration space.
#pragma once

#include "common/broadcast_tiling.h"
#include "common/vector.h"

namespace ascend_ops {

struct Extent {
    int64_t offset;
    uint32_t span;
};

// Counts through this core's share of the tiles, dividing only once.
class TileCursor {
public:
    __aicore__ inline explicit TileCursor(const TileLoops& loops) : loops_(loops) {
        const Range share = ShareOfCore(loops.tiles);
        remaining_ = share.end - share.begin;
        int64_t tile = share.begin;
        for (uint32_t loop = 0; loop < loops.depth; ++loop) {
            indices_[loop] = static_cast<uint32_t>(tile % loops.counts[loop]);
            tile /= loops.counts[loop];
        }
    }

    __aicore__ inline bool Done() const { return remaining_ == 0; }

    __aicore__ inline void Advance() {
        --remaining_;
        for (uint32_t loop = 0; loop < loops_.depth; ++loop) {
            if (++indices_[loop] < loops_.counts[loop]) return;
            indices_[loop] = 0;
        }
    }

    __aicore__ inline uint32_t Index(uint32_t loop) const { return indices_[loop]; }

    __aicore__ inline bool IsRagged() const {
        return indices_[loops_.ragged] + 1 == loops_.counts[loops_.ragged];
    }

    __aicore__ inline Extent Locate(const Footprint& footprint) const {
        int64_t offset = 0;
        for (uint32_t loop = 0; loop < loops_.depth; ++loop) offset += footprint.steps[loop] * indices_[loop];
        return {offset, IsRagged() ? footprint.ragged_span : footprint.span};
    }

private:
    const TileLoops& loops_;
    int64_t remaining_;
    uint32_t indices_[kMostLoops];
};

// Computes Gather's byte offsets for the first `count` elements, at most 2^16. `scratch` holds `count`
// floats.
__aicore__ inline void BuildOffsets(const Ints& table, const OffsetRule& rule, int32_t element_bytes,
                                    const Floats& scratch, uint32_t count) {
    const Ints quotients = As<int32_t>(scratch);
    AscendC::Duplicate(table, 0, count);
    for (uint32_t term = 0; term < rule.terms; ++term) {
        // Adding 0.5 keeps j / divisor farther from an integer than rounding can move it.
        AscendC::CreateVecIndex(scratch, 0.5f, count);
        AscendC::Muls(scratch, scratch, 1.0f / static_cast<float>(rule.divisors[term]), count);
        AscendC::Cast(quotients, scratch, AscendC::RoundMode::CAST_FLOOR, count);
        AscendC::Muls(quotients, quotients, rule.factors[term] * element_bytes, count);
        AscendC::Add(table, table, quotients, count);
    }
}

}  // namespace ascend_ops
