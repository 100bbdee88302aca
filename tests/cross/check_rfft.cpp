// Checks some bins of rfft against sums in long double, and every sample of irfft by the round trip.
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "call.h"
#include "fft/api.h"

using namespace ascend_ops;
using Exact = std::complex<long double>;

struct Case {
    int64_t signals, n, length;  // `length` samples are padded to n
    bool columns;
};

void require(bool holds, const char* what, const Case& c) {
    if (holds) return;
    std::printf("rfft: %s fails for %lld signals, n = %lld, length %lld, columns %d\n", what,
                (long long)c.signals, (long long)c.n, (long long)c.length, c.columns);
    std::exit(1);
}

std::vector<Exact> roots_of_unity(int64_t n) {
    const long double angle = -2 * std::acos(-1.0L) / n;
    const Exact step = std::polar(1.0L, angle);
    std::vector<Exact> roots(n);
    for (int64_t k = 0; k < n; ++k)
        roots[k] = k % 64 == 0 ? std::polar(1.0L, k * angle) : roots[k - 1] * step;
    return roots;
}

template <class T>
void check(const Case& c, Dtype dtype, double bound, const std::vector<Exact>& roots) {
    const int64_t n = c.n, bins = n / 2 + 1;
    const auto at = [&](int64_t signal, int64_t j, int64_t size) {
        return c.columns ? j * c.signals + signal : signal * size + j;
    };
    const auto run = [&](bool from_half, const void* input, int64_t inputs, const T* window, void* output,
                         int64_t outputs, double scale) {
        Call call;
        const auto add = [&](const void* data, int64_t size) {
            c.columns ? call.tensor(data, dtype, {size, c.signals}, {c.signals, 1})
                      : call.tensor(data, dtype, {c.signals, size}, {size, 1});
        };
        add(input, inputs);
        call.tensor(window, dtype);
        add(output, outputs);
        call.integer(!from_half).integer(1).integer(2 + from_half).integer(c.columns).integer(n);
        return call.real(scale).run(cpu_fft, 3);
    };
    std::mt19937 random(n);
    std::uniform_real_distribution<T> noise(-1, 1);
    std::vector<T> x(c.signals * c.length), window(n), back(c.signals * n, NAN);
    for (T& value : x) value = noise(random);
    for (T& value : window) value = noise(random);
    std::vector<std::complex<T>> spectrum(c.signals * bins, T(NAN));
    const auto sample = [&](int64_t signal, int64_t j) {
        return j < c.length ? x[at(signal, j, c.length)] * window[j] : 0;
    };

    require(run(false, x.data(), c.length, window.data(), spectrum.data(), bins, 2), "rfft", c);
    for (const int64_t k : {int64_t(0), n / 2, n / 3, int64_t(random() % bins)}) {
        const int64_t signal = random() % c.signals;
        Exact sum = 0;
        for (int64_t j = 0; j < c.length; ++j) sum += roots[j * k % n] * (2.0L * sample(signal, j));
        const Exact bin = spectrum[at(signal, k, bins)];
        require(std::abs(bin - sum) <= bound * std::sqrt(c.length), "a bin", c);
        require(2 * k % n != 0 || bin.imag() == 0, "a real bin", c);
    }

    require(run(true, spectrum.data(), bins, nullptr, back.data(), n, 0.5 / n), "irfft", c);
    for (int64_t signal = 0; signal < c.signals; ++signal) {
        for (int64_t j = 0; j < n; ++j) {
            require(std::abs(back[at(signal, j, n)] - sample(signal, j)) <= bound, "the round trip", c);
        }
    }
}

int main() {
    std::vector<int64_t> lengths{101,  127,  128,  134,  206,  225,   309,  400,
                                 1000, 1009, 1024, 2310, 4099, 40009, 69120};
    for (int64_t n = 1; n <= 40; ++n) lengths.push_back(n);
    for (const int64_t n : lengths) {
        const std::vector<Exact> roots = roots_of_unity(n);
        const int64_t many = n < 5000 ? 19 : 2;
        for (const Case& c : {Case{1, n, n, false}, Case{many, n, n, false}, Case{many, n, n, true},
                              Case{2, n, n / 3 + 1, false}}) {
            check<float>(c, Dtype::Float32, 2e-6, roots);
            check<double>(c, Dtype::Float64, 1e-14, roots);
        }
    }
    std::puts("rfft: ok");
}
