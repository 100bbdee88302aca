// A function with a stack of its own, so that a core or a SIMT thread can wait while others run.
#pragma once

#include <sys/mman.h>
#include <ucontext.h>

#include <functional>
#include <new>
#include <utility>

namespace simulator {

class Fiber {
public:
    // `body` must not throw.
    Fiber(std::function<void()> body, size_t stack_bytes)
        : body_(std::move(body)), bytes_(kGuard + stack_bytes) {
        stack_ =
            mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
        if (stack_ == MAP_FAILED) throw std::bad_alloc();
        mprotect(stack_, kGuard, PROT_NONE);
        getcontext(&own_);
        own_.uc_stack = {stack_, 0, bytes_};
        own_.uc_link = &caller_;
        makecontext(&own_, enter, 0);
    }

    Fiber(const Fiber&) = delete;
    ~Fiber() { munmap(stack_, bytes_); }

    // Runs it until it yields or ends. Returns whether it has ended.
    bool resume() {
        Fiber* const outer = std::exchange(current_, this);
        swapcontext(&caller_, &own_);
        current_ = outer;
        return ended_;
    }

    static void yield() { swapcontext(&current_->own_, &current_->caller_); }

private:
    static constexpr size_t kGuard = 64 << 10;

    static void enter() {
        current_->body_();
        current_->ended_ = true;
    }

    static inline thread_local Fiber* current_ = nullptr;

    std::function<void()> body_;
    size_t bytes_;
    void* stack_;
    ucontext_t own_, caller_;
    bool ended_ = false;
};

}  // namespace simulator
