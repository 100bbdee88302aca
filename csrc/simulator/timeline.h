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

// What a copy asks of the core's port and the L2, and what part of that goes on to memory.
struct Traffic {
    int64_t bytes = 0, memory_bytes = 0;
};

// Bytes a cycle. The L2 and memory are shared equally by the cores of a launch.
struct Bandwidth {
    double port, l2, memory;
};

class Timeline {
public:
    void start_core(double time, const Bandwidth& bandwidth, bool traced);

    void scalar(const char* name, double cycles) { occupy(PIPE_S, name, ready_[PIPE_S], cycles); }
    void run(pipe_t pipe, const char* name, double work);
    // The pipe is free again once the bytes have moved, but they arrive a latency later.
    void transfer(pipe_t pipe, const char* name, const Traffic& traffic, double least_cycles = 0);

    double signal(int pipe) const {
        return std::max({ready_[PIPE_S], ready_[pipe], done_[pipe]}) + cost::FLAG;
    }
    void wait(int pipe, double time) { ready_[pipe] = std::max(ready_[pipe], time); }
    void drain(int pipe) { wait(pipe, done_[pipe]); }
    void drain() { wait(PIPE_S, end()); }

    double end() const { return *std::max_element(done_.begin(), done_.end()); }
    // What no schedule could avoid: the cycles of vector or cube work, and the bytes to and from memory.
    double arithmetic() const { return arithmetic_; }
    double memory_bytes() const { return memory_bytes_; }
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

    struct Interval {
        double start, end;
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
    double reserve_share(double start, double cycles);

    Bandwidth bandwidth_{};
    bool traced_ = false;
    double arithmetic_ = 0, memory_bytes_ = 0;
    std::array<double, kPipes> ready_{}, done_{}, busy_{};
    std::array<Track, kPipes> tracks_;
    InstructionQueue loads_{}, products_{};
    std::vector<Interval> share_taken_;  // sorted and disjoint
};

}  // namespace simulator
