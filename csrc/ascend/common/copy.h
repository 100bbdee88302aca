// Copies between device memory and UB, of any length and device-memory alignment.
#pragma once

#include "common/arithmetic.h"

namespace ascend_ops {

template <typename T>
__aicore__ inline AscendC::GlobalTensor<T> Global(GM_ADDR address) {
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
    return tensor;
}

// The rest of the last block is undefined.
template <typename T>
__aicore__ inline void CopyIn(const AscendC::LocalTensor<T>& to, const AscendC::GlobalTensor<T>& from,
                              uint32_t count) {
    const AscendC::DataCopyExtParams piece(1, count * sizeof(T), 0, 0, 0);
    AscendC::DataCopyPad(to, from, piece, AscendC::DataCopyPadExtParams<T>());
}

template <typename T>
__aicore__ inline void CopyOut(const AscendC::GlobalTensor<T>& to, const AscendC::LocalTensor<T>& from,
                               uint32_t count) {
    AscendC::DataCopyPad(to, from, AscendC::DataCopyExtParams(1, count * sizeof(T), 0, 0, 0));
}

}  // namespace ascend_ops
