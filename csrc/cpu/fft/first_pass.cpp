#include "first_pass.h"

#include "../unroll.h"
#include "butterfly.h"

namespace ascend_ops::fft {
namespace {

template <int Radix, class T, int Count>
NOT_INLINED void run(const Reading<T, Count>& from, int64_t count, const Slots<ComplexVec<T>>& slots,
                     ComplexVec<T>* data) {
    const auto pieces = from.pieces;
    const int64_t butterflies = slots.count() / Radix, stride = from.stride, step = from.step;
    const int64_t apart = butterflies * stride, ahead_bytes = from.ahead_stride * sizeof(T);
    const Vec<T> sign = broadcast(from.sign);
    for (int64_t transform = 0; transform < count; ++transform) {
        Stream ahead = from.ahead.after(transform * from.ahead_step * sizeof(T));
        const auto inputs = slots.in(data + transform * butterflies * Radix);
        for (int64_t j = 0; j < butterflies; ++j) {
            const int64_t first = transform * step + j * stride;
            ComplexVec<T>* const to = &inputs[j];
            butterfly<Radix>(legs_of(
                [&](int leg) INLINED {
                    ahead.fetch<sizeof *to>(ahead_bytes);
                    const ComplexVec<T> z = pieces.load(opaque(first + leg * apart));
                    return ComplexVec<T>{z.re, z.im * sign};
                },
                [&](int leg, ComplexVec<T> z) INLINED { to[leg] = z; }));
        }
    }
}

}  // namespace

template <class T, int Count>
bool run_first_pass(int radix, const Reading<T, Count>& from, int64_t count,
                    const Slots<ComplexVec<T>>& slots, ComplexVec<T>* data) {
    const auto with_radix = [&](auto constant) { run<constant>(from, count, slots, data); };
    if (with_one_of<2, 3, 4, 5, 6, 8, 9, 10, 12, 15>(radix, with_radix)) return true;
    run<1>(from, count, slots, data);
    return false;
}

template bool run_first_pass(int, const Reading<float, 2>&, int64_t, const Slots<ComplexVec<float>>&,
                             ComplexVec<float>*);
template bool run_first_pass(int, const Reading<double, 2>&, int64_t, const Slots<ComplexVec<double>>&,
                             ComplexVec<double>*);
#if VECTOR_BYTES == 64
template bool run_first_pass(int, const Reading<float, 4>&, int64_t, const Slots<ComplexVec<float>>&,
                             ComplexVec<float>*);
#endif

}  // namespace ascend_ops::fft
