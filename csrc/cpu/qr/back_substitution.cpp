// From the R of [a | b] to the least-squares solution and its residuals.
#include <limits>

#include "api.h"
#include "claims.h"
#include "independence.h"
#include "tensor.h"

namespace ascend_ops {
namespace {

constexpr int64_t kElementsPerThread = 8192;

// From the end: b[0] has only just been solved for, and the other terms need not wait for it.
template <class T>
T dot(const T* a, const T* b, int64_t count) {
    T sum = 0;
    if (count > kLanes<T>) {
        Vec<T> sums{};
        for (; count > kLanes<T>; count -= kLanes<T>)
            sums = multiply_add(load(a + count - kLanes<T>), load(b + count - kLanes<T>), sums);
        sum = horizontal_sum(sums);
    }
    while (count-- > 0) sum = multiply_add(a[count], b[count], sum);
    return sum;
}

template <class T>
struct Fit {
    const T *damped, *plain;
    T *solution, *residuals;
    int64_t unknowns, sides, damped_rows, plain_rows;
    int64_t first_misfit;  // the rows of `plain` before it are met exactly
    bool transposed;

    int64_t width() const { return unknowns + sides; }

    bool has_finite_sides(const T* r) const {
        bool finite = true;
        for (int64_t i = 0; i < damped_rows; ++i) {
            for (int64_t j = unknowns; j < width(); ++j) finite &= std::isfinite(r[i * width() + j]);
        }
        return finite;
    }

    NOT_INLINED void solve_transposed(const T* r, int64_t side, T* x) const {
        std::fill_n(x, unknowns, T(0));
        for (int64_t i = 0; i < unknowns; ++i, r += width()) {
            const T value = x[i] = (r[unknowns + side] - x[i]) / r[i];
            for (int64_t j = i + 1; j < unknowns; ++j) x[j] = multiply_add(r[j], value, x[j]);
        }
    }

    void solve(int64_t entry, const IndependenceTest<T>& test, T* x) const {
        const T *const r = damped + entry * damped_rows * width(), *const rows =
                                                                       plain + entry * plain_rows * width();
        T *const columns = solution + entry * unknowns * sides, *const squares = residuals + entry * sides;
        if (!test.passes(r, width()) || !has_finite_sides(r)) {
            std::fill_n(columns, unknowns * sides, std::numeric_limits<T>::quiet_NaN());
            std::fill_n(squares, sides, std::numeric_limits<T>::quiet_NaN());
            return;
        }
        for (int64_t side = 0; side < sides; ++side) {
            const auto left_of = [&](const T* row, int64_t first) {
                return row[unknowns + side] - dot(row + first, x + first, unknowns - first);
            };
            if (transposed) {
                solve_transposed(r, side, x);
                for (int64_t i = 0; i < unknowns; ++i) columns[i * sides + side] = x[i];
            } else {
                for (int64_t i = unknowns - 1; i >= 0; --i)
                    columns[i * sides + side] = x[i] = left_of(r + i * width(), i + 1) / r[i * width() + i];
            }
            T sum = 0;
            for (int64_t i = first_misfit; i < std::min(plain_rows, unknowns + side + 1); ++i) {
                const T misfit = left_of(rows + i * width(), std::min(i, unknowns));
                sum += misfit * misfit;
            }
            squares[side] = sum;
        }
    }
};

template <class T>
void substitute(Arguments arguments, int threads) {
    const TensorView damped = arguments.tensor(), given = arguments.tensor();
    const TensorView solution = arguments.tensor(), residuals = arguments.tensor();
    const TensorView plain = given.data() ? given : damped;
    const auto data = [](const TensorView& tensor) { return reinterpret_cast<T*>(tensor.data()); };
    const Fit<T> fit{data(damped),
                     data(plain),
                     data(solution),
                     data(residuals),
                     solution.size(1),
                     solution.size(0),
                     damped.size(1),
                     plain.size(1),
                     given.data() ? 0 : solution.size(1),
                     arguments.integer() != 0};
    const T least_value = arguments.real();
    const int64_t grain = kElementsPerThread / (fit.damped_rows * fit.width());
    parallel_claims(residuals.extent() / fit.sides, grain, threads, [&](Claims claims) {
        const Buffer<T> x(fit.unknowns);
        const IndependenceTest<T> test(fit.unknowns, least_value);
        claims.for_each([&](int64_t entry) { fit.solve(entry, test, x.data()); });
    });
}

}  // namespace
}  // namespace ascend_ops

using namespace ascend_ops;

CPU_ENTRY(cpu_back_substitute) {
    const Arguments arguments(description, data);
    const bool wide = Arguments(arguments).tensor().dtype() == Dtype::Float64;
    return guarded([&] { (wide ? substitute<double> : substitute<float>)(arguments, threads); });
}
