#include "lengths.h"

#include <algorithm>
#include <cmath>

#include "../parallel.h"
#include "pass.h"

namespace ascend_ops::fft {
namespace {

// Cycles for one element.
double pass_cost(int radix) {
    switch (radix) {
        case 2:
            return 2.2;
        case 3:
            return 2.4;
        case 4:
            return 2.6;
        case 5:
            return 3.3;
        case 8:
            return 3.8;
        default:
            return 1.2 + 0.52 * radix;
    }
}

constexpr double kMoveCost = 2.5;  // an element read, multiplied and written

double direct_cost(int64_t n) {
    if (n % 2 == 0) return complex_cost(n / 2) + kMoveCost * n / 2;
    if (n == 1) return 0;
    const int64_t radix = prime_factors(n).back(), span = n / radix;
    if (radix > kMaxRadix) return INFINITY;
    return (radix / 2 + 1) * (complex_cost(span) + 2 * kMoveCost * span) +
           (span / 2 + 1) * radix * pass_cost(radix);
}

double chirp_cost(int64_t n) {
    const int64_t length = fast_length(min_chirp_length(n));
    return 2 * complex_cost(length) + 3 * kMoveCost * length;
}

// Reading and writing a group of `length` elements and starting its passes.
double group_cost(int64_t length) { return 100 + 3 * kMoveCost * length; }

Split direct_split(int64_t height, int64_t width, int lanes) {
    const double columns = ceil_div(width, lanes) * (real_cost(height) + group_cost(height / 2));
    const double rows = ceil_div(height / 2 + 1, lanes) * (complex_cost(width) + group_cost(width));
    return {height, width, false, columns + rows};
}

Split chirp_split(int64_t height, int64_t width, int lanes) {
    const double columns = ceil_div(width, lanes) * (complex_cost(height) + group_cost(height));
    const double rows = ceil_div(height, lanes) * (complex_cost(width) + group_cost(width));
    return {height, width, true, 2 * (columns + rows)};
}

}  // namespace

std::vector<int64_t> prime_factors(int64_t n) {
    std::vector<int64_t> factors;
    for (int64_t p = 2; p * p <= n; p += 1 + p % 2) {
        for (; n % p == 0; n /= p) factors.push_back(p);
    }
    if (n > 1) factors.push_back(n);
    return factors;
}

// Large radices go first, since the first pass needs no twiddles.
std::vector<int> radices(int64_t n) {
    std::vector<int> passes;
    int twos = __builtin_ctzll(n);
    n >>= twos;
    for (; twos >= 3 && twos != 4; twos -= 3) passes.push_back(8);
    for (; twos >= 2; twos -= 2) passes.push_back(4);
    if (twos == 1) passes.push_back(2);
    for (const int64_t factor : prime_factors(n)) passes.push_back(int(factor));
    std::sort(passes.rbegin(), passes.rend());
    return passes;
}

double complex_cost(int64_t n) {
    if (n > 1 && prime_factors(n).back() > kMaxRadix) return INFINITY;
    double cost = 0;
    for (const int radix : radices(n)) cost += pass_cost(radix) * n;
    const double bytes = 2.0 * kVectorBytes * n;
    const auto levels_past = [&](double cache_bytes) {
        return std::max(0.0, std::log2(bytes / cache_bytes));
    };
    return cost + n * (levels_past(16 << 10) + 3 * levels_past(256 << 10));
}

double real_cost(int64_t n) { return std::min(direct_cost(n), chirp_cost(n)); }

bool prefers_chirp(int64_t n) { return chirp_cost(n) < direct_cost(n); }

int64_t fast_length(int64_t minimum) {
    int64_t best = 0;
    double best_cost = INFINITY;
    for (const int64_t odd : {1, 3, 5, 7, 9, 15, 25, 27, 45, 75, 125}) {
        int64_t length = odd;
        while (length < minimum) length *= 2;
        const double cost = complex_cost(length) + kMoveCost * length;
        if (cost < best_cost) best = length, best_cost = cost;
    }
    return best;
}

Split cheapest_split(int64_t n, int lanes) {
    Split best{0, 0, false, INFINITY};
    const auto consider = [&](const Split& split) { best = split.cost < best.cost ? split : best; };
    for (int64_t side = 1; side * side <= n; ++side) {
        if (n % side != 0 || n / side > kMaxLaneLength) continue;
        consider(direct_split(side, n / side, lanes));
        consider(direct_split(n / side, side, lanes));
    }
    const int64_t padded = min_chirp_length(n);
    for (int64_t width = lanes; width <= kMaxLaneLength && width * width <= 4 * padded + lanes * lanes;
         width *= 2) {
        if (width * kMaxLaneLength >= padded)
            consider(chirp_split(fast_length(ceil_div(padded, width)), width, lanes));
    }
    return best;
}

}  // namespace ascend_ops::fft
