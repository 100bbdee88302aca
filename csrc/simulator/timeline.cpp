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

void Timeline::start_core(double time, const Rates& rates, bool traced) {
    rates_ = rates;
    traced_ = traced;
    ready_.fill(time);
    done_.fill(time);
    busy_.fill(0);
    arithmetic_ = memory_cycles_ = memory_wait_ = 0;
    loads_ = products_ = {};
    l2_.clear();
    memory_.clear();
    for (Track& track : tracks_) {
        track.spans.clear();
        track.instructions_per_span = 1;
    }
}

void Timeline::run(pipe_t pipe, const char* name, double work) {
    if (pipe != PIPE_MTE1) arithmetic_ += work;
    if (pipe == PIPE_V) return occupy(pipe, name, issue(pipe), rates_.vector_start_up + work);
    // A full queue stalls the scalar unit, and with it everything that comes later.
    InstructionQueue& queue = pipe == PIPE_M ? products_ : loads_;
    double& start = queue.starts[queue.next++ % queue.starts.size()];
    wait(PIPE_S, start);
    start = issue(pipe);
    occupy(pipe, name, start, cost::CUBE_START_UP + work);
}

void Timeline::transfer(pipe_t pipe, const char* name, const Traffic& traffic) {
    const double start = issue(pipe), fetching = traffic.fetched / rates_.memory;
    const double evicting = cost::WRITE_BACK * traffic.evicted / rates_.memory;
    const double passed = l2_.reserve(start, traffic.bytes / rates_.l2);
    const double unhindered = std::max({traffic.least_cycles, traffic.bytes / rates_.port, passed - start});
    const double fetched = fetching > 0 ? memory_.reserve(start, fetching) : start;
    double cycles = std::max(unhindered, fetched - start);
    // The write-backs that a load causes delay later copies. A store needs the room at once.
    if (evicting > 0) {
        const double evicted = memory_.reserve(fetched, evicting);
        if (fetching == 0) cycles = std::max(cycles, evicted - start);
    }
    occupy(pipe, name, start, cycles);
    done_[pipe] += rates_.latency;
    memory_cycles_ += fetching + evicting;
    if (pipe != PIPE_MTE3 && pipe != PIPE_FIX) memory_wait_ += cycles - unhindered;
}

double Share::reserve(double start, double cycles) {
    const auto first = std::lower_bound(taken_.begin(), taken_.end(), start,
                                        [](const Interval& taken, double time) { return taken.end < time; });
    Interval joined{start, start};
    auto last = first;
    for (; last != taken_.end() && last->start <= joined.end + cycles; ++last) {
        cycles -= std::max(0.0, last->start - joined.end);
        joined = {std::min(joined.start, last->start), last->end};
    }
    joined.end += cycles;
    taken_.insert(taken_.erase(first, last), joined);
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
