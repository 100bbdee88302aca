// What the launches of block Jacobi tell each other about an entry: a record of 32-bit words.
#pragma once

#include <cstdint>

namespace ascend_ops::svd {

constexpr uint32_t kRecordWords = 64;
constexpr uint32_t kUnitWord = 0;    // the power of two by which the entry was divided
constexpr uint32_t kFloorWord = 8;   // see Angles::Floor; it is not finite if the entry is not
constexpr uint32_t kFirstFlag = 16;  // then one flag for each sweep: 0 if the entry does not need it

}  // namespace ascend_ops::svd
