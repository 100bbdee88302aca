#include "claims.h"

namespace ascend_ops {

Claims::Range Claims::next() {
    const bool all_owned = pool_.owners == pool_.count;
    for (; visit_ < (all_owned ? std::min(pool_.count, 1 + kNeighbours) : pool_.count); ++visit_) {
        Share& share = pool_.shares[(worker_ + visit_) % pool_.count];
        const bool stealing = visit_ > 0 && all_owned;
        if (stealing && share.next.load(std::memory_order_relaxed) + pool_.reserved >= share.end) continue;
        const int64_t begin = share.next.fetch_add(pool_.piece, std::memory_order_relaxed);
        if (begin < share.end) return {begin, std::min(begin + pool_.piece, share.end)};
    }
    return {0, 0};
}

void parallel_claims(int64_t tasks, int64_t grain, int threads, FunctionRef<void(const Claims&)> body) {
    if (tasks <= 0) return;
    const int count = int(std::min<int64_t>(tasks / std::max<int64_t>(1, grain), threads));
    if (count <= 1) {
        Claims::Share all{{0}, tasks};
        return body(Claims({&all, 1, 1, tasks, 0}, 0));
    }
    const Buffer<Claims::Share> buffer(count);
    Claims::Share* const shares = buffer.data();
    for (int i = 0; i < count; ++i) {
        new (shares + i)
            Claims::Share{{detail::share_begin(tasks, i, count)}, detail::share_begin(tasks, i + 1, count)};
    }
    const int64_t piece = std::max(ceil_div(tasks, 32 * count), grain / 4), reserved = tasks / (12 * count);
    detail::run_team(count, threads, [=](int worker, int workers) {
        body(Claims({shares, count, workers, piece, reserved}, worker));
    });
}

}  // namespace ascend_ops
