// Our rule for signs, for vectors that LAPACK or tsqr gave.
#include <algorithm>
#include <cmath>

#include "parallel.h"
#include "simd.h"
#include "svd/api.h"
#include "tensor.h"

namespace ascend_ops::svd {
namespace {

constexpr int64_t kElementsPerThread = 1 << 16;

// Sets leaders[j] to the first element of largest magnitude in column j.
template <class T>
void find_leaders(const T* matrix, int64_t rows, int64_t columns, bool by_rows, T* __restrict leaders) {
    std::fill_n(leaders, columns, T(0));
    for (int64_t i = 0; by_rows && i < rows; ++i) {
        for (int64_t j = 0; j < columns; ++j) {
            const T x = matrix[i * columns + j];
            leaders[j] = std::abs(x) > std::abs(leaders[j]) ? x : leaders[j];
        }
    }
    for (int64_t j = 0; !by_rows && j < columns; ++j) {
        const T* const column = matrix + j * rows;
        // Few vectors of a long column hold a new leader.
        for (int64_t first = 0; first < rows; first += kLanes<T>) {
            const int64_t end = std::min(first + kLanes<T>, rows);
            if (end < rows && !any(abs(load(column + first)) > std::abs(leaders[j]))) continue;
            for (int64_t i = first; i < end; ++i)
                leaders[j] = std::abs(column[i]) > std::abs(leaders[j]) ? column[i] : leaders[j];
        }
    }
}

template <class T>
void scale_columns(T* matrix, int64_t rows, int64_t columns, bool by_rows, const T* __restrict signs) {
    for (int64_t i = 0; by_rows && i < rows; ++i) {
        for (int64_t j = 0; j < columns; ++j) matrix[i * columns + j] *= signs[j];
    }
    for (int64_t j = 0; !by_rows && j < columns; ++j) {
        for (int64_t i = 0; signs[j] < 0 && i < rows; ++i) matrix[j * rows + i] *= -1;
    }
}

template <class T>
void set_signs(const TensorView& vectors, const TensorView& partners, const TensorView& all_signs,
               int threads) {
    const int64_t n = vectors.size(0), grain = kElementsPerThread / (vectors.size(1) * n);
    parallel_ranges(all_signs.extent() / n, grain, threads, [&](int64_t entry, int64_t end) {
        for (; entry < end; ++entry) {
            T* const signs = reinterpret_cast<T*>(all_signs.data()) + entry * n;
            const auto matrix = [&](const TensorView& x) {
                return reinterpret_cast<T*>(x.data()) + entry * x.size(1) * n;
            };
            find_leaders(matrix(vectors), vectors.size(1), n, vectors.stride(0) == 1, signs);
            for (int64_t j = 0; j < n; ++j) signs[j] = std::copysign(T(1), signs[j]);
            for (const TensorView& x : {vectors, partners}) {
                if (x.data()) scale_columns(matrix(x), x.size(1), n, x.stride(0) == 1, signs);
            }
        }
    });
}

}  // namespace
}  // namespace ascend_ops::svd

using namespace ascend_ops;

CPU_ENTRY(cpu_set_signs) {
    Arguments arguments(description, data);
    const TensorView vectors = arguments.tensor(), partners = arguments.tensor(), signs = arguments.tensor();
    const auto set_signs = signs.dtype() == Dtype::Float64 ? svd::set_signs<double> : svd::set_signs<float>;
    return guarded([&] { set_signs(vectors, partners, signs, threads); });
}
