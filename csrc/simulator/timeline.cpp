#include "timeline.h"

namespace simulator {
namespace {

constexpr size_t kSpansPerTrack = 256;

void extend(TraceSpan& span, const TraceSpan& next) {
    span.end = next.end;
    span.busy += next.busy;
    span.instructions += next.instructions;
    if (span.name != next.name) span.name = nullptr;
}

}  // namespace

void Timeline::start_core(double time, const Bandwidth& bandwidth, bool traced) {
    bandwidth_ = bandwidth;
    traced_ = traced;
    ready_.fill(time);
    done_.fill(time);
    busy_.fill(0);
    arithmetic_ = memory_bytes_ = 0;
    loads_ = products_ = {};
    share_taken_.clear();
    for (Track& track : tracks_) {
        track.spans.clear();
        track.instructions_per_span = 1;
    }
}

void Timeline::run(pipe_t pipe, const char* name, double work) {
    if (pipe != PIPE_MTE1) arithmetic_ += work;
    if (pipe == PIPE_V) return occupy(pipe, name, issue(pipe), cost::VECTOR_START_UP + work);
    // A full queue holds up the scalar unit, and with it everything that comes later.
    InstructionQueue& queue = pipe == PIPE_M ? products_ : loads_;
    double& start = queue.starts[queue.next++ % queue.starts.size()];
    wait(PIPE_S, start);
    start = issue(pipe);
    occupy(pipe, name, start, cost::CUBE_START_UP + work);
}

void Timeline::transfer(pipe_t pipe, const char* name, const Traffic& traffic, double least_cycles) {
    const double start = issue(pipe);
    const double shared = std::max(traffic.bytes / bandwidth_.l2, traffic.memory_bytes / bandwidth_.memory);
    const double cycles =
        std::max({least_cycles, traffic.bytes / bandwidth_.port, reserve_share(start, shared) - start});
    occupy(pipe, name, start, cycles);
    done_[pipe] += cost::COPY_LATENCY;
    memory_bytes_ += traffic.memory_bytes;
}

// Loads and stores compete for the core's share. A copy takes the earliest free moments from `start` on, and
// these may lie before a copy that was issued earlier. Returns when it ends.
double Timeline::reserve_share(double start, double cycles) {
    const auto first = std::lower_bound(share_taken_.begin(), share_taken_.end(), start,
                                        [](const Interval& taken, double time) { return taken.end < time; });
    Interval joined{start, start};
    auto last = first;
    for (; last != share_taken_.end() && last->start <= joined.end + cycles; ++last) {
        cycles -= std::max(0.0, last->start - joined.end);
        joined = {std::min(joined.start, last->start), last->end};
    }
    joined.end += cycles;
    share_taken_.insert(share_taken_.erase(first, last), joined);
    return joined.end;
}

void Timeline::trace(const TraceSpan& span) {
    auto& [spans, instructions_per_span] = tracks_[span.pipe];
    if (!spans.empty() && spans.back().instructions < instructions_per_span)
        return extend(spans.back(), span);
    if (spans.size() == kSpansPerTrack) {
        for (size_t i = 0; i < kSpansPerTrack / 2; ++i) {
            spans[i] = spans[2 * i];
            extend(spans[i], spans[2 * i + 1]);
        }
        spans.resize(kSpansPerTrack / 2);
        instructions_per_span *= 2;
    }
    spans.push_back(span);
}

}  // namespace simulator
