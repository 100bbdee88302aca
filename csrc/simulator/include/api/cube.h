// The cube's basic API, for float32.
#pragma once

#include "api/parameters.h"
#include "api/tensor.h"

namespace AscendC {

inline void DataCopy(const LocalTensor<float>& dst, const GlobalTensor<float>& src, const Nd2NzParams& p) {
    simulator::copy_to_fractals(
        dst.place_, src.address_,
        {p.ndNum, p.nValue, p.dValue, static_cast<int64_t>(p.srcNdMatrixStride),
         static_cast<int64_t>(p.srcDValue), p.dstNzC0Stride, p.dstNzNStride, p.dstNzMatrixStride});
}

inline void LoadData(const LocalTensor<float>& dst, const LocalTensor<float>& src,
                     const LoadData2DParams& p) {
    simulator::load_fractals(dst.place_, src.place_,
                             simulator::FractalLoad{p.startIndex, p.repeatTimes, p.srcStride, p.dstGap, 0,
                                                    false, p.ifTranspose || p.sid || p.addrMode});
}

inline void LoadData(const LocalTensor<float>& dst, const LocalTensor<float>& src,
                     const LoadData2DParamsV2& p) {
    simulator::load_fractals(dst.place_, src.place_,
                             simulator::FractalGridLoad{p.mStartPosition, p.kStartPosition, p.mStep, p.kStep,
                                                        p.srcStride, p.dstStride, p.ifTranspose, p.sid != 0});
}

inline void LoadDataWithTranspose(const LocalTensor<float>& dst, const LocalTensor<float>& src,
                                  const LoadData2dTransposeParams& p) {
    simulator::load_fractals(dst.place_, src.place_,
                             simulator::FractalLoad{p.startIndex, p.repeatTimes, p.srcStride, p.dstGap,
                                                    p.dstFracGap, true, false});
}

inline void Mmad(const LocalTensor<float>& c, const LocalTensor<float>& a, const LocalTensor<float>& b,
                 const MmadParams& p) {
    simulator::multiply(c.place_, a.place_, b.place_,
                        {p.m, p.n, p.k, p.cmatrixInitVal, p.kDirectionAlign, p.unitFlag || p.cmatrixSource});
}

template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR>
void Fixpipe(const GlobalTensor<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& p) {
    static_assert(std::is_same_v<U, float>);
    simulator::store_product(dst.address_, src.place_,
                             {p.nSize, p.mSize, p.srcStride, p.dstStride, p.reluEn});
}

}  // namespace AscendC
