// Reads and writes one signal, a vector of consecutive elements at a time.
#pragma once

#include <algorithm>
#include <cstdint>

#include "complex.h"
#include "job.h"

namespace ascend_ops::fft {

// Presents either direction as a forward transform: real values in, bins out.
template <class T>
class Signal {
    static constexpr int L = kLanes<T>;

public:
    Signal(const Job<T>& job, const BatchCursor<2>& position)
        : job_(job),
          input_(job.input + position.offset(kInput)),
          output_(job.output + position.offset(kOutput)) {}

    // Values j to j + L - 1. Those from n on are zero.
    SIMD_INLINE Vec<T> read(int64_t j) const { return job_.inverse ? read_folded(j) : read_samples(j); }

    // Lanes begin to end - 1 of z are the bins from k + begin on, all within 0 to n / 2.
    SIMD_INLINE void write(int64_t k, ComplexVec<T> z, int begin, int end) const {
        z = z * broadcast(job_.scale);
        const bool whole = end - begin == L && k > 0 && 2 * (k + L - 1) < job_.n;
        if (whole && job_.inverse && job_.output_stride == 1) {
            store(output_ + k, z.re - z.im);
            store(output_ + job_.n - k - (L - 1), reverse(z.re + z.im));
        } else if (whole && !job_.inverse && job_.output_stride == 2) {
            store_interleaved(output_ + 2 * k, z);
        } else {
            write_lanes(k, z.re, z.im, begin, end);
        }
    }

private:
    SIMD_INLINE Vec<T> read_samples(int64_t j) const {
        if (j + L <= job_.available && job_.input_stride == 1) {
            return job_.window ? load(input_ + j) * load(job_.window + j) : load(input_ + j);
        }
        return j < job_.available ? read_lanes(j) : Vec<T>{};
    }

    SIMD_INLINE Vec<T> read_folded(int64_t j) const {
        const int64_t complex_bins = std::min(job_.available, (job_.n + 1) / 2), mirror = job_.n - j;
        if (job_.input_stride == 2 && j > 0 && j + L <= complex_bins) {
            const ComplexVec<T> bins = load_interleaved(input_ + 2 * j);
            return bins.re - bins.im;
        }
        if (job_.input_stride == 2 && mirror >= L && mirror < complex_bins) {
            const ComplexVec<T> bins = load_interleaved(input_ + 2 * (mirror - (L - 1)));
            return reverse(bins.re + bins.im);
        }
        const bool padding = mirror <= 0 || (j >= job_.available && mirror - (L - 1) >= job_.available);
        return padding ? Vec<T>{} : read_lanes(j);
    }

    T value(int64_t j) const {
        if (j >= job_.n) return 0;
        const int64_t index = job_.inverse ? std::min(j, job_.n - j) : j;
        if (index >= job_.available) return 0;
        const T* const element = input_ + index * job_.input_stride;
        if (!job_.inverse) return job_.window ? element[0] * job_.window[j] : element[0];
        if (is_real_bin(j)) return element[0];
        return index == j ? element[0] - element[1] : element[0] + element[1];
    }

    __attribute__((noinline)) Vec<T> read_lanes(int64_t j) const {
        Vec<T> values{};
        for (int lane = 0; lane < L; ++lane) values[lane] = value(j + lane);
        return values;
    }

    __attribute__((noinline)) void write_lanes(int64_t first, Vec<T> re, Vec<T> im, int begin,
                                               int end) const {
        for (int lane = begin; lane < end; ++lane) {
            const int64_t k = first + lane;
            T* const element = output_ + k * job_.output_stride;
            if (!job_.inverse) {
                element[0] = re[lane];
                element[1] = is_real_bin(k) ? 0 : im[lane];
            } else if (is_real_bin(k)) {
                element[0] = re[lane];
            } else {
                element[0] = re[lane] - im[lane];
                output_[(job_.n - k) * job_.output_stride] = re[lane] + im[lane];
            }
        }
    }

    bool is_real_bin(int64_t k) const { return k == 0 || 2 * k == job_.n; }

    const Job<T>& job_;
    const T* input_;
    T* output_;
};

}  // namespace ascend_ops::fft
