// Memory for what a prepared call keeps. From malloc, its small pieces would settle in the holes that freed
// tensors leave, and a program whose sizes keep changing would grow by a hole for each.
#pragma once

#include <pthread.h>

#include <memory_resource>
#include <mutex>

namespace calls {

// The standard synchronised pool cannot be locked around a fork.
class Pool : public std::pmr::unsynchronized_pool_resource {
    void* do_allocate(size_t bytes, size_t alignment) override {
        const std::lock_guard lock(mutex_);
        return unsynchronized_pool_resource::do_allocate(bytes, alignment);
    }

    void do_deallocate(void* memory, size_t bytes, size_t alignment) override {
        const std::lock_guard lock(mutex_);
        unsynchronized_pool_resource::do_deallocate(memory, bytes, alignment);
    }

    static inline std::mutex mutex_;
    const int fork_handlers_ =
        pthread_atfork([] { mutex_.lock(); }, [] { mutex_.unlock(); }, [] { mutex_.unlock(); });
};

// Never destroyed: torch_npu's queue may let go of a call, on its own thread, while the process exits.
inline Pool& kept = *new Pool;

}  // namespace calls
