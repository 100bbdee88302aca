// Conversions of half in SIMT functions.
#pragma once

#include "simt_api/asc_simt.h"

inline float __half2float(half value) { return value; }
inline half __float2half(float value) { return value; }
