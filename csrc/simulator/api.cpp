// The C interface, and launches from this package's libraries.
#include <cstdio>
#include <mutex>
#include <utility>

#include "launch.h"

namespace simulator {
namespace {

constexpr int kViolation = 1, kOutOfMemory = 2;

struct Binding {
    SimulatorCall* call;
    const SimulatorRange* views;
    size_t count;
};

thread_local Binding binding{};
thread_local char error[640];
thread_local int launch_status = 0;
SimulatorScheduler* scheduler = nullptr;

std::mutex declared_mutex;
std::map<uintptr_t, uint64_t> declared;

// Nobody reads the time of such a launch, so any chip will do.
void run_on_declared_memory(const Kernel& kernel, Callback body) {
    std::vector<SimulatorRange> views;
    {
        const std::lock_guard lock(declared_mutex);
        for (const auto& [address, bytes] : declared)
            views.push_back({address, bytes, address, bytes, true, false});
    }
    const bool is_950 = kernel.architecture == 3510;
    SimulatorCall call({1, 1, 1, 1, 0}, {is_950, is_950, 0}, false);
    run_launch(call, kernel, views.data(), views.size(), body);
}

int run_kernel(const Kernel& kernel, Callback body) noexcept {
    const Binding bound = std::exchange(binding, {});
    try {
        if (bound.call) {
            run_launch(*bound.call, kernel, bound.views, bound.count, body);
        } else {
            run_on_declared_memory(kernel, body);
        }
        return 0;
    } catch (const Violation& violation) {
        std::snprintf(error, sizeof(error), "%s", violation.what());
        return kViolation;
    } catch (const std::bad_alloc&) {
        std::snprintf(error, sizeof(error), "kernel %s: the simulator is out of memory", kernel.name);
        return kOutOfMemory;
    }
}

}  // namespace

void submit(const Kernel& kernel, void* stream, std::function<void()> body) {
    std::function<int()> run = [kernel, body = std::move(body)]() mutable {
        return run_kernel(kernel, Callback::to(body));
    };
    if (const int status = stream && scheduler ? scheduler(stream, std::move(run)) : run())
        launch_status = status;
}

int take_launch_status() { return std::exchange(launch_status, 0); }

}  // namespace simulator

void ascend_simulator_schedule(SimulatorScheduler* scheduler) { simulator::scheduler = scheduler; }

SimulatorCall* ascend_simulator_open(const SimulatorChip* chip, const SimulatorNumerics* numerics,
                                     bool traced) {
    return new (std::nothrow) SimulatorCall(*chip, *numerics, traced);
}

void ascend_simulator_close(SimulatorCall* call) {
    if (simulator::binding.call == call) simulator::binding = {};
    delete call;
}

void ascend_simulator_bind(SimulatorCall* call, const SimulatorRange* views, size_t count) {
    simulator::binding = {call, views, count};
}

const SimulatorReport* ascend_simulator_report(const SimulatorCall* call) { return &call->report; }

int64_t ascend_simulator_find_unwritten(const SimulatorCall* call, uintptr_t storage, uint64_t offset,
                                        uint64_t bytes) {
    return call->memory.find_unwritten(storage, offset, bytes);
}

const char* ascend_simulator_error() { return simulator::error; }

int ascend_simulator_declare(void* memory, uint64_t bytes) try {
    const std::lock_guard lock(simulator::declared_mutex);
    simulator::declared[reinterpret_cast<uintptr_t>(memory)] = bytes;
    return 0;
} catch (const std::bad_alloc&) {
    return simulator::kOutOfMemory;
}

void ascend_simulator_forget(void* memory) {
    const std::lock_guard lock(simulator::declared_mutex);
    simulator::declared.erase(reinterpret_cast<uintptr_t>(memory));
}
