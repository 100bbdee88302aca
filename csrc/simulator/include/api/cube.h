// The cube's basic API.
#pragma once

#include "api/cube_parameters.h"
#include "api/tensor.h"

namespace simulator {

inline Product product_of(const AscendC::MmadParams& p, const Local* bias) {
#if ASCEND_ARCH == 3510
    const bool a_as_vector = p.m == 1 && !p.disableGemv;
#else
    const bool a_as_vector = p.m == 1;
#endif
    return {p.m, p.n, p.k, p.cmatrixInitVal && !p.isBias, p.kDirectionAlign, a_as_vector, bias};
}

inline void aim(ProductStore& store, const Local& target) { store.local = &target; }
inline void aim(ProductStore& store, const Global& target) { store.global = target; }

template <typename T, typename U, typename Target, typename Parameters>
void fixpipe(const Target& target, const Local& source, const Local* scales, AscendC::CO2Layout layout,
             const Parameters& p) {
    ProductStore store{nullptr,
                       {},
                       type_of<U>(),
                       type_of<T>(),
                       layout,
                       p.nSize,
                       p.mSize,
                       p.srcStride,
                       static_cast<int64_t>(p.dstStride * sizeof(T)),
                       1,
                       0,
                       0,
                       p.quantPre,
                       p.deqScalar,
                       scales,
                       p.reluEn,
                       p.isChannelSplit,
                       p.unitFlag != 0};
    aim(store, target);
    const auto repeat = [&](const auto& matrices, int64_t rows_per_unit) {
        store.matrices = matrices.ndNum;
        store.source_matrix_stride = matrices.srcNdStride * rows_per_unit;
        store.target_matrix_pitch = matrices.dstNdStride * sizeof(T);
    };
    constexpr bool kOlder = std::is_same_v<Parameters, AscendC::FixpipeParamsV220>;
    if (layout == AscendC::CO2Layout::NZ) {
        if (kOlder) store.target_pitch = p.dstStride * int64_t{32};
    } else if constexpr (kOlder) {
        repeat(p, 16);
    } else {
        repeat(p.params, 1);
    }
    store_product(source, store);
}

}  // namespace simulator

namespace AscendC {

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& p) {
    simulator::copy_to_fractals(
        dst.place_, src.place_, sizeof(T),
        {p.ndNum, p.nValue, p.dValue, static_cast<int64_t>(p.srcNdMatrixStride),
         static_cast<int64_t>(p.srcDValue), p.dstNzC0Stride, p.dstNzNStride, p.dstNzMatrixStride});
}

template <typename T>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<T>& p) {
    simulator::fill_fractals(simulator::operand(dst), {p.repeatTimes, p.blockNum, 0, p.dstGap},
                             simulator::bits_of(p.initValue));
}

template <typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParams& p) {
    simulator::load_fractals(simulator::operand(dst), src.place_,
                             simulator::FractalLoad{p.startIndex, p.repeatTimes, p.srcStride, p.dstGap, 0,
                                                    p.ifTranspose, false, p.sid || p.addrMode});
}

template <typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParamsV2& p) {
    simulator::load_fractals(simulator::operand(dst), src.place_,
                             simulator::FractalGridLoad{p.mStartPosition, p.kStartPosition, p.mStep, p.kStep,
                                                        p.srcStride, p.dstStride, p.ifTranspose, p.sid != 0});
}

template <typename T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParams& p) {
    simulator::load_fractals(simulator::operand(dst), src.place_,
                             simulator::FractalLoad{p.startIndex, p.repeatTimes, p.srcStride, p.dstGap,
                                                    p.dstFracGap, true, true, false});
}

enum class HF32Mode { ENABLE, DISABLE };

inline void SetHF32Mode(bool on) { simulator::set_hf32(on); }
inline void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }

template <typename T, typename U>
void Mmad(const LocalTensor<T>& c, const LocalTensor<U>& a, const LocalTensor<U>& b, const MmadParams& p) {
    using namespace simulator;
    const bool biased = p.cmatrixSource && !p.cmatrixInitVal;
    const Local bias = biased ? place_tensor(TPosition::C2, 0, p.n * sizeof(T)) : Local{};
    multiply(operand(c), operand(a), b.place_, product_of(p, biased ? &bias : nullptr));
}

template <typename T, typename U>
void Mmad(const LocalTensor<T>& c, const LocalTensor<U>& a, const LocalTensor<U>& b,
          const LocalTensor<T>& bias, const MmadParams& p) {
    using namespace simulator;
    multiply(operand(c), operand(a), b.place_, product_of(p, p.cmatrixInitVal ? nullptr : &bias.place_));
}

template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR,
          template <typename> typename Tensor, typename Parameters = FixpipeParamsV220>
void Fixpipe(const Tensor<T>& dst, const LocalTensor<U>& src, const Parameters& p) {
    simulator::fixpipe<T, U>(dst.place_, src.place_, nullptr, config.format, p);
}

template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR,
          template <typename> typename Tensor, typename Parameters = FixpipeParamsV220>
void Fixpipe(const Tensor<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales,
             const Parameters& p) {
    simulator::fixpipe<T, U>(dst.place_, src.place_, &scales.place_, config.format, p);
}

// Fixpipe takes its scales as an argument, and nothing else here reads this setting.
template <typename T>
void SetFixPipeConfig(const LocalTensor<T>&, bool = false) {}

}  // namespace AscendC
