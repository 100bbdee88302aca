// Our rule for signs, for vectors that LAPACK or the long product gave.
#include <algorithm>
#include <cmath>

#include "parallel.h"
#include "svd/api.h"
#include "tensor.h"

namespace ascend_ops::svd {
namespace {

constexpr int64_t kElementsPerThread = 1 << 16;

// Calls body(element, state) for one matrix in the order of its memory. Each column has its own state.
template <class T, class Body>
void for_each_element(const TensorView& matrices, int64_t entry, T* __restrict states, const Body& body) {
    const int64_t rows = matrices.size(1), columns = matrices.size(0);
    T* __restrict const first = reinterpret_cast<T*>(matrices.data()) + entry * rows * columns;
    if (matrices.stride(0) == 1) {
        for (int64_t i = 0; i < rows; ++i) {
            for (int64_t j = 0; j < columns; ++j) body(first[i * columns + j], states[j]);
        }
        return;
    }
    for (int64_t j = 0; j < columns; ++j) {
        for (int64_t i = 0; i < rows; ++i) body(first[j * rows + i], states[j]);
    }
}

template <class T>
void set_signs(const TensorView& vectors, const TensorView& partners, const TensorView& all_signs,
               int threads) {
    const int64_t n = vectors.size(0), grain = kElementsPerThread / (vectors.size(1) * n);
    parallel_ranges(all_signs.extent() / n, grain, threads, [&](int64_t entry, int64_t end) {
        for (; entry < end; ++entry) {
            T* const signs = reinterpret_cast<T*>(all_signs.data()) + entry * n;
            std::fill_n(signs, n, T(0));
            for_each_element(vectors, entry, signs, [](T x, T& leader) {
                if (__builtin_expect(std::abs(x) > std::abs(leader), 0)) leader = x;
            });
            for (int64_t j = 0; j < n; ++j) signs[j] = std::copysign(T(1), signs[j]);
            for (const TensorView& matrices : {vectors, partners}) {
                if (matrices.data())
                    for_each_element(matrices, entry, signs, [](T& x, T sign) { x *= sign; });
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
