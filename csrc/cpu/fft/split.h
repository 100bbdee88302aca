// The plans of the driver for few or long signals.
#pragma once

#include <memory>

#include "../claims.h"
#include "four_step.h"
#include "job.h"
#include "plan_cache.h"

namespace ascend_ops::fft {

template <class T, bool IsComplex>
class SplitFft : public Plan {
public:
    static std::unique_ptr<const SplitFft> make(int64_t n);
    virtual TileMatrix<T> make_matrix(int threads) const = 0;

    // Transforms the signal at `position`, on the matrix's threads.
    virtual void run(const Job<T>& job, const BatchCursor<2>& position,
                     const TileMatrix<T>& matrix) const = 0;
};

template <class T, bool IsComplex>
std::unique_ptr<const SplitFft<T, IsComplex>> make_chirp_split(int64_t n, int64_t height, int64_t width);

// Groups that are read or written together, so that a visit to a row of the signal uses whole cache lines.
constexpr int kPanelGroups = 256 / kVectorBytes;

// Hardware does not follow steps of a page or more, so such walks prefetch this many rows ahead.
constexpr int kRowsAhead = 4;

template <class T>
struct Panel {
    int64_t first;  // the index of the first group
    int groups;
    ComplexVec<T>* buffer;
    int64_t stride;

    ComplexVec<T>* work(int i) const { return buffer + i * stride; }
};

// Calls body(panel) until all groups are done. Each group gets `length` elements of work, in whole tiles.
template <class T, class Body>
void for_each_panel(int64_t groups, int64_t length, int threads, const Body& body) {
    const int64_t stride = round_up(length, kLanes<T>) + 1;
    const int64_t grain = ceil_div(kSamplesPerThread, 2 * length * kLanes<T>);
    const int64_t worthwhile = std::max<int64_t>(1, groups / grain),
                  sharers = std::min<int64_t>(worthwhile, threads);
    const int64_t panels = std::min(groups, round_up(ceil_div(groups, kPanelGroups), sharers));
    parallel_claims(panels, panels / worthwhile, threads, [&](Claims claims) {
        const Buffer<ComplexVec<T>> buffer(ceil_div(groups, panels) * stride);
        claims.for_each([&](int64_t i) {
            const int64_t first = groups * i / panels;
            body(Panel<T>{first, int(groups * (i + 1) / panels - first), buffer.data(), stride});
        });
    });
}

}  // namespace ascend_ops::fft
