// Runs a launch's blocks, each on the first physical cores that become free, and adds up their times.
#include "launch.h"

#include <cmath>
#include <list>
#include <optional>

#include "core.h"
#include "fiber.h"

namespace simulator {
namespace {

constexpr int64_t kMostBlocks = 65535;
constexpr Ticket kTicketLimit = Ticket{1} << 30;
constexpr size_t kStackBytes = 1 << 20;

// A core is megabytes of state, and one is enough while none waits.
thread_local std::vector<std::unique_ptr<Core>> spare_cores;

// Times are in cycles.
struct PhysicalCore {
    bool taken = false;
    double end = 0, memory_cycles = 0, memory_wait = 0;
    std::array<double, kPipes> busy{};
};

// The part of one block that runs on one core.
struct Task {
    std::unique_ptr<Core> core;
    size_t physical, history;
    std::optional<Fiber> fiber;

    ~Task() {
        if (core) spare_cores.push_back(std::move(core));
    }
};

void run_kernel(Core& core, Callback body) {
    std::jmp_buf escape;
    core.escape = &escape;
    if (setjmp(escape)) std::rethrow_exception(core.failure);
    core.stack_top = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    body();
    core.instruction = "the kernel's end";
    core.queues.close();
    core.pipes.finish_core();
}

class Scheduler {
public:
    Scheduler(Launch& launch, Callback body)
        : launch_(launch),
          call_(launch.call),
          kernel_(launch.kernel),
          body_(body),
          per_block_(kernel_.cubes + kernel_.vectors) {
        const uint32_t present = kernel_.cubes ? call_.chip.cube_cores : call_.chip.vector_cores;
        physical_.resize(std::min(kernel_.blocks, present) * per_block_);
        launch.active_cores = physical_.size();
        call_.memory.l2.start_launch(physical_.size());
    }

    void run() {
        for (uint32_t block = 0; block < kernel_.blocks || !tasks_.empty();) {
            if (const auto first = block < kernel_.blocks ? earliest_free(block) : std::nullopt) {
                start_block(block++, *first);
                continue;
            }
            const uint64_t before = launch_.events;
            for (auto task = tasks_.begin(); task != tasks_.end();) advance(task++, true);
            launch_.stuck = launch_.events == before;
        }
    }

    SimulatorReport report();

private:
    bool is_950() const { return kernel_.architecture == 3510; }

    double free_at(size_t first) const {
        double time = 0;
        for (size_t i = first; i < first + per_block_; ++i)
            time = physical_[i].taken ? INFINITY : std::max(time, physical_[i].end);
        return time;
    }

    std::optional<size_t> earliest_free(uint32_t block) const {
        if (block * per_block_ < physical_.size()) return block * per_block_;
        size_t best = 0;
        for (size_t first = 0; first < physical_.size(); first += per_block_)
            best = free_at(first) < free_at(best) ? first : best;
        return free_at(best) < INFINITY ? std::optional(best) : std::nullopt;
    }

    Rates rates(Unit unit) const {
        const double share = 1 / (call_.chip.hertz * physical_.size());
        const double reachable = is_950() ? cost::MEMORY_SHARE_3510 : cost::MEMORY_SHARE_2201;
        return {unit == Unit::kCube ? cost::CUBE_COPY_BYTES : cost::VECTOR_COPY_BYTES,
                cost::L2_BYTES_PER_SECOND * share, reachable * call_.chip.memory_bytes_per_second * share,
                is_950() ? cost::COPY_LATENCY_3510 : cost::COPY_LATENCY_2201,
                is_950() ? cost::VECTOR_START_UP_3510 : cost::VECTOR_START_UP_2201};
    }

    void start_block(uint32_t block, size_t first) {
        const double woken =
            first / per_block_ * (is_950() ? cost::WAKE_SECONDS_3510 : cost::WAKE_SECONDS_2201);
        const double start =
            std::max(free_at(first), woken * call_.chip.hertz) + cost::BLOCK_SECONDS * call_.chip.hertz;
        for (uint32_t member = 0; member < per_block_; ++member) {
            const Identity identity =
                member < kernel_.cubes
                    ? Identity{Unit::kCube, block, kernel_.blocks, 1}
                    : Identity{Unit::kVector, block * kernel_.vectors + member - kernel_.cubes,
                               kernel_.blocks, kernel_.vectors};
            start_core(identity, first + member, start);
        }
    }

    void start_core(const Identity& identity, size_t physical, double time) {
        if (spare_cores.empty()) spare_cores.push_back(std::make_unique<Core>());
        Task& task = tasks_.emplace_back();
        task.core = std::move(spare_cores.back());
        spare_cores.pop_back();
        task.physical = physical;
        task.history = call_.memory.history.add_core();
        physical_[physical].taken = true;

        Core& core = *task.core;
        if (core.pipes.ticket() > kTicketLimit) {
            core.pipes.restart_tickets();
            core.local.forget_tickets();
        }
        core.launch = &launch_;
        core.global = &call_.memory;
        core.identity = identity;
        core.loads = 0;
        core.settings = {};
        core.threads = nullptr;
        core.instruction = "the kernel's start";
        core.timeline.start_core(time, rates(identity.unit), call_.traced);
        core.pipes.start_core(identity.unit);
        core.local.start_core(kernel_.architecture, identity.unit);
        core.queues.start_core();
        if (!strict) task.fiber.emplace([this, &core] { run_to_end_or_fault(core); }, kStackBytes);
        advance(std::prev(tasks_.end()), false);
    }

    void run_to_end_or_fault(Core& core) noexcept {
        try {
            run_kernel(core, body_);
        } catch (const Violation&) {
            launch_.core_failed = true;
        }
    }

    void advance(std::list<Task>::iterator task, bool resumed) {
        Core& core = *(Core::running = task->core.get());
        call_.memory.select_core(task->history, resumed);
        call_.memory.l2.select_core(task->physical);
        if (!task->fiber) {
            run_kernel(core, body_);
        } else if (!task->fiber->resume()) {
            return;
        }
        account(core, task->physical);
        ++launch_.events;
        tasks_.erase(task);
    }

    void account(const Core& core, size_t index) {
        const Timeline& timeline = core.timeline;
        PhysicalCore& physical = physical_[index];
        physical.taken = false;
        physical.end = timeline.end();
        physical.memory_cycles += timeline.memory_cycles();
        physical.memory_wait += timeline.memory_wait();
        arithmetic_ += timeline.arithmetic();
        ub_bytes_ = std::max<uint64_t>(ub_bytes_, core.local.used(kUB));
        for (int pipe = 0; pipe < kPipes; ++pipe) {
            physical.busy[pipe] += timeline.busy(pipe);
            for (TraceSpan span : timeline.spans(pipe)) {
                span.core = static_cast<uint16_t>(index);
                call_.spans.push_back(span);
            }
        }
    }

    Launch& launch_;
    SimulatorCall& call_;
    const Kernel& kernel_;
    const Callback body_;
    const uint32_t per_block_;
    std::vector<PhysicalCore> physical_;
    std::list<Task> tasks_;
    double arithmetic_ = 0;
    uint64_t ub_bytes_ = 0;
};

SimulatorReport Scheduler::report() {
    const SimulatorChip& chip = call_.chip;
    double usual_memory_cycles = 0, end = 0;
    for (const PhysicalCore& core : physical_) usual_memory_cycles += core.memory_cycles / physical_.size();
    SimulatorReport report{};
    std::vector<double> seconds_per_cycle;
    for (const PhysicalCore& core : physical_) {
        // A core that needs more than its share gets what the others leave. This happens with data that all
        // cores read, which here the first core fetches alone.
        const double spared = std::clamp(core.memory_cycles - usual_memory_cycles, 0.0, core.memory_wait);
        const double computing = std::max({core.busy[PIPE_S], core.busy[PIPE_M], core.busy[PIPE_V] - spared});
        const double own_end = std::max(core.end - spared, computing);
        end = std::max(end, own_end);
        seconds_per_cycle.push_back(own_end / core.end / chip.hertz);
        for (int pipe = 0; pipe < kPipes; ++pipe) {
            const double busy = std::min(core.busy[pipe] - (pipe == PIPE_MTE2 ? spared : 0), own_end);
            report.busy_seconds[pipe] = std::max(report.busy_seconds[pipe], busy / chip.hertz);
        }
    }
    for (TraceSpan& span : call_.spans) {
        span.start = cost::LAUNCH_SECONDS + span.start * seconds_per_cycle[span.core];
        span.end = cost::LAUNCH_SECONDS + span.end * seconds_per_cycle[span.core];
        span.busy *= seconds_per_cycle[span.core];
    }
    const uint32_t present = kernel_.cubes ? chip.cube_cores * per_block_ : chip.vector_cores;
    report.bytes_read = call_.memory.bytes_moved[kRead];
    report.bytes_written = call_.memory.bytes_moved[kWrite];
    report.ub_bytes = ub_bytes_;
    report.seconds = cost::LAUNCH_SECONDS + end / chip.hertz;
    report.roofline_seconds = std::max(arithmetic_ / present, usual_memory_cycles) / chip.hertz;
    report.spans = call_.spans.data();
    report.span_count = call_.spans.size();
    report.cube = kernel_.cubes;
    return report;
}

}  // namespace

void run_launch(SimulatorCall& call, const Kernel& kernel, const SimulatorRange* views, size_t count,
                Callback body) {
    struct Running {
        ~Running() { Core::running = nullptr; }
    } running;
    require_range("the launch: the number of cores", kernel.blocks, 1, kMostBlocks);
    call.memory.start_launch(views, count);
    call.spans.clear();
    Launch launch{call, kernel};
    Scheduler scheduler(launch, body);
    scheduler.run();
    call.report = scheduler.report();
}

}  // namespace simulator
