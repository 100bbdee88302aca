// How a length is cut up, and what each way costs. A cost is an estimate in cycles, only ever used to rank
// alternatives, and infinite for one that cannot work.
#pragma once

#include <cstdint>
#include <vector>

namespace ascend_ops::fft {

// In ascending order, with repeats.
std::vector<int64_t> prime_factors(int64_t n);

// The passes of a complex FFT, first to last. No prime factor of n exceeds kMaxRadix.
std::vector<int> radices(int64_t n);

// The length of Bluestein's convolution for a real transform in a lane, or 0 if passes of its own are
// cheaper.
int64_t chirp_length(int64_t n);

// A signal as a matrix, for the four-step FFT.
struct Split {
    int64_t height, width;
    bool chirp;  // the matrix holds Bluestein's convolution and not the signal itself
    double cost;
};

Split cheapest_split(int64_t n, int lanes);

// For a vector of signals.
double across_lanes_cost(int64_t n);

// For one signal.
double interlaced_cost(int64_t n, int lanes);

}  // namespace ascend_ops::fft
