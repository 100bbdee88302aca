// Threads. Results must not depend on their number, so callers cut work into tasks by its shape alone.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "function_ref.h"

namespace ascend_ops {

constexpr int64_t ceil_div(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }
constexpr int64_t round_up(int64_t value, int64_t multiple) { return ceil_div(value, multiple) * multiple; }

namespace detail {
// Calls body(worker, workers) on up to `tasks` threads, and rethrows the first exception once all are done.
// The team keeps its full size even for few tasks: libgomp ends the threads that a smaller team leaves out.
void run_team(int64_t tasks, int threads, FunctionRef<void(int, int)> body);

// Returns the first task of a worker's equal share.
constexpr int64_t share_begin(int64_t tasks, int64_t worker, int64_t workers) {
    return tasks / workers * worker + std::min(worker, tasks % workers);
}
}  // namespace detail

// Calls body(task, worker) for every task, handing them out as threads come free.
// worker < min(threads, tasks) tells threads apart, for scratch memory.
template <class Body>
void parallel_for(int64_t tasks, int threads, const Body& body) {
    std::atomic<int64_t> next{0};
    detail::run_team(tasks, threads, [&](int worker, int workers) {
        // An atomic addition waits for all earlier stores, so a single thread avoids it.
        for (int64_t task = -1;
             (task = workers == 1 ? task + 1 : next.fetch_add(1, std::memory_order_relaxed)) < tasks;) {
            body(task, worker);
        }
    });
}

// Calls body(begin, end) once on each thread, with equal runs of tasks. It uses at most one thread for every
// `grain` tasks.
template <class Body>
void parallel_ranges(int64_t tasks, int64_t grain, int threads, const Body& body) {
    if (tasks <= 0) return;
    const int64_t runs = std::max<int64_t>(1, tasks / std::max<int64_t>(1, grain));
    detail::run_team(runs, threads, [&](int64_t worker, int64_t workers) {
        body(detail::share_begin(tasks, worker, workers), detail::share_begin(tasks, worker + 1, workers));
    });
}

}  // namespace ascend_ops
