// AscendC's scalar types and enumerations.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#define SIMULATOR_API __attribute__((visibility("default")))

struct SIMULATOR_API half {
    half() = default;
    half(float value);
    operator float() const;
    uint16_t bits;
};

// The scalar unit has no bfloat16 arithmetic or conversion.
struct SIMULATOR_API bfloat16_t {
    uint16_t bits;
};

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX, PIPE_ALL };

namespace AscendC {

enum class TPosition { A1, A2, B1, B2, CO1, VECIN, VECOUT, VECCALC };

// The value is 8 * source pipe + target pipe.
enum class HardEvent : uint8_t {
    S_V = 8 * PIPE_S + PIPE_V,
    S_MTE2 = 8 * PIPE_S + PIPE_MTE2,
    S_MTE3 = 8 * PIPE_S + PIPE_MTE3,
    V_S = 8 * PIPE_V + PIPE_S,
    V_MTE2 = 8 * PIPE_V + PIPE_MTE2,
    V_MTE3 = 8 * PIPE_V + PIPE_MTE3,
    M_MTE1 = 8 * PIPE_M + PIPE_MTE1,
    M_MTE2 = 8 * PIPE_M + PIPE_MTE2,
    M_FIX = 8 * PIPE_M + PIPE_FIX,
    MTE1_M = 8 * PIPE_MTE1 + PIPE_M,
    MTE1_MTE2 = 8 * PIPE_MTE1 + PIPE_MTE2,
    MTE2_S = 8 * PIPE_MTE2 + PIPE_S,
    MTE2_V = 8 * PIPE_MTE2 + PIPE_V,
    MTE2_MTE1 = 8 * PIPE_MTE2 + PIPE_MTE1,
    MTE2_MTE3 = 8 * PIPE_MTE2 + PIPE_MTE3,
    MTE2_FIX = 8 * PIPE_MTE2 + PIPE_FIX,
    MTE3_S = 8 * PIPE_MTE3 + PIPE_S,
    MTE3_V = 8 * PIPE_MTE3 + PIPE_V,
    MTE3_MTE2 = 8 * PIPE_MTE3 + PIPE_MTE2,
    FIX_M = 8 * PIPE_FIX + PIPE_M,
    FIX_MTE2 = 8 * PIPE_FIX + PIPE_MTE2,
};

enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC };
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
enum class ReduceOrder { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

using TEventID = int8_t;

}  // namespace AscendC
