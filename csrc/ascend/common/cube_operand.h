// One operand of a cube product on its way from device memory, through L1, to L0.
#pragma once

#include "common/arithmetic.h"

namespace ascend_ops {

constexpr uint32_t kFractalLines = 16;
constexpr uint32_t kFractalDepth = kBlockBytes / sizeof(float);
constexpr uint32_t kFractalFloats = kFractalLines * kFractalDepth;
constexpr uint32_t kSquareFloats = kFractalLines * kFractalLines;

constexpr bool kIs950 = ASCEND_ARCH == 3510;

// One of the two strides is 1.
struct Matrix {
    __gm__ float* data;
    int64_t row_stride;
    int64_t column_stride;

    __aicore__ inline Matrix At(int64_t row, int64_t column) const {
        return {data + row * row_stride + column * column_stride, row_stride, column_stride};
    }

    __aicore__ inline Matrix Transposed() const { return {data, column_stride, row_stride}; }
};

// Rows of A or of B transposed ("lines"), over a range of the summed index ("depth").
struct Panel {
    Matrix matrix;
    uint32_t lines;
    uint32_t depth;
    // Several matrices of one shape may lie side by side, each padded to whole fractals.
    uint32_t members = 1;
    int64_t member_stride = 0;
    // Column 0 fills the first 8 of `depth` with zeros after it, and column 1 is never read.
    bool skips_column_one = false;

    __aicore__ inline bool NeedsTransposing() const { return matrix.column_stride != 1; }
    __aicore__ inline uint32_t PaddedLines() const { return RoundUp(lines, kFractalLines); }

    __aicore__ inline bool Equals(const Panel& other) const {
        return matrix.data == other.matrix.data && matrix.row_stride == other.matrix.row_stride &&
               matrix.column_stride == other.matrix.column_stride && lines == other.lines &&
               depth == other.depth && members == other.members && member_stride == other.member_stride &&
               skips_column_one == other.skips_column_one;
    }
};

// L1 holds a panel as bands of depth, each with all its lines: fractals 8 deep, or, for a panel that
// needs transposing, squares 16 deep. Either way depth d starts at float d * lines.
template <AscendC::TPosition kL1, AscendC::TPosition kL0>
class CubeOperand {
public:
    __aicore__ inline CubeOperand() {}

    __aicore__ inline void Init(AscendC::TPipe& pipe, uint32_t lines, uint32_t depth, uint32_t step,
                                uint32_t slots) {
        pipe.InitBuffer(panels_, slots, lines * depth * sizeof(float));
        pipe.InitBuffer(slices_, 2, lines * step * sizeof(float));
    }

    // Does nothing if L1 already holds `panel`.
    __aicore__ inline void Fetch(const Panel& panel) {
        if (holds_panel_ && panel.Equals(panel_)) return;
        Release();
        panel_ = panel;
        line_tiles_ = panel.members * panel.PaddedLines() / kFractalLines;
        const auto l1 = panels_.template AllocTensor<float>();
        for (uint32_t member = 0; member < panel.members; ++member) {
            __gm__ float* const source = panel.matrix.data + member * panel.member_stride;
            const uint32_t line = member * panel.PaddedLines();
            if (panel.NeedsTransposing()) {
                CopySquares(l1[line * kFractalLines], source);
            } else {
                CopyFractals(l1[line * kFractalDepth], source);
            }
        }
        panels_.EnQue(l1);
        l1_ = panels_.template DeQue<float>();
        holds_panel_ = true;
    }

    // Takes slices from the panel that `owner` holds, until the next Fetch of either.
    template <typename Owner>
    __aicore__ inline void Borrow(const Owner& owner) {
        Release();
        panel_ = owner.panel_;
        line_tiles_ = owner.line_tiles_;
        l1_ = owner.l1_;
    }

    // `first` is a multiple of 16.
    __aicore__ inline AscendC::LocalTensor<float> Slice(uint32_t first, uint32_t depth) {
        const auto l0 = slices_.template AllocTensor<float>();
        const auto source = l1_[first * line_tiles_ * kFractalLines];
        if (panel_.NeedsTransposing()) {
            LoadSquares(l0, source, DivideUp(depth, kFractalLines));
        } else {
            LoadFractals(l0, source, DivideUp(depth, kFractalDepth));
        }
        slices_.EnQue(l0);
        return slices_.template DeQue<float>();
    }

    __aicore__ inline void FreeSlice(AscendC::LocalTensor<float>& slice) { slices_.FreeTensor(slice); }

    __aicore__ inline void Release() {
        if (holds_panel_) panels_.FreeTensor(l1_);
        holds_panel_ = false;
    }

    // A2's L0A keeps the fractals of 16 lines together. Every other L0 keeps bands of depth, as L1 does.
    static constexpr bool kLinesTogether = !kIs950 && kL0 == AscendC::TPosition::A2;

private:
    template <AscendC::TPosition, AscendC::TPosition>
    friend class CubeOperand;

    static constexpr int64_t kMaxPitch = 65535;

    // Copies `bands` matrices of rows x columns that follow each other in device memory.
    __aicore__ inline void CopyBands(const AscendC::LocalTensor<float>& to, __gm__ float* from, int64_t pitch,
                                     uint32_t bands, uint32_t rows, uint32_t columns, uint32_t block_rows) {
        const uint32_t band_floats = line_tiles_ * kSquareFloats;
        const uint32_t rows_at_once = pitch >= 1 && pitch <= kMaxPitch ? rows : 1;
        const uint32_t bands_at_once = rows_at_once == rows && rows * pitch <= kMaxPitch ? bands : 1;
        AscendC::Nd2NzParams copy;
        copy.ndNum = bands_at_once;
        copy.nValue = rows_at_once;
        copy.dValue = columns;
        copy.srcNdMatrixStride = bands_at_once > 1 ? rows * pitch : 0;
        copy.srcDValue = rows_at_once > 1 ? pitch : columns;
        copy.dstNzC0Stride = block_rows;
        copy.dstNzNStride = 1;
        copy.dstNzMatrixStride = bands_at_once > 1 ? band_floats : 0;
        for (uint32_t band = 0; band < bands; band += bands_at_once) {
            for (uint32_t row = 0; row < rows; row += rows_at_once) {
                AscendC::GlobalTensor<float> source;
                source.SetGlobalBuffer(from + (band * rows + row) * pitch);
                AscendC::DataCopy(to[band * band_floats + row * kFractalDepth], source, copy);
            }
        }
    }

    __aicore__ inline void CopyFractals(const AscendC::LocalTensor<float>& to, __gm__ float* from) {
        const int64_t pitch = panel_.matrix.row_stride;
        const uint32_t all_lines = line_tiles_ * kFractalLines;
        const uint32_t head = panel_.skips_column_one ? kFractalDepth : 0;
        if (head > 0) CopyBands(to, from, pitch, 1, panel_.lines, 1, all_lines);
        if (panel_.depth > head) {
            CopyBands(to[head * all_lines], head > 0 ? from + 2 : from, pitch, 1, panel_.lines,
                      panel_.depth - head, all_lines);
        }
    }

    __aicore__ inline void CopySquares(const AscendC::LocalTensor<float>& to, __gm__ float* from) {
        const int64_t pitch = panel_.matrix.column_stride;
        const uint32_t bands = panel_.depth / kFractalLines;
        const uint32_t rest = panel_.depth % kFractalLines;
        if (bands > 0) CopyBands(to, from, pitch, bands, kFractalLines, panel_.lines, kFractalLines);
        if (rest > 0) {
            CopyBands(to[bands * line_tiles_ * kSquareFloats], from + bands * kFractalLines * pitch, pitch, 1,
                      rest, panel_.lines, kFractalLines);
        }
    }

    __aicore__ inline void LoadFractals(const AscendC::LocalTensor<float>& to,
                                        const AscendC::LocalTensor<float>& from, uint32_t bands) {
        AscendC::LoadData2DParams load;
        load.srcStride = 1;
        if (!kLinesTogether) {
            load.repeatTimes = bands * line_tiles_;
            AscendC::LoadData(to, from, load);
        } else if (line_tiles_ <= bands) {
            load.repeatTimes = bands;
            load.srcStride = line_tiles_;
            for (uint32_t tile = 0; tile < line_tiles_; ++tile) {
                AscendC::LoadData(to[tile * bands * kFractalFloats], from[tile * kFractalFloats], load);
            }
        } else {
            load.repeatTimes = line_tiles_;
            load.dstGap = bands - 1;
            for (uint32_t band = 0; band < bands; ++band) {
                AscendC::LoadData(to[band * kFractalFloats], from[band * line_tiles_ * kFractalFloats], load);
            }
        }
    }

    __aicore__ inline void LoadSquares(const AscendC::LocalTensor<float>& to,
                                       const AscendC::LocalTensor<float>& from, uint32_t bands) {
        const uint32_t band_floats = line_tiles_ * kSquareFloats;
        for (uint32_t band = 0; band < bands; ++band) {
#if __NPU_ARCH__ == 3510
            AscendC::LoadData2DParamsV2 load;
            load.mStep = 1;
            load.kStep = 2 * line_tiles_;
            load.srcStride = 1;
            load.dstStride = line_tiles_;
            load.ifTranspose = true;
            AscendC::LoadData(to[band * band_floats], from[band * band_floats], load);
#else
            AscendC::LoadData2dTransposeParams load;
            load.repeatTimes = line_tiles_;
            load.srcStride = 1;
            load.dstGap = kLinesTogether ? 2 * bands - 1 : 0;
            load.dstFracGap = kLinesTogether ? 0 : line_tiles_ - 1;
            const uint32_t target = band * (kLinesTogether ? kSquareFloats : band_floats);
            AscendC::LoadDataWithTranspose(to[target], from[band * band_floats], load);
#endif
        }
    }

    AscendC::TQue<kL1, 1> panels_;
    AscendC::TQue<kL0, 1> slices_;
    AscendC::LocalTensor<float> l1_;
    Panel panel_ = {};
    uint32_t line_tiles_ = 0;
    bool holds_panel_ = false;
};

}  // namespace ascend_ops
