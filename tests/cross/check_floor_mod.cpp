// Checks cpu_floor_mod against fmod and integer division.
#include <cmath>
#include <cstring>

#include "elementwise/api.h"
#include "half.h"
#include "operands.h"

using namespace ascend_ops;

template <class T>
bool is_remainder(T result, T a, T b) {
    if constexpr (std::is_integral_v<T>) {
        const T r = b == 0 ? a : b == T(-1) && std::is_signed_v<T> ? 0 : a % b;
        return result == (r != 0 && (r < T(0)) != (b < T(0)) ? T(r + b) : r);
    } else {
        const double divisor = convert<double>(b), r = std::fmod(convert<double>(a), divisor);
        if (std::isnan(r)) return std::isnan(convert<double>(result));
        const T expected = convert<T>(r == 0                     ? std::copysign(0, divisor)
                                      : (r < 0) != (divisor < 0) ? r + divisor
                                                                 : r);
        return std::memcmp(&result, &expected, sizeof(T)) == 0;
    }
}

template <class T>
void check_pair(Matrix<T>& a, Matrix<T>& b) {
    std::vector<T> out(a.rows * a.columns);
    CHECK(Call().matrix(a).matrix(b).tensor(out.data(), a.dtype).run(cpu_floor_mod, 2));
    for (int64_t i = 0; i < a.rows * a.columns; ++i) {
        CHECK(is_remainder(out[i], a(i / a.columns, i % a.columns), b(i / a.columns, i % a.columns)));
    }
}

template <class T>
void check(Dtype dtype) {
    for (const auto& [rows, columns] : kShapes) {
        auto as = in_every_layout<T>(dtype, rows, columns), bs = in_every_layout<T>(dtype, rows, columns);
        for (size_t i = 0; i < as.size(); ++i) {
            check_pair(as[i], bs[0]);
            check_pair(as[0], bs[i]);
        }
        // Random bits give floats huge quotients and integers tiny ones. Now the other way round.
        std::normal_distribution<double> normal;
        for (T& value : bs[0].values)
            value = convert<T>(std::is_integral_v<T> ? 1 + double(generator() % 100) : normal(generator));
        if constexpr (!std::is_integral_v<T>) {
            for (T& value : as[0].values) value = convert<T>(100 * normal(generator));
        }
        check_pair(as[0], bs[0]);
    }
}

int main() {
    check<Float16>(Dtype::Float16);
    check<BFloat16>(Dtype::BFloat16);
    check<float>(Dtype::Float32);
    check<double>(Dtype::Float64);
    check<int8_t>(Dtype::Int8);
    check<uint8_t>(Dtype::UInt8);
    check<int16_t>(Dtype::Int16);
    check<int32_t>(Dtype::Int32);
    check<int64_t>(Dtype::Int64);
}
