// The C interface that drives the simulator. torch_ascend_ops/simulator/runtime.py mirrors it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "timeline.h"

struct SimulatorChip {
    uint32_t vector_cores, cube_cores;
    double hertz, memory_bytes_per_second;
    uint64_t l2_bytes;
};

// The arithmetic that the manual does not specify.
struct SimulatorNumerics {
    bool fused;           // multiply-adds round once
    bool flush;           // Div and Sqrt treat subnormals as zero
    int32_t divide_ulps;  // added to the magnitude of their results
};

// The range of a storage that a launch may touch. A blank storage holds nothing until a launch writes it.
struct SimulatorRange {
    uintptr_t storage;
    uint64_t storage_bytes;
    uintptr_t begin;
    uint64_t bytes;
    bool writable, blank;
};

// The last launch. Busy times are those of the core on which that pipe is busiest.
struct SimulatorReport {
    uint64_t bytes_read, bytes_written;
    uint64_t ub_bytes;  // the most that a core allocated
    double seconds, roofline_seconds, busy_seconds[simulator::kPipes];
    const simulator::TraceSpan* spans;  // in seconds from the start of the launch
    uint64_t span_count;
    bool cube;
};

struct SimulatorCall;

// Takes a launch on a stream, and may run it later. The scheduler and the launch both return a status.
using SimulatorScheduler = int(void* stream, std::function<int()> run);

#pragma GCC visibility push(default)
extern "C" {

// Starts one operator call. Returns null if there is no memory.
SimulatorCall* ascend_simulator_open(const SimulatorChip* chip, const SimulatorNumerics* numerics,
                                     bool traced);
void ascend_simulator_close(SimulatorCall* call);

// Makes this thread's next launch a part of `call`. The ranges must last until it returns.
void ascend_simulator_bind(SimulatorCall* call, const SimulatorRange* ranges, size_t count);
const SimulatorReport* ascend_simulator_report(const SimulatorCall* call);
int64_t ascend_simulator_find_unwritten(const SimulatorCall* call, uintptr_t storage, uint64_t offset,
                                        uint64_t bytes);

// Returns why this thread's last launch failed. Its status was 1 for a violation and 2 for a lack of memory.
const char* ascend_simulator_error();

// A launch that is part of no call may read and write all declared memory. Declaring returns 0 on success.
int ascend_simulator_declare(void* memory, uint64_t bytes);
void ascend_simulator_forget(void* memory);
void ascend_simulator_schedule(SimulatorScheduler* scheduler);
}
#pragma GCC visibility pop
