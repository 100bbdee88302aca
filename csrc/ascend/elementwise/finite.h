// The test by which a kernel finds that a tile needs its slow method.
#pragma once

#include "common/vector.h"

namespace ascend_ops {

constexpr uint32_t kExponentBits = 0x7f800000u;
constexpr int32_t kExponentUnit = 1 << 23;

// Returns false if a value is not finite, and perhaps if some are near the top of the range. `first` and
// `second` are scratch.
__aicore__ inline bool SumIsFinite(const Floats& values, const Floats& first, const Floats& second,
                                   uint32_t count) {
    Floats terms = values;
    bool into_first = true;
    // Halving runs at the full rate, and a reduction at a seventh of it.
    for (; count > 4 * kFloatsPerRepeat; into_first = !into_first) {
        const uint32_t middle = count / (2 * kFloatsPerBlock) * kFloatsPerBlock;
        count -= middle;
        AscendC::Add(into_first ? first : second, terms, terms[middle], count);
        terms = into_first ? first : second;
    }
    const Floats total = into_first ? first : second;
    AscendC::ReduceSum(total, terms, total[kFloatsPerRepeat], count);
    return (As<uint32_t>(total).GetValue(0) & kExponentBits) != kExponentBits;
}

}  // namespace ascend_ops
