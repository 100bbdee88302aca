// Copies between device memory and a core's buffers, and within UB.
#pragma once

#include "api/parameters.h"
#include "api/tensor.h"

namespace simulator {

template <typename T>
Pieces pieces_of(uint32_t count) {
    return {1, static_cast<int64_t>(count * sizeof(T)), 0, 0, sizeof(T)};
}

template <typename T>
Pieces pieces_of(const AscendC::DataCopyParams& p) {
    return {p.blockCount, p.blockLen * 32, p.srcStride, p.dstStride, sizeof(T)};
}

template <typename T>
Pieces pieces_of(const AscendC::DataCopyExtParams& p) {
    return {p.blockCount, p.blockLen, p.srcStride, p.dstStride, sizeof(T)};
}

}  // namespace simulator

namespace AscendC {

#define SIMULATOR_DATA_COPY(Target, target, Source, source)                              \
    template <typename T>                                                                \
    void DataCopy(const Target<T>& dst, const Source<T>& src, uint32_t count) {          \
        simulator::copy_blocks(dst.target, src.source, simulator::pieces_of<T>(count));  \
    }                                                                                    \
    template <typename T>                                                                \
    void DataCopy(const Target<T>& dst, const Source<T>& src, const DataCopyParams& p) { \
        simulator::copy_blocks(dst.target, src.source, simulator::pieces_of<T>(p));      \
    }

SIMULATOR_DATA_COPY(LocalTensor, place_, GlobalTensor, address_)
SIMULATOR_DATA_COPY(GlobalTensor, address_, LocalTensor, place_)
SIMULATOR_DATA_COPY(LocalTensor, place_, LocalTensor, place_)
#undef SIMULATOR_DATA_COPY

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
