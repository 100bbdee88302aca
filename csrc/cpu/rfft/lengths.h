// How a length is cut into passes, and which lengths are cheap.
#pragma once

#include <cstdint>
#include <vector>

namespace ascend_ops::fft {

// The longest transform in a lane. Its slots fit 32 bits, and a matrix of such sides exceeds any memory.
constexpr int64_t kMaxLaneLength = 1 << 24;

// In ascending order, with repeats.
std::vector<int64_t> prime_factors(int64_t n);

// The passes of a complex FFT, first to last. No prime factor of n exceeds kMaxRadix.
std::vector<int> radices(int64_t n);

// Estimates of the cycles that a vector of transforms takes, good enough to rank alternatives.
// complex_cost is infinite for a length that passes cannot handle.
double complex_cost(int64_t n);
double real_cost(int64_t n);

// Whether a real transform should go through Bluestein's algorithm.
bool prefers_chirp(int64_t n);

// The cheapest length, at least `minimum`, for a complex FFT that may be padded.
int64_t fast_length(int64_t minimum);

// A signal as a matrix, for the four-step FFT.
struct Split {
    int64_t height, width;
    bool chirp;  // the matrix holds Bluestein's convolution and not the signal itself
    double cost;
};

Split cheapest_split(int64_t n, int lanes);

// Bluestein's convolution for a real signal: n samples in and n / 2 + 1 bins out must not wrap around.
constexpr int64_t min_chirp_length(int64_t n) { return n + n / 2; }

}  // namespace ascend_ops::fft
