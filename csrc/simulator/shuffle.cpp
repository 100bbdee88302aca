// Vector instructions that move values between lanes.
#include <cstring>

#include "numbers.h"
#include "repeats.h"

namespace simulator {
namespace {

constexpr int kListSize = 16;

void require_disjoint(const uint8_t* target, int64_t target_bytes, const uint8_t* source,
                      int64_t source_bytes, const char* role) {
    if (target < source + source_bytes && source < target + target_bytes)
        fail(Fault::kInstruction, "dst overlaps %s", role);
}

// Calls function(U{}) with the unsigned type as wide as `type`, which has 16 or 32 bits.
template <typename Function>
void by_width(Type type, Function function) {
    if (bit_width(type) == 16) return function(uint16_t{});
    function(uint32_t{});
}

template <typename U>
void move_element(uint8_t* target, const uint8_t* source) {
    copy_with_poison(target, source, sizeof(U));
}

// The cycles of a repeat that takes one block at each of these addresses.
int64_t bank_cycles(const Local (&blocks)[kListSize]) {
    int in_group[cost::BANK_GROUPS] = {};
    for (const Local& block : blocks) ++in_group[block.address / kBlock % cost::BANK_GROUPS];
    return std::max<int64_t>(*std::max_element(in_group, in_group + cost::BANK_GROUPS),
                             kListSize * kBlock / kRepeat);
}

}  // namespace

void count_up(const Operand& target, uint64_t first, int64_t count) {
    Core& core = Core::issue("CreateVecIndex", PIPE_V);
    if (skipped(count)) return;
    const Repeats repeats(count, bit_width(target.type));
    uint8_t* data = Stream(core, "dst", target, repeats, kWrite).data;
    with_type<float, half, int32_t, int16_t>(target.type, [&](auto element) {
        using T = decltype(element);
        for (int i = 0; i < count; ++i)
            reinterpret_cast<T*>(data)[i] = narrow<T>(widen(from_bits<T>(first)) + i);
        std::memset(poison_of(data), 0, count * sizeof(T));
    });
    // A library routine: the scalar unit writes one block, and Adds spreads it to one repeat and then to all.
    core.pipes.stall_scalar(PIPE_V);
    core.timeline.scalar(core.instruction, repeats.full_lanes / 8 * cost::SCALAR_ACCESS);
    for (int64_t step = 0; step < 7 + repeats.count - 1; ++step) core.work(1);
}

void broadcast_blocks(const Operand& target, const Local& source, int64_t repeats) {
    Core& core = Core::issue("Brcb", PIPE_V);
    if (skipped(repeats)) return;
    require_type(target.type, kMovable);
    const int64_t size = bit_width(target.type) / 8;
    const Stream out(core, "dst", target, Repeats({static_cast<uint64_t>(kRepeat / size), repeats}, 8 * size),
                     kWrite);
    const uint8_t* in = core.local.access("src", source, kUB, {repeats * 8 * size}, kRead);
    require_disjoint(out.data, out.extent, in, repeats * 8 * size, "src");
    by_width(target.type, [&](auto element) {
        using U = decltype(element);
        const auto* values = reinterpret_cast<const U*>(in);
        for (int64_t i = 0; i < 8 * repeats; ++i) {
            auto* block = reinterpret_cast<U*>(out.at(i / 8) + i % 8 * out.block_pitch);
            std::fill_n(block, kBlock / sizeof(U), U{values[i]});
            std::fill_n(poison_of(block), kBlock / sizeof(U), U{poison_of(values)[i]});
        }
    });
    core.work(repeats * out.bank_depth);
}

void gather(const Operand& target, const Local& source, const Local& offsets, uint32_t base, int64_t count) {
    Core& core = Core::issue_between_barriers("Gather");
    require_type(target.type, kMovable);
    const int64_t size = bit_width(target.type) / 8;
    if (skipped(count)) return;
    // A2's library keeps the number of whole repeats in eight bits.
    require_range("count", count, 1, core.is_950() && !strict ? INT32_MAX : 256 * kRepeat / size - 1);
    const Stream out(core, "dst", target, Repeats(count, 8 * size), kWrite);
    const uint8_t* list = core.local.access("srcOffset", offsets, kUB, {count * 4}, kRead);
    if (find_poison(list, count * 4) >= 0) fail(Fault::kUndefined, "never-written data is used as an offset");
    const auto* offset = reinterpret_cast<const uint32_t*>(list);
    uint32_t least = UINT32_MAX, most = 0, low_bits = base;
    for (int64_t i = 0; i < count; ++i) {
        least = std::min(least, offset[i]);
        most = std::max(most, offset[i]);
        low_bits |= offset[i];
    }
    if (low_bits % size || source.address % kBlock)
        fail(Fault::kInstruction, "src or an offset is misaligned");
    if (core.is_950() && size == 2) require_range("an offset of 16-bit elements", most, 0, (1 << 17) - 1);
    const Local nearest{source.address + base + least, source.end, source.buffer};
    const int64_t reach = int64_t{most} - least + size;
    const uint8_t* in = core.local.access("src", nearest, kUB, {reach}, kRead, size);
    require_disjoint(out.data, out.extent, in, reach, "src");
    require_disjoint(out.data, out.extent, list, count * 4, "srcOffset");
    by_width(target.type, [&](auto element) {
        uint8_t* to = out.data;
        for (int64_t i = 0; i < count; ++i, to += sizeof(element))
            move_element<decltype(element)>(to, in + (offset[i] - least));
    });
    core.work(count / core.by_chip(cost::GATHER_ELEMENTS_2201, cost::GATHER_ELEMENTS_3510));
}

void gather_blocks(const Operand& target, const Local& source, const Local& offsets, int64_t repeats) {
    Core& core = Core::issue_between_barriers("Gatherb");
    if (skipped(repeats)) return;
    const int64_t blocks = repeats * kRepeat / kBlock;
    const Stream out(core, "dst", target,
                     Repeats({static_cast<uint64_t>(8 * kRepeat / bit_width(target.type)), repeats},
                             bit_width(target.type)),
                     kWrite);
    const uint8_t* list = core.local.access("offset", offsets, kUB, {blocks * 4}, kRead);
    if (find_poison(list, blocks * 4) >= 0)
        fail(Fault::kUndefined, "never-written data is used as an offset");
    for (int64_t i = 0; i < blocks; ++i) {
        const Local block = advanced(source, reinterpret_cast<const uint32_t*>(list)[i]);
        const uint8_t* in = core.local.access("src", block, kUB, {kBlock}, kRead);
        require_disjoint(out.data, out.extent, in, kBlock, "src");
        copy_with_poison(out.at(i / 8) + i % 8 * out.block_pitch, in, kBlock);
    }
    core.work(repeats * cost::SPACED_REPEAT_3510);
}

uint64_t gather_pattern(const Local& target, const Operand& source, const Pattern& pattern, int64_t lanes,
                        int64_t repeats) {
    Core& core = Core::issue("GatherMask", PIPE_V);
    require_type(source.type, kMovable);
    if (skipped(repeats)) return 0;
    require_range("repeatTimes", repeats, 1, 65535);
    const int64_t size = bit_width(source.type) / 8, per_block = kBlock / size;
    if (lanes == 0) lanes = kRepeat / size;
    const Region from{kBlock, ceil_div(lanes, per_block), source.block_stride * kBlock, repeats,
                      source.repeat_stride * kBlock};
    const Region bit_rows{ceil_div(lanes, 8), repeats, pattern.repeat_stride * kBlock};
    const uint8_t* in = core.local.access("src0", *source.at, kUB, from, kRead);
    const uint8_t* bits =
        pattern.bits ? core.local.access("src1Pattern", *pattern.bits, kUB, bit_rows, kRead) : nullptr;
    if (!bits) require_range("src1Pattern", pattern.built_in, 1, 7);
    constexpr uint8_t kBuiltIn[] = {0, 0x55, 0xaa, 0x11, 0x22, 0x44, 0x88, 0xff};

    std::vector<const uint8_t*> kept;
    kept.reserve(repeats * lanes);
    for (int64_t repeat = 0; repeat < repeats; ++repeat) {
        for (int64_t lane = 0; lane < lanes; ++lane) {
            const uint8_t eight =
                bits ? bits[repeat * bit_rows.piece_pitch + lane / 8] : kBuiltIn[pattern.built_in];
            if (eight >> lane % 8 & 1)
                kept.push_back(in + repeat * from.row_pitch + lane / per_block * from.piece_pitch +
                               lane % per_block * size);
        }
    }
    const auto bytes = static_cast<int64_t>(kept.size() * size);
    uint8_t* out = core.local.access("dst", target, kUB, {std::max(bytes, size)}, kWrite);
    // When it works in place, each element overwrites one that was already read.
    if (strict || out != in) require_disjoint(out, bytes, in, from.extent(), "src0");
    by_width(source.type, [&](auto element) {
        for (size_t i = 0; i < kept.size(); ++i) {
            if (out + i * size != kept[i]) move_element<decltype(element)>(out + i * size, kept[i]);
        }
    });
    core.work(repeats * ceil_div(lanes * size, kRepeat) *
              core.by_chip(cost::GATHER_MASK_REPEAT_2201, cost::GATHER_MASK_REPEAT_3510));
    return kept.size();
}

void transpose_matrices(const Operand& target, const Local& source, int64_t count, int64_t rows,
                        int64_t columns) {
    Core& core = Core::issue("Transpose", PIPE_V);
    const int64_t size = bit_width(target.type) / 8, bytes = count * rows * columns * size;
    if (skipped(bytes)) return;
    const uint8_t* in = core.local.access("src", source, kUB, {bytes}, kRead);
    uint8_t* out = core.local.access("dst", *target.at, kUB, {bytes}, kWrite);
    for (int64_t plane : {int64_t{0}, kPoisonDistance}) {
        const std::vector<uint8_t> old(in + plane, in + plane + bytes);
        for (int64_t i = 0; i < count * rows * columns; ++i) {
            const int64_t matrix = i / (rows * columns), row = i / columns % rows, column = i % columns;
            std::memcpy(out + plane + ((matrix * columns + column) * rows + row) * size, &old[i * size],
                        size);
        }
    }
    core.work(ceil_div(bytes, kRepeat));
}

void interleave(Type type, const Local& low, const Local& high, const Local& even, const Local& odd,
                int64_t count) {
    Core& core = Core::issue("Interleave", PIPE_V);
    if (!core.is_950()) fail(Fault::kInstruction, "only the 950 has it");
    require_type(type, kMovable);
    if (count <= 0 || count % 2) fail(Fault::kInstruction, "count %ld must be positive and even", count);
    const int64_t bytes = count * bit_width(type) / 8;
    const uint8_t* in[] = {core.local.access("src0", even, kUB, {bytes}, kRead),
                           core.local.access("src1", odd, kUB, {bytes}, kRead)};
    uint8_t* out[] = {core.local.access("dst0", low, kUB, {bytes}, kWrite),
                      core.local.access("dst1", high, kUB, {bytes}, kWrite)};
    require_disjoint(out[0], bytes, out[1], bytes, "the other dst");
    for (int part = 0; part < 2; ++part) {
        for (const uint8_t* source : in) require_disjoint(out[part], bytes, source, bytes, "a source");
        by_width(type, [&](auto element) {
            for (int64_t i = 0; i < count; ++i) {
                move_element<decltype(element)>(out[part] + i * sizeof(element),
                                                in[i % 2] + (part * count + i) / 2 * sizeof(element));
            }
        });
    }
    core.work(ceil_div(2 * bytes, kRepeat) * cost::INTERLEAVE_REPEAT);
}

void transpose_blocks(Type type, const Local (&targets)[kListSize], const Local (&sources)[kListSize],
                      int64_t repeats, int64_t target_stride, int64_t source_stride) {
    Core& core = Core::issue_between_barriers("TransDataTo5HD");
    require_type(type, kMovable & ~kTypes<bfloat16_t>);
    if (skipped(repeats)) return;
    require_range("repeatTimes", repeats, 1, 255);
    if (repeats == 1 && (target_stride || source_stride))
        fail(Fault::kInstruction, "with one repeat both strides must be 0");
    const Region from{kBlock, repeats, source_stride * kBlock}, to{kBlock, repeats, target_stride * kBlock};
    const uint8_t* in[kListSize];
    uint8_t* out[kListSize];
    for (int i = 0; i < kListSize; ++i) {
        in[i] = core.local.access("srcList", sources[i], kUB, from, kRead);
        out[i] = core.local.access("dstList", targets[i], kUB, to, kWrite);
    }
    const uint8_t* lowest = *std::min_element(out, out + kListSize);
    const int64_t extent = *std::max_element(out, out + kListSize) - lowest + to.extent();
    if (std::any_of(in, in + kListSize, [&](const uint8_t* first) {
            return first < lowest + extent && lowest < first + from.extent();
        })) {
        std::vector<bool> written(extent / kBlock);
        for (const uint8_t* first : out)
            to.each([&](int64_t offset) { written[(first + offset - lowest) / kBlock] = true; });
        for (const uint8_t* first : in) {
            from.each([&](int64_t offset) {
                const int64_t at = first + offset - lowest;
                if (at >= 0 && at < extent && written[at / kBlock])
                    fail(Fault::kInstruction, "dstList overlaps srcList");
            });
        }
    }
    // Lane j of the 16 source blocks becomes row j of the result, which takes one block or two.
    by_width(type, [&](auto element) {
        constexpr int kSize = sizeof(element), kPerBlock = kBlock / kSize;
        for (int64_t repeat = 0; repeat < repeats; ++repeat) {
            for (int block = 0; block < kListSize; ++block) {
                uint8_t* target = out[block] + repeat * to.piece_pitch;
                const int row = block * kPerBlock / kListSize, first = block * kPerBlock % kListSize;
                for (int i = 0; i < kPerBlock; ++i)
                    move_element<decltype(element)>(target + i * kSize,
                                                    in[first + i] + repeat * from.piece_pitch + row * kSize);
            }
        }
    });
    core.timeline.scalar(core.instruction, cost::ADDRESS_LIST);
    core.work(repeats * std::max(bank_cycles(sources), bank_cycles(targets)));
}

}  // namespace simulator
