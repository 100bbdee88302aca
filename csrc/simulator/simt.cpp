// SIMT threads. Their loads and stores are plain pointer accesses, so kernels that use SIMT are compiled with
// -fsanitize=thread, which calls a hook before each one. The hooks are defined here, in place of the
// sanitizer.
#include <csetjmp>
#include <cstring>
#include <exception>

#include "core.h"

namespace simulator {
namespace {

constexpr uint32_t kMostThreads = 2048, kWarp = 32;
constexpr int64_t kMostUbBytes = cost::SIMT_UB_BYTES;
constexpr int64_t kLine = cost::SMALLEST_PIECE;

struct Threads {
    void touch_local(void* address, int64_t bytes, Access access);
    void touch_global(void* address, int64_t bytes, Access access);

    Core& core;
    Thread thread;
    uintptr_t stack_top;
    std::vector<uintptr_t> cache;
    size_t step = 0;                      // accesses by the current thread so far
    std::vector<uintptr_t> warp_lines{};  // for each step, the line that the warp's last thread touched
    int64_t warp_steps = 0;
    Traffic traffic{};
    // The compiler assumes that hooks do not throw, so a violation leaves the thread by longjmp.
    std::jmp_buf escape{};
    std::exception_ptr failure{};
};

thread_local Threads* threads = nullptr;

void Threads::touch_local(void* address, int64_t bytes, Access access) {
    uint8_t* data =
        core.local.access("a thread's element", core.local.locate(reinterpret_cast<uintptr_t>(address)), kUB,
                          {bytes}, access, bytes & -bytes);
    if (access == kWrite) std::memset(poison_of(data), 0, bytes);
    if (find_poison(data, bytes) >= 0) fail("never-written data reaches a thread");
}

// The threads of a warp that touch one line in one step share a transaction, and reads may hit the cache.
void Threads::touch_global(void* address, int64_t bytes, Access access) {
    if (!core.global->access(core.pipes, address, {bytes}, access))
        fail("never-written data reaches a thread");
    const uintptr_t line = core.global->granule_of(address);
    uintptr_t& cached = cache[line % cache.size()];
    const bool moves = warp_lines[step] != line && (access == kWrite || cached != line);
    warp_lines[step] = line;
    if (access == kRead) cached = line;
    if (access == kRead && !moves) return;
    const Traffic moved = core.global->charge(address, {bytes}, access);
    if (access == kRead) core.global->bytes_moved[kRead] += kLine - bytes;
    traffic.bytes += moves ? moved.bytes : 0;
    traffic.memory_bytes += moved.memory_bytes;
}

void touch(void* address, int64_t bytes, Access access) {
    Threads* running = threads;
    const auto at = reinterpret_cast<uintptr_t>(address),
               stack_bottom = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    if (!running || (at >= stack_bottom && at < running->stack_top)) return;
    try {
        if (running->step == running->warp_lines.size()) running->warp_lines.push_back(0);
        if (running->core.local.contains(at)) {
            running->touch_local(address, bytes, access);
        } else {
            running->touch_global(address, bytes, access);
        }
        ++running->step;
        return;
    } catch (const std::exception&) {
        running->failure = std::current_exception();
    }
    std::longjmp(running->escape, 1);
}

__attribute__((noinline)) void run_warps(Threads& state, Callback body) {
    if (setjmp(state.escape)) return;
    for (; state.thread.index < state.thread.count; ++state.thread.index) {
        state.step = 0;
        body();
        if ((state.thread.index + 1) % kWarp == 0 || state.thread.index + 1 == state.thread.count) {
            state.warp_steps += state.warp_lines.size();
            state.warp_lines.clear();
        }
    }
}

}  // namespace

void run_threads(uint32_t count, Callback body) {
    Core& core = Core::issue("asc_vf_call", PIPE_V);
    require_range("the number of threads, in one dimension,", count, 1, kMostThreads);
    require_range("the UB that the launch keeps from the data cache", core.kernel.simt_ub_bytes,
                  core.local.used(kUB), kMostUbBytes);
    // An odd number of lines, or a thread's rows would evict each other: it runs them all before the next
    // starts.
    const int64_t cache_bytes = std::min<int64_t>(
        kMostUbBytes + cost::LEAST_SIMT_CACHE_BYTES - core.kernel.simt_ub_bytes, cost::MOST_SIMT_CACHE_BYTES);
    Threads state{core, {0, count}, core.stack_top, std::vector<uintptr_t>((cache_bytes / kLine - 1) | 1)};
    threads = &state;
    run_warps(state, body);
    threads = nullptr;
    if (state.failure) std::rethrow_exception(state.failure);
    core.timeline.transfer(PIPE_V, core.instruction, state.traffic,
                           cost::COPY_LATENCY + state.warp_steps * cost::WARP_ACCESS);
}

Thread current_thread() { return threads->thread; }

}  // namespace simulator

#define SIMULATOR_HOOKS(prefix, bytes)                                \
    SIMULATOR_API void __tsan_##prefix##read##bytes(void* address) {  \
        simulator::touch(address, bytes, simulator::kRead);           \
    }                                                                 \
    SIMULATOR_API void __tsan_##prefix##write##bytes(void* address) { \
        simulator::touch(address, bytes, simulator::kWrite);          \
    }

extern "C" {
SIMULATOR_HOOKS(, 1)
SIMULATOR_HOOKS(, 2)
SIMULATOR_HOOKS(, 4)
SIMULATOR_HOOKS(, 8)
SIMULATOR_HOOKS(, 16)
SIMULATOR_HOOKS(unaligned_, 2)
SIMULATOR_HOOKS(unaligned_, 4)
SIMULATOR_HOOKS(unaligned_, 8)
SIMULATOR_HOOKS(unaligned_, 16)
SIMULATOR_API void __tsan_read_range(void* address, size_t bytes) {
    simulator::touch(address, bytes, simulator::kRead);
}
SIMULATOR_API void __tsan_write_range(void* address, size_t bytes) {
    simulator::touch(address, bytes, simulator::kWrite);
}
SIMULATOR_API void* __tsan_memcpy(void* target, const void* source, size_t bytes) {
    return std::memcpy(target, source, bytes);
}
SIMULATOR_API void* __tsan_memmove(void* target, const void* source, size_t bytes) {
    return std::memmove(target, source, bytes);
}
SIMULATOR_API void* __tsan_memset(void* target, int value, size_t bytes) {
    return std::memset(target, value, bytes);
}
SIMULATOR_API void __tsan_init() {}
SIMULATOR_API void __tsan_func_entry(void*) {}
SIMULATOR_API void __tsan_func_exit() {}
}
