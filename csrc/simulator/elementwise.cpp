// Runs an elementwise vector instruction: checks its operands, then feeds each repeat to a lane function.
#include <cstring>

#include "lanes.h"
#include "repeats.h"

namespace simulator {
namespace {

using AscendC::SELMODE;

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
            if (writer == repeat && !coincide)
                fail(Fault::kInstruction, "dst overlaps %s in part, in repeat %d", role, repeat);
            if (writer >= 0 && writer < repeat && !may_read_earlier)
                fail(Fault::kInstruction, "dst overlaps %s: repeat %d reads what repeat %d wrote", role,
                     repeat, writer);
        }
    }
}

Stream register_stream(Core& core, Register index, Type type) {
    Stream stream;
    stream.data = core.local.vector_register(index);
    stream.bits = bit_width(type);
    return stream;
}

Stream scalar_stream(Core& core, Type type, uint64_t value) {
    const Stream stream = register_stream(core, kScalarRegister, type);
    const auto word = static_cast<uint32_t>(stream.bits == 16 ? value * 0x10001 : value);
    std::fill_n(reinterpret_cast<uint32_t*>(stream.data), kRepeat / sizeof(word), word);
    return stream;
}

bool repeats_its_bits(const Elementwise& select) {
    return select.second.at && static_cast<SELMODE>(select.mode) == SELMODE::VSEL_CMPMASK_SPR;
}

Stream selector_stream(Core& core, const Elementwise& select, const Repeats& repeats) {
    if (!repeats_its_bits(select)) return Stream(core, "selMask", select.selector, repeats, kRead);
    Stream stream(core, "selMask", select.selector, Repeats(repeats.lanes, bit_width(select.first.type)),
                  kRead);
    stream.repeat_pitch = 0;
    return stream;
}

void check_options(const Core& core, const Elementwise& instruction, const Repeats& repeats) {
    if (instruction.op == Op::kCompare && instruction.target.at && repeats.last_lanes != repeats.full_lanes) {
        fail(Fault::kInstruction, "count %ld does not fill whole repeats of 256 bytes",
             instruction.extent.count);
    }
    if (instruction.op == Op::kShiftLeft || instruction.op == Op::kShiftRight) {
        require_range("the shift", static_cast<int64_t>(instruction.scalar), 0,
                      bit_width(instruction.first.type));
    }
    if (instruction.op != Op::kSelect || repeats_its_bits(instruction)) return;
    if (!core.is_950() && core.local.used(kUB) > cost::UB_BYTES_2201)
        flag(Fault::kMemory, "it needs the last 8 KiB of UB, which the kernel's buffers take");
    const SELMODE fitting =
        instruction.second.at ? SELMODE::VSEL_TENSOR_TENSOR_MODE : SELMODE::VSEL_TENSOR_SCALAR_MODE;
    if (static_cast<SELMODE>(instruction.mode) != fitting) {
        fail(Fault::kInstruction, "these operands need mode %d", static_cast<int>(fitting));
    }
}

// Writes the lanes that take part from `computed` to their places in the target.
void scatter(const Stream& target, int64_t repeat, const uint8_t* computed, const Repeats& repeats) {
    const int64_t size = target.bits / 8, all = target.bytes(repeats.lanes_in(repeat));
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

void execute(const Elementwise& instruction) {
    Core& core = Core::issue(instruction.name, PIPE_V);
    const Op op = instruction.op;
    const Type type = instruction.first.type;
    const auto [compute, cycles_per_repeat] =
        op == Op::kCast ? conversion(instruction.target.type, type,
                                     static_cast<AscendC::RoundMode>(instruction.mode), core.is_950())
                        : arithmetic(op, type, instruction.mode, core.is_950());
    const auto repeats = Repeats::masked(core, instruction.extent,
                                         std::max(bit_width(type), bit_width(instruction.target.type)));
    if (repeats.count == 0) return;
    check_options(core, instruction, repeats);
    if (instruction.target.type == Type::kI4 && repeats.bitmap)
        fail(Fault::kInstruction, "int4 takes no bitmap as its mask");

    const auto source = [&](const char* role, const Operand& operand) {
        return operand.at ? Stream(core, role, operand, repeats, kRead)
                          : scalar_stream(core, operand.type, instruction.scalar);
    };
    const bool unary = instruction.second.type == Type::kBit;
    const Stream first = source("src0", instruction.first);
    const Stream second = unary ? Stream() : source("src1", instruction.second);
    const Stream selector = op == Op::kSelect ? selector_stream(core, instruction, repeats) : Stream();
    const Stream target = instruction.target.at ? Stream(core, "dst", instruction.target, repeats, kWrite)
                                                : register_stream(core, kCompared, Type::kBit);
    check_overlap("src0", target, first, repeats, false);
    check_overlap("src1", target, second, repeats,
                  accumulates(instruction) && !core.launch->kernel.unordered_repeats);
    check_overlap("selMask", target, selector, repeats, false);
    if (reads_target(op)) check_overlap("itself", target, target, repeats, false);

    const bool in_place = op == Op::kCompare || (target.block_pitch == kBlock && !repeats.bitmap);
    uint8_t* const scratch = core.local.vector_register(kTargetRegister);
    Lanes lanes{scratch, nullptr, nullptr, nullptr, 0, instruction.mode, core.launch->call.numerics};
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
        if (!instruction.target.at) {
            std::memset(lanes.target, 0, kBlock);
            std::memset(poison_of(lanes.target), 0, kBlock);
        }
        compute(lanes);
        if (!in_place) scatter(target, repeat, scratch, repeats);
    }
    core.work(
        bank_cycles(core, repeats, cycles_per_repeat, target, first, op == Op::kAxpy ? target : second));
}

}  // namespace

void elementwise(const Elementwise& instruction) {
    const bool copies = instruction.op == Op::kCopy && instruction.first.at;
    if (!copies || !Core::at(instruction.name).settings.counter_mode) return execute(instruction);
    // In counter mode Copy alone still repeats, and its count is that of each repeat.
    for (int64_t repeat = 0; repeat < instruction.extent.count; ++repeat) {
        Elementwise once = instruction;
        Local places[2];
        for (Operand* operand : {&once.target, &once.first}) {
            Local& place = places[operand == &once.first];
            place = advanced(*operand->at, repeat * operand->repeat_stride * kBlock);
            *operand = {&place, operand->type, operand->block_stride,
                        operand->block_stride * kRepeat / kBlock};
        }
        execute(once);
    }
}

void poison_scratch(const Local& scratch, int64_t bytes) {
    if (skipped(bytes)) return;
    uint8_t* data = Core::running->local.access("sharedTmpBuffer", scratch, kUB, {bytes}, kWrite);
    std::memset(poison_of(data), kPoisoned, bytes);
}

void store_comparison(const Local& target) {
    constexpr int64_t kBytes = 16;
    Core& core = Core::issue("GetCmpMask", PIPE_V);
    copy_with_poison(core.local.access("dst", target, kUB, {kBytes}, kWrite),
                     core.local.vector_register(kCompared), kBytes);
    core.work(1);
}

}  // namespace simulator
