// Checks cpu_ssbmv on small whole numbers, whose sums are exact, with NaN in the band's unused corner.
#include <algorithm>
#include <cmath>

#include "band/api.h"
#include "half.h"
#include "operands.h"

using namespace ascend_ops;

template <class T>
T small_number() {
    return convert<T>(double(generator() % 7) - 3);
}

template <class T>
void check_band(Matrix<T> a, bool upper, int64_t x_stride) {
    const int64_t n = a.columns, k = a.rows - 1;
    Matrix<T> x{a.dtype, 1, n, 0, x_stride}, y{a.dtype, 1, n, 0, 1}, out = y;
    std::generate(x.values.begin(), x.values.end(), small_number<T>);
    std::generate(y.values.begin(), y.values.end(), small_number<T>);
    std::fill(a.values.begin(), a.values.end(), convert<T>(NAN));
    std::vector<double> product(n);
    for (int64_t d = 0; d <= k; ++d) {
        for (int64_t j = 0; j + d < n; ++j) {
            const double value = convert<double>((upper ? a(k - d, j + d) : a(d, j)) = small_number<T>());
            product[j] += value * convert<double>(x(0, j + d));
            if (d > 0) product[j + d] += value * convert<double>(x(0, j));
        }
    }
    CHECK(
        Call().matrix(a).matrix(x).matrix(y).matrix(out).integer(upper).real(0.5).real(-2).run(cpu_ssbmv, 3));
    for (int64_t i = 0; i < n; ++i) {
        const T expected = convert<T>(0.5 * product[i] - 2 * convert<double>(y(0, i)));
        CHECK(convert<double>(out(0, i)) == convert<double>(expected));
    }
}

template <class T>
void check(Dtype dtype) {
    for (int64_t k : {0, 1, 2, 3, 4, 5, 7, 11, 17, 33, 131}) {
        for (int64_t n : {1, 3, 38, 161, 1101}) {
            for (bool upper : {true, false}) {
                check_band<T>({dtype, k + 1, n, n, 1}, upper, 1 + k % 2);
                check_band<T>({dtype, k + 1, n, 1, k + 1}, upper, 2 - k % 2);
                check_band<T>({dtype, k + 1, n, 3 * n, 3}, upper, 1);
            }
        }
    }
}

int main() {
    check<Float16>(Dtype::Float16);
    check<float>(Dtype::Float32);
    check<double>(Dtype::Float64);
}
