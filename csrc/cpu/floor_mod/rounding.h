#pragma once

#include <limits>

namespace ascend_ops {

// Adding kRounder to a value below kRoundable rounds it to an integer, and leaves that integer in the sum's
// last bits. Every instruction set can do this, where not all can round or convert.
template <class T>
constexpr T kRoundable = T(0.5) / std::numeric_limits<T>::epsilon();

template <class T>
constexpr T kRounder = 3 * kRoundable<T>;

}  // namespace ascend_ops
