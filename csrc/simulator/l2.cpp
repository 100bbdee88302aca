#include "l2.h"

#include <algorithm>

namespace simulator {

void L2::start_launch(size_t cores) {
    Intake all;
    for (const Intake& core : cores_) all = {all.taken + core.taken, all.written + core.written};
    if (all.taken) launches_.push_back({start_ += all.taken, all.written_share()});
    while (launches_.size() > 1 && launches_.front().end <= start_ - capacity_) launches_.pop_front();
    cores_.assign(cores, {});
}

double L2::written_share() const {
    const int64_t oldest = clock() - capacity_;
    const auto past = std::partition_point(launches_.begin(), launches_.end(),
                                           [&](const Past& launch) { return launch.end < oldest; });
    return past == launches_.end() ? core_->written_share() : past->written_share;
}

}  // namespace simulator
