// SIMT threads: each runs to its end or its next barrier before the next starts.
#include <cstring>
#include <list>

#include "core.h"
#include "fiber.h"
#include "thread_races.h"

namespace simulator {
namespace {

constexpr uint32_t kMostThreads = 2048, kWarp = 32;
constexpr int64_t kLine = L2::kGranule;
constexpr size_t kStackBytes = 256 << 10;

dim3 coordinates(uint32_t index, dim3 size) {
    return {index % size.x, index / size.x % size.y, index / size.x / size.y};
}

}  // namespace

struct Threads {
    // One load or store of a warp: the line that its last thread touched, and whether any left the core.
    struct Step {
        uint64_t line = 0;
        bool leaves = false;
    };

    // Returns whether the access needs a line that the thread before it did not.
    bool touch(uint64_t line) {
        if (step == warp.size()) warp.emplace_back();
        const bool another = warp[step].line != line;
        cycles += warp[step].line ? another * cost::WARP_LINE : cost::WARP_ACCESS;
        warp[step++].line = line;
        return another;
    }

    void switch_to(uint32_t index) {
        if (index / kWarp != flat_index / kWarp || index < flat_index) warp.clear();
        thread.index = coordinates(flat_index = index, thread.count);
        step = 0;
    }

    Thread thread;
    std::vector<uint64_t> cache;
    uint32_t flat_index = 0;
    size_t step = 0;
    std::vector<Step> warp{};
    double cycles = 0, waits = 0;
    Traffic traffic{};
    ThreadRaces races{};
};

// The threads of a warp that touch one line in one step share a request, and reads may hit the cache.
void touch_as_thread(Core& core, void* address, int64_t bytes, Access access) {
    Threads& threads = *core.threads;
    const auto at = reinterpret_cast<uintptr_t>(address);
    if (core.local.contains(at)) {
        uint8_t* data = core.local.access("a thread's element", core.local.locate(at), kUB, {bytes},
                                          access == kRead ? kRead : kWrite, bytes & -bytes);
        if (access == kWrite) std::memset(poison_of(data), 0, bytes);
        if (find_poison(data, bytes) >= 0) flag(Fault::kUndefined, "never-written data reaches a thread");
        threads.races.check(threads.flat_index, at, bytes, access);
        threads.touch(core.local.locate(at).address / kLine + 1);
        return;
    }
    GlobalMemory& global = *core.global;
    if (!global.access(core.pipes, address, {bytes}, access))
        flag(Fault::kUndefined, "never-written data reaches a thread");
    if (global.is_writable()) threads.races.check(threads.flat_index, at, bytes, access);
    const uint64_t line = global.position_of(address) / kLine;
    uint64_t& cached = threads.cache[line % threads.cache.size()];
    const bool reads = access == kRead, requests = threads.touch(line) && !(reads && cached == line);
    if (reads) cached = line;
    global.bytes_moved[!reads] += reads ? requests * kLine : bytes;
    if (!requests) return;
    const double absent = global.pass_l2(address, {bytes}, reads ? kRead : kWrite, true);
    threads.cycles += cost::WARP_REQUEST;
    threads.waits += !std::exchange(threads.warp[threads.step - 1].leaves, true);
    threads.traffic.bytes += kLine;
    threads.traffic.fetched += reads ? absent : 0;
    threads.traffic.evicted += absent * global.l2.written_share();
}

void run_threads(dim3 size, dim3 grid, Callback body) {
    Core& core = Core::issue("asc_vf_call", PIPE_V);
    const Kernel& kernel = core.launch->kernel;
    const int64_t count = int64_t{size.x} * size.y * size.z, warps = ceil_div(count, kWarp);
    require_range("the number of threads", count, 1, kMostThreads);
    if (!core.is_950()) fail(Fault::kInstruction, "only the 950 has SIMT");
    const int64_t kept =
        strict ? kernel.simt_ub_bytes : std::max<int64_t>(kernel.simt_ub_bytes, core.local.used(kUB));
    require_range("the UB that the launch keeps from the data cache", kept, core.local.used(kUB),
                  cost::SIMT_UB_BYTES);
    // An odd number of lines, or a thread's rows would evict each other: it runs them all before the next
    // starts.
    const int64_t cache_bytes = std::min<int64_t>(cost::UB_BYTES_3510 - kept, cost::MOST_SIMT_CACHE_BYTES);
    Threads threads{{{}, size, coordinates(core.identity.index, grid), grid},
                    std::vector<uint64_t>((cache_bytes / kLine - 1) | 1)};

    uint32_t next = 0;
    const auto run_more = [&] {
        std::jmp_buf escape;
        core.escape = &escape;
        if (setjmp(escape)) return;
        while (next < count) {
            threads.switch_to(next++);
            body();
        }
    };
    struct Waiting {
        Waiting(std::function<void()> run) : fiber(std::move(run), kStackBytes) {}

        Fiber fiber;
        uint32_t index = 0;
        std::jmp_buf* escape = nullptr;
    };
    std::list<Waiting> waiting;
    std::jmp_buf* const outer = core.escape;
    core.threads = &threads;
    core.failure = nullptr;
    ++Core::watched;
    if (strict) run_more();
    while (next < count && !core.failure) {
        Waiting& thread = waiting.emplace_back(run_more);
        const bool ended = thread.fiber.resume();
        thread.index = threads.flat_index;
        thread.escape = core.escape;
        if (ended) waiting.pop_back();
    }
    while (!waiting.empty() && !core.failure) {
        threads.races.pass_barrier();
        for (auto thread = waiting.begin(); thread != waiting.end() && !core.failure;) {
            threads.switch_to(thread->index);
            core.escape = thread->escape;
            thread = thread->fiber.resume() ? waiting.erase(thread) : std::next(thread);
        }
    }
    --Core::watched;
    core.threads = nullptr;
    core.escape = outer;
    if (core.failure) std::rethrow_exception(core.failure);
    // While one warp waits for memory, the others run.
    threads.traffic.least_cycles =
        threads.cycles + warps * cost::WARP_START + threads.waits / warps * cost::WARP_LATENCY;
    core.timeline.run_threads(core.instruction, threads.traffic);
}

Thread current_thread() {
    if (!Core::running || !Core::running->threads)
        fail(Fault::kInstruction, "a thread's index is read outside a SIMT function");
    return Core::running->threads->thread;
}

void sync_threads() {
    if (strict) fail(Fault::kInstruction, "this package's threads do not wait for each other");
    Fiber::yield();
}

}  // namespace simulator
