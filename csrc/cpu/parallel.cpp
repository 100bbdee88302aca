#include "parallel.h"

#include <fenv.h>
#include <omp.h>

#include <exception>

namespace ascend_ops::detail {

void run_team(int64_t tasks, int threads, FunctionRef<void(int, int)> body) {
    if (tasks <= 0) return;
    if (tasks == 1 || threads <= 1) return body(0, 1);
    std::exception_ptr failure;
    std::atomic<bool> failed{false};
    // Workers borrow the caller's mode, since torch.set_flush_denormal reaches no other thread.
    femode_t callers_mode;
    fegetmode(&callers_mode);
#pragma omp parallel num_threads(threads)
    {
        femode_t own_mode;
        fegetmode(&own_mode);
        fesetmode(&callers_mode);
        const int workers = int(std::min<int64_t>(omp_get_num_threads(), tasks));
        try {
            if (omp_get_thread_num() < workers) body(omp_get_thread_num(), workers);
        } catch (...) {
            if (!failed.exchange(true)) failure = std::current_exception();
        }
        fesetmode(&own_mode);
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace ascend_ops::detail
