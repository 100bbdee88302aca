// Plain pointer accesses by SIMT threads and by the scalar unit. Under the command, and for the 950, code is
// compiled with -fsanitize=thread, which calls a hook before each one. The hooks are defined here, in place
// of the sanitizer.
#include <cstring>

#include "core.h"
#include "numbers.h"
#include "types.h"

namespace simulator {
namespace {

bool concerns_the_chip(const Core& core, uintptr_t at) {
    const SimulatorCall& call = core.launch->call;
    if (!strict) return at - call.device_begin < call.device_bytes || core.local.contains(at);
    if (at >= reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) && at < core.stack_top) return false;
    return core.threads || core.global->holds(at);
}

void touch_on_core(void* address, int64_t bytes, Access access) {
    Core* core = Core::running;
    if (!core || !concerns_the_chip(*core, reinterpret_cast<uintptr_t>(address))) return;
    try {
        if (core->threads) return touch_as_thread(*core, address, bytes, access);
        Core::issue("a pointer", PIPE_S);
        if (strict) refuse_scalar_access(access);
        return touch_as_scalar(*core, address, bytes, access);
    } catch (const std::exception&) {
        core->failure = std::current_exception();
    }
    std::longjmp(*core->escape, 1);
}

inline void touch(void* address, int64_t bytes, Access access) {
    const uintptr_t highest = GlobalMemory::highest_address.load(std::memory_order_relaxed);
    if (Core::watched.load(std::memory_order_relaxed) || reinterpret_cast<uintptr_t>(address) < highest)
        touch_on_core(address, bytes, access);
}

}  // namespace

uint64_t add_atomically(void* address, Type type, uint64_t value) {
    touch(address, bit_width(type) / 8, kUpdate);
    uint64_t old = 0;
    with_type<float, half, int32_t, uint32_t, int64_t, uint64_t>(type, [&](auto element) {
        using T = decltype(element);
        T& target = *static_cast<T*>(address);
        old = bits_of(target);
        target = narrow<T>(widen(target) + widen(from_bits<T>(value)));
    });
    return old;
}

}  // namespace simulator

#define SIMULATOR_HOOKS(prefix, bytes)                                \
    SIMULATOR_API void __tsan_##prefix##read##bytes(void* address) {  \
        simulator::touch(address, bytes, simulator::kRead);           \
    }                                                                 \
    SIMULATOR_API void __tsan_##prefix##write##bytes(void* address) { \
        simulator::touch(address, bytes, simulator::kWrite);          \
    }

// The atomics of a program's host code.
#define SIMULATOR_UPDATE(bits, name, builtin)                                                           \
    SIMULATOR_API uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t* at, uint##bits##_t value, \
                                                              int) {                                    \
        return builtin(at, value, __ATOMIC_SEQ_CST);                                                    \
    }
#define SIMULATOR_SWAP(bits, name)                                                                     \
    SIMULATOR_API int __tsan_atomic##bits##_##name(uint##bits##_t* at, uint##bits##_t* old,            \
                                                   uint##bits##_t value, int, int) {                   \
        return __atomic_compare_exchange_n(at, old, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
    }
#define SIMULATOR_ATOMICS(bits)                                                        \
    SIMULATOR_API uint##bits##_t __tsan_atomic##bits##_load(uint##bits##_t* at, int) { \
        return __atomic_load_n(at, __ATOMIC_SEQ_CST);                                  \
    }                                                                                  \
    SIMULATOR_UPDATE(bits, store, __atomic_exchange_n)                                 \
    SIMULATOR_UPDATE(bits, exchange, __atomic_exchange_n)                              \
    SIMULATOR_UPDATE(bits, fetch_add, __atomic_fetch_add)                              \
    SIMULATOR_UPDATE(bits, fetch_sub, __atomic_fetch_sub)                              \
    SIMULATOR_UPDATE(bits, fetch_and, __atomic_fetch_and)                              \
    SIMULATOR_UPDATE(bits, fetch_or, __atomic_fetch_or)                                \
    SIMULATOR_SWAP(bits, compare_exchange_strong)                                      \
    SIMULATOR_SWAP(bits, compare_exchange_weak)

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
SIMULATOR_ATOMICS(8)
SIMULATOR_ATOMICS(16)
SIMULATOR_ATOMICS(32)
SIMULATOR_ATOMICS(64)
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
SIMULATOR_API void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
SIMULATOR_API void __tsan_vptr_update(void*, void*) {}
SIMULATOR_API void __tsan_vptr_read(void*) {}
SIMULATOR_API void __tsan_init() {}
SIMULATOR_API void __tsan_func_entry(void*) {}
SIMULATOR_API void __tsan_func_exit() {}
}
