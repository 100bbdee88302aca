// Equal shares of tasks, with work stealing. A thread gets the same data in each call, and so finds it in its
// cache. A thread that wakes late or runs on a slower core does not delay the others.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "batch.h"
#include "buffer.h"
#include "function_ref.h"
#include "parallel.h"

namespace ascend_ops {

// A thread's supply of tasks: its own share piece by piece, then what its neighbours have left of theirs.
class Claims {
public:
    // A share has its own cache line. Other threads touch it only when their own shares are done.
    struct alignas(kCacheLineBytes) Share {
        std::atomic<int64_t> next;
        int64_t end;
    };

    struct Pool {
        Share* shares;
        int count, owners;  // OpenMP may grant fewer threads than there are shares
        int64_t piece;
        // The last tasks of a share are not stolen: the owner finishes them before another thread could fetch
        // their data.
        int64_t reserved;
    };

    struct Range {
        int64_t begin, end;
        explicit operator bool() const { return begin < end; }
    };

    Claims(const Pool& pool, int worker) : pool_(pool), worker_(worker) {}

    // Returns the next tasks, or an empty range if none is left.
    Range next();

    // Calls body(task).
    template <class Body>
    void for_each(const Body& body) {
        while (const Range range = next()) {
            for (int64_t task = range.begin; task < range.end; ++task) body(task);
        }
    }

    // Calls body(position), for tasks that are the entries of a batch.
    template <int Operands, class Body>
    void for_each(const Batch<Operands>& batch, const Body& body) {
        while (const Range range = next()) {
            BatchCursor<Operands> position(batch, range.begin);
            for (int64_t task = range.begin; task < range.end; ++task, position.next()) body(position);
        }
    }

private:
    // Each visit is a cache miss, so a thread steals from only this many neighbours.
    static constexpr int kNeighbours = 3;

    Pool pool_;
    int worker_, visit_ = 0;
};

// Calls body(claims) once on each thread. It uses at most one thread for every `grain` tasks.
void parallel_claims(int64_t tasks, int64_t grain, int threads, FunctionRef<void(const Claims&)> body);

}  // namespace ascend_ops
