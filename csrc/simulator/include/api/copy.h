// Copies between device memory and UB.
#pragma once

#include "api/parameters.h"
#include "api/tensor.h"

namespace simulator {

template <typename T>
Pieces pieces_of(const AscendC::DataCopyExtParams& p) {
    return {p.blockCount, p.blockLen, p.srcStride, p.dstStride, sizeof(T)};
}

}  // namespace simulator

namespace AscendC {

template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& p,
                 const DataCopyPadExtParams<T>& pad) {
    simulator::copy_padded(
        dst.place_, src.address_, simulator::pieces_of<T>(p),
        {pad.isPad, pad.leftPadding, pad.rightPadding, simulator::bits_of(pad.paddingValue)});
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& p) {
    simulator::copy_padded(dst.address_, src.place_, simulator::pieces_of<T>(p));
}

}  // namespace AscendC
