// One launch: its cores, when each runs, and the signals between them.
#pragma once

#include <deque>
#include <map>
#include <tuple>
#include <vector>

#include "api.h"
#include "global_memory.h"
#include "violation.h"

// One operator call, or one program under the command.
struct SimulatorCall {
    SimulatorCall(const SimulatorChip& chip, const SimulatorNumerics& numerics, bool traced)
        : chip(chip), numerics(numerics), traced(traced), memory(chip.l2_bytes) {}

    SimulatorChip chip;
    SimulatorNumerics numerics;
    bool traced;
    simulator::GlobalMemory memory;
    SimulatorReport report{};
    std::vector<simulator::TraceSpan> spans;

    // Only for a program: the addresses that device memory comes from.
    uintptr_t device_begin = 0, device_bytes = 0;
};

namespace simulator {

struct Signal {
    Knowledge knowledge;
    double time = 0;
};

struct Launch {
    // A mailbox of signals: its kind, the flag's id and its owner.
    using Address = std::tuple<int, int, int64_t>;

    SimulatorCall& call;
    Kernel kernel;
    std::map<Address, std::deque<Signal>> mail{};
    // For each physical core's nth load: where the last core to make it read, and how many in a row read
    // there.
    std::vector<std::pair<uint64_t, uint32_t>> nth_load{};
    uint32_t active_cores = 0;
    uint64_t events = 0;  // counts everything that could end a core's wait
    bool stuck = false, core_failed = false;
};

// Fills in the call's report. If strict, the first fault is thrown.
void run_launch(SimulatorCall& call, const Kernel& kernel, const SimulatorRange* views, size_t count,
                Callback body);

}  // namespace simulator
