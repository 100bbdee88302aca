// Sums and maxima over blocks, repeats and whole tensors.
#include <cmath>
#include <cstring>

#include "lanes.h"
#include "repeats.h"

namespace simulator {
namespace {

using AscendC::ReduceOrder;

constexpr int kMostLanes = 64;

// Values beside their poison.
struct Terms {
    float* values;
    uint32_t* poison;
};

float neutral(Op op) { return op == Op::kAdd ? 0.0f : -INFINITY; }

void load(Terms terms, const uint8_t* data, Op op, const Repeats& repeats, int lanes) {
    std::memcpy(terms.values, data, lanes * sizeof(float));
    std::memcpy(terms.poison, poison_of(data), lanes * sizeof(float));
    for (int lane = repeats.bitmap ? 0 : lanes; lane < repeats.full_lanes; ++lane) {
        if (lane < lanes && repeats.takes(lane)) continue;
        terms.values[lane] = neutral(op);
        terms.poison[lane] = 0;
    }
}

// Joins neighbours, level by level, until `results` of the `count` terms are left.
void fold(Terms terms, int64_t count, int64_t results, Op op) {
    for (; count > results; count = (count + 1) / 2) {
        const int64_t pairs = count / 2;
#pragma omp simd
        for (int64_t i = 0; i < pairs; ++i) terms.poison[i] = terms.poison[2 * i] | terms.poison[2 * i + 1];
        if (op == Op::kAdd) {
#pragma omp simd
            for (int64_t i = 0; i < pairs; ++i)
                terms.values[i] = terms.values[2 * i] + terms.values[2 * i + 1];
        } else {
            for (int64_t i = 0; i < pairs; ++i)
                terms.values[i] = maximum(terms.values[2 * i], terms.values[2 * i + 1]);
        }
        if (count % 2) {
            terms.values[pairs] = terms.values[count - 1];
            terms.poison[pairs] = terms.poison[count - 1];
        }
    }
}

void store(uint8_t* target, float value, bool poisoned) {
    std::memcpy(target, &value, sizeof(float));
    std::memset(poison_of(target), poisoned ? kPoisoned : 0, sizeof(float));
}

}  // namespace

void reduce_each(const char* name, Op op, Span span, const Extent& extent, const Operand& target,
                 const Operand& source, ReduceOrder order) {
    Core& core = Core::issue(name, PIPE_V);
    require_type(source.type, kTypes<float>);
    if (order != ReduceOrder::ORDER_ONLY_VALUE) fail("only ORDER_ONLY_VALUE is modelled");
    require_range("dstRepStride", target.repeat_stride, 0, 65535);
    const Repeats repeats(extent, 32);
    const Stream in(core, "src", source, repeats, kRead);

    const int64_t size = sizeof(float), results = span == Span::kBlock ? 8 : 1,
                  group = repeats.full_lanes / results;
    const int64_t reached = ceil_div(repeats.lanes, group), pitch = target.repeat_stride * results * size;
    // For a block that the mask leaves out, A2 keeps the old value and the 950 writes a neutral one.
    const int64_t written = core.is_950() ? results : reached;
    const Region to{written * size, repeats.count, pitch};
    uint8_t* out = core.local.access("dst", *target.at, kUB, to, kWrite, results * size);
    const bool may_overlap = out < in.data + in.extent && in.data < out + to.extent();

    float values[kMostLanes];
    uint32_t poison[kMostLanes];
    for (int64_t repeat = 0; repeat < repeats.count; ++repeat) {
        for (int64_t block = 0; may_overlap && repeat > 0 && block * kBlock < in.bytes(repeats.lanes);
             ++block) {
            const uint8_t* read = in.at(repeat) + block * in.block_pitch;
            if (out < read + kBlock && read < out + (repeat - 1) * pitch + to.bytes)
                fail("dst overlaps src: repeat %ld reads what an earlier one wrote", repeat);
        }
        load({values, poison}, in.gather(repeat, repeats.lanes, core.local.vector_register(0)), op, repeats,
             repeats.lanes);
        fold({values, poison}, repeats.full_lanes, results, op);
        for (int64_t i = 0; i < written; ++i) {
            bool taken = i < reached && !repeats.bitmap;
            for (int lane = i * group; !taken && lane < std::min<int>((i + 1) * group, repeats.lanes); ++lane)
                taken = repeats.takes(lane);
            if (taken || core.is_950()) store(out + repeat * pitch + i * size, values[i], poison[i]);
        }
    }
    core.work(repeats.count * (span == Span::kBlock ? 1 : cost::REDUCE_REPEAT));
}

void reduce_all(const char* name, Op op, const Operand& target, const Operand& source, const Local& scratch,
                int64_t count) {
    Core& core = Core::issue(name, PIPE_V);
    require_type(source.type, kTypes<float>);
    const Repeats repeats(count, 32);
    const Stream in(core, "src", source, repeats, kRead);
    // A maximum comes with its index, here and in the scratch space.
    const int64_t size = sizeof(float), result_bytes = op == Op::kMax ? 2 * size : size;
    const int64_t scratch_bytes = round_up(repeats.count * result_bytes, kBlock);
    uint8_t* work = core.local.access("sharedTmpBuffer", scratch, kUB, {scratch_bytes}, kWrite);
    uint8_t* out = core.local.access("dst", *target.at, kUB, {result_bytes}, kWrite, result_bytes);

    std::vector<float> values(repeats.count + kMostLanes);
    std::vector<uint32_t> poison(values.size());
    const bool sequential = op == Op::kAdd && !core.is_950();
    int64_t terms = 0;
    for (int64_t repeat = 0; repeat < repeats.count; ++repeat) {
        const Terms next{&values[terms], &poison[terms]};
        load(next, in.at(repeat), op, repeats, repeats.lanes_in(repeat));
        fold(next, repeats.full_lanes, 1, op);
        if (++terms == 2 && sequential) fold({values.data(), poison.data()}, terms--, 1, op);
    }
    fold({values.data(), poison.data()}, terms, 1, op);
    std::memset(poison_of(work), kPoisoned, scratch_bytes);
    std::memset(poison_of(out), kPoisoned, result_bytes);
    store(out, values[0], poison[0]);

    // A library routine: one pass of reductions for each level, and a result that goes through the scalar
    // unit.
    for (int64_t left = repeats.count; left > 0;
         left = sequential || left == 1 ? 0 : ceil_div(left * result_bytes, kRepeat)) {
        core.work(left * cost::REDUCE_REPEAT);
    }
    core.pipes.stall_scalar(PIPE_V);
}

}  // namespace simulator
