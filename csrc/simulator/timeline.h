// The cost model's clock for one core: when each pipe runs each instruction, given the kernel's own flags.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "api/types.h"
#include "costs.h"

namespace simulator {

constexpr int kPipes = PIPE_ALL;

// Consecutive instructions of one pipe. `name` is null when they differ.
struct TraceSpan {
    double start, end, busy;
    const char* name;
    uint32_t instructions;
    uint16_t core, pipe;
};

// The traffic of a copy: through the core's port and the L2, the part of that which must come from memory,
// and what it evicts from the L2 into memory.
struct Traffic {
    double bytes = 0, fetched = 0, evicted = 0;
    double least_cycles = 0;
};

// The rates of one core. Bandwidths are in bytes per cycle: the cores of a launch share the L2's and the
// memory's equally.
struct Rates {
    double port, l2, memory;
    double latency, vector_start_up;
};

// A core's part of the L2's or the memory's bandwidth, for which its loads and stores compete.
class Share {
public:
    void clear() { taken_.clear(); }
    // Takes the earliest free moments from `start` on, which may lie before those of an earlier copy. Returns
    // when they end.
    double reserve(double start, double cycles);

private:
    struct Interval {
        double start, end;
    };

    std::vector<Interval> taken_;  // sorted and disjoint
};

class Timeline {
public:
    void start_core(double time, const Rates& rates, bool traced);

    void scalar(const char* name, double cycles) { occupy(PIPE_S, name, ready_[PIPE_S], cycles); }
    void run(pipe_t pipe, const char* name, double work);
    // The pipe is free again once the bytes have moved, but they arrive a latency later.
    void transfer(pipe_t pipe, const char* name, const Traffic& traffic);

    // The threads' waits for memory are part of the traffic's cycles.
    void run_threads(const char* name, const Traffic& traffic) {
        transfer(PIPE_V, name, traffic);
        done_[PIPE_V] = ready_[PIPE_V];
    }

    double signal(int pipe) const {
        return std::max({ready_[PIPE_S], ready_[pipe], done_[pipe]}) + cost::FLAG;
    }
    void wait(int pipe, double time) { ready_[pipe] = std::max(ready_[pipe], time); }
    void drain(int pipe) { wait(pipe, done_[pipe]); }
    void drain() { wait(PIPE_S, end()); }

    double end() const { return *std::max_element(done_.begin(), done_.end()); }
    double now() const { return ready_[PIPE_S]; }
    // Returns the cycles of vector or cube work, which no schedule could avoid.
    double arithmetic() const { return arithmetic_; }
    // The cycles for which the core used its share of the memory, and those that its copies lost by that.
    double memory_cycles() const { return memory_cycles_; }
    double memory_wait() const { return memory_wait_; }
    double busy(int pipe) const { return busy_[pipe]; }
    const std::vector<TraceSpan>& spans(int pipe) const { return tracks_[pipe].spans; }

private:
    // A track keeps a bounded number of spans by doubling the instructions that each one holds.
    struct Track {
        std::vector<TraceSpan> spans;
        uint32_t instructions_per_span = 1;
    };

    // When the last instructions of a pipe started, and so left its queue.
    struct InstructionQueue {
        std::array<double, cost::CUBE_QUEUE_DEPTH> starts;
        size_t next;
    };

    double issue(pipe_t pipe) {
        ready_[PIPE_S] += cost::ISSUE;
        busy_[PIPE_S] += cost::ISSUE;
        return std::max(ready_[PIPE_S], ready_[pipe]);
    }

    void occupy(pipe_t pipe, const char* name, double start, double cycles) {
        done_[pipe] = ready_[pipe] = start + cycles;
        busy_[pipe] += cycles;
        if (traced_) trace({start, start + cycles, cycles, name, 1, 0, static_cast<uint16_t>(pipe)});
    }

    void trace(const TraceSpan& span);

    Rates rates_{};
    bool traced_ = false;
    double arithmetic_ = 0, memory_cycles_ = 0, memory_wait_ = 0;
    std::array<double, kPipes> ready_{}, done_{}, busy_{};
    std::array<Track, kPipes> tracks_;
    InstructionQueue loads_{}, products_{};
    Share l2_, memory_;
};

}  // namespace simulator
