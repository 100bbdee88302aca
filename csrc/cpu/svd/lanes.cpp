// Moves groups of matrices into the lanes, factors them there, and moves the results out.
#include <limits>

#include "buffer.h"
#include "claims.h"
#include "svd/api.h"
#include "svd/iteration.h"
#include "svd/order.h"
#include "svd/reduction.h"
#include "svd/transfer.h"

namespace ascend_ops::svd {
namespace {

constexpr int64_t kElementsPerThread = 1024;

// a = u diag(values) v'. `a` is never wide: the caller transposes it, and exchanges u and v.
struct Problem {
    int64_t count;
    Operand a, u, values, v;
    bool is_symmetric;  // then there is no u
    bool signs_by_u;

    bool wants_vectors() const { return v.view.data; }
};

template <class T>
class Group {
    using V = Vec<T>;
    using Limits = std::numeric_limits<T>;

public:
    // With odd strides, the elements of a row do not share a set of the cache.
    explicit Group(const Problem& problem)
        : problem_(problem),
          m_(problem.a.rows),
          n_(problem.a.columns),
          storage_(4 * (n_ + 1) + ((m_ | 1) + (n_ | 1) * problem.wants_vectors()) * n_),
          rotations_(2 * n_),
          d_(storage_.data()),
          e_(d_ + n_ + 1),
          left_taus_(e_ + n_ + 1),
          right_taus_(left_taus_ + n_ + 1),
          a_{right_taus_ + n_ + 1, m_, n_, 1, m_ | 1},
          u_{problem.u.view.data ? a_ : Matrix<V>{}},
          v_{problem.wants_vectors() ? &a_(0, n_) : nullptr, n_, n_, 1, n_ | 1} {}

    // Factors matrices [entry, entry + count).
    void solve(int64_t entry, int64_t count) {
        Transfer<T> transfer(entry, count);
        transfer.read(problem_.a, a_);
        const V power = scale();
        {
            [[maybe_unused]] const tsqr::FlushToZero flush;
            e_[n_ - 1] = e_[n_] = d_[n_] = V{};
            problem_.is_symmetric ? eigh() : svd();
        }
        for (int64_t j = 0; j < n_; ++j) d_[j] = d_[j] / kPeak<T> * power + spoiled_;
        transfer.write({d_, n_, 1, 1, n_}, problem_.values);
        if (!v_.data) return;
        for (int64_t j = 0; j < n_; ++j) {
            const V sign = leading_sign(problem_.signs_by_u ? u_ : v_, j);
            finish(v_.from(0, j), sign);
            if (u_.data) finish(u_.from(0, j), sign);
        }
        transfer.write(v_, problem_.v);
        if (u_.data) transfer.write(u_, problem_.u);
    }

private:
    // Multiplies a_ by kPeak / power, and returns that power of two. A matrix that is not finite becomes
    // zero.
    V scale() {
        const Matrix<V> a = a_;
        const bool is_triangle = problem_.is_symmetric;
        // As integers, magnitudes keep their order, and NaN is above infinity.
        MaskOf<V> bits = MaskOf<V>(V{} + Limits::min());
        for (int64_t j = 0; j < a.columns; ++j) {
            for (int64_t i = is_triangle ? j : 0; i < a.rows; ++i)
                bits = larger(MaskOf<V>(abs(a(i, j))), bits);
        }
        const V exponent = V(bits & MaskOf<V>(V{} + Limits::infinity())), highest = V{} + 1 / Limits::min();
        const V power = exponent < highest ? exponent : highest, inverse = 1 / power;
        const auto is_finite = exponent < Limits::infinity();
        for (int64_t j = 0; j < a.columns; ++j) {
            for (int64_t i = is_triangle ? j : 0; i < a.rows; ++i)
                a(i, j) = is_finite ? a(i, j) * inverse * kPeak<T> : V{};
        }
        spoiled_ = V{};
        spoil(~is_finite);
        return power;
    }

    void svd() {
        bidiagonalise(a_, d_, e_, left_taus_, right_taus_);
        if (v_.data) {
            multiply_out_below(a_.transposed(), right_taus_, v_);
            multiply_out(a_, left_taus_, u_);
        }
        spoil(Iteration<T>(n_, d_, e_, rotations_.data()).diagonalise_bidiagonal(u_, v_));
        const Matrix<V> v = v_;
        for (int64_t j = 0; j < n_; ++j) {
            const V sign = d_[j] < 0 ? V{} - 1 : V{} + 1;
            d_[j] *= sign;
            for (int64_t i = 0; v.data && i < v.rows; ++i) v(i, j) *= sign;
        }
        sort(d_, n_, T(-1), u_, v_);
    }

    void eigh() {
        tridiagonalise(a_, d_, e_, right_taus_, left_taus_);
        if (v_.data) multiply_out_below(a_, right_taus_, v_);
        spoil(Iteration<T>(n_, d_, e_, rotations_.data()).diagonalise_tridiagonal(v_));
        sort(d_, n_, T(1), u_, v_);
    }

    void spoil(MaskOf<V> lanes) { spoiled_ = lanes ? V{} + Limits::quiet_NaN() : spoiled_; }

    // Gives the first column its sign, and restores its unit length by one Newton step. Lengths drift
    // because the rotations within a cluster of values all round alike.
    SIMD_INLINE void finish(Matrix<V> column, V sign) const {
        V squared;
        column_products<1>(column, column, 0, &squared);
        const V factor = sign * (3 - squared) / 2, spoiled = spoiled_;
        for (int64_t i = 0; i < column.rows; ++i) column(i, 0) = multiply_add(column(i, 0), factor, spoiled);
    }

    const Problem& problem_;
    const int64_t m_, n_;
    const Buffer<V> storage_;
    const Buffer<Rotation<V>> rotations_;
    V *const d_, *const e_, *const left_taus_, *const right_taus_;
    const Matrix<V> a_, u_, v_;  // u_ replaces a_
    V spoiled_{};                // NaN or zero, which is added to every result
};

template <class T>
void solve_in_groups(const Problem& problem, int threads) {
    const int64_t grain = kElementsPerThread / (kLanes<T> * problem.a.size());
    parallel_claims(ceil_div(problem.count, kLanes<T>), grain, threads, [&](Claims claims) {
        Group<T> group(problem);
        claims.for_each([&](int64_t task) {
            const int64_t entry = task * kLanes<T>;
            group.solve(entry, std::min<int64_t>(kLanes<T>, problem.count - entry));
        });
    });
}

Status solve(const Problem& problem, int threads) {
    for (const Operand& output : {problem.u, problem.v}) {
        if (const View& view = output.view; view.data)
            advise_huge_pages(view.data, problem.count * output.size() * item_bytes(view.dtype));
    }
    const bool is_double = problem.a.view.dtype == Dtype::Float64;
    return guarded([&] { (is_double ? solve_in_groups<double> : solve_in_groups<float>)(problem, threads); });
}

}  // namespace
}  // namespace ascend_ops::svd

using namespace ascend_ops;
using svd::Operand;

CPU_ENTRY(cpu_svd) {
    Arguments arguments(description, data);
    const Operand a = Operand::matrices(arguments.tensor()), u = Operand::matrices(arguments.tensor());
    const TensorView s = arguments.tensor();
    const Operand v = Operand::matrices(arguments.tensor()).transposed();
    const int64_t count = s.extent() / s.size(0);
    if (a.rows < a.columns)
        return svd::solve({count, a.transposed(), v, Operand::values(s), u, false, true}, threads);
    return svd::solve({count, a, u, Operand::values(s), v, false, false}, threads);
}

CPU_ENTRY(cpu_eigh) {
    Arguments arguments(description, data);
    const Operand a = Operand::matrices(arguments.tensor());
    const TensorView w = arguments.tensor();
    const Operand v = Operand::matrices(arguments.tensor());
    return svd::solve({w.extent() / w.size(0), a, {}, Operand::values(w), v, true, false}, threads);
}
