#include "plan_cache.h"

#include <pthread.h>

#include <algorithm>
#include <mutex>
#include <vector>

namespace ascend_ops::fft {
namespace {

// Keeps a search short, and bounds what the allocator adds to many tiny tables.
constexpr size_t kMaxPlans = 256;

class PlanCache {
public:
    std::mutex mutex;

    std::shared_ptr<const Plan> find(MakePlan make, int64_t n) {
        const auto found = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) {
            return entry.make == make && entry.n == n;
        });
        if (found == entries_.end()) return nullptr;
        std::rotate(entries_.begin(), found, found + 1);
        return entries_.front().plan;
    }

    void insert(MakePlan make, int64_t n, const std::shared_ptr<const Plan>& plan) {
        const int64_t bytes = plan->bytes();
        if (bytes > kPlanCacheBytes) return;
        entries_.insert(entries_.begin(), {make, n, bytes, plan});
        bytes_ += bytes;
        for (; bytes_ > kPlanCacheBytes || entries_.size() > kMaxPlans; entries_.pop_back()) {
            bytes_ -= entries_.back().bytes;
        }
    }

private:
    struct Entry {
        MakePlan make;
        int64_t n, bytes;
        std::shared_ptr<const Plan> plan;
    };
    std::vector<Entry> entries_;  // most recently used first
    int64_t bytes_ = 0;
};

// Never destroyed: a daemon thread may still be in a call when the process exits.
PlanCache& cache = *new PlanCache;

// A fork waits for the lock, so the child inherits a consistent cache, and no lock held by a thread that it
// lacks.
[[maybe_unused]] const int fork_handlers =
    pthread_atfork([] { cache.mutex.lock(); }, [] { cache.mutex.unlock(); }, [] { cache.mutex.unlock(); });

}  // namespace

std::shared_ptr<const Plan> find_or_make_plan(MakePlan make, int64_t n) {
    std::unique_lock lock(cache.mutex);
    if (auto plan = cache.find(make, n)) return plan;
    lock.unlock();
    const std::shared_ptr<const Plan> plan = make(n);
    lock.lock();
    if (!cache.find(make, n)) cache.insert(make, n, plan);
    return plan;
}

}  // namespace ascend_ops::fft
