// The method is described with its plain version, in lapack_form.py.
#include <algorithm>
#include <cmath>
#include <limits>

#include "api.h"
#include "batch.h"
#include "buffer.h"
#include "parallel.h"
#include "problem.h"
#include "simd.h"
#include "unroll.h"

namespace ascend_ops::tsqr {
namespace {

constexpr int kSteps = 8;  // of the elimination, applied to the rest of the square at once
// Three fractions of a column's norm, in units of epsilon.
constexpr int kNoise = 8;         // the error of an element of R
constexpr int kRounding = 128;    // a pivot this near to the norm may be all of the column
constexpr int kDependent = 8192;  // with a smaller R_jj, rounding decides LAPACK's sign too
constexpr int64_t kElementsPerThread = 1 << 15;

template <class T>
class Replay {
public:
    Replay(int64_t rows, int64_t columns)
        : rows_(rows),
          rank_(std::min(rows, columns)),
          stride_(rank_ <= kSteps ? rank_ : round_up(rank_, kLanes<T>) + kLanes<T>),
          top_(rank_ * stride_),
          mixed_(rank_) {
        std::fill_n(top_.data(), rank_ * stride_, T(0));
    }

    // Returns false if only LAPACK itself can tell the signs.
    bool find_signs(const View& a, const View& r, T* signs) {
        a_ = a;
        r_ = r;
        zero_tails_ = 0;
        bool certain = true;
        read_square();
        for (int64_t first = 0; first < rank_; first += kSteps) {
            const int64_t end = std::min(first + kSteps, rank_);
            for (int64_t j = first; j < end; ++j) {
                const T sign = column(j)[j] < 0 ? -1 : 1;
                const bool kept = is_kept(j);
                signs[j] = kept ? sign : -sign;
                // LAPACK keeps a pivot of -0, which our factors may have flipped.
                const bool is_minus_zero = column(j)[j] == 0 && std::signbit(column(j)[j]);
                certain = certain && (kept ? !is_minus_zero : is_certain(j));
                eliminate(j, end, sign);
            }
            find_multiples(first);
            in_runs_of<kRegisters / 10>(
                end, rank_, [&](int64_t k, auto count) INLINED { update_columns<count>(k, first); });
        }
        return certain;
    }

private:
    static constexpr T kEpsilon = std::numeric_limits<T>::epsilon();

    static T square(T x) { return x * x; }

    T* column(int64_t j) const { return &top_[j * stride_]; }

    static T at(const View& matrix, int64_t i, int64_t j) {
        return static_cast<const T*>(matrix.data)[i * matrix.row_stride + j * matrix.column_stride];
    }
    T input(int64_t i, int64_t j) const { return at(a_, i, j); }
    T r(int64_t i, int64_t j) const { return at(r_, i, j); }

    void read_square() const {
        std::fill_n(mixed_.data(), rank_, T(0));
        if (rank_ > kSteps) return pack(a_, rank_, rank_, top_.data(), stride_);
        for (int64_t j = 0; j < rank_; ++j) {
            for (int64_t i = 0; i < rank_; ++i) column(j)[i] = input(i, j);
        }
    }

    bool has_zero_tail(int64_t j) const {
        for (int64_t i = rank_; i < rows_; ++i) {
            if (input(i, j) != 0) return false;
        }
        return true;
    }

    // Whether column j is sure to be zero below the diagonal, so that LAPACK reflects nothing.
    bool is_kept(int64_t j) {
        for (int64_t i = j + 1; i < rank_; ++i) {
            if (column(j)[i] != 0 || mixed_[i] != 0) return false;
        }
        while (zero_tails_ <= j && has_zero_tail(zero_tails_)) ++zero_tails_;
        return zero_tails_ > j;
    }

    // Whether LAPACK is sure to reflect column j, and to see a pivot of the same sign. Where its arithmetic
    // gives an exact zero, the errors of R leave a small number of either sign here.
    bool is_certain(int64_t j) const {
        const T diagonal = r(j, j);
        if (diagonal == 0) return true;
        // All sizes are relative to the diagonal element.
        const T inverse = 1 / diagonal;
        T norm_squared = 1;
        for (int64_t i = 0; i < j; ++i) norm_squared += square(r(i, j) * inverse);
        const auto is_above_noise = [&](int64_t i) {
            return square(column(j)[i] * inverse) > square(kNoise * kEpsilon) * norm_squared * mixed_[i];
        };
        const T pivot = column(j)[j];
        if (square(kDependent * kEpsilon) * norm_squared > 1 && input(j, j) != 0 && pivot != 0) return true;
        // LAPACK's builds differ on the sign of -0.
        if (mixed_[j] == 0 ? pivot == 0 && std::signbit(pivot) : !is_above_noise(j)) return false;
        if (std::abs(pivot) < diagonal * (1 - kRounding * kEpsilon)) return true;
        for (int64_t i = j + 1; i < rank_; ++i) {
            if (is_above_noise(i)) return true;
        }
        return false;
    }

    // Returns the multiple of column j that column k loses, given its element in row j.
    T change(int64_t j, int64_t k, T element) const {
        const auto [sign, divisor] = steps_[j % kSteps];
        return (element + sign * r(j, k)) / divisor;
    }

    // Applies step j to the columns of its own panel, which end at `end`.
    void eliminate(int64_t j, int64_t end, T sign) {
        const T* const factors = column(j);
        const T head = factors[j] + sign * r(j, j), divisor = head == 0 ? 1 : head, inverse = 1 / divisor;
        steps_[j % kSteps] = {sign, divisor};
        for (int64_t i = j + 1; i < rank_; ++i) mixed_[i] += square(factors[i] * inverse);
        for (int64_t k = j + 1; k < end; ++k) {
            T* __restrict const values = column(k);
            const T multiple = change(j, k, values[j]);
            for (int64_t i = j + 1; i < rank_; ++i) values[i] -= factors[i] * multiple;
        }
    }

    // Replaces the panel's rows of the later columns by the multiples that those lose. The inner loop runs
    // over columns, whose divisions do not wait for each other.
    void find_multiples(int64_t first) const {
        for (int64_t begin = first + kSteps; begin < rank_; begin += kSteps) {
            for (int64_t j = first; j < first + kSteps; ++j) {
                const Vec<T, kSteps> factors = load<T, kSteps>(column(j) + first);
                const auto row = lane_numbers<T, kSteps>() + T(first - j);
                for (int64_t k = begin; k < std::min(begin + kSteps, rank_); ++k) {
                    const Vec<T, kSteps> heads = load<T, kSteps>(column(k) + first);
                    const auto multiple = broadcast<T, kSteps>(change(j, k, column(k)[j]));
                    store(column(k) + first, row > 0    ? heads - factors * multiple
                                             : row == 0 ? multiple
                                                        : heads);
                }
            }
        }
    }

    // Applies a whole panel to Count later columns. The aligned vectors also cover finished rows and padding.
    template <int Count>
    SIMD_INLINE void update_columns(int64_t k, int64_t first) const {
        const int64_t rank = rank_, stride = stride_;
        const T* const factors = column(first);
        T* const values = column(k);
        Vec<T> multiples[Count][kSteps];
        UNROLLED for (int c = 0; c < Count; ++c) {
            UNROLLED for (int s = 0; s < kSteps; ++s) multiples[c][s] =
                broadcast(-values[c * stride + first + s]);
        }
        for (int64_t i = (first + kSteps) / kLanes<T> * kLanes<T>; i < rank; i += kLanes<T>) {
            Vec<T> sums[Count];
            UNROLLED for (int c = 0; c < Count; ++c) sums[c] = load(values + c * stride + i);
            UNROLLED for (int s = 0; s < kSteps; ++s) {
                const Vec<T> factor = load(factors + s * stride + i);
                UNROLLED for (int c = 0; c < Count; ++c) sums[c] =
                    multiply_add(multiples[c][s], factor, sums[c]);
            }
            UNROLLED for (int c = 0; c < Count; ++c) store(values + c * stride + i, sums[c]);
        }
    }

    struct Step {
        T sign, divisor;
    };

    const int64_t rows_, rank_, stride_;
    const Buffer<T> top_;
    const Buffer<T> mixed_;    // for each row, the sum of squares of the reflectors so far
    Step steps_[kSteps] = {};  // of the present panel
    View a_ = {}, r_ = {};
    int64_t zero_tails_ = 0;  // this many leading columns are known to be zero under the square
};

// GCC vectorises this loop only if the flag is as wide as a value.
template <class T>
bool all_finite(const T* values, int64_t count) {
    ElementOf<MaskOf<Vec<T>>> spoiled = 0;
    for (int64_t i = 0; i < count; ++i) spoiled |= !(std::abs(values[i]) <= std::numeric_limits<T>::max());
    return !spoiled;
}

template <class T>
void find_signs(Arguments arguments, int threads) {
    const TensorView a = arguments.tensor(), r = arguments.tensor();
    T* const signs = reinterpret_cast<T*>(arguments.tensor().data());
    bool* const unsure = reinterpret_cast<bool*>(arguments.tensor().data());
    const bool matches_lapack = arguments.integer();
    Batch<1> batch;
    for (int64_t axis = 2; axis < a.rank(); ++axis) batch.add_outer(a.size(axis), {a.stride(axis)});
    const int64_t count = batch.count(), rows = a.size(1), columns = a.size(0),
                  rank = std::min(rows, columns);
    parallel_ranges(count, kElementsPerThread / (rank * rank), threads, [&](int64_t entry, int64_t end) {
        Replay<T> replay(rows, columns);
        for (BatchCursor<1> cursor(batch, entry); entry < end; ++entry, cursor.next()) {
            char* const data = const_cast<char*>(a.data()) + cursor.offset() * sizeof(T);
            const View own_r = dense_matrix(r, kDtypeOf<T>, rank, columns).advanced(entry * rank * columns);
            bool sure = all_finite(static_cast<const T*>(own_r.data), rank * columns);
            std::fill_n(&signs[entry * rank], rank, T(1));
            if (sure && matches_lapack)
                sure = replay.find_signs({data, kDtypeOf<T>, a.stride(1), a.stride(0)}, own_r,
                                         &signs[entry * rank]);
            unsure[entry] = !sure;
        }
    });
}

template <class T>
void apply_signs(Arguments arguments, int threads) {
    const TensorView all_signs = arguments.tensor(), q = arguments.tensor(), r = arguments.tensor();
    const int64_t rows = q.size(1), rank = r.size(1), columns = r.size(0), count = all_signs.extent() / rank;
    const auto values = [](TensorView tensor) { return reinterpret_cast<T*>(tensor.data()); };
    const T* const signs = values(all_signs);
    parallel_ranges(count * columns, kElementsPerThread / rank, threads, [&](int64_t column, int64_t end) {
        for (int64_t entry = column / columns, j = column % columns; column < end; ++column) {
            T* const of_r = values(r) + column * rank;
            for (int64_t i = 0; i < std::min(j + 1, rank); ++i) of_r[i] *= signs[entry * rank + i];
            if (++j == columns) j = 0, ++entry;
        }
    });
    if (!q.data()) return;
    parallel_ranges(count * rank, kElementsPerThread / rows, threads, [&](int64_t column, int64_t end) {
        for (; column < end; ++column) {
            T* const of_q = values(q) + column * rows;
            const T sign = signs[column];
            for (int64_t i = 0; i < rows; ++i) of_q[i] *= sign;
        }
    });
}

}  // namespace
}  // namespace ascend_ops::tsqr

using namespace ascend_ops;

CPU_ENTRY(cpu_lapack_signs) {
    const Arguments arguments(description, data);
    const bool wide = Arguments(arguments).tensor().dtype() == Dtype::Float64;
    return guarded([&] { (wide ? tsqr::find_signs<double> : tsqr::find_signs<float>)(arguments, threads); });
}

CPU_ENTRY(cpu_apply_signs) {
    const Arguments arguments(description, data);
    const bool wide = Arguments(arguments).tensor().dtype() == Dtype::Float64;
    return guarded(
        [&] { (wide ? tsqr::apply_signs<double> : tsqr::apply_signs<float>)(arguments, threads); });
}
