// Sums, maxima and minima of pairs, blocks, repeats and whole tensors.
#include <cstring>

#include "numbers.h"
#include "repeats.h"

namespace simulator {
namespace {

using AscendC::ReduceOrder;
using AscendC::ReduceType;

constexpr int kMostLanes = 128;

// Values and their poison bits. Values of type half are rounded after each step.
struct Terms {
    float* values;
    uint32_t* poison;
};

struct Reduction {
    Reduction(ReduceType kind, Type type)
        : kind(kind), halves(type == Type::kHalf), size(bit_width(type) / 8) {
        require_type(type, kTypes<float, half>);
    }

    void load(Terms terms, const uint8_t* data, const Repeats& repeats, int lanes) const {
        if (halves) {
            for (int lane = 0; lane < lanes; ++lane) {
                terms.values[lane] = widen(reinterpret_cast<const half*>(data)[lane]);
                terms.poison[lane] = reinterpret_cast<const uint16_t*>(poison_of(data))[lane];
            }
        } else {
            std::memcpy(terms.values, data, lanes * size);
            std::memcpy(terms.poison, poison_of(data), lanes * size);
        }
        for (int lane = repeats.bitmap ? 0 : lanes; lane < repeats.full_lanes; ++lane) {
            if (lane < lanes && repeats.takes(lane)) continue;
            terms.values[lane] = kind == ReduceType::SUM ? 0 : kind == ReduceType::MAX ? -INFINITY : INFINITY;
            terms.poison[lane] = 0;
        }
    }

    // Joins neighbours, level by level, until `results` of the `count` terms are left.
    void fold(Terms terms, int64_t count, int64_t results) const {
        float* values = terms.values;
        for (; count > results; count = (count + 1) / 2) {
            const int64_t pairs = count / 2;
#pragma omp simd
            for (int64_t i = 0; i < pairs; ++i)
                terms.poison[i] = terms.poison[2 * i] | terms.poison[2 * i + 1];
            if (kind == ReduceType::SUM) {
#pragma omp simd
                for (int64_t i = 0; i < pairs; ++i) values[i] = values[2 * i] + values[2 * i + 1];
            } else {
                for (int64_t i = 0; i < pairs; ++i)
                    values[i] = combine(kind, values[2 * i], values[2 * i + 1]);
            }
            for (int64_t i = 0; halves && i < pairs; ++i) values[i] = widen(narrow<half>(values[i]));
            if (count % 2) {
                values[pairs] = values[count - 1];
                terms.poison[pairs] = terms.poison[count - 1];
            }
        }
    }

    // Returns the first lane of a repeat that holds `value`, or -1.
    int find(float value, const uint8_t* data, const Repeats& repeats, int lanes) const {
        float values[kMostLanes];
        uint32_t poison[kMostLanes];
        load({values, poison}, data, repeats, lanes);
        for (int lane = 0; lane < lanes; ++lane) {
            if (repeats.takes(lane) && (values[lane] == value || std::isnan(values[lane]))) return lane;
        }
        return -1;
    }

    uint32_t bits(float value) const { return halves ? narrow<half>(value).bits : bits_of(value); }

    void store(uint8_t* target, uint32_t bits, bool poisoned) const {
        std::memcpy(target, &bits, size);
        std::memset(poison_of(target), poisoned ? kPoisoned : 0, size);
    }

    ReduceType kind;
    bool halves;
    int64_t size;
};

double cycles_per_repeat(const Core& core, Span span, bool halves) {
    if (core.is_950()) return cost::REDUCE_REPEAT_3510;
    return span == Span::kRepeat || (span == Span::kBlock && halves) ? cost::REDUCE_REPEAT_2201 : 1;
}

}  // namespace

void reduce_each(const char* name, ReduceType kind, Span span, const Extent& extent, const Operand& target,
                 const Operand& source, ReduceOrder order) {
    Core& core = Core::issue(name, PIPE_V);
    const Reduction reduction(kind, source.type);
    if (kind == ReduceType::SUM || span != Span::kRepeat) order = ReduceOrder::ORDER_ONLY_VALUE;
    require_range("dstRepStride", target.repeat_stride, 0, 65535);
    const auto repeats = Repeats::masked(core, extent, 8 * reduction.size);
    if (repeats.count == 0) return;
    const Stream in(core, "src", source, repeats, kRead);

    const bool both = order == ReduceOrder::ORDER_VALUE_INDEX || order == ReduceOrder::ORDER_INDEX_VALUE;
    const int64_t size = both ? 2 * reduction.size : reduction.size;
    const int64_t results = span == Span::kPair ? repeats.full_lanes / 2 : span == Span::kBlock ? 8 : 1;
    const int64_t group = repeats.full_lanes / results, pitch = target.repeat_stride * results * size;
    // For a block that the mask leaves out, A2 keeps the old value and the 950 writes a neutral one.
    const auto written = [&](int lanes) { return core.is_950() ? results : ceil_div(lanes, group); };
    const int64_t last = (repeats.count - 1) * pitch, alignment = std::min(results * size, kBlock);
    const Region to{written(repeats.lanes) * size, repeats.count - 1, pitch};
    if (to.pieces) core.local.access("dst", *target.at, kUB, to, kWrite, alignment);
    uint8_t* out = core.local.access("dst", advanced(*target.at, last), kUB,
                                     {written(repeats.last_lanes) * size}, kWrite, alignment) -
                   last;
    const bool may_overlap = out < in.data + in.extent && in.data < out + last + to.bytes;

    float values[kMostLanes];
    uint32_t poison[kMostLanes];
    for (int64_t repeat = 0; repeat < repeats.count; ++repeat) {
        const int lanes = repeats.lanes_in(repeat);
        for (int64_t block = 0; may_overlap && repeat > 0 && block * kBlock < in.bytes(lanes); ++block) {
            const uint8_t* read = in.at(repeat) + block * in.block_pitch;
            if (out < read + kBlock && read < out + (repeat - 1) * pitch + to.bytes)
                fail(Fault::kInstruction, "dst overlaps src: repeat %ld reads what an earlier one wrote",
                     repeat);
        }
        const uint8_t* data = in.gather(repeat, lanes, core.local.vector_register(kFirstRegister));
        reduction.load({values, poison}, data, repeats, lanes);
        reduction.fold({values, poison}, repeats.full_lanes, results);
        uint8_t* result = out + repeat * pitch;
        if (order != ReduceOrder::ORDER_ONLY_VALUE) {
            const uint32_t value = reduction.bits(values[0]),
                           index = reduction.find(values[0], data, repeats, lanes);
            const bool value_first = order == ReduceOrder::ORDER_VALUE_INDEX;
            reduction.store(result, value_first ? value : index, poison[0]);
            if (both) reduction.store(result + reduction.size, value_first ? index : value, poison[0]);
            continue;
        }
        for (int64_t i = 0; i < written(lanes); ++i) {
            bool taken = core.is_950() || !repeats.bitmap;
            for (int lane = i * group; !taken && lane < std::min<int>((i + 1) * group, lanes); ++lane)
                taken = repeats.takes(lane);
            if (taken) reduction.store(result + i * size, reduction.bits(values[i]), poison[i]);
        }
    }
    core.work(repeats.count * cycles_per_repeat(core, span, reduction.halves));
}

void reduce_all(const char* name, ReduceType kind, const Extent& extent, const Local& target,
                const Operand& source, const Local& scratch, bool with_index) {
    Core& core = Core::issue(name, PIPE_V);
    const Reduction reduction(kind, source.type);
    const auto repeats = Repeats::masked(core, extent, 8 * reduction.size);
    if (repeats.count == 0) return;
    const Stream in(core, "src", source, repeats, kRead);
    // An extreme comes with its index, here and in the scratch space.
    const int64_t result_bytes = kind == ReduceType::SUM ? reduction.size : 2 * reduction.size;
    const int64_t scratch_bytes = round_up(repeats.count * result_bytes, kBlock);
    uint8_t* work = core.local.access("sharedTmpBuffer", scratch, kUB, {scratch_bytes}, kWrite);
    uint8_t* out = core.local.access("dst", target, kUB, {result_bytes}, kWrite, result_bytes);

    std::vector<float> values(repeats.count + kMostLanes);
    std::vector<uint32_t> poison(values.size());
    const bool sequential = kind == ReduceType::SUM && extent.counted && !core.is_950();
    int64_t terms = 0;
    for (int64_t repeat = 0; repeat < repeats.count; ++repeat) {
        const Terms next{&values[terms], &poison[terms]};
        reduction.load(next, in.at(repeat), repeats, repeats.lanes_in(repeat));
        reduction.fold(next, repeats.full_lanes, 1);
        if (++terms == 2 && sequential) reduction.fold({values.data(), poison.data()}, terms--, 1);
    }
    reduction.fold({values.data(), poison.data()}, terms, 1);
    int64_t index = -1;
    for (int64_t repeat = 0; with_index && index < 0 && repeat < repeats.count; ++repeat) {
        const int lane = reduction.find(values[0], in.at(repeat), repeats, repeats.lanes_in(repeat));
        if (lane >= 0) index = repeat * in.repeat_pitch / reduction.size + lane;
    }
    std::memset(poison_of(work), kPoisoned, scratch_bytes);
    reduction.store(out, core.settings.last_sum = reduction.bits(values[0]), poison[0]);
    if (kind != ReduceType::SUM) reduction.store(out + reduction.size, index, !with_index || poison[0]);

    // A library routine: one pass of reductions for each level, and a result that goes through the scalar
    // unit.
    for (int64_t left = repeats.count; left > 0;
         left = sequential || left == 1 ? 0 : ceil_div(left * result_bytes, kRepeat)) {
        core.work(left * cycles_per_repeat(core, Span::kRepeat, reduction.halves));
    }
    core.pipes.stall_scalar(PIPE_V);
}

uint64_t last_sum() { return Core::at("GetReduceRepeatSumSpr").settings.last_sum; }

}  // namespace simulator
