// Checks cpu_tsqr against long-double arithmetic, at the boundaries of its methods.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "call.h"
#include "half.h"
#include "qr/api.h"

using namespace ascend_ops;

namespace {

struct Shape {
    int64_t count, rows, columns;
};

enum class Kind { Noise, ColumnMajor, Constant, MixedScales };

template <class Stored>
struct Factors {
    std::vector<Stored> q, r;
};

template <class Stored>
bool same_bits(const std::vector<Stored>& a, const std::vector<Stored>& b) {
    return std::memcmp(a.data(), b.data(), a.size() * sizeof(Stored)) == 0;
}

template <class Stored>
long double widen(Stored value) {
    return convert<Computed<Stored>>(value);
}

template <class Stored>
void check(Dtype dtype, long double bound, Shape shape, Kind kind) {
    const int64_t count = shape.count, rows = shape.rows, columns = shape.columns,
                  rank = std::min(rows, columns);
    const auto require = [&](bool holds, const char* what) {
        if (holds) return;
        std::printf("tsqr: %s fails for (%ld, %ld, %ld), dtype %d, kind %d\n", what, long(count), long(rows),
                    long(columns), int(dtype), int(kind));
        std::exit(1);
    };
    const int64_t row_stride = kind == Kind::ColumnMajor ? 1 : columns;
    const int64_t column_stride = kind == Kind::ColumnMajor ? rows : 1;
    std::mt19937 random(1);
    std::vector<Stored> a(count * rows * columns);
    for (size_t i = 0; i < a.size(); ++i) {
        const double scale = kind == Kind::MixedScales ? std::pow(1e30, int(i % columns % 3) - 1) : 1;
        a[i] = convert<Stored>(kind == Kind::Constant ? 0.7 : scale * (random() * 0x1p-31 - 1));
    }
    const auto factor = [&](bool want_q, int threads) {
        Factors<Stored> out{std::vector<Stored>(count * rows * rank),
                            std::vector<Stored>(count * rank * columns)};
        Call call;
        call.tensor(a.data(), dtype, {count, rows, columns}, {rows * columns, row_stride, column_stride});
        call.tensor(nullptr, dtype)
            .tensor(want_q ? out.q.data() : nullptr, dtype, {count, rows, rank}, {rows * rank, rank, 1});
        call.tensor(out.r.data(), dtype, {count, rank, columns}, {rank * columns, columns, 1}).integer(0);
        require(call.run(cpu_tsqr, threads), "the call");
        return out;
    };
    const Factors<Stored> out = factor(true, 1), threaded = factor(true, 3);
    require(same_bits(out.q, threaded.q) && same_bits(out.r, threaded.r), "equality across thread counts");
    require(same_bits(out.r, factor(false, 2).r), "equality of R without Q");

    // Products with a few columns, evenly spread, keep the check quick under emulation.
    const int64_t step = columns / 4 + 1;
    for (int64_t entry = 0; entry < count; ++entry) {
        const auto q = [&](int64_t i, int64_t j) { return widen(out.q[(entry * rows + i) * rank + j]); };
        const auto r = [&](int64_t i, int64_t j) { return widen(out.r[(entry * rank + i) * columns + j]); };
        for (int64_t j = 0; j < rank; ++j) {
            require(r(j, j) >= 0, "the diagonal's sign");
            for (int64_t i = j + 1; i < rank; ++i) require(r(i, j) == 0, "triangularity");
            for (int64_t k = rank - 1; k >= 0; k -= step) {
                long double product = 0;
                for (int64_t i = 0; i < rows; ++i) product += q(i, j) * q(i, k);
                require(std::abs(product - (j == k)) <= bound, "orthogonality");
            }
        }
        for (int64_t j = columns - 1; j >= 0; j -= step) {
            long double error = 0, norm = 0;
            for (int64_t i = 0; i < rows; ++i) {
                long double value = widen(a[entry * rows * columns + i * row_stride + j * column_stride]);
                norm += value * value;
                for (int64_t k = 0; k < rank; ++k) value -= q(i, k) * r(k, j);
                error += value * value;
            }
            require(error <= bound * bound * norm, "the residual");
        }
    }
}

}  // namespace

int main() {
    const Shape shapes[] = {{1, 1, 1},    {137, 3, 3},   {19, 40, 7},   {9, 6, 21},    {1, 23, 23},
                            {1, 30, 61},  {2, 1, 3500},  {2, 37, 411},  {1, 9001, 1},  {1, 17001, 2},
                            {3, 3001, 3}, {1, 12288, 6}, {2, 2500, 29}, {1, 1024, 16}, {1, 530, 77}};
    for (const Shape shape : shapes) {
        for (const Kind kind : {Kind::Noise, Kind::ColumnMajor, Kind::Constant, Kind::MixedScales}) {
            check<float>(Dtype::Float32, 5e-6, shape, kind);
        }
        check<double>(Dtype::Float64, 1e-13, shape, Kind::Noise);
        check<double>(Dtype::Float64, 1e-13, shape, Kind::Constant);
        check<Float16>(Dtype::Float16, 0x1p-10, shape, Kind::Noise);
        check<BFloat16>(Dtype::BFloat16, 0x1p-7, shape, Kind::ColumnMajor);
    }
    // Pivots in more than one block; and reflectors that have to be made twice.
    check<float>(Dtype::Float32, 5e-6, {1, 521, 530}, Kind::Noise);
    check<BFloat16>(Dtype::BFloat16, 0x1p-7, {1, 220001, 5}, Kind::Noise);
    std::puts("tsqr: ok");
}
