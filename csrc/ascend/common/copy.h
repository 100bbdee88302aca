// Copies between device memory and UB (the vector core's unified buffer), of any length and device-memory
// alignment.
#pragma once

#include "common/arithmetic.h"

namespace ascend_ops {

template <typename T>
__aicore__ inline AscendC::GlobalTensor<T> Global(GM_ADDR address) {
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
    return tensor;
}

// Ends a step of a kernel, and frees its buffers for the next.
__aicore__ inline void StartAgain(AscendC::TPipe& pipe) {
    AscendC::PipeBarrier<PIPE_ALL>();
    pipe.Reset();
}

// Makes one pipe wait for all earlier instructions of another. Use it where no queue orders them.
template <AscendC::HardEvent event>
__aicore__ inline void Order(AscendC::TPipe& pipe) {
    const int32_t id = pipe.FetchEventID(event);
    AscendC::SetFlag<event>(id);
    AscendC::WaitFlag<event>(id);
}

// The rest of the last block is undefined.
template <typename T>
__aicore__ inline void CopyIn(const AscendC::LocalTensor<T>& to, const AscendC::GlobalTensor<T>& from,
                              uint32_t count) {
    const AscendC::DataCopyExtParams piece(1, count * sizeof(T), 0, 0, 0);
    AscendC::DataCopyPad(to, from, piece, AscendC::DataCopyPadExtParams<T>());
}

// Copies at most 4095 pieces of `count` elements, each `pitch` after the one before; `to_pitch` is whole
// blocks.
template <typename T>
__aicore__ inline void CopyPiecesIn(const AscendC::LocalTensor<T>& to, uint32_t to_pitch,
                                    const AscendC::GlobalTensor<T>& from, int64_t from_pitch, uint32_t pieces,
                                    uint32_t count) {
    const uint32_t bytes = count * sizeof(T);
    const int64_t from_gap = from_pitch * static_cast<int64_t>(sizeof(T)) - bytes;
    if (from_gap < 0 || from_gap >> 32 != 0) {  // the gap is an unsigned 32-bit field
        for (uint32_t piece = 0; piece < pieces; ++piece)
            CopyIn(to[piece * to_pitch], from[piece * from_pitch], count);
        return;
    }
    const uint32_t to_gap = (to_pitch - count) * sizeof(T) / kBlockBytes;
    const AscendC::DataCopyExtParams params(static_cast<uint16_t>(pieces), bytes,
                                            static_cast<uint32_t>(from_gap), to_gap, 0);
    AscendC::DataCopyPad(to, from, params, AscendC::DataCopyPadExtParams<T>());
}

template <typename T>
__aicore__ inline void CopyOut(const AscendC::GlobalTensor<T>& to, const AscendC::LocalTensor<T>& from,
                               uint32_t count) {
    AscendC::DataCopyPad(to, from, AscendC::DataCopyExtParams(1, count * sizeof(T), 0, 0, 0));
}

}  // namespace ascend_ops
