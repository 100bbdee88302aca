// Copies between device memory and a core's buffers, and within those.
#pragma once

#include "api/parameters.h"
#include "api/tensor.h"

namespace simulator {

template <typename T, typename Parameters>
Pieces pieces_of(const Parameters& p) {
    return {p.blockCount, p.blockLen, p.srcStride, p.dstStride, sizeof(T)};
}

}  // namespace simulator

namespace AscendC {

#define SIMULATOR_COPY(To, From)                                                                \
    template <typename T>                                                                       \
    void DataCopy(const To<T>& dst, const From<T>& src, const DataCopyParams& p) {              \
        simulator::copy_blocks(dst.place_, src.place_,                                          \
                               {p.blockCount, p.blockLen, p.srcStride, p.dstStride});           \
    }                                                                                           \
    template <typename T>                                                                       \
    void DataCopy(const To<T>& dst, const From<T>& src, uint32_t count) {                       \
        const int64_t blocks = simulator::blocks_to_copy(count, simulator::bytes_of<T>(count)); \
        simulator::copy_blocks(dst.place_, src.place_, {1, blocks, 0, 0});                      \
    }

SIMULATOR_COPY(LocalTensor, GlobalTensor)
SIMULATOR_COPY(GlobalTensor, LocalTensor)
SIMULATOR_COPY(LocalTensor, LocalTensor)
#undef SIMULATOR_COPY

template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& p,
                 const DataCopyPadExtParams<T>& pad) {
    simulator::copy_padded(
        dst.place_, src.place_, simulator::pieces_of<T>(p),
        {pad.isPad, pad.leftPadding, pad.rightPadding, simulator::bits_of(pad.paddingValue)});
}

template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& p,
                 const DataCopyPadParams& pad) {
    simulator::copy_padded(dst.place_, src.place_, simulator::pieces_of<T>(p),
                           {pad.isPad, pad.leftPadding, pad.rightPadding, pad.paddingValue});
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& p) {
    simulator::copy_padded(dst.place_, src.place_, simulator::pieces_of<T>(p));
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& p) {
    simulator::copy_padded(dst.place_, src.place_, simulator::pieces_of<T>(p));
}

template <typename T>
void SetPadValue(T value) {
    simulator::set_pad_value(simulator::bits_of(value));
}

template <typename T>
void SetAtomicAdd() {
    simulator::set_atomic(ReduceType::SUM, simulator::type_of<T>());
}

template <typename T>
void SetAtomicMax() {
    simulator::set_atomic(ReduceType::MAX, simulator::type_of<T>());
}

template <typename T>
void SetAtomicMin() {
    simulator::set_atomic(ReduceType::MIN, simulator::type_of<T>());
}

inline void DisableDmaAtomic() { simulator::set_atomic(ReduceType::SUM, simulator::Type::kBit); }
inline void SetAtomicNone() { DisableDmaAtomic(); }

}  // namespace AscendC
