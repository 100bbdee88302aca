#include "repeats.h"

namespace simulator {

Repeats::Repeats(const Extent& extent, int widest_bits)
    : counted(extent.counted), count(extent.count), full_lanes(8 * kRepeat / widest_bits) {
    if (counted) {
        require_range("count", extent.count, 1, INT32_MAX);
        count = ceil_div(extent.count, full_lanes);
        last_lanes = static_cast<int>(extent.count - (count - 1) * full_lanes);
        lanes = count > 1 ? full_lanes : last_lanes;
        return;
    }
    require_range("repeatTime", count, 1, 255);
    int64_t reach = static_cast<int64_t>(extent.mask.leading);
    if ((bitmap = extent.mask.bitmap)) {
        reach = bitmap[1]   ? 128 - __builtin_clzll(bitmap[1])
                : bitmap[0] ? 64 - __builtin_clzll(bitmap[0])
                            : 0;
    }
    require_range("the mask's last lane", reach, 1, full_lanes);
    lanes = last_lanes = static_cast<int>(reach);
}

Stream::Stream(Core& core, const char* role, const Operand& operand, const Repeats& repeats, Access access)
    : bits(bit_width(operand.type)), repeat_pitch(bytes(repeats.full_lanes)) {
    Footprint footprint{(repeats.count - 1) * repeat_pitch + bytes(repeats.last_lanes)};
    if (!repeats.counted && operand.type != Type::kBit) {
        const int64_t blocks = ceil_div(bytes(repeats.lanes), kBlock);
        require_range("a block stride", operand.block_stride, access == kWrite && blocks > 1, 65535);
        require_range("a repeat stride", operand.repeat_stride, 0, 4095);
        if (blocks > 1) block_pitch = operand.block_stride * kBlock;
        repeat_pitch = operand.repeat_stride * kBlock;
        footprint = {kBlock, blocks, block_pitch, repeats.count, repeat_pitch};
    }
    extent = footprint.extent();
    data = core.local.access(role, *operand.at, kUB, footprint, access);
}

}  // namespace simulator
