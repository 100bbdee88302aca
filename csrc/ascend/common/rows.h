// Copies rows of floats between device memory, at any pitch, and UB, at a pitch of whole blocks.
#pragma once

#include "common/copy.h"
#include "common/vector.h"

namespace ascend_ops {

using GlobalFloats = AscendC::GlobalTensor<float>;

struct Rows {
    uint32_t count;
    uint32_t length;
    int64_t global_pitch;
    uint32_t local_pitch;

    // The length of a row in UB: its elements, then at least one zero if the pitch has room.
    __aicore__ inline uint32_t PaddedLength() const {
        return Smaller(RoundUp(length + 1, kFloatsPerBlock), local_pitch);
    }

    // A copy's gap is unsigned and has 32 bits, so overlapping or very distant rows go one by one.
    __aicore__ inline AscendC::DataCopyExtParams Pieces(uint32_t local_length, bool inbound) const {
        const int64_t gap_bytes = (global_pitch - length) * static_cast<int64_t>(sizeof(float));
        const bool together = gap_bytes >= 0 && gap_bytes <= 0xffffffffLL;
        const uint32_t global_gap = together ? gap_bytes : 0;
        const uint32_t local_gap = (local_pitch - local_length) / kFloatsPerBlock;
        return AscendC::DataCopyExtParams(together ? count : 1, length * sizeof(float),
                                          inbound ? global_gap : local_gap, inbound ? local_gap : global_gap,
                                          0);
    }
};

__aicore__ inline void LoadRows(const Floats& to, const GlobalFloats& from, const Rows& rows) {
    const AscendC::DataCopyExtParams pieces = rows.Pieces(rows.PaddedLength(), true);
    const AscendC::DataCopyPadExtParams<float> zeros(true, 0, rows.PaddedLength() - rows.length, 0.0F);
    for (uint32_t row = 0; row < rows.count; row += pieces.blockCount) {
        AscendC::DataCopyPad(to[row * rows.local_pitch], from[row * rows.global_pitch], pieces, zeros);
    }
}

__aicore__ inline void StoreRows(const GlobalFloats& to, const Floats& from, const Rows& rows) {
    const AscendC::DataCopyExtParams pieces = rows.Pieces(RoundUp(rows.length, kFloatsPerBlock), false);
    for (uint32_t row = 0; row < rows.count; row += pieces.blockCount) {
        AscendC::DataCopyPad(to[row * rows.global_pitch], from[row * rows.local_pitch], pieces);
    }
}

}  // namespace ascend_ops
