// The source and the sink of one signal, real or complex.
#pragma once

#include "one_signal.h"

namespace ascend_ops::fft {

// Like Source, for complex values.
template <class T>
class ComplexSource {
    static constexpr int L = kLanes<T>;

public:
    ComplexSource(const Job<T>& job, const BatchCursor<2>& position)
        : job_(&job),
          input_(job.input + position.offset(kInput)),
          dense_(job.input_stride == 2 ? job.available : 0),
          sign_(job.sign()) {}

    SIMD_INLINE ComplexVec<T> read(int64_t j) const {
        const ComplexVec<T> z = __builtin_expect(j + L <= dense_, true) ? load_interleaved(input_ + 2 * j)
                                                                        : read_lanes(*job_, input_, j);
        return {z.re, z.im * sign_};
    }

    template <int Count>
    SIMD_INLINE void prefetch(int64_t j) const {
        if (j < dense_) Stream(input_, 2 * j).fetch<2 * Count * sizeof(T)>();
    }

private:
    __attribute__((noinline)) static ComplexVec<T> read_lanes(const Job<T>& job, const T* input, int64_t j) {
        T pairs[2 * L] = {};
        for (int lane = 0; lane < std::min<int64_t>(L, job.available - j); ++lane) {
            std::memcpy(pairs + 2 * lane, input + (j + lane) * job.input_stride, 2 * sizeof(T));
        }
        return load_interleaved(pairs);
    }

    const Job<T>* job_;
    const T* input_;
    int64_t dense_;
    T sign_;
};

// Like Sink, but every bin is stored where it is.
template <class T>
class ComplexSink {
    static constexpr int L = kLanes<T>;

public:
    ComplexSink(const Job<T>& job, const BatchCursor<2>& position)
        : output_(job.output + position.offset(kOutput)),
          stride_(job.output_stride),
          scale_(job.scale),
          signed_scale_(job.scale * job.sign()) {}

    template <bool>
    SIMD_INLINE void write_whole(int64_t k, ComplexVec<T> z) const {
        store_interleaved(output_ + 2 * k, ComplexVec<T>{z.re * scale_, z.im * signed_scale_});
    }

    template <bool>
    SIMD_INLINE void write(int64_t k, ComplexVec<T> z, int begin, int end) const {
        if (end - begin == L && stride_ == 2) return write_whole<false>(k, z);
        write_lanes(output_ + k * stride_, stride_, z.re * scale_, z.im * signed_scale_, begin, end);
    }

    template <int Count>
    SIMD_INLINE void prefetch(int64_t k) const {
        if (stride_ == 2) Stream(output_, 2 * k).fetch<2 * Count * sizeof(T)>();
    }

    void finish() const {}

private:
    __attribute__((noinline)) static void write_lanes(T* bins, int64_t stride, Vec<T> re, Vec<T> im,
                                                      int begin, int end) {
        for (int lane = begin; lane < end; ++lane)
            bins[lane * stride] = re[lane], bins[lane * stride + 1] = im[lane];
    }

    T* output_;
    int64_t stride_;
    T scale_, signed_scale_;
};

// Calls body(source, sink).
template <bool IsComplex, class T, class Body>
SIMD_INLINE void with_ends(const Job<T>& job, const BatchCursor<2>& position, const Body& body) {
    if constexpr (IsComplex) {
        body(ComplexSource<T>(job, position), ComplexSink<T>(job, position));
    } else if (job.kind == Kind::FromHalf) {
        body(Source<T, true>(job, position), Sink<T, true>(job, position));
    } else {
        body(Source<T, false>(job, position), Sink<T, false>(job, position));
    }
}

}  // namespace ascend_ops::fft
