#include "lanes.h"

#include <cmath>
#include <cstring>
#include <functional>

#include "local_memory.h"

namespace simulator {
namespace {

using AscendC::CMPMODE;

template <typename T>
using Bits = Unsigned<sizeof(T)>;

// The type that arithmetic on T is done in. Integers wrap.
template <typename T>
using Wide = std::conditional_t<std::is_integral_v<T>, uint32_t, float>;

template <typename T>
T add(T a, T b) {
    return static_cast<T>(static_cast<Wide<T>>(a) + static_cast<Wide<T>>(b));
}
template <typename T>
T subtract(T a, T b) {
    return static_cast<T>(static_cast<Wide<T>>(a) - static_cast<Wide<T>>(b));
}
template <typename T>
T multiply(T a, T b) {
    return static_cast<T>(static_cast<Wide<T>>(a) * static_cast<Wide<T>>(b));
}

template <typename T>
T larger(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
        return a > b ? a : b;
    } else {
        return maximum(a, b);
    }
}

template <typename T>
T smaller(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
        return a < b ? a : b;
    } else {
        return -maximum(-a, -b);
    }
}

template <typename T>
T shift_left(T a, T by) {
    return by == 8 * sizeof(T) ? 0 : static_cast<T>(static_cast<uint32_t>(a) << by);
}
template <typename T>
T shift_right(T a, T by) {
    return static_cast<T>(static_cast<int64_t>(a) >> by);
}

constexpr uint32_t kSign = 0x80000000, kInfinity = 0x7f800000;

float absolute(float a, float) { return from_bits<float>(bits_of(a) & ~kSign); }

float flushed(float value, bool flush) {
    const auto bits = bits_of(value);
    return from_bits<float>(flush && !(bits & kInfinity) ? bits & kSign : bits);
}

// Moves a finite result that is not zero by `ulps`, unless that would make it zero or infinite.
float perturbed(float value, int ulps) {
    const uint32_t bits = bits_of(value), magnitude = bits & ~kSign, limit = kInfinity - 1;
    return from_bits<float>((magnitude - 1 < limit) & (magnitude + ulps - 1 < limit) ? bits + ulps : bits);
}

// target = function(first, second, target). A lane is poisoned if any bit that it was computed from is.
template <typename T, bool kReadsTarget, typename Function>
void apply(const Lanes& lanes, Function function) {
    auto* target = reinterpret_cast<T*>(lanes.target);
    const auto *a = reinterpret_cast<const T*>(lanes.first), *b = reinterpret_cast<const T*>(lanes.second);
    auto* poison = reinterpret_cast<Bits<T>*>(poison_of(target));
    const auto *a_poison = reinterpret_cast<const Bits<T>*>(poison_of(a)),
               *b_poison = reinterpret_cast<const Bits<T>*>(poison_of(b));
    const int count = lanes.count;
#pragma omp simd
    for (int i = 0; i < count; ++i) {
        target[i] = function(a[i], b[i], target[i]);
        poison[i] = (a_poison[i] | b_poison[i] | (kReadsTarget ? poison[i] : 0)) ? ~Bits<T>{0} : 0;
    }
}

template <typename T, T (*function)(T, T)>
void binary(const Lanes& lanes) {
    apply<T, false>(lanes, [](T a, T b, T) { return function(a, b); });
}

template <bool kRoot>
void divide(const Lanes& lanes) {
    apply<float, false>(lanes, [numerics = lanes.numerics](float a, float b, float) {
        const float first = flushed(a, numerics.flush), second = flushed(b, numerics.flush);
        return flushed(perturbed(kRoot ? std::sqrt(first) : first / second, numerics.divide_ulps),
                       numerics.flush);
    });
}

template <bool kFused>
void add_product(const Lanes& lanes) {
    apply<float, true>(lanes,
                       [](float a, float b, float c) { return kFused ? std::fma(a, b, c) : a * b + c; });
}

// Poison stays with its bit.
void bitwise_and(const Lanes& lanes) {
    uint8_t* target = lanes.target;
    const uint8_t *a = lanes.first, *b = lanes.second;
    const int bytes = 2 * lanes.count;
#pragma omp simd
    for (int i = 0; i < bytes; ++i) {
        target[i] = a[i] & b[i];
        poison_of(target)[i] = poison_of(a)[i] | poison_of(b)[i];
    }
}

template <typename T>
void copy(const Lanes& lanes) {
    if (lanes.target != lanes.first) copy_with_poison(lanes.target, lanes.first, lanes.count * sizeof(T));
}

// Eight bytes of 0 or 1 become eight bits, the first lowest.
uint8_t pack_bits(const uint8_t* flags) {
    uint64_t word;
    std::memcpy(&word, flags, sizeof(word));
    return static_cast<uint8_t>(word * 0x0102040810204080 >> 56);
}

template <typename T, typename Relation>
void compare(const Lanes& lanes) {
    constexpr int kLanes = kRepeat / sizeof(T);
    const auto *a = reinterpret_cast<const T*>(lanes.first), *b = reinterpret_cast<const T*>(lanes.second);
    const auto *a_poison = reinterpret_cast<const Bits<T>*>(poison_of(a)),
               *b_poison = reinterpret_cast<const Bits<T>*>(poison_of(b));
    uint8_t holds[kLanes], poisoned[kLanes];
    for (int i = 0; i < kLanes; ++i) {
        holds[i] = Relation{}(a[i], b[i]);
        poisoned[i] = (a_poison[i] | b_poison[i]) != 0;
    }
    for (int i = 0; i < kLanes / 8; ++i) {
        lanes.target[i] = pack_bits(holds + 8 * i);
        poison_of(lanes.target)[i] = pack_bits(poisoned + 8 * i);
    }
}

template <typename T>
LaneFunction comparison(CMPMODE mode) {
    constexpr LaneFunction kByMode[] = {compare<T, std::less<>>,          compare<T, std::greater<>>,
                                        compare<T, std::equal_to<>>,      compare<T, std::less_equal<>>,
                                        compare<T, std::greater_equal<>>, compare<T, std::not_equal_to<>>};
    return kByMode[static_cast<int>(mode)];
}

template <typename U>
void select(const Lanes& lanes) {
    constexpr U kBit[8] = {1, 2, 4, 8, 16, 32, 64, 128};
    auto* target = reinterpret_cast<U*>(lanes.target);
    const auto *a = reinterpret_cast<const U*>(lanes.first), *b = reinterpret_cast<const U*>(lanes.second);
    for (int first = 0; first < lanes.count; first += 8, target += 8, a += 8, b += 8) {
        const U bits = lanes.selector[first / 8], undefined = poison_of(lanes.selector)[first / 8];
        const int count = std::min(8, lanes.count - first);
#pragma omp simd
        for (int i = 0; i < count; ++i) {
            const U take_a = bits & kBit[i] ? ~U{0} : 0;
            target[i] = (a[i] & take_a) | (b[i] & ~take_a);
            poison_of(target)[i] =
                (poison_of(a)[i] & take_a) | (poison_of(b)[i] & ~take_a) | (undefined & kBit[i] ? ~U{0} : 0);
        }
    }
}

// Null for a type that the instruction lacks.
template <typename T>
LaneFunction function_for(Op op, uint8_t mode, bool fused) {
    if (op == Op::kCopy) return copy<Bits<T>>;
    if constexpr (std::is_same_v<T, float> || std::is_same_v<T, int32_t>) {
        if (op == Op::kAdd) return binary<T, add<T>>;
        if (op == Op::kSub) return binary<T, subtract<T>>;
        if (op == Op::kMul) return binary<T, multiply<T>>;
        if (op == Op::kMax) return binary<T, larger<T>>;
        if (op == Op::kMin) return binary<T, smaller<T>>;
    }
    if constexpr (std::is_same_v<T, float>) {
        if (op == Op::kAbs) return binary<T, absolute>;
        if (op == Op::kDiv) return divide<false>;
        if (op == Op::kSqrt) return divide<true>;
        if (op == Op::kAxpy || op == Op::kMulAddDst) return fused ? add_product<true> : add_product<false>;
        if (op == Op::kCompare) return comparison<T>(static_cast<CMPMODE>(mode));
        if (op == Op::kSelect) return select<Bits<T>>;
    }
    if constexpr (std::is_same_v<T, uint32_t>) {
        // The manual's signed shift to the left keeps the sign bit, unlike C++'s, so it is refused.
        if (op == Op::kShiftLeft) return binary<T, shift_left<T>>;
        if (op == Op::kShiftRight) return binary<T, shift_right<T>>;
    }
    if (std::is_same_v<T, uint16_t> && op == Op::kAnd) return bitwise_and;
    if constexpr (std::is_same_v<T, int32_t>) {
        if (op == Op::kShiftRight) return binary<T, shift_right<T>>;
        if (op == Op::kCompare && static_cast<CMPMODE>(mode) != CMPMODE::EQ)
            fail("int32 can be compared only by EQ");
        if (op == Op::kCompare) return compare<T, std::equal_to<>>;
    }
    return nullptr;
}

template <typename... T>
LaneFunction function_among(Type type, Op op, uint8_t mode, bool fused) {
    LaneFunction function = nullptr;
    ((type == type_of<T>() && (function = function_for<T>(op, mode, fused))) || ...);
    return function;
}

}  // namespace

LaneFunction lane_function(Op op, Type type, uint8_t mode, const SimulatorNumerics& numerics) {
    const LaneFunction function =
        function_among<float, int32_t, uint32_t, uint16_t>(type, op, mode, numerics.fused);
    if (!function) refuse_type(type);
    return function;
}

}  // namespace simulator
