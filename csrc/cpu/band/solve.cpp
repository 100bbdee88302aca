// Band solves: many systems across the vector lanes, few one by one, and a shared matrix factored once.
#include "band/api.h"
#include "band/narrow_solve.h"
#include "band/two_ends.h"
#include "band/wide_solve.h"
#include "claims.h"

namespace ascend_ops::band {
namespace {

constexpr int64_t kElementsPerThread = 1 << 14;
constexpr int64_t kMostIdleBytes = 1 << 20;  // limits the factors in lanes that hold no system
constexpr int64_t kFewestInLanes = 4;

// Solves with the factors of one matrix for each lane, or of one matrix for all lanes. The solution's own
// memory holds L^-1 b between the two sweeps. `window` has room for k + kStagedRows rows.
template <class V, class Factor>
void substitute(const Systems<V>& systems, int64_t n, int64_t k, Factors<Factor> factors, Factor failure,
                Factor largest_diagonal, V* window) {
    V largest_side{}, largest_solution{};
    for (int64_t first = 0; first < n; first += kStagedRows) {
        const int64_t count = std::min(kStagedRows, n - first);
        systems.load(kSide, 0, first, count, window + k);
        for (int64_t j = first; j < first + count; ++j) {
            V* const y = window + k + (j - first);
            V sum = *y;
            largest_side = with_magnitude(largest_side, sum);
            for (int64_t e = std::min(k, j); e > 0; --e)
                sum = multiply_add(-factors.lower[(j - e) * k + e - 1] - V{}, y[-e], sum);
            *y = sum;
        }
        systems.store(first, count, window + k);
        std::copy_n(window + count, k, window);
    }
    V* const later = window + kStagedRows;
    std::fill_n(later, k, failure - V{});
    for (int64_t end = n; end > 0; end -= kStagedRows) {
        const int64_t count = std::min(kStagedRows, end), first = end - count;
        V* const rows = later - count;
        systems.load(kSolution, 0, first, count, rows);
        for (int64_t j = end - 1; j >= first; --j) {
            V* const x = rows + (j - first);
            V sum = *x * (1 / factors.pivots[j]);
            for (int64_t d = k; d > 0; --d)
                sum = multiply_add(-factors.lower[j * k + d - 1] - V{}, x[d], sum);
            *x = sum;
            largest_solution = with_magnitude(largest_solution, sum);
        }
        systems.store(first, count, rows);
        std::copy_backward(rows, rows + k, later + k);
    }
    check_digits(systems, n, {largest_diagonal - V{}, largest_side, largest_solution});
}

// One thread's scratch, for one matrix in each lane of V.
template <class V>
class Solver {
    using T = ScalarOf<V>;
    static constexpr bool kAlone = std::is_same_v<V, T>;

public:
    explicit Solver(const Problem& problem)
        : problem_(problem),
          n_(problem.n),
          k_(problem.k()),
          is_shared_(problem.sides.count() > 1),
          staged_((k_ + 2) * kStagedRows * (has_two_ends() ? 2 : 1)),
          window_(kAlone && k_ > kMostInRegisters ? WideFactorisation<T>::work_size(n_, k_) : 0),
          lower_(n_ * k_ + kLanes<T>),
          pivots_(is_shared_ ? n_ : 0),
          intermediate_(kAlone || is_shared_ ? 0 : n_) {}

    void solve(int64_t first_matrix, int threads) const {
        const Systems<V> systems(problem_, problem_.matrices, first_matrix);
        if constexpr (kAlone) {
            if (has_two_ends() && try_both_ends(systems)) return;
        }
        Factors<V> factors{lower_.data(), is_shared_ ? pivots_.data() : nullptr, intermediate_.data()};
        if constexpr (kAlone) {
            factors.intermediate = systems.lone_solution();
        } else if (is_shared_) {
            factors.intermediate = factors.pivots;  // not needed; each is overwritten by its pivot
        }
        const Watch<V> watch = factor(systems, factors);
        if (is_shared_)
            return solve_sides(systems, first_matrix, factors, watch.failure, watch.diagonal, threads);
        const V largest = finish(factors, watch.failure);
        if (!kAlone) systems.store(0, n_, factors.intermediate);
        check_digits(systems, n_, {watch.diagonal, watch.side, largest});
    }

private:
    bool has_two_ends() const { return kAlone && !is_shared_ && k_ <= kMostInRegisters; }

    // Whether a nearly singular matrix passes depends on the order of its rows. The natural order decides.
    bool try_both_ends(const Systems<T>& system) const {
        with_constant<kMostInRegisters>(k_, [&](auto k) {
            check_digits(system, n_, solve_from_both_ends(system, n_, k, staged_.data(), lower_.data()));
        });
        return !std::isnan(*system.lone_solution());
    }

    Watch<V> factor(const Systems<V>& systems, Factors<V> factors) const {
        Watch<V> watch;
        const auto in_window = [&](auto k) {
            watch = factor_narrow(systems, n_, k, staged_.data(), factors);
        };
        if (k_ <= kMostInRegisters) {
            with_constant<kMostInRegisters>(k_, in_window);
        } else if constexpr (kAlone) {
            watch = WideFactorisation<T>::run(systems, n_, k_, staged_.data(), window_.data(), factors);
        } else {
            in_window(int(k_));
        }
        return watch;
    }

    // Returns the largest magnitude in each solution.
    V finish(Factors<V> factors, V failure) const {
        V largest{};
        const auto in_window = [&](auto k) { largest = finish_narrow(n_, k, factors, failure); };
        if (k_ <= kMostInRegisters) {
            with_constant<kMostInRegisters>(k_, in_window);
        } else if constexpr (kAlone) {
            largest = finish_wide(n_, k_, factors, failure);
        } else {
            in_window(int(k_));
        }
        return largest;
    }

    void solve_sides(const Systems<V>& systems, int64_t matrix, Factors<V> factors, V failure,
                     V largest_diagonal, int threads) const {
        constexpr int64_t kAtOnce = kAlone ? kLanes<T> : 1;
        const int64_t grain = kElementsPerThread / (kLanes<T> * n_ * k_);
        parallel_claims(ceil_div(problem_.sides.count(), kAtOnce), grain, threads, [&](Claims claims) {
            const Buffer<Vec<T>> window(k_ + kStagedRows);
            claims.for_each([&](int64_t task) {
                if constexpr (kAlone) {
                    const Systems<Vec<T>> sides(problem_, problem_.sides, task * kAtOnce);
                    substitute(sides.moved_by(problem_.matrices, matrix), n_, k_, factors, failure,
                               largest_diagonal, window.data());
                } else {
                    substitute(systems.moved_by(problem_.sides, task), n_, k_, factors, failure,
                               largest_diagonal, window.data());
                }
            });
        });
    }

    const Problem& problem_;
    const int64_t n_, k_;
    const bool is_shared_;
    const Buffer<V> staged_, window_, lower_, pivots_, intermediate_;
};

template <class V>
void solve_matrices(const Problem& problem, int64_t first, int64_t count, int threads) {
    constexpr int64_t kAtOnce = Systems<V>::kMost;
    const int64_t tasks = ceil_div(count, kAtOnce);
    const int64_t grain = kElementsPerThread / (kAtOnce * problem.n * (problem.k() + problem.sides.count()));
    const bool by_sides = tasks < threads && tasks < problem.sides.count() / kLanes<ScalarOf<V>>;
    parallel_claims(tasks, grain, by_sides ? 1 : threads, [&](Claims claims) {
        const Solver<V> solver(problem);
        claims.for_each([&](int64_t task) { solver.solve(first + task * kAtOnce, by_sides ? threads : 1); });
    });
}

template <class T>
void solve_in(const Problem& problem, int threads) {
    const int64_t count = problem.matrices.count(), odd = count % kLanes<T>;
    const bool fills_up =
        odd >= kFewestInLanes && problem.n * (problem.k() + 1) <= kMostIdleBytes / kVectorBytes;
    const bool lanes_suit =
        problem.k() <= kMostInWindow && problem.sides.count() < std::min<int64_t>(count, 2 * kLanes<T>);
    const int64_t in_lanes = !lanes_suit ? 0 : fills_up ? count : count - odd;
    solve_matrices<Vec<T>>(problem, 0, in_lanes, threads);
    solve_matrices<T>(problem, in_lanes, count - in_lanes, threads);
}

}  // namespace
}  // namespace ascend_ops::band

using namespace ascend_ops;

CPU_ENTRY(cpu_solveh_banded) {
    Arguments arguments(description, data);
    const TensorView a = arguments.tensor(), b = arguments.tensor(), out = arguments.tensor();
    const bool upper = arguments.integer() != 0;
    const int64_t k = a.size(1) - 1;
    const View stored{a.data(), a.dtype(), a.stride(1), a.stride(0)};
    const View from_last_row{stored.from(k, 0).data, a.dtype(), a.stride(0) - a.stride(1), a.stride(0)};
    band::Problem problem{{upper ? from_last_row : stored,
                           {b.data(), b.dtype(), 0, b.stride(0)},
                           {out.data(), out.dtype(), 0, 1}},
                          out.size(0),
                          k,
                          {},
                          {}};
    for (int64_t axis = 1; axis < out.rank(); ++axis) {
        (a.stride(axis + 1) ? problem.matrices : problem.sides)
            .add_outer(out.size(axis), {a.stride(axis + 1), b.stride(axis), out.stride(axis)});
    }
    advise_huge_pages(out.data(), out.extent() * item_bytes(out.dtype()));
    return guarded([&] {
        (out.dtype() == Dtype::Float64 ? band::solve_in<double> : band::solve_in<float>)(problem, threads);
    });
}
