#include "lengths.h"

#include <algorithm>
#include <cmath>

#include "../parallel.h"
#include "pass.h"
#include "plan_cache.h"

namespace ascend_ops::fft {
namespace {

// The longest transform in a lane. Its slots fit 32 bits, and a matrix with such sides exceeds any memory.
constexpr int64_t kMaxLaneLength = 1 << 22;

// A longer signal is worth sharing among threads, which only the split driver can do.
constexpr int64_t kMaxInterlacedLength = 1 << 16;

// The cost of reading, multiplying and writing a complex vector.
constexpr double kMoveCost = 2.5;

// What a complex vector costs more in a butterfly that does not fit the registers.
constexpr double kSpillCost = 0.8;

// No smaller prime gains from a convolution.
constexpr int kLeastConvolvedRadix = 37;

double convolution_cost(int64_t length);

// Returns the cost of a prime radix's plain sums, for one complex vector.
double summed_cost(int radix) { return radix > kMaxSummedRadix ? INFINITY : 0.7 + 0.52 * radix; }

// Returns the cost of a pass for one complex vector.
double pass_cost(int radix) {
    if (const int64_t length = convolution_length(radix)) return convolution_cost(length) / radix;
    if (radix == 7 || radix == 11 || radix == 13 || radix > 15) return summed_cost(radix);
    if (radix == 2) return 2.1;  // its loop's bookkeeping shows, so 4 x 4 is faster than 8 x 2
    return 1.2 + 0.8 * std::log2(radix) + (2 * radix > kRegisters ? kSpillCost : 0);
}

// Calls use(radix) for the passes that take the factors 2, 3 and 5 out of n, and returns what is left.
template <class Use>
int64_t for_each_later_radix(int64_t n, const Use& use) {
    for (const int radix : {8, 6, 5, 4, 3, 2}) {
        for (; n % radix == 0; n /= radix) use(radix);
    }
    return n;
}

// Returns the cost of cache misses for one complex vector out of `count`. It grows with every doubling past
// the size of a cache.
double miss_cost(int64_t count) {
    const auto doublings_past = [&](double bytes) {
        return std::max(0.0, std::log2(2 * kVectorBytes * count / bytes));
    };
    return doublings_past(16 << 10) + 3 * doublings_past(256 << 10);
}

double complex_cost(int64_t n) {
    double cost = miss_cost(n);
    for (const int radix : radices(n)) cost += pass_cost(radix);
    return cost * n;
}

double convolution_cost(int64_t length) {
    return 2 * complex_cost(length) + (3 * kMoveCost + miss_cost(2 * length)) * length;
}

double direct_cost(int64_t n) {
    if (n == 1) return 0;
    if (n % 2 == 0) return complex_cost(n / 2) + kMoveCost * n / 2;
    const int64_t radix = prime_factors(n).back(), span = n / radix;

    return (radix / 2 + 1) * (complex_cost(span) + 2 * kMoveCost * span) +
           (span / 2 + 1) * radix * (pass_cost(radix) + miss_cost(n));
}

double real_cost(int64_t n) {
    const int64_t length = rader_length(n);
    return length ? convolution_cost(length) : direct_cost(n);
}

// Returns the cost of the groups of `count` transforms, each costing `cost` and moving `length` complex
// vectors in and out.
double step_cost(int64_t count, int lanes, double cost, int64_t length) {
    return ceil_div(count, lanes) * (200 + cost + 6 * kMoveCost * length);
}

Split direct_split(int64_t height, int64_t width, int lanes, bool is_complex) {
    const double columns = is_complex ? step_cost(width, lanes, complex_cost(height), height)
                                      : step_cost(width, lanes, real_cost(height), height / 2);
    const double rows = step_cost(is_complex ? height : height / 2 + 1, lanes, complex_cost(width), width);
    return {height, width, false, columns + rows};
}

Split chirp_split(int64_t height, int64_t width, int lanes) {
    // Tables that are too large to keep are made in every call, which takes as long as four more transforms.
    const bool is_kept = 3 * height * width * kVectorBytes / lanes <= kPlanCacheBytes;
    return {height, width, true, (is_kept ? 2 : 6) * direct_split(height, width, lanes, true).cost};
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

int64_t primitive_root(int64_t prime) {
    const std::vector<int64_t> factors = prime_factors(prime - 1);
    for (int64_t root = 2;; ++root) {
        const auto has_shorter_cycle = [&](int64_t factor) {
            int64_t power = 1, square = root;
            for (int64_t exponent = (prime - 1) / factor; exponent > 0; exponent /= 2) {
                if (exponent % 2) power = power * square % prime;
                square = square * square % prime;
            }
            return power == 1;
        };
        if (std::none_of(factors.begin(), factors.end(), has_shorter_cycle)) return root;
    }
}

// The first pass needs no twiddles, so it may have a larger radix. The largest of the others goes last, where
// it may be joined with the writing.
std::vector<int> radices(int64_t n) {
    int first = 1;
    double least = INFINITY;
    for (const int radix : {8, 5, 4, 15, 12, 10, 9, 6, 3, 2}) {
        if (n % radix != 0) continue;
        double cost = pass_cost(radix);
        for_each_later_radix(n / radix, [&](int later) { cost += pass_cost(later); });
        if (cost < least - 1e-6) first = radix, least = cost;
    }
    std::vector<int> passes;
    const int64_t rough = for_each_later_radix(n / first, [&](int later) { passes.push_back(later); });
    for (const int64_t prime : prime_factors(rough)) passes.push_back(int(prime));
    if (first > 1) passes.push_back(first);
    std::reverse(passes.begin(), passes.end());
    return passes;
}

int64_t fast_length(int64_t minimum) {
    int64_t best = 0;
    double best_cost = INFINITY;
    for (const int64_t odd : {1, 3, 5, 7, 9, 15, 25, 27, 45, 75, 125}) {
        int64_t length = odd;
        while (length < minimum) length *= 2;
        // At a long power of two, the slots of neighbouring inputs compete for the same cache sets.
        const double conflicts = odd == 1 && length * 2 * kVectorBytes > (32 << 10) ? 1.25 : 1;
        const double cost = conflicts * complex_cost(length) + kMoveCost * length;
        if (cost < best_cost) {
            best = length;
            best_cost = cost;
        }
    }
    return best;
}

int64_t convolution_length(int radix) {
    if (radix < kLeastConvolvedRadix) return 0;
    int64_t length = fast_length(2 * int64_t(radix) - 1);
    const bool nests = prime_factors(radix - 1).back() >= kLeastConvolvedRadix;
    if (!nests && convolution_cost(radix - 1) < convolution_cost(length)) length = radix - 1;
    return convolution_cost(length) < radix * summed_cost(radix) ? length : 0;
}

int64_t rader_length(int64_t n) {
    if (n < 3 || prime_factors(n).size() > 1) return 0;
    const int64_t length = fast_length(n - 2);
    return convolution_cost(length) < direct_cost(n) ? length : 0;
}

int64_t convolution_work(int64_t n, bool is_complex) {
    if (const int64_t length = is_complex ? 0 : rader_length(n)) return 2 * length;
    const int64_t prime = prime_factors(n).back();
    return prime > kMaxLaneLength ? 2 * prime : convolution_length(int(prime));
}

Split cheapest_split(int64_t n, int lanes, bool is_complex) {
    Split best{0, 0, false, INFINITY};
    const auto consider = [&](const Split& split) { best = split.cost < best.cost ? split : best; };
    for (int64_t side = 1; side * side <= n; ++side) {
        if (n % side != 0 || n / side > kMaxLaneLength) continue;
        consider(direct_split(side, n / side, lanes, is_complex));
        consider(direct_split(n / side, side, lanes, is_complex));
    }
    // A convolution as long as the samples and the bins together, less one, does not wrap around.
    const int64_t padded = is_complex ? 2 * n - 1 : n + n / 2;
    const double widest = std::min<double>(2 * std::sqrt(padded) + lanes, kMaxLaneLength);
    for (int64_t width = lanes; width <= widest; width *= 2) {
        const int64_t height = ceil_div(padded, width);
        if (height <= kMaxLaneLength) consider(chirp_split(fast_length(height), width, lanes));
    }
    return best;
}

double across_lanes_cost(int64_t n, bool is_complex) {
    if (n > kMaxLaneLength) return INFINITY;
    if (is_complex) return 50 + complex_cost(n) + (9 + 4 * miss_cost(n)) * n;
    return 50 + real_cost(n) + (5.5 + 2 * miss_cost(n / 2)) * n;
}

double interlaced_cost(int64_t n, int width, bool is_complex) {
    const int64_t step = is_complex ? width : 2 * width, rows = n / step;
    if (n % step != 0 || rows < width || n > kMaxInterlacedLength) return INFINITY;
    const double join = (is_complex ? 8 : 11) * round_up(rows, width);
    // The input and the output share the cache with the work.
    return complex_cost(rows) + miss_cost(3 * rows) * rows + join;
}

}  // namespace ascend_ops::fft
