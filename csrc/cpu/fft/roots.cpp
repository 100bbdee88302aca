#include "roots.h"

namespace ascend_ops::fft {

Roots::Roots(int64_t n) : n_(n) {
    const int64_t steps = n / 2 + 1;
    while (int64_t(1) << 2 * fine_bits_ < steps) ++fine_bits_;
    const double step = M_PI_2 / double(n);
    for (int64_t i = 0; i < steps; i += int64_t(1) << fine_bits_) {
        coarse_.push_back({std::cos(i * step), std::sin(i * step)});
    }
    for (int64_t i = 0; i < int64_t(1) << fine_bits_; ++i) {
        const double half_sine = std::sin(i * step / 2);
        fine_less_one_.push_back({-2 * half_sine * half_sine, std::sin(i * step)});
    }
}

}  // namespace ascend_ops::fft
