// Runs a kernel's cores, and implements the C interface around that.
#include <cstdarg>
#include <cstdio>
#include <mutex>
#include <utility>

#include "core.h"

struct SimulatorCall {
    SimulatorCall(const SimulatorChip& chip, const SimulatorNumerics& numerics, bool traced)
        : chip(chip), numerics(numerics), traced(traced), memory(chip.l2_bytes) {}

    SimulatorChip chip;
    SimulatorNumerics numerics;
    bool traced;
    simulator::GlobalMemory memory;
    SimulatorReport report{};
    std::vector<simulator::TraceSpan> spans;
};

namespace simulator {
namespace {

constexpr int kViolation = 1, kOutOfMemory = 2;
constexpr int64_t kMostCores = 65535;
constexpr Ticket kTicketLimit = Ticket{1} << 30;

struct Binding {
    SimulatorCall* call;
    const SimulatorRange* views;
    size_t count;
};

thread_local Binding binding{};
thread_local char error[512];
thread_local int launch_status = 0;
SimulatorScheduler* scheduler = nullptr;

std::mutex declared_mutex;
std::map<uintptr_t, uint64_t> declared;

Core& this_threads_core() {
    thread_local const auto core = std::make_unique<Core>();
    return *core;
}

void run_core(Core& core, Callback body) {
    if (core.pipes.ticket() > kTicketLimit) {
        core.pipes.restart_tickets();
        core.local.forget_tickets();
    }
    core.has_tpipe = false;
    core.stack_top = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    core.pipes.start_core(core.kernel.unit);
    core.local.start_core(core.kernel.architecture);
    core.queues.start_core();
    core.global->start_core();
    body();
    core.instruction = "the kernel's end";
    core.queues.close();
    core.pipes.finish_core();
}

void collect_spans(SimulatorCall& call, const Timeline& timeline, size_t physical_core) {
    for (int pipe = 0; pipe < kPipes; ++pipe) {
        for (TraceSpan span : timeline.spans(pipe)) {
            span.start = cost::LAUNCH_SECONDS + span.start / call.chip.hertz;
            span.end = cost::LAUNCH_SECONDS + span.end / call.chip.hertz;
            span.busy /= call.chip.hertz;
            span.core = static_cast<uint16_t>(physical_core);
            call.spans.push_back(span);
        }
    }
}

// A launch may ask for more cores than the chip has: each then starts on the first that becomes free.
void run_cores(Core& core, const Binding& bound, Callback body) {
    SimulatorCall& call = *bound.call;
    require_range("the number of cores", core.kernel.cores, 1, kMostCores);
    call.memory.start_launch(bound.views, bound.count);
    call.spans.clear();
    core.numerics = call.numerics;
    core.global = &call.memory;

    const bool cube = core.kernel.unit == Unit::kCube;
    const uint32_t present = cube ? call.chip.cube_cores : call.chip.vector_cores;
    const uint32_t active = std::min(core.kernel.cores, present);
    const double share = 1 / (call.chip.hertz * active);
    const Bandwidth bandwidth{cube ? cost::CUBE_COPY_BYTES : cost::VECTOR_COPY_BYTES,
                              cost::L2_BYTES_PER_SECOND * share, call.chip.memory_bytes_per_second * share};
    std::vector<double> free_at(active);
    std::vector<std::array<double, kPipes>> busy(active);
    SimulatorReport report{};
    double arithmetic = 0, memory_bytes = 0;
    for (; core.index < core.kernel.cores; ++core.index) {
        const size_t physical = core.index < active
                                    ? core.index
                                    : std::min_element(free_at.begin(), free_at.end()) - free_at.begin();
        core.timeline.start_core(free_at[physical], bandwidth, call.traced);
        run_core(core, body);
        free_at[physical] = core.timeline.end();
        report.ub_bytes = std::max<uint64_t>(report.ub_bytes, core.local.used(kUB));
        arithmetic += core.timeline.arithmetic();
        memory_bytes += core.timeline.memory_bytes();
        for (int pipe = 0; pipe < kPipes; ++pipe) {
            busy[physical][pipe] += core.timeline.busy(pipe) / call.chip.hertz;
            report.busy_seconds[pipe] = std::max(report.busy_seconds[pipe], busy[physical][pipe]);
        }
        collect_spans(call, core.timeline, physical);
    }
    report.bytes_read = call.memory.bytes_moved[kRead];
    report.bytes_written = call.memory.bytes_moved[kWrite];
    report.seconds =
        cost::LAUNCH_SECONDS + *std::max_element(free_at.begin(), free_at.end()) / call.chip.hertz;
    report.roofline_seconds =
        std::max(arithmetic / (present * call.chip.hertz), memory_bytes / call.chip.memory_bytes_per_second);
    report.spans = call.spans.data();
    report.span_count = call.spans.size();
    report.cube = cube;
    call.report = report;
}

// Nobody reads the time of such a launch, so any chip will do.
void run_on_declared_memory(Core& core, Callback body) {
    std::vector<SimulatorRange> views;
    {
        const std::lock_guard lock(declared_mutex);
        for (const auto& [address, bytes] : declared)
            views.push_back({address, bytes, address, bytes, true, false});
    }
    SimulatorCall call({1, 1, 1, 1, 0}, {core.is_950(), core.is_950(), 0}, false);
    run_cores(core, {&call, views.data(), views.size()}, body);
}

}  // namespace

void fail(const char* format, ...) {
    char message[sizeof(error)];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    throw Violation(message);
}

static int run_kernel(const Kernel& kernel, Callback body) noexcept {
    const Binding bound = std::exchange(binding, {});
    try {
        Core& core = *(Core::running = &this_threads_core());
        core.kernel = kernel;
        core.index = 0;
        core.instruction = "the launch";
        if (bound.call) {
            run_cores(core, bound, body);
        } else {
            run_on_declared_memory(core, body);
        }
        return 0;
    } catch (const Violation& violation) {
        std::snprintf(error, sizeof(error), "kernel %s, %s core %u, %s: %s", kernel.name,
                      kernel.unit == Unit::kCube ? "cube" : "vector", Core::running->index,
                      Core::running->instruction, violation.what());
        return kViolation;
    } catch (const std::bad_alloc&) {
        std::snprintf(error, sizeof(error), "kernel %s: the simulator is out of memory", kernel.name);
        return kOutOfMemory;
    }
}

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

double ascend_simulator_torch_step_seconds(const SimulatorChip* chip, uint64_t bytes) {
    return simulator::cost::LAUNCH_SECONDS +
           bytes / (simulator::cost::TORCH_STEP_SHARE * chip->memory_bytes_per_second);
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
