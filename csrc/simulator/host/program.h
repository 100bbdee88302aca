// A program that the command has built: its chip, its device memory, and what it tells the command.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "launch.h"

namespace simulator {

// torch_ascend_ops/simulator/program.py reads these.
void start_records(int descriptor);
void record_fault(Fault kind, const char* message);
void record_launch(const Kernel& kernel, const SimulatorReport& report);

// While this object exists, a kernel that crashes or makes no progress is recorded as a fault, and ends the
// process.
class Watch {
public:
    explicit Watch(const GlobalMemory& memory);
    ~Watch();
};

struct Program {
    static Program& instance();

    // Returns the allocation that holds all of these bytes, or null.
    const SimulatorRange* allocation(const void* address, size_t bytes) const;
    bool on_device(const void* address) const {
        return reinterpret_cast<uintptr_t>(address) - call.device_begin < call.device_bytes;
    }

    std::string soc;
    SimulatorCall call;
    std::mutex mutex{};
    uintptr_t next_address = 0;
    std::map<uintptr_t, SimulatorRange> allocations{};
};

}  // namespace simulator
