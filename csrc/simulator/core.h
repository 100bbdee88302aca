// The core that this thread is simulating.
#pragma once

#include <atomic>
#include <csetjmp>
#include <exception>

#include "launch.h"
#include "local_memory.h"
#include "queues.h"
#include "timeline.h"

namespace simulator {

struct Threads;

// The settings that a kernel makes for later instructions. Each core starts with these defaults.
struct Settings {
    void* tpipe = nullptr;
    bool counter_mode = false;
    enum { kInherited, kOff, kOn } hf32 = kInherited;
    uint64_t mask[2] = {UINT64_MAX, UINT64_MAX};
    bool has_pad_value = false;
    uint64_t pad_value = 0, last_sum = 0;
    AscendC::ReduceType atomic_kind{};
    Type atomic_type = Type::kBit;
    std::map<int, Local> arrays;  // indexed by declaration
};

struct Core {
    // Returns the core, for a call that is not an instruction of a pipe.
    static Core& at(const char* instruction) {
        if (!running) fail(Fault::kInstruction, "%s is called outside a kernel", instruction);
        running->instruction = instruction;
        return *running;
    }

    static Core& issue(const char* instruction, pipe_t pipe) {
        Core& core = at(instruction);
        core.pipes.issue(pipe);
        return core;
    }

    // Issues a vector instruction whose addresses the compiler cannot see, and so may not order.
    static Core& issue_between_barriers(const char* instruction) {
        if (strict) running->pipes.demand_vector_barrier();
        Core& core = issue(instruction, PIPE_V);
        if (strict) core.pipes.demand_vector_barrier();
        return core;
    }

    bool is_950() const { return launch->kernel.architecture == 3510; }
    double by_chip(double on_a2, double on_950) const { return is_950() ? on_950 : on_a2; }

    // Charges the current instruction.
    void work(double cycles) { timeline.run(pipes.current(), instruction, cycles); }
    // Charges a copy. Its access to device memory must be the most recent one.
    void transfer(Global at, const Region& region, Access access, double cycles_per_piece = 0);

    // Lets the other cores of the launch run.
    void yield();

    static inline thread_local Core* running = nullptr;
    // The number of threads inside code whose pointers are checked. It is faster to read than the variable
    // above.
    static inline std::atomic<int> watched{0};

    Launch* launch = nullptr;
    GlobalMemory* global = nullptr;
    Identity identity{};
    uint32_t loads = 0, scalar_reads = 0;
    const char* instruction = nullptr;
    Settings settings;

    Threads* threads = nullptr;
    uintptr_t stack_top = 0;  // the kernel's variables lie below
    // The compiler assumes that checking a pointer or a divisor does not throw, so a fault there leaves by
    // longjmp.
    std::jmp_buf* escape = nullptr;
    std::exception_ptr failure;

    Timeline timeline;
    Pipes pipes{timeline};
    LocalMemory local{pipes};
    Queues queues{pipes, local};
};

// Checks a load or store of one element.
void touch_as_scalar(Core& core, const void* address, int64_t bytes, Access access);
// This package's kernels may only read device memory from the scalar unit, and only past its cache.
[[noreturn]] void refuse_scalar_access(Access access);
void touch_as_thread(Core& core, void* address, int64_t bytes, Access access);

// Copies `bytes` of a core's buffer to the device memory of the current instruction, atomically if so set.
// Returns the offset of the first byte that was never written, if that is a fault, or -1.
int64_t store_bytes(Core& core, uint8_t* target, const uint8_t* source, int64_t bytes);

inline Access store_access(const Core& core) {
    return core.settings.atomic_type == Type::kBit ? kWrite : kUpdate;
}

}  // namespace simulator
