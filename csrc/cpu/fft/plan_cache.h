// The plans of recent calls, shared by all threads and bounded in bytes.
#pragma once

#include <cstdint>
#include <memory>

namespace ascend_ops::fft {

constexpr int64_t kPlanCacheBytes = 64 << 20;

struct Plan {
    virtual ~Plan() = default;
    virtual int64_t bytes() const = 0;
};

using MakePlan = std::unique_ptr<const Plan> (*)(int64_t n);

// Returns the cached result of make(n), or calls it. An evicted plan stays alive for as long as a caller
// holds it.
std::shared_ptr<const Plan> find_or_make_plan(MakePlan make, int64_t n);

// Returns the cached result of Kind::make(Key(n)).
template <class Kind, class Key = int64_t>
std::shared_ptr<const Kind> cached_plan(int64_t n) {
    const MakePlan make = [](int64_t key) -> std::unique_ptr<const Plan> { return Kind::make(Key(key)); };
    return std::static_pointer_cast<const Kind>(find_or_make_plan(make, n));
}

}  // namespace ascend_ops::fft
