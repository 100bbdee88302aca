#include "kept.h"

#include <pthread.h>

#include <memory_resource>
#include <mutex>

namespace calls {
namespace {

// Never destroyed: torch_npu's queue may let go of a call, on its own thread, while the process exits.
auto& pool = *new std::pmr::unsynchronized_pool_resource;
std::mutex mutex;

[[maybe_unused]] const int fork_handlers =
    pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });

}  // namespace

void* keep(size_t bytes) {
    const std::lock_guard lock(mutex);
    return pool.allocate(bytes);
}

void let_go(void* memory, size_t bytes) {
    const std::lock_guard lock(mutex);
    pool.deallocate(memory, bytes);
}

}  // namespace calls
