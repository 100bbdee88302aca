// Conversions of bfloat16 in SIMT functions.
#pragma once

#include "simt_api/asc_simt.h"

inline float __bfloat162float(bfloat16_t value) {
    return simulator::from_bits<float>(uint32_t{value.bits} << 16);
}
inline bfloat16_t __float2bfloat16(float value) { return simulator::nearest_bfloat16(value); }
