// Reads and writes one signal, a vector of consecutive elements at a time. Either direction is presented as a
// forward transform: real values in, bins out. Pass these by value, so that their fields stay in registers.
#pragma once

#include <algorithm>
#include <cstdint>

#include "complex.h"
#include "job.h"
#include "stream.h"

namespace ascend_ops::fft {

// Edges and strided signals go lane by lane.
template <class T, bool Inverse>
class Source {
    static constexpr int L = kLanes<T>;

public:
    Source(const Job<T>& job, const BatchCursor<2>& position)
        : job_(&job), input_(job.input + position.offset(kInput)), window_(job.window), n_(job.n) {
        if (job.input_stride != (Inverse ? 2 : 1)) return;
        dense_ = Inverse ? std::min(job.available, (n_ + 1) / 2) : job.available;
    }

    // Returns values j to j + L - 1. Those from n on are zero.
    SIMD_INLINE Vec<T> read(int64_t j) const {
        if constexpr (Inverse) {
            if (j > 0 && j + L <= dense_) return fold<false>(j);
            if (j + L <= n_ && j > n_ - dense_) return fold<true>(n_ - j - (L - 1));
        } else if (__builtin_expect(j + L <= dense_, true)) {
            return window_ ? load(input_ + j) * load(window_ + j) : load(input_ + j);
        }
        return read_lanes(*job_, input_, j);
    }

    template <int Count>
    SIMD_INLINE void prefetch(int64_t j) const {
        constexpr int kParts = Inverse ? 2 : 1;
        const int64_t first = Inverse && 2 * j > n_ ? n_ - j - Count : j;
        if (first < dense_) Stream(input_, first * kParts).fetch<Count * kParts * sizeof(T)>();
    }

private:
    // Returns re - im of bins k to k + L - 1, or their re + im in reverse. Only one shuffle crosses 16-byte
    // blocks.
    template <bool Mirrored>
    SIMD_INLINE Vec<T> fold(int64_t k) const {
        constexpr int B = 16 / sizeof(T), H = B / 2;
        const Vec<T> a = load(input_ + 2 * k), b = load(input_ + 2 * k + L);
        const Vec<T> re = shuffle<L>(a, b, [](int i) { return i % B / H * L + i / B * B + i % H * 2; });
        const Vec<T> im = shuffle<L>(a, b, [](int i) { return i % B / H * L + i / B * B + i % H * 2 + 1; });
        const Vec<T> folded = Mirrored ? re + im : re - im;
        return shuffle<L>(folded, folded, [](int i) {
            const int bin = Mirrored ? L - 1 - i : i;
            return bin % (L / 2) / H * B + bin / (L / 2) * H + bin % H;
        });
    }

    static T value(const Job<T>& job, const T* input, int64_t j) {
        const int64_t index = Inverse && j < job.n ? std::min(j, job.n - j) : j;
        if (index >= job.available) return 0;
        const T* const element = input + index * job.input_stride;
        if (!Inverse) return job.window ? element[0] * job.window[j] : element[0];
        if (j == 0 || 2 * j == job.n) return element[0];
        return index == j ? element[0] - element[1] : element[0] + element[1];
    }

    template <class Value, int... Lane>
    static SIMD_INLINE Vec<T> gather(const Value& value_of, std::integer_sequence<int, Lane...>) {
        return Vec<T>{value_of(Lane)...};
    }

    __attribute__((noinline)) static Vec<T> read_lanes(const Job<T>& job, const T* input, int64_t j) {
        constexpr auto lanes = std::make_integer_sequence<int, L>();
        const int64_t n = job.n, stride = job.input_stride;
        const auto strided = [&](int64_t first, int64_t step, int part) {
            return gather([&](int lane) { return input[(first + lane * step) * stride + part]; }, lanes);
        };
        if constexpr (Inverse) {
            const int64_t complex_bins = std::min(job.available, (n + 1) / 2);
            if (j > 0 && j + L <= complex_bins) return strided(j, 1, 0) - strided(j, 1, 1);
            if (j + L <= n && j > n - complex_bins) return strided(n - j, -1, 0) + strided(n - j, -1, 1);
        } else if (j + L <= job.available && !job.window) {
            return strided(j, 1, 0);
        }
        const bool before_mirror = !Inverse || j >= n || j + L <= n - job.available + 1;
        if (j >= job.available && before_mirror) return Vec<T>{};
        return gather([&](int lane) { return value(job, input, j + lane); }, lanes);
    }

    const Job<T>* job_;
    const T *input_, *window_;
    int64_t n_;
    int64_t dense_ = 0;  // leading elements that whole vectors may be loaded from
};

// Takes bins k to k + L - 1 of the whole spectrum, all on one side of n / 2. Those past it are `Mirrored`:
// they are the conjugates of the ones to store.
template <class T, bool Inverse>
class Sink {
    static constexpr int L = kLanes<T>;

public:
    Sink(const Job<T>& job, const BatchCursor<2>& position)
        : output_(job.output + position.offset(kOutput)),
          stride_(job.output_stride),
          n_(job.n),
          scale_(job.scale) {}

    // The output must be contiguous.
    template <bool Mirrored>
    SIMD_INLINE void write_whole(int64_t k, ComplexVec<T> z) const {
        if constexpr (Inverse) {
            const Vec<T> im = z.im * scale_, scale = broadcast(scale_);
            const Vec<T> backward = reverse(multiply_add(z.re, scale, im));
            // There is no sample n.
            if (!Mirrored && __builtin_expect(k == 0, false)) {
                store_partial(output_ + n_ - (L - 1), backward, L - 1);
            } else {
                store(output_ + n_ - k - (L - 1), backward);
            }
            store(output_ + k, multiply_add(z.re, scale, -im));
        } else if constexpr (Mirrored) {
            store_interleaved_in_reverse(output_ + 2 * (n_ - k - (L - 1)),
                                         ComplexVec<T>{z.re * scale_, z.im * -scale_});
        } else {
            store_interleaved(output_ + 2 * k, z * broadcast(scale_));
        }
    }

    // Writes only lanes begin to end - 1. The output may have any stride.
    template <bool Mirrored>
    SIMD_INLINE void write(int64_t k, ComplexVec<T> z, int begin, int end) const {
        if (end - begin == L && stride_ == (Inverse ? 1 : 2)) return write_whole<Mirrored>(k, z);
        write_lanes(output_, stride_, n_, k, z.re * scale_, z.im * scale_, begin, end);
    }

    template <int Count>
    SIMD_INLINE void prefetch(int64_t k) const {
        constexpr int kParts = Inverse ? 1 : 2, kBytes = Count * kParts * sizeof(T);
        if (stride_ != kParts) return;
        if (Inverse || 2 * k < n_) Stream(output_, k * kParts).fetch<kBytes>();
        if (Inverse || 2 * k >= n_) Stream(output_, (n_ - k - Count) * kParts).fetch<kBytes>();
    }

    // Call this after the last write. The real bins get an imaginary part of exactly +0.
    void finish() const {
        if (Inverse) return;
        output_[1] = 0;
        if (n_ % 2 == 0) output_[n_ / 2 * stride_ + 1] = 0;
    }

private:
    __attribute__((noinline)) static void write_lanes(T* output, int64_t stride, int64_t n, int64_t first,
                                                      Vec<T> re, Vec<T> im, int begin, int end) {
        for (int lane = begin; lane < end; ++lane) {
            const int64_t k = first + lane;
            if constexpr (Inverse) {
                if (k > 0) output[(n - k) * stride] = re[lane] + im[lane];
                output[k * stride] = re[lane] - im[lane];
            } else {
                T* const bin = output + std::min(k, n - k) * stride;
                bin[0] = re[lane];
                bin[1] = 2 * k > n ? -im[lane] : im[lane];
            }
        }
    }

    T* output_;
    int64_t stride_, n_;
    T scale_;
};

}  // namespace ascend_ops::fft
