// Everything that kernels use to work on vectors.
#pragma once

#include "simd/transposes.h"
#include "simd/vectors.h"
