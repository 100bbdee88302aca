// Narrow bands on the 950: one thread for each row, for operands of any strides. x comes from UB when its
// window fits there.
#pragma once

#include "band/tiling.h"
#include "common/boxes.h"
#include "common/copy.h"
#include "simt_api/asc_bf16.h"
#include "simt_api/asc_fp16.h"
#include "simt_api/asc_simt.h"

namespace ascend_ops {

constexpr uint32_t kMostThreads = 512;  // leaves each thread 64 registers

__simt_callee__ inline float ToFloat(float value) { return value; }
__simt_callee__ inline float ToFloat(half value) { return __half2float(value); }
__simt_callee__ inline float ToFloat(bfloat16_t value) { return __bfloat162float(value); }
__simt_callee__ inline void StoreRounded(__gm__ float* to, float value) { *to = value; }
__simt_callee__ inline void StoreRounded(__gm__ half* to, float value) { *to = __float2half(value); }
__simt_callee__ inline void StoreRounded(__gm__ bfloat16_t* to, float value) {
    *to = __float2bfloat16(value);
}

template <typename T, bool kStaged>
__simt_callee__ inline float ReadX([[maybe_unused]] __gm__ T* x, [[maybe_unused]] __ubuf__ T* staged_x,
                                   int64_t at) {
    if constexpr (kStaged) {
        return ToFloat(staged_x[at]);
    } else {
        return ToFloat(x[at]);
    }
}

// `diagonal` points at the main diagonal's element in the tile's first row, as do x, y and out. Along a row
// of A, each step away from the diagonal moves `forward_stride` or `backward_stride` through the band.
template <typename T, bool kStaged>
__simt_vf__ __launch_bounds__(kMostThreads) inline void MultiplyRows(
    __gm__ T* diagonal, __gm__ T* x, __ubuf__ T* staged_x, __gm__ T* y, __gm__ T* out, uint32_t entries,
    uint32_t rows, int64_t rows_before, int64_t rows_from, int32_t k, int64_t a_entry_stride,
    int64_t a_row_stride, int64_t forward_stride, int64_t backward_stride, int64_t x_entry_stride,
    int64_t x_row_stride, int64_t y_entry_stride, int64_t y_row_stride, int64_t out_entry_stride, float alpha,
    float beta) {
    for (uint32_t item = threadIdx.x; item < entries * rows; item += blockDim.x) {
        const int64_t entry = item / rows, row = item % rows;
        const int64_t a_at = entry * a_entry_stride + row * a_row_stride;
        const int64_t x_at = entry * x_entry_stride + row * x_row_stride;
        float sum = ToFloat(diagonal[a_at]) * ReadX<T, kStaged>(x, staged_x, x_at);
        // The loop goes outward from the diagonal, so that a warp's threads read the same diagonal at the
        // same time.
        for (int32_t d = 1; d <= k; ++d) {
            if (d < rows_from - row) {
                sum += ToFloat(diagonal[a_at + d * forward_stride]) *
                       ReadX<T, kStaged>(x, staged_x, x_at + d * x_row_stride);
            }
            if (d <= rows_before + row) {
                sum += ToFloat(diagonal[a_at + d * backward_stride]) *
                       ReadX<T, kStaged>(x, staged_x, x_at - d * x_row_stride);
            }
        }
        float result = alpha == 0.0f ? 0.0f : alpha * sum;
        if (y != nullptr) result += beta * ToFloat(y[entry * y_entry_stride + row * y_row_stride]);
        StoreRounded(out + entry * out_entry_stride + row, result);
    }
}

template <typename T, bool kStaged>
class SimtProduct {
public:
    using Tiling = SimtTiling;

    __aicore__ inline SimtProduct(AscendC::TPipe& pipe, const SimtTiling& tiling, GM_ADDR a, GM_ADDR x,
                                  GM_ADDR y, GM_ADDR out)
        : tiling_(tiling), band_(tiling.band), a_(a), x_(x), y_(y), out_(out) {
        if constexpr (kStaged) pipe.InitBuffer(x_queue_, kQueueBuffers, tiling.staged_elements * sizeof(T));
    }

    __aicore__ inline void Run() {
        for (TileCursor cursor(tiling_.loops); !cursor.Done(); cursor.Advance()) {
            const int64_t row = static_cast<int64_t>(cursor.Index(0)) * tiling_.rows;
            const int64_t entry = static_cast<int64_t>(cursor.Index(1)) * tiling_.entries;
            const Tile tile{
                row, static_cast<uint32_t>(Smaller<int64_t>(tiling_.rows, band_.n - row)),
                static_cast<uint32_t>(Smaller<int64_t>(tiling_.entries, tiling_.all_entries - entry))};
            if constexpr (kStaged) {
                const int64_t before = Smaller(row, band_.diagonals - 1) * tiling_.x.row_stride;
                const int64_t last_row = Smaller(tile.rows + band_.diagonals - 1, band_.n - row) - 1;
                const int64_t last =
                    (tile.entries - 1) * tiling_.x.entry_stride + last_row * tiling_.x.row_stride;
                AscendC::LocalTensor<T> window = x_queue_.template AllocTensor<T>();
                CopyIn(window, Global<T>(x_)[Offset(tiling_.x, cursor, tile) - before],
                       static_cast<uint32_t>(before + last + 1));
                x_queue_.EnQue(window);
                window = x_queue_.template DeQue<T>();
                Multiply(cursor, tile, (__ubuf__ T*)window.GetPhyAddr() + before);
                x_queue_.FreeTensor(window);
            } else {
                Multiply(cursor, tile, nullptr);
            }
        }
    }

private:
    struct Tile {
        int64_t row;
        uint32_t rows, entries;
    };

    __aicore__ static inline int64_t Offset(const SimtOperand& operand, const TileCursor& cursor,
                                            const Tile& tile) {
        return cursor.Locate(operand.footprint).offset + tile.row * operand.row_stride;
    }

    __aicore__ inline void Multiply(const TileCursor& cursor, const Tile& tile, __ubuf__ T* staged_x) const {
        const SimtTiling& t = tiling_;
        const int64_t k = band_.diagonals - 1, across = band_.diagonal_stride, along = band_.column_stride;
        __gm__ T* diagonal =
            reinterpret_cast<__gm__ T*>(a_) + Offset(t.a, cursor, tile) + (band_.upper ? k * across : 0);
        __gm__ T* x = reinterpret_cast<__gm__ T*>(x_) + Offset(t.x, cursor, tile);
        __gm__ T* y = reinterpret_cast<__gm__ T*>(y_) + Offset(t.y, cursor, tile);  // no offset when absent
        __gm__ T* out = reinterpret_cast<__gm__ T*>(out_) + Offset(t.out, cursor, tile);
        asc_vf_call<MultiplyRows<T, kStaged>>(
            dim3(t.threads), diagonal, x, staged_x, y, out, tile.entries, tile.rows, tile.row,
            band_.n - tile.row, static_cast<int32_t>(k), t.a.entry_stride, along,
            band_.upper ? along - across : across, band_.upper ? -across : across - along, t.x.entry_stride,
            t.x.row_stride, t.y.entry_stride, t.y.row_stride, t.out.entry_stride, t.alpha, t.beta);
    }

    const SimtTiling& tiling_;
    const BandShape& band_;
    GM_ADDR a_;
    GM_ADDR x_;
    GM_ADDR y_;
    GM_ADDR out_;
    InQueue x_queue_;
};

}  // namespace ascend_ops
