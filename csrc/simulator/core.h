// The core that this thread simulates. The cores of a launch run on it one after another.
#pragma once

#include "api.h"
#include "global_memory.h"
#include "local_memory.h"
#include "pipes.h"
#include "queues.h"
#include "timeline.h"
#include "violation.h"

namespace simulator {

struct Core {
    // The core, at a call that is no instruction of a pipe.
    static Core& at(const char* instruction) {
        running->instruction = instruction;
        return *running;
    }

    static Core& issue(const char* instruction, pipe_t pipe) {
        Core& core = at(instruction);
        core.pipes.issue(pipe);
        return core;
    }

    // A vector instruction whose addresses the compiler cannot see, and so may not order.
    static Core& issue_between_barriers(const char* instruction) {
        running->pipes.demand_vector_barrier();
        Core& core = issue(instruction, PIPE_V);
        core.pipes.demand_vector_barrier();
        return core;
    }

    bool is_950() const { return kernel.architecture == 3510; }

    // Charges the current instruction.
    void work(double cycles) { timeline.run(pipes.current(), instruction, cycles); }
    void transfer(const void* address, const Region& region, Access access) {
        timeline.transfer(pipes.current(), instruction, global->charge(address, region, access));
    }

    static inline thread_local Core* running = nullptr;

    Kernel kernel{};
    uint32_t index = 0;
    const char* instruction = nullptr;
    SimulatorNumerics numerics{};
    bool has_tpipe = false;
    uintptr_t stack_top = 0;  // the kernel's variables lie below

    Timeline timeline;
    Pipes pipes{timeline};
    LocalMemory local{pipes};
    Queues queues{pipes, local};
    GlobalMemory* global = nullptr;
};

}  // namespace simulator
