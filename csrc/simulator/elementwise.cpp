// Runs an elementwise vector instruction: checks its operands, then feeds each repeat to a lane function.
#include <cstring>

#include "lanes.h"
#include "repeats.h"

namespace simulator {
namespace {

using AscendC::SELMODE;

enum Register { kTargetRegister, kFirstRegister, kSecondRegister, kScalarRegister };

bool reads_target(Op op) { return op == Op::kAxpy || op == Op::kMulAddDst; }

// The manual's one exception to the rule on overlap: summing into src1.
bool accumulates(const Elementwise& instruction) {
    const Op op = instruction.op;
    return (op == Op::kAdd || op == Op::kSub || op == Op::kMul || op == Op::kMax || op == Op::kMin) &&
           !instruction.extent.counted &&
           (instruction.target.repeat_stride == 0 || instruction.second.repeat_stride == 0);
}

// Within a repeat, source and target coincide or are disjoint; and no repeat reads what an earlier one wrote.
void check_overlap(const char* role, const Stream& target, const Stream& source, const Repeats& repeats,
                   bool may_read_earlier) {
    if (!target.may_overlap(source)) return;
    const int64_t blocks = ceil_div(target.bytes(repeats.lanes), kBlock);
    const bool alike = target.bits == source.bits && target.block_pitch == source.block_pitch;
    if (alike && target.data == source.data && target.repeat_pitch == source.repeat_pitch &&
        (repeats.count == 1 || may_read_earlier || target.repeat_pitch > (blocks - 1) * target.block_pitch)) {
        return;
    }
    std::vector<int32_t> first_writer(ceil_div(target.extent, kBlock), -1);
    for (int32_t repeat = 0; repeat < repeats.count; ++repeat) {
        const int lanes = repeats.lanes_in(repeat);
        for (int64_t done = 0, at = repeat * target.repeat_pitch; done < target.bytes(lanes);
             done += kBlock, at += target.block_pitch) {
            if (first_writer[at / kBlock] < 0) first_writer[at / kBlock] = repeat;
        }
        const bool coincide = alike && target.at(repeat) == source.at(repeat);
        for (int64_t done = 0, at = source.at(repeat) - target.data; done < source.bytes(lanes);
             done += kBlock, at += source.block_pitch) {
            const int32_t writer = at < 0 || at >= target.extent ? -1 : first_writer[at / kBlock];
            if (writer == repeat && !coincide) fail("dst overlaps %s in part, in repeat %d", role, repeat);
            if (writer >= 0 && writer < repeat && !may_read_earlier)
                fail("dst overlaps %s: repeat %d reads what repeat %d wrote", role, repeat, writer);
        }
    }
}

Stream scalar_stream(Core& core, Type type, uint64_t value) {
    Stream stream;
    stream.data = core.local.vector_register(kScalarRegister);
    stream.bits = bit_width(type);
    const auto word = static_cast<uint32_t>(stream.bits == 16 ? value * 0x10001 : value);
    std::fill_n(reinterpret_cast<uint32_t*>(stream.data), kRepeat / sizeof(word), word);
    return stream;
}

void check_options(const Elementwise& instruction, const Repeats& repeats) {
    if (instruction.op == Op::kCompare && repeats.last_lanes != repeats.full_lanes) {
        fail("count %ld does not fill whole repeats of 256 bytes", instruction.extent.count);
    }
    if (instruction.op == Op::kShiftLeft || instruction.op == Op::kShiftRight) {
        require_range("the shift", static_cast<int64_t>(instruction.scalar), 0,
                      bit_width(instruction.first.type));
    }
    const SELMODE fitting =
        instruction.second.at ? SELMODE::VSEL_TENSOR_TENSOR_MODE : SELMODE::VSEL_TENSOR_SCALAR_MODE;
    if (instruction.op == Op::kSelect && static_cast<SELMODE>(instruction.mode) != fitting) {
        fail("these operands need mode %d", static_cast<int>(fitting));
    }
}

// Writes the lanes that take part from `computed` to their places in the target.
void scatter(const Stream& target, int64_t repeat, const uint8_t* computed, const Repeats& repeats) {
    const int64_t size = target.bits / 8, all = target.bytes(repeats.lanes);
    uint8_t* block = target.at(repeat);
    for (int64_t done = 0; done < all; done += kBlock, block += target.block_pitch) {
        const int64_t bytes = std::min(kBlock, all - done);
        if (!repeats.bitmap) {
            copy_with_poison(block, computed + done, bytes);
            continue;
        }
        for (int64_t at = 0, lane = done / size; at < bytes; at += size, ++lane) {
            if (repeats.takes(static_cast<int>(lane)))
                copy_with_poison(block + at, computed + done + at, size);
        }
    }
}

double cycles_per_repeat(Op op, const Repeats& repeats) {
    if (op == Op::kDiv || op == Op::kSqrt) return repeats.full_lanes / cost::DIVIDE_ELEMENTS;
    return op == Op::kMulAddDst ? cost::MULTIPLY_ADD_REPEAT : 1;
}

}  // namespace

void elementwise(const Elementwise& instruction) {
    Core& core = Core::issue(instruction.name, PIPE_V);
    const Op op = instruction.op;
    const Type type = instruction.first.type;
    const LaneFunction compute =
        op == Op::kCast
            ? cast_function(instruction.target.type, type, static_cast<AscendC::RoundMode>(instruction.mode))
            : lane_function(op, type, instruction.mode, core.numerics);
    const Repeats repeats(instruction.extent, std::max(bit_width(type), bit_width(instruction.target.type)));
    check_options(instruction, repeats);

    const auto source = [&](const char* role, const Operand& operand) {
        return operand.at ? Stream(core, role, operand, repeats, kRead)
                          : scalar_stream(core, operand.type, instruction.scalar);
    };
    const bool unary = instruction.second.type == Type::kBit;
    const Stream first = source("src0", instruction.first);
    const Stream second = unary ? Stream() : source("src1", instruction.second);
    const Stream selector = op == Op::kSelect ? source("selMask", instruction.selector) : Stream();
    const Stream target(core, "dst", instruction.target, repeats, kWrite);
    check_overlap("src0", target, first, repeats, false);
    check_overlap("src1", target, second, repeats,
                  accumulates(instruction) && !core.kernel.unordered_repeats);
    check_overlap("selMask", target, selector, repeats, false);
    if (reads_target(op)) check_overlap("itself", target, target, repeats, false);

    const bool in_place = target.block_pitch == kBlock && !repeats.bitmap;
    uint8_t* const scratch = core.local.vector_register(kTargetRegister);
    Lanes lanes{scratch, nullptr, nullptr, nullptr, 0, instruction.mode, core.numerics};
    for (int64_t repeat = 0; repeat < repeats.count; ++repeat) {
        lanes.count = repeats.lanes_in(repeat);
        lanes.first = first.gather(repeat, lanes.count, core.local.vector_register(kFirstRegister));
        lanes.second = unary
                           ? lanes.first
                           : second.gather(repeat, lanes.count, core.local.vector_register(kSecondRegister));
        lanes.selector = selector.at(repeat);
        if (in_place) {
            lanes.target = target.at(repeat);
        } else if (reads_target(op)) {
            const uint8_t* old = target.gather(repeat, lanes.count, scratch);
            if (old != scratch) copy_with_poison(scratch, old, target.bytes(lanes.count));
        }
        compute(lanes);
        if (!in_place) scatter(target, repeat, scratch, repeats);
    }
    core.work(bank_cycles(repeats, cycles_per_repeat(op, repeats), target, first,
                          op == Op::kAxpy ? target : second));
}

}  // namespace simulator
