// Element types at run time: their sizes, and the sets of them that instructions take.
#pragma once

#include "api/runtime.h"
#include "violation.h"

namespace simulator {

constexpr int bit_width(Type type) {
    constexpr int kBits[] = {1, 4, 8, 8, 16, 16, 16, 16, 32, 32, 32, 64, 64};
    return kBits[static_cast<int>(type)];
}

inline const char* type_name(Type type) {
    constexpr const char* kNames[] = {"bit",      "int4",  "int8",   "uint8", "int16", "uint16", "half",
                                      "bfloat16", "int32", "uint32", "float", "int64", "uint64"};
    return kNames[static_cast<int>(type)];
}

using TypeSet = unsigned;

template <typename... T>
constexpr TypeSet kTypes = (... | (1u << static_cast<int>(type_of<T>())));

constexpr TypeSet kMovable = kTypes<float, int32_t, uint32_t, half, bfloat16_t, int16_t, uint16_t>;

[[noreturn]] inline void refuse_type(Type type) {
    fail(Fault::kInstruction, "it does not take %s", type_name(type));
}

inline void require_type(Type type, TypeSet allowed) {
    if (!(allowed >> static_cast<int>(type) & 1)) refuse_type(type);
}

// Calls function(T{}) with the one of T... that `type` names.
template <typename... T, typename Function>
void with_type(Type type, Function function) {
    if (!((type == type_of<T>() && (function(T{}), true)) || ...)) refuse_type(type);
}

}  // namespace simulator
