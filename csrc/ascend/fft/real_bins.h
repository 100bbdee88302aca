#pragma once

#include "common/rows.h"

namespace ascend_ops::rfft {

// Bin 0 and bin n / 2 are real. The inverse also halves them: every other bin stands for its mirror image
// too.
__aicore__ inline void MakeBinReal(const Floats& values, uint32_t real, uint32_t imaginary, bool halve) {
    uint64_t lane[2] = {uint64_t{1} << imaginary % kFloatsPerBlock, 0};
    AscendC::Duplicate(values[imaginary - imaginary % kFloatsPerBlock], 0.0F, lane, 1, 1, 8);
    if (!halve) return;
    lane[0] = uint64_t{1} << real % kFloatsPerBlock;
    const Floats block = values[real - real % kFloatsPerBlock];
    AscendC::Muls(block, block, 0.5F, lane, 1, AscendC::UnaryRepeatParams(1, 1, 8, 8));
}

}  // namespace ascend_ops::rfft
