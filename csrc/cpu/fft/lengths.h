// The ways to factor a length, and their costs. A cost is an estimate in cycles, only ever used to rank
// alternatives, and infinite for one that cannot work.
#pragma once

#include <cstdint>
#include <vector>

namespace ascend_ops::fft {

// Returns the prime factors in ascending order, with repeats.
std::vector<int64_t> prime_factors(int64_t n);

// The smallest number whose powers are all the non-zero residues of an odd prime below 2^31.
int64_t primitive_root(int64_t prime);

// The passes of a complex FFT, first to last.
std::vector<int> radices(int64_t n);

// The cheapest length, at least `minimum`, for a complex FFT that may be padded.
int64_t fast_length(int64_t minimum);

// The length of the convolution that a butterfly of this radix is best done by, or 0 for none.
int64_t convolution_length(int radix);

// The length of the convolution in Rader's algorithm for real input, or 0 unless n is a prime best done that
// way.
int64_t rader_length(int64_t n);

// The complex vectors of scratch for the convolution that a large prime factor of n > 1 needs across the
// lanes.
int64_t convolution_work(int64_t n, bool is_complex);

// A signal as a matrix, for the four-step FFT.
struct Split {
    int64_t height, width;
    bool chirp;  // the matrix holds Bluestein's convolution and not the signal itself
    double cost;
};

Split cheapest_split(int64_t n, int lanes, bool is_complex);

// Returns the cost of a vector of signals.
double across_lanes_cost(int64_t n, bool is_complex);

// Returns the cost of a vector of signals that have `width` lanes each.
double interlaced_cost(int64_t n, int width, bool is_complex);

}  // namespace ascend_ops::fft
