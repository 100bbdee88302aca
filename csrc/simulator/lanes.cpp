#include "lanes.h"

#include <cmath>
#include <cstring>
#include <functional>

#include "costs.h"
#include "local_memory.h"
#include "numbers.h"

namespace simulator {
namespace {

using AscendC::CMPMODE;

template <typename T>
using Bits = Unsigned<sizeof(T)>;

constexpr uint32_t kSign = 0x80000000, kInfinity = 0x7f800000;

float flushed(float value, bool flush) {
    const auto bits = bits_of(value);
    return from_bits<float>(flush && !(bits & kInfinity) ? bits & kSign : bits);
}

// Moves a finite result that is not zero by `ulps`, unless that would make it zero or infinite.
float perturbed(float value, int ulps) {
    const uint32_t bits = bits_of(value), magnitude = bits & ~kSign, limit = kInfinity - 1;
    return from_bits<float>((magnitude - 1 < limit) & (magnitude + ulps - 1 < limit) ? bits + ulps : bits);
}

float divided(float a, float b, SimulatorNumerics numerics) {
    const float quotient = flushed(a, numerics.flush) / flushed(b, numerics.flush);
    return flushed(perturbed(quotient, numerics.divide_ulps), numerics.flush);
}

float root(float a, SimulatorNumerics numerics) {
    return flushed(perturbed(std::sqrt(flushed(a, numerics.flush)), numerics.divide_ulps), numerics.flush);
}

float product_sum(float a, float b, float c, SimulatorNumerics numerics) {
    return numerics.fused ? std::fma(a, b, c) : a * b + c;
}

template <typename Wide>
Wide rectified(Wide a) {
    return larger(a, Wide{0});
}

// The manual's signed shift keeps the sign bit, unlike C++'s.
template <typename T>
uint64_t shifted_left(int64_t a, int64_t by) {
    const uint64_t sign = std::is_signed_v<T> ? uint64_t{1} << (8 * sizeof(T) - 1) : 0;
    return (a & sign) | (static_cast<uint64_t>(a) << by & ~sign);
}

// A lane is poisoned if any bit that it was computed from is; in logic, poison stays with its bit.
template <typename T, Op op, typename Row>
void apply(const Lanes& lanes) {
    constexpr bool kLogic = op == Op::kAnd || op == Op::kOr || op == Op::kNot;
    auto* target = reinterpret_cast<T*>(lanes.target);
    const auto *a = reinterpret_cast<const T*>(lanes.first), *b = reinterpret_cast<const T*>(lanes.second);
    auto* poison = reinterpret_cast<Bits<T>*>(poison_of(target));
    const auto *a_poison = reinterpret_cast<const Bits<T>*>(poison_of(a)),
               *b_poison = reinterpret_cast<const Bits<T>*>(poison_of(b));
    const int count = lanes.count;
    const auto each_lane = [&](SimulatorNumerics numerics) __attribute__((always_inline)) {
#pragma omp simd
        for (int i = 0; i < count; ++i) {
            target[i] =
                narrow<T>(Row::template value<T>(widen(a[i]), widen(b[i]), widen(target[i]), numerics));
            const Bits<T> any = a_poison[i] | b_poison[i] | (reads_target(op) ? poison[i] : 0);
            poison[i] = kLogic || !any ? any : ~Bits<T>{0};
        }
    };
    // Each choice has its own loop, so that the compiler can vectorise it.
    if constexpr (reads_target(op)) return lanes.numerics.fused ? each_lane({true, false, 0}) : each_lane({});
    each_lane(lanes.numerics);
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
        holds[i] = Relation{}(widen(a[i]), widen(b[i]));
        poisoned[i] = (a_poison[i] | b_poison[i]) != 0;
    }
    for (int i = 0; i < kLanes / 8; ++i) {
        lanes.target[i] = pack_bits(holds + 8 * i);
        poison_of(lanes.target)[i] = pack_bits(poisoned + 8 * i);
    }
}

// A2's manual departs from IEEE 754 here: NaN is not unequal to anything.
struct LessOrGreater {
    template <typename Wide>
    bool operator()(Wide a, Wide b) const {
        return (a < b) | (a > b);
    }
};

template <typename T>
auto comparison(CMPMODE mode, bool is_950) {
    if (mode == CMPMODE::NE && !is_950) return compare<T, LessOrGreater>;
    constexpr void (*kByMode[])(const Lanes&) = {
        compare<T, std::less<>>,       compare<T, std::greater<>>,       compare<T, std::equal_to<>>,
        compare<T, std::less_equal<>>, compare<T, std::greater_equal<>>, compare<T, std::not_equal_to<>>};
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

constexpr TypeSet kNone = 0, kInt16 = kTypes<int16_t>, kInt32 = kTypes<int32_t>, kBf16 = kTypes<bfloat16_t>;
constexpr TypeSet kFloats = kTypes<half, float>, kNumbers = kFloats | kInt16 | kInt32;
constexpr TypeSet kUnsigned = kTypes<uint16_t, uint32_t>, kShorts = kTypes<int16_t, uint16_t>;
constexpr TypeSet kIntegers = kUnsigned | kInt16 | kInt32;
constexpr double kSlow = -1, kIntegersHalved = -2;

#define ROW(name, form, on_both, on_950, a2_cycles, cycles_950, expression)         \
    struct name {                                                                   \
        static constexpr TypeSet kOnBoth = on_both, kOn950 = on_950;                \
        static constexpr double kCycles[2] = {a2_cycles, cycles_950};               \
        template <typename T, typename Wide>                                        \
        static auto value(Wide a, [[maybe_unused]] Wide b, [[maybe_unused]] Wide c, \
                          [[maybe_unused]] SimulatorNumerics numerics) {            \
            return expression;                                                      \
        }                                                                           \
    };
#include "api/instructions.inc"
#undef ROW

template <Op op, typename Row>
Arithmetic from_row(Type type, bool is_950) {
    Arithmetic found{nullptr, Row::kCycles[is_950]};
    require_type(type, Row::kOnBoth | (is_950 && !strict ? Row::kOn950 : kNone));
    with_type<float, int32_t, uint32_t, half, bfloat16_t, int16_t, uint16_t>(type, [&](auto element) {
        using T = decltype(element);
        if constexpr (((Row::kOnBoth | Row::kOn950) & kTypes<T>) != 0) found.compute = apply<T, op, Row>;
        const double lanes = kRepeat / sizeof(T),
                     slow = is_950 ? cost::SLOW_ELEMENTS_3510 : cost::SLOW_ELEMENTS_2201;
        if (found.cycles_per_repeat == kSlow) found.cycles_per_repeat = lanes / slow;
        if (found.cycles_per_repeat == kIntegersHalved) found.cycles_per_repeat = 1 + std::is_integral_v<T>;
    });
    return found;
}

}  // namespace

Arithmetic arithmetic(Op op, Type type, uint8_t mode, bool is_950) {
    const auto relation = static_cast<CMPMODE>(mode);
    const bool wide = bit_width(type) == 32, beyond_a2 = is_950 && !strict;
    if (strict && op == Op::kShiftLeft) require_type(type, kUnsigned);
    switch (op) {
#define ROW(name, ...) \
    case Op::k##name:  \
        return from_row<Op::k##name, name>(type, is_950);
#include "api/instructions.inc"
#undef ROW
        case Op::kSelect:
            require_type(type, beyond_a2 ? kMovable : kFloats);
            return {wide ? select<uint32_t> : select<uint16_t>, 1};
        case Op::kCompare:
            require_type(type, kFloats | kInt32);
            if (type == Type::kI32 && relation != CMPMODE::EQ && !beyond_a2)
                fail(Fault::kInstruction, "int32 can be compared only by EQ");
            return {!wide                  ? comparison<half>(relation, is_950)
                    : type == Type::kFloat ? comparison<float>(relation, is_950)
                                           : comparison<int32_t>(relation, is_950),
                    1};
        default:
            require_type(type, kMovable);
            return {wide ? copy<uint32_t> : copy<uint16_t>, 1};
    }
}

}  // namespace simulator
