// The L2 cache: first in, first out, with written data going to memory only when it is pushed out.
//
// The cores of a launch are simulated one after another but run at once. So the cache's clock, which counts
// granules taken in, advances for each core as if all the others took in as much as it does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "costs.h"
#include "region.h"

namespace simulator {

class L2 {
public:
    static constexpr int64_t kGranule = cost::SMALLEST_PIECE;
    // For each granule of a storage: twice the clock when it came in, plus 1 if it has been written.
    using Stamp = int64_t;

    explicit L2(uint64_t bytes) : capacity_(bytes / kGranule), start_(capacity_) {}

    void start_launch(size_t cores);
    void select_core(size_t physical) { core_ = &cores_[physical]; }

    // Returns how many of the granules were absent. They are then taken in, if `cached`.
    int64_t touch(Stamp* first, Stamp* last, Access access, bool cached) {
        int64_t absent = 0;
        for (Stamp* stamp = first; stamp <= last; ++stamp) {
            if (clock() - *stamp / 2 >= capacity_) {
                ++absent;
                if (!cached) continue;
                ++core_->taken;
                *stamp = 2 * clock();
            }
            core_->written += access == kWrite && *stamp % 2 == 0;
            *stamp |= access == kWrite;
        }
        return absent;
    }

    // Returns the written share of the granules that the current core is now evicting.
    double written_share() const;

private:
    struct Intake {
        int64_t taken = 0, written = 0;
        double written_share() const { return written < taken ? static_cast<double>(written) / taken : 1; }
    };

    struct Past {
        int64_t end;
        double written_share;
    };

    int64_t clock() const { return start_ + core_->taken * static_cast<int64_t>(cores_.size()); }

    const int64_t capacity_;
    int64_t start_;  // the clock when this launch began
    std::vector<Intake> cores_;
    Intake* core_ = nullptr;
    std::deque<Past> launches_{{start_, 0}};
};

}  // namespace simulator
