// Checks cpu_solveh_banded on systems whose solutions are small whole numbers.
#include <cmath>

#include "band/api.h"
#include "operands.h"

using namespace ascend_ops;

template <class T>
void check_systems(Dtype dtype, int64_t count, int64_t n, int64_t k) {
    const auto small_number = [] { return T(generator() % 7) - 3; };
    std::vector<T> a(count * (k + 1) * n, NAN), b(count * n), expected(count * n), x(count * n);
    for (T& value : expected) value = small_number();
    for (int64_t row = 0; row < count * n; ++row) {
        for (int64_t d = 0, j = row % n; d <= k && j + d < n; ++d) {
            const T value = a[(row / n * (k + 1) + d) * n + j] = d ? small_number() : T(8 * k + 1);
            b[row] += value * expected[row + d];
            if (d > 0) b[row + d] += value * expected[row];
        }
    }
    Call call;
    call.tensor(a.data(), dtype, {count, k + 1, n}, {(k + 1) * n, n, 1});
    call.tensor(b.data(), dtype, {count, n}, {n, 1}).tensor(x.data(), dtype, {count, n}, {n, 1});
    CHECK(call.integer(false).run(cpu_solveh_banded, 3));
    for (int64_t i = 0; i < count * n; ++i)
        CHECK(std::abs(x[i] - expected[i]) < (sizeof(T) == 4 ? 1e-5 : 1e-13));
}

int main() {
    for (const int64_t k : {0, 1, 2, 3, 4, 5, 8, 17, 33}) {
        for (const int64_t n : {k + 1, k + 2, k + 130, k + 301}) {
            check_systems<float>(Dtype::Float32, 5, n, k);
            check_systems<double>(Dtype::Float64, 5, n, k);
        }
    }
}
