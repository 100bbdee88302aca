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

template <typename T>
constexpr Bits<T> kSign = Bits<T>{1} << (8 * sizeof(T) - 1);
template <typename T>
constexpr Bits<T> kInfinity = sizeof(T) == 2 ? 0x7c00 : 0x7f800000;

template <typename T>
T absolute(T a, T) {
    return from_bits<T>(bits_of(a) & ~kSign<T>);
}

// Only float32 is flushed.
template <typename T>
T flushed(T value, bool flush) {
    const auto bits = bits_of(value);
    return from_bits<T>(flush && sizeof(T) == 4 && !(bits & kInfinity<T>) ? bits & kSign<T> : bits);
}

// Moves a finite result that is not zero by `ulps`, unless that would make it zero or infinite.
template <typename T>
T perturbed(T value, int ulps) {
    const auto bits = bits_of(value);
    const uint32_t magnitude = bits & ~kSign<T>, limit = kInfinity<T> - 1;
    return from_bits<T>(
        static_cast<Bits<T>>((magnitude - 1 < limit) & (magnitude + ulps - 1 < limit) ? bits + ulps : bits));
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

template <typename T, bool kRoot>
void divide(const Lanes& lanes) {
    apply<T, false>(lanes, [numerics = lanes.numerics](T a, T b, T) {
        const float first = flushed(a, numerics.flush), second = flushed(b, numerics.flush);
        return flushed(perturbed<T>(kRoot ? std::sqrt(first) : first / second, numerics.divide_ulps),
                       numerics.flush);
    });
}

template <typename T, bool kFused>
T multiply_add(T a, T b, T c) {
    return kFused ? T(std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c)))
                  : add(multiply(a, b), c);
}

template <typename T, bool kFused>
void add_product(const Lanes& lanes) {
    apply<T, true>(lanes, [](T a, T b, T target) { return multiply_add<T, kFused>(a, b, target); });
}

template <typename T, bool kFused>
void scale_and_add(const Lanes& lanes) {
    apply<T, true>(lanes, [](T a, T b, T target) { return multiply_add<T, kFused>(target, a, b); });
}

// Poison stays with its bit, so that the defined bits of a comparison survive a combination with others.
template <Op op>
void bitwise(const Lanes& lanes) {
    uint8_t* target = lanes.target;
    const uint8_t *a = lanes.first, *b = lanes.second;
    const int bytes = 2 * lanes.count;
#pragma omp simd
    for (int i = 0; i < bytes; ++i) {
        target[i] = op == Op::kAnd ? a[i] & b[i] : op == Op::kOr ? a[i] | b[i] : ~a[i];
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
    using Value = std::conditional_t<std::is_integral_v<T>, T, float>;
    constexpr int kLanes = kRepeat / sizeof(T);
    const auto *a = reinterpret_cast<const T*>(lanes.first), *b = reinterpret_cast<const T*>(lanes.second);
    const auto *a_poison = reinterpret_cast<const Bits<T>*>(poison_of(a)),
               *b_poison = reinterpret_cast<const Bits<T>*>(poison_of(b));
    uint8_t holds[kLanes], poisoned[kLanes];
    for (int i = 0; i < kLanes; ++i) {
        holds[i] = Relation{}(static_cast<Value>(a[i]), static_cast<Value>(b[i]));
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
    if constexpr (kTypes<T> & kArithmetic) {
        if (op == Op::kAdd) return binary<T, add<T>>;
        if (op == Op::kSub) return binary<T, subtract<T>>;
        if (op == Op::kMul) return binary<T, multiply<T>>;
        if (op == Op::kMax) return binary<T, larger<T>>;
        if (op == Op::kMin) return binary<T, smaller<T>>;
    }
    if constexpr ((kTypes<T> & kFloats) != 0) {
        if (op == Op::kAbs) return binary<T, absolute<T>>;
        if (op == Op::kDiv) return divide<T, false>;
        if (op == Op::kSqrt) return divide<T, true>;
        if (op == Op::kAxpy || op == Op::kMulAddDst)
            return fused ? add_product<T, true> : add_product<T, false>;
        if (op == Op::kFusedMulAdd) return fused ? scale_and_add<T, true> : scale_and_add<T, false>;
        if (op == Op::kCompare) return comparison<T>(static_cast<CMPMODE>(mode));
        if (op == Op::kSelect) return select<Bits<T>>;
    }
    if constexpr (std::is_integral_v<T>) {
        if (op == Op::kShiftLeft) return binary<T, shift_left<T>>;
        if (op == Op::kShiftRight) return binary<T, shift_right<T>>;
    }
    if constexpr (std::is_integral_v<T> && sizeof(T) == 2) {
        if (op == Op::kAnd) return bitwise<Op::kAnd>;
        if (op == Op::kOr) return bitwise<Op::kOr>;
        if (op == Op::kNot) return bitwise<Op::kNot>;
    }
    if constexpr (std::is_same_v<T, int32_t>) {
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
        function_among<float, int32_t, uint32_t, half, bfloat16_t, int16_t, uint16_t>(type, op, mode,
                                                                                      numerics.fused);
    if (!function) refuse_type(type);
    return function;
}

}  // namespace simulator
