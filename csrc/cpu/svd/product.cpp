// The product of tsqr's Q with the vectors of its R. PyTorch's own product would round to bfloat16 under
// set_float32_matmul_precision, and its bits may depend on the number of threads.
#include <algorithm>

#include "buffer.h"
#include "claims.h"
#include "packing.h"
#include "svd/api.h"
#include "unroll.h"

namespace ascend_ops::svd {
namespace {

constexpr int64_t kBlockRows = 64, kProductsPerThread = 1 << 18;
// The sums that stay in registers: this many vectors of rows, for this many columns.
constexpr int kVectors = kRegisters / 8, kColumns = 6;
// Equal terms all round the same way. One sum of 256 of them would break svd's bound.
constexpr int64_t kTerms = 32;

// Adds kTerms terms, or the `count` that are left, to a tile of the result.
template <int kWidth, class T>
SIMD_INLINE void add_terms(const T* block, const T* w, int64_t count, int64_t n, bool is_first, T* result) {
    Vec<T> sums[kWidth][kVectors] = {};
    for (int64_t k = 0; k < std::min(count, kTerms); ++k) {
        Vec<T> x[kVectors];
        UNROLLED for (int i = 0; i < kVectors; ++i) x[i] = load(block + k * kBlockRows + i * kLanes<T>);
        UNROLLED for (int j = 0; j < kWidth; ++j) {
            const Vec<T> factor = broadcast(w[j * n + k]);
            UNROLLED for (int i = 0; i < kVectors; ++i) sums[j][i] = multiply_add(x[i], factor, sums[j][i]);
        }
    }
    UNROLLED for (int j = 0; j < kWidth; ++j) {
        UNROLLED for (int i = 0; i < kVectors; ++i) {
            T* const place = result + j * kBlockRows + i * kLanes<T>;
            store(place, is_first ? sums[j][i] : load(place) + sums[j][i]);
        }
    }
}

// Multiplies `rows` rows of a block by w. All three are column-major, and the blocks have kBlockRows rows.
template <class T>
void multiply_block(const T* block, const T* w, int64_t rows, int64_t n, T* result) {
    in_runs_of<kColumns>(0, n, [&](int64_t first, auto run) INLINED {
        constexpr int columns = run;
        for (int64_t row = 0; row < rows; row += kVectors * kLanes<T>) {
            for (int64_t k = 0; k < n; k += kTerms) {
                add_terms<columns>(block + k * kBlockRows + row, w + first * n + k, n - k, n, k == 0,
                                   result + first * kBlockRows + row);
            }
        }
    });
}

template <class T>
void multiply(const TensorView& q, const TensorView& w, int threads) {
    const int64_t rows = q.size(1), n = q.size(0), count = w.extent() / (n * n), step = matrix_step(q);
    const int64_t blocks = ceil_div(rows, kBlockRows);
    const View all{q.data(), q.dtype(), q.stride(1), q.stride(0)};
    parallel_claims(count * blocks, kProductsPerThread / (kBlockRows * n * n), threads, [&](Claims claims) {
        const Buffer<T> packed(kBlockRows * n), product(kBlockRows * n);
        std::fill_n(packed.data(), kBlockRows * n, T(0));
        claims.for_each([&](int64_t task) {
            const int64_t entry = task / blocks, first = task % blocks * kBlockRows;
            const int64_t height = std::min(kBlockRows, rows - first);
            const View block = all.advanced(entry * step).from(first, 0);
            pack(block, height, n, packed.data(), kBlockRows);
            multiply_block(packed.data(), reinterpret_cast<const T*>(w.data()) + entry * n * n, height, n,
                           product.data());
            unpack(block, height, n, product.data(), kBlockRows);
        });
    });
}

}  // namespace
}  // namespace ascend_ops::svd

using namespace ascend_ops;

CPU_ENTRY(cpu_multiply_in_place) {
    Arguments arguments(description, data);
    const TensorView q = arguments.tensor(), w = arguments.tensor();
    const auto multiply = q.dtype() == Dtype::Float64 ? svd::multiply<double> : svd::multiply<float>;
    return guarded([&] { multiply(q, w, threads); });
}
