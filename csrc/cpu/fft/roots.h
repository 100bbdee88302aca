// Roots of unity: the source of every table.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "complex.h"

namespace ascend_ops::fft {

// exp(-2 pi i k / n) to about an ulp of double, exact on the axes, from O(sqrt n) sines. The phase is reduced
// to an eighth of a turn in integers, and what remains is the sum of a coarse and a fine tabulated angle.
class Roots {
public:
    explicit Roots(int64_t n);

    // 0 <= k < n
    template <class T>
    Complex<T> at(int64_t k) const {
        // n steps make a quarter turn. A chirp's phases look random, so nothing here may branch.
        const int64_t in_turn = 4 * k, in_half = std::min(in_turn, 4 * n_ - in_turn);
        const int64_t in_quarter = std::min(in_half, 2 * n_ - in_half),
                      steps = std::min(in_quarter, n_ - in_quarter);

        const Complex<double> coarse = coarse_[steps >> fine_bits_];
        const Complex<double> z = coarse + coarse * fine_less_one_[steps & ((int64_t(1) << fine_bits_) - 1)];
        const double parts[] = {z.re, z.im}, signs[] = {1, -1};
        const bool steep = steps != in_quarter;
        return {T(parts[steep] * signs[in_quarter != in_half]), T(parts[!steep] * signs[in_half == in_turn])};
    }

private:
    int64_t n_;
    int fine_bits_ = 0;
    std::vector<Complex<double>> coarse_, fine_less_one_;
};

// Bluestein's chirp: calls use(j, exp(-pi i j^2 / n)) for every j < n, in no set order.
template <class T, class Use>
void for_each_chirp(int64_t n, const Use& use) {
    const Roots roots(2 * n);
    const T mirror_sign = n % 2 ? -1 : 1;
    for (int64_t j = 0, square = 0; j <= n / 2; ++j) {
        const Complex<T> c = roots.at<T>(square);
        use(j, c);
        if (j > 0) use(n - j, c * mirror_sign);
        square += 2 * j + 1;
        square -= square >= 2 * n ? 2 * n : 0;
    }
}

template <class Element>
int64_t table_bytes(const std::vector<Element>& table) {
    return table.capacity() * sizeof(Element);
}

}  // namespace ascend_ops::fft
