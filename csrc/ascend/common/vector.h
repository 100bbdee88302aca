// Short names for tensors in UB, and moves of their bits.
#pragma once

#include "common/arithmetic.h"

namespace ascend_ops {

using Floats = AscendC::LocalTensor<float>;
using Ints = AscendC::LocalTensor<int32_t>;
using Bytes = AscendC::LocalTensor<uint8_t>;
using InQueue = AscendC::TQue<AscendC::TPosition::VECIN, 1>;
using OutQueue = AscendC::TQue<AscendC::TPosition::VECOUT, 1>;

constexpr uint8_t kQueueBuffers = 2;
constexpr uint32_t kFloatsPerBlock = kBlockBytes / sizeof(float);
constexpr uint32_t kFloatsPerRepeat = kRepeatBytes / sizeof(float);
constexpr float kLargestFinite = 0x1.fffffep127f;

template <typename To, typename From>
__aicore__ inline AscendC::LocalTensor<To> As(const AscendC::LocalTensor<From>& tensor) {
    return tensor.template ReinterpretCast<To>();
}

// Allocates a buffer that lasts as long as the kernel. A buffer that copies read or write must not be at
// VECCALC.
template <typename T, AscendC::TPosition kPosition = AscendC::TPosition::VECCALC>
__aicore__ inline AscendC::LocalTensor<T> Reserve(AscendC::TPipe& pipe, uint32_t count) {
    AscendC::TBuf<kPosition> buffer;
    pipe.InitBuffer(buffer, count * sizeof(T));
    return buffer.template Get<T>();
}

// Returns `values` if they are floats, and otherwise converts them into `room`.
template <typename T>
__aicore__ inline Floats Widened([[maybe_unused]] const Floats& room, const AscendC::LocalTensor<T>& values,
                                 [[maybe_unused]] uint32_t count) {
    if constexpr (sizeof(T) == sizeof(float)) {
        return values;
    } else {
        AscendC::Cast(room, values, AscendC::RoundMode::CAST_NONE, count);
        return room;
    }
}

template <uint32_t kBytes>
struct Unsigned;
template <>
struct Unsigned<1> {
    using Type = uint8_t;
};
template <>
struct Unsigned<2> {
    using Type = uint16_t;
};
template <>
struct Unsigned<4> {
    using Type = uint32_t;
};
template <>
struct Unsigned<8> {
    using Type = uint64_t;
};

template <typename T>
using BitsOf = typename Unsigned<sizeof(T)>::Type;

}  // namespace ascend_ops
