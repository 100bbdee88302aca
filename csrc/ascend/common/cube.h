// float32 matrix products on one cube core, double-buffered from one call to the next.
#pragma once

#include "common/cube_operand.h"
#include "common/cube_tiling.h"

namespace ascend_ops {

// A and B are row- or column-major, C is row-major, and only their own elements are touched. A panel that
// the last tile used is not read again, so a launch must not multiply by what it wrote.
class CubeProduct {
public:
    __aicore__ inline CubeProduct(AscendC::TPipe& pipe, const CubeTiles& tiles) : tiles_(tiles) {
        // An A2 core keeps the mode that its last kernel left, and HF32 would round our factors.
        AscendC::SetHF32Mode(false);
        a_.Init(pipe, tiles.m, tiles.k, tiles.step, tiles.a_slots);
        b_.Init(pipe, tiles.n, tiles.k, tiles.step, tiles.b_slots);
        pipe.InitBuffer(sums_, 2, tiles.m * tiles.n * sizeof(float));
    }

    // C[m, n] = A[m, k] B[k, n], for any positive sizes.
    __aicore__ inline void Multiply(const Matrix& c, const Matrix& a, const Matrix& b, uint32_t m, uint32_t n,
                                    uint32_t k) {
        for (uint32_t column = 0; column < n; column += tiles_.n) {
            const Panel columns = {b.At(0, column).Transposed(), Smaller(tiles_.n, n - column), k};
            for (uint32_t row = 0; row < m; row += tiles_.m) {
                MultiplyTile(c.At(row, column), 0, {a.At(row, 0), Smaller(tiles_.m, m - row), k}, columns);
            }
        }
    }

    // Computes one tile of C for each member of `b`, `c_stride` apart. A panel that skips a column fits L1
    // whole.
    __aicore__ inline void MultiplyTile(const Matrix& c, int64_t c_stride, const Panel& a, const Panel& b) {
        const auto sums = sums_.AllocTensor<float>();
        AscendC::MmadParams product;
        product.m = Larger(a.lines, 2U);  // 1 would select the matrix-vector mode, which has its own layout
        product.n = (b.members - 1) * b.PaddedLines() + b.lines;
        product.kDirectionAlign = Left::kLinesTogether && a.NeedsTransposing();
        product.cmatrixInitVal = true;
        for (uint32_t start = 0; start < a.depth; start += tiles_.k) {
            const uint32_t depth = Smaller(tiles_.k, a.depth - start);
            a_.Fetch(Part(a, start, depth));
            // In a Gram matrix, both operands are the same panel.
            if (a.Equals(b)) {
                b_.Borrow(a_);
            } else {
                b_.Fetch(Part(b, start, depth));
            }
            for (uint32_t first = 0; first < depth; first += tiles_.step) {
                product.k = Smaller(tiles_.step, depth - first);
                Accumulate(sums, product, first);
                product.cmatrixInitVal = false;
            }
        }
        sums_.EnQue(sums);
        Store(c, c_stride, a.lines, b);
    }

    __aicore__ inline void Finish() {
        a_.Release();
        b_.Release();
    }

private:
    using Left = CubeOperand<AscendC::TPosition::A1, AscendC::TPosition::A2>;
    using Right = CubeOperand<AscendC::TPosition::B1, AscendC::TPosition::B2>;

    // Below this many tiles the cube does not order one accumulation after another by itself.
    static constexpr uint32_t kSelfOrderingTiles = 10;

    __aicore__ static inline Panel Part(const Panel& whole, uint32_t start, uint32_t depth) {
        Panel part = whole;
        part.matrix = whole.matrix.At(0, start);
        part.depth = depth;
        return part;
    }

    __aicore__ inline void Accumulate(const AscendC::LocalTensor<float>& sums,
                                      const AscendC::MmadParams& product, uint32_t first) {
        auto a = a_.Slice(first, product.k);
        auto b = b_.Slice(first, product.k);
        const uint32_t whole_tiles = (product.m / kFractalLines) * (product.n / kFractalLines);
        if (!product.cmatrixInitVal && whole_tiles < kSelfOrderingTiles) AscendC::PipeBarrier<PIPE_M>();
        AscendC::Mmad(sums, a, b, product);
        a_.FreeSlice(a);
        b_.FreeSlice(b);
    }

    __aicore__ inline void Store(const Matrix& c, int64_t c_stride, uint32_t rows, const Panel& b) {
        auto sums = sums_.DeQue<float>();
        const uint32_t padded_rows = RoundUp(rows, kFractalLines);
        const AscendC::FixpipeParamsV220 store(b.lines, rows, padded_rows, c.row_stride, false);
        for (uint32_t member = 0; member < b.members; ++member) {
            AscendC::GlobalTensor<float> target;
            target.SetGlobalBuffer(c.data + member * c_stride);
            AscendC::Fixpipe<float, float, AscendC::CFG_ROW_MAJOR>(
                target, sums[member * b.PaddedLines() * padded_rows], store);
        }
        sums_.FreeTensor(sums);
    }

    CubeTiles tiles_;
    Left a_;
    Right b_;
    AscendC::TQue<AscendC::TPosition::CO1, 1> sums_;
};

}  // namespace ascend_ops
