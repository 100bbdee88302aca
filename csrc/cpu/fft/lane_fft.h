// The complex FFT of a different signal in every lane.
#pragma once

#include <cstdint>
#include <vector>

#include "../buffer.h"
#include "../unroll.h"
#include "butterfly.h"
#include "first_pass.h"
#include "lengths.h"
#include "pass.h"
#include "plan_cache.h"
#include "roots.h"
#include "slab.h"
#include "slots.h"

namespace ascend_ops::fft {

// Returns how many vectors of short signals go through each pass together, so that its loops are long enough.
template <class T>
int64_t groups_in_a_block(int64_t work_length) {
    return 1 + ((6 << 10) / sizeof(ComplexVec<T>) - 1) / work_length;
}

// Works in place. The caller puts the input in digit-reversed order, which costs nothing extra because an
// element is a whole cache line or close to it. The output is in natural order.
template <class T>
class LaneFft final : public Plan {
public:
    static std::unique_ptr<const LaneFft> make(int64_t n) { return std::make_unique<LaneFft>(n); }
    static std::unique_ptr<const LaneFft> make(Slab slab) { return std::make_unique<LaneFft>(slab); }

    explicit LaneFft(int64_t length);

    // Transforms a slab as one signal, whose elements are in the order of memory. Only run() can do that.
    explicit LaneFft(Slab slab);

    int64_t length() const { return slots_.count(); }
    int64_t work_length() const { return length(); }

    const Slots<ComplexVec<T>>& slots() const { return slots_; }
    Inputs<ComplexVec<T>> inputs(ComplexVec<T>* data) const { return slots_.in(data); }

    void run(ComplexVec<T>* data) const { run_passes(data, length(), 0, passes_.size()); }

    // Transforms `count` sets of inputs, which the first pass takes straight into its registers. They come
    // from a Reading, or from load(transform, j). The spectra are left one after another in `data`. Several
    // must fit the first-level cache together.
    template <class From>
    SIMD_INLINE void run_from(const From& from, int64_t count, ComplexVec<T>* data) const {
        run_passes(data, count * length(), first_pass(from, count, data), passes_.size());
    }

    // Like run_from, but the last pass also gives its outputs to store(transform, k, z).
    template <class From, class Store>
    SIMD_INLINE void run_between(const From& from, const Store& store, int64_t count,
                                 ComplexVec<T>* data) const {
        const size_t done = first_pass(from, count, data), all = passes_.size();
        with_joined_radix(done < all ? passes_.back().radix() : 1, [&](auto radix) {
            run_passes(data, count * length(), done, all - (radix > 1));
            last_pass<radix>(store, count, data);
        });
    }

    // Returns the factors by which a spectrum is multiplied for a cyclic convolution with `taps`. They
    // include the scale of the inverse.
    std::vector<Complex<T>> filter(const std::vector<Complex<T>>& taps) const;

    int64_t bytes() const override {
        int64_t total = slots_.bytes();
        for (const Pass<T>& pass : passes_) total += pass.bytes();
        return total;
    }

private:
    static constexpr int64_t kCachedElements = (16 << 10) / sizeof(ComplexVec<T>);

    // Adds the passes and the slots of an axis outside those that make up `columns` elements.
    void add_axis(int64_t size, int64_t columns, bool is_transformed);

    // Only the commonest radices are compiled for each caller. The others get 1: a pass that only copies.
    template <class Body>
    static SIMD_INLINE void with_joined_radix(int radix, const Body& body) {
        if (!with_one_of<4, 5, 8>(radix, body)) body(std::integral_constant<int, 1>());
    }

    // Both forms return how many passes they have done.
    template <int Count>
    size_t first_pass(const Reading<T, Count>& from, int64_t count, ComplexVec<T>* data) const {
        return run_first_pass(first_radix(), from, count, slots_, data);
    }

    template <class Load>
    SIMD_INLINE size_t first_pass(const Load load, int64_t count, ComplexVec<T>* data) const {
        size_t done = 0;
        with_joined_radix(first_radix(), [&](auto radix) INLINED {
            const int64_t step = length() / radix;
            for (int64_t transform = 0; transform < count; ++transform) {
                const auto slots = inputs(data + transform * step * radix);
                for (int64_t j = 0; j < step; ++j) {
                    ComplexVec<T>* const to = &slots[j];
                    butterfly<radix>(legs_of([&](int leg)
                                                 INLINED { return load(transform, opaque(j + leg * step)); },
                                             [&](int leg, ComplexVec<T> z) INLINED { to[leg] = z; }));
                }
            }
            done = radix > 1;
        });
        return done;
    }

    int first_radix() const { return passes_.empty() ? 1 : passes_[0].radix(); }

    template <int Radix, class Store>
    NOT_INLINED void last_pass(const Store& given, int64_t count, const ComplexVec<T>* data) const {
        const Store store = given;
        const int64_t span = length() / Radix;
        for (int64_t transform = 0; transform < count; ++transform, data += span * Radix) {
            const Complex<T>* twiddles = Radix > 1 ? passes_.back().twiddles() : nullptr;
            const auto at = [&](int64_t i, auto has_twiddles) INLINED {
                butterfly<Radix>(legs_of(
                    [&](int leg) INLINED {
                        const ComplexVec<T> z = data[i + leg * span];
                        return has_twiddles && leg > 0 ? z * in_all_lanes(twiddles[leg - 1]) : z;
                    },
                    [&](int leg, ComplexVec<T> z) INLINED { store(transform, opaque(i + leg * span), z); }));
            };
            at(0, std::false_type());
            for (int64_t i = 1; i < span; ++i, twiddles += Radix - 1) at(i, std::true_type());
        }
    }

    // Runs passes [first, end), depth first, so that all but the last few find their block in the first-level
    // cache.
    void run_passes(ComplexVec<T>* data, int64_t count, size_t first, size_t end) const {
        if (count <= kCachedElements || end <= first + 1) {
            for (size_t i = first; i < end; ++i) passes_[i].run(data, count);
            return;
        }
        const Pass<T>& last = passes_[end - 1];
        for (ComplexVec<T>* block = data; block < data + count; block += last.length()) {
            for (int64_t start = 0; start < last.length(); start += last.span())
                run_passes(block + start, last.span(), first, end - 1);
            last.run(block, last.length());
        }
    }

    Slots<ComplexVec<T>> slots_;
    std::vector<Pass<T>> passes_;
};

}  // namespace ascend_ops::fft
