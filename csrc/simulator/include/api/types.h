// AscendC's scalar types and enumerations.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#define SIMULATOR_API __attribute__((visibility("default")))

// The scalar unit computes in float, and pays for each conversion.
struct SIMULATOR_API half {
    half() = default;
    half(float value);
    operator float() const;
    half& operator+=(float other) { return *this = *this + other; }
    half& operator-=(float other) { return *this = *this - other; }
    half& operator*=(float other) { return *this = *this * other; }
    half& operator/=(float other) { return *this = *this / other; }
    uint16_t bits;
};

// A2's scalar unit has no bfloat16 arithmetic or conversion, so this package's kernels use none. A program's
// host code may, and so may its constants.
struct SIMULATOR_API bfloat16_t {
#ifdef SIMULATOR_COMMAND
    bfloat16_t() = default;
    bfloat16_t(float value);
    operator float() const;
#endif
    uint16_t bits;
};

struct dim3 {
    constexpr dim3(uint32_t columns = 1, uint32_t rows = 1, uint32_t planes = 1)
        : x(columns), y(rows), z(planes) {}
    uint32_t x, y, z;
};

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX, PIPE_ALL };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };
enum QuantMode_t { NoQuant, F322F16, F322BF16, DEQF16, VDEQF16, QF322B8_PRE, VQF322B8_PRE, REQ8, VREQ8 };

namespace AscendC {

// A byte holds two, with the first in its low bits.
struct int4b_t {
    uint8_t storage;
};

enum class TPosition { A1, A2, B1, B2, C1, C2, CO1, VECIN, VECOUT, VECCALC, GM };
using QuePosition = TPosition;
enum class Hardware { UB, L1, L0A, L0B, L0C, BIAS };

// The value is 8 * source pipe + target pipe.
enum class HardEvent : uint8_t {
    FIX_FIX = 8 * PIPE_FIX + PIPE_FIX,
    FIX_M = 8 * PIPE_FIX + PIPE_M,
    FIX_MTE1 = 8 * PIPE_FIX + PIPE_MTE1,
    FIX_MTE2 = 8 * PIPE_FIX + PIPE_MTE2,
    FIX_MTE3 = 8 * PIPE_FIX + PIPE_MTE3,
    FIX_S = 8 * PIPE_FIX + PIPE_S,
    MTE1_FIX = 8 * PIPE_MTE1 + PIPE_FIX,
    MTE1_M = 8 * PIPE_MTE1 + PIPE_M,
    MTE1_MTE2 = 8 * PIPE_MTE1 + PIPE_MTE2,
    MTE1_MTE3 = 8 * PIPE_MTE1 + PIPE_MTE3,
    MTE2_FIX = 8 * PIPE_MTE2 + PIPE_FIX,
    MTE2_M = 8 * PIPE_MTE2 + PIPE_M,
    MTE2_MTE1 = 8 * PIPE_MTE2 + PIPE_MTE1,
    MTE2_MTE3 = 8 * PIPE_MTE2 + PIPE_MTE3,
    MTE2_S = 8 * PIPE_MTE2 + PIPE_S,
    MTE2_V = 8 * PIPE_MTE2 + PIPE_V,
    MTE3_MTE1 = 8 * PIPE_MTE3 + PIPE_MTE1,
    MTE3_MTE2 = 8 * PIPE_MTE3 + PIPE_MTE2,
    MTE3_S = 8 * PIPE_MTE3 + PIPE_S,
    MTE3_V = 8 * PIPE_MTE3 + PIPE_V,
    M_FIX = 8 * PIPE_M + PIPE_FIX,
    M_MTE1 = 8 * PIPE_M + PIPE_MTE1,
    M_MTE2 = 8 * PIPE_M + PIPE_MTE2,
    M_S = 8 * PIPE_M + PIPE_S,
    S_MTE2 = 8 * PIPE_S + PIPE_MTE2,
    S_MTE3 = 8 * PIPE_S + PIPE_MTE3,
    S_V = 8 * PIPE_S + PIPE_V,
    V_MTE2 = 8 * PIPE_V + PIPE_MTE2,
    V_MTE3 = 8 * PIPE_V + PIPE_MTE3,
    V_S = 8 * PIPE_V + PIPE_S,
    V_V = 8 * PIPE_V + PIPE_V,
};

enum class RoundMode : uint8_t {
    CAST_NONE,
    CAST_RINT,
    CAST_FLOOR,
    CAST_CEIL,
    CAST_ROUND,
    CAST_TRUNC,
    CAST_ODD
};
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
enum class ReduceOrder { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };
enum class ReduceType { SUM, MAX, MIN };
enum class MaskMode { NORMAL, COUNTER };
enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };
enum class CO2Layout { NZ, ROW_MAJOR };

using TEventID = int8_t;

}  // namespace AscendC
