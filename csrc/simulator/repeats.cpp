#include "repeats.h"

namespace simulator {
namespace {

// The banks that one repeat of an operand touches. A scalar touches no groups.
struct Banks {
    Banks(const Stream& stream, int64_t repeat)
        : block(stream.first_block + repeat * stream.repeat_pitch / kBlock), depth(stream.bank_depth) {
        const uint32_t moved = stream.bank_groups << block % cost::BANK_GROUPS;
        groups = (moved | moved >> cost::BANK_GROUPS) & ((1u << cost::BANK_GROUPS) - 1);
    }

    // A write waits for a read of its own bank, unless the two run in step.
    bool delays(const Banks& write) const {
        return (groups & write.groups) &&
               block * kBlock / cost::BANK_ROWS_BYTES == write.block * kBlock / cost::BANK_ROWS_BYTES &&
               (block - write.block) % cost::BANK_GROUPS != 0;
    }

    int64_t block;
    int depth;
    uint32_t groups;
};

}  // namespace

Repeats::Repeats(const Extent& extent, int widest_bits, bool counter_mode)
    : dense(extent.counted), count(extent.count), full_lanes(8 * kRepeat / widest_bits) {
    if (dense || counter_mode) {
        const int64_t elements = dense                ? extent.count
                                 : extent.mask.bitmap ? extent.mask.bitmap[0]
                                                      : extent.mask.leading;
        require_range("count", elements, strict, INT32_MAX);
        count = ceil_div(elements, full_lanes);
        last_lanes = static_cast<int>(elements - (count - 1) * full_lanes);
        lanes = count > 1 ? full_lanes : last_lanes;
        return;
    }
    require_range("repeatTime", count, strict, 255);
    int64_t reach = static_cast<int64_t>(extent.mask.leading);
    if ((bitmap = extent.mask.bitmap)) {
        reach = bitmap[1]   ? 128 - __builtin_clzll(bitmap[1])
                : bitmap[0] ? 64 - __builtin_clzll(bitmap[0])
                            : 0;
        if (!extent.sets_mask) reach = std::min<int64_t>(reach, full_lanes);
    }
    if (skipped(reach)) count = 0;
    require_range("the mask's last lane", reach, strict, full_lanes);
    lanes = last_lanes = static_cast<int>(reach);
}

Repeats Repeats::masked(Core& core, Extent extent, int widest_bits) {
    Settings& settings = core.settings;
    if (extent.counted) {
        settings.counter_mode = false;
        set_mask(UINT64_MAX, UINT64_MAX);
    } else if (!extent.sets_mask) {
        extent.mask = settings.mask;
    } else if (extent.mask.bitmap) {
        set_mask(extent.mask.bitmap[1], extent.mask.bitmap[0]);
    } else {
        set_mask(extent.mask.leading);
    }
    return Repeats(extent, widest_bits, settings.counter_mode);
}

void set_mask_mode(AscendC::MaskMode mode) {
    Core::at("SetMask").settings.counter_mode = mode == AscendC::MaskMode::COUNTER;
}

void set_mask(uint64_t high, uint64_t low) {
    Core::running->settings.mask[0] = low;
    Core::running->settings.mask[1] = high;
}

void set_mask(uint64_t count) {
    const auto leading = [](uint64_t lanes) { return lanes < 64 ? (uint64_t{1} << lanes) - 1 : UINT64_MAX; };
    if (Core::running->settings.counter_mode) return set_mask(0, count);
    set_mask(count > 64 ? leading(count - 64) : 0, leading(count));
}

Stream::Stream(Core& core, const char* role, const Operand& operand, const Repeats& repeats, Access access)
    : bits(bit_width(operand.type)), repeat_pitch(bytes(repeats.full_lanes)) {
    Region region{(repeats.count - 1) * repeat_pitch + bytes(repeats.last_lanes)};
    int64_t last_extent = 0;
    if (!repeats.dense && operand.type != Type::kBit) {
        const int64_t blocks = ceil_div(bytes(repeats.lanes), kBlock);
        require_range("a block stride", operand.block_stride, access == kWrite && blocks > 1, 65535);
        require_range("a repeat stride", operand.repeat_stride, 0, 4095);
        if (blocks > 1) block_pitch = operand.block_stride * kBlock;
        repeat_pitch = operand.repeat_stride * kBlock;
        region = {kBlock, blocks, block_pitch, repeats.count, repeat_pitch};
        if (repeats.last_lanes != repeats.lanes) {
            const int64_t start = --region.rows * repeat_pitch;
            const Region last{kBlock, ceil_div(bytes(repeats.last_lanes), kBlock), block_pitch};
            core.local.access(role, advanced(*operand.at, start), kUB, last, access);
            last_extent = start + last.extent();
        }
    }
    extent = std::max(region.extent(), last_extent);
    first_block = operand.at->address / kBlock;
    const int blocks = block_pitch == 0 ? 1 : static_cast<int>(ceil_div(bytes(repeats.lanes), kBlock));
    for (int block = 0; block < blocks; ++block)
        bank_groups |= 1u << block * block_pitch / kBlock % cost::BANK_GROUPS;
    bank_depth = static_cast<int>(ceil_div(blocks, __builtin_popcount(bank_groups)));
    data = core.local.access(role, *operand.at, kUB, region, access);
}

double bank_cycles(const Core& core, const Repeats& repeats, double least, const Stream& target,
                   const Stream& first, const Stream& second) {
    const bool spaced =
        target.block_pitch != kBlock || first.block_pitch != kBlock || second.block_pitch != kBlock;
    if (core.is_950() && spaced) least = std::max(least, cost::SPACED_REPEAT_3510);
    // The groups repeat with this period, so the first repeats represent all.
    const auto in_step = [&](const Stream& source) {
        return !source.bank_groups ||
               (source.repeat_pitch - target.repeat_pitch) % (cost::BANK_GROUPS * kBlock) == 0;
    };
    const int64_t period =
        in_step(first) && in_step(second) ? 1 : std::min<int64_t>(repeats.count, cost::BANK_GROUPS);
    double cycles = 0;
    for (int64_t repeat = 0; repeat < period; ++repeat) {
        const Banks to(target, repeat), a(first, repeat), b(second, repeat);
        const int reads =
            (a.groups & b.groups) && a.block != b.block ? a.depth + b.depth : std::max(a.depth, b.depth);
        cycles += std::max<double>(least, std::max(reads, to.depth + (a.delays(to) || b.delays(to))));
    }
    return cycles / period * repeats.count;
}

}  // namespace simulator
