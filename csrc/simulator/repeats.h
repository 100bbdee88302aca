// How a vector instruction walks over UB: repeats of up to eight blocks, some of whose lanes take part.
#pragma once

#include "core.h"
#include "types.h"

namespace simulator {

struct Repeats {
    // `widest_bits` is the size of the instruction's widest element.
    Repeats(const Extent& extent, int widest_bits, bool counter_mode = false);
    // Returns the repeats of an instruction that obeys the core's mask, and may set it.
    static Repeats masked(Core& core, Extent extent, int widest_bits);

    int lanes_in(int64_t repeat) const { return repeat + 1 == count ? last_lanes : lanes; }
    bool takes(int lane) const { return !bitmap || (bitmap[lane / 64] >> lane % 64 & 1); }

    bool dense;  // the strides do not apply
    int64_t count;
    int full_lanes;
    int lanes, last_lanes;             // counted up to the last lane that takes part
    const uint64_t* bitmap = nullptr;  // null if all those lanes take part
};

// One operand of the repeats. Pitches are in bytes.
struct Stream {
    Stream() = default;
    // Checks and records the access.
    Stream(Core& core, const char* role, const Operand& operand, const Repeats& repeats, Access access);

    int64_t bytes(int lanes) const { return (lanes * bits + 7) / 8; }
    uint8_t* at(int64_t repeat) const { return data + repeat * repeat_pitch; }

    // Returns the repeat's lanes side by side: in place if they are contiguous, and otherwise copied to
    // `scratch`.
    uint8_t* gather(int64_t repeat, int lanes, uint8_t* scratch) const {
        uint8_t* from = at(repeat);
        if (block_pitch == kBlock) return from;
        for (int64_t done = 0, all = bytes(lanes); done < all; done += kBlock, from += block_pitch) {
            copy_with_poison(scratch + done, from, kBlock);
        }
        return scratch;
    }

    bool may_overlap(const Stream& other) const {
        return data < other.data + other.extent && other.data < data + extent;
    }

    uint8_t* data = nullptr;
    int bits = 0;
    int64_t block_pitch = kBlock, repeat_pitch = 0, extent = 0;
    // The first block in UB, the bank groups that a repeat at block 0 would touch, and how often it touches
    // each.
    int64_t first_block = 0;
    uint32_t bank_groups = 0;
    int bank_depth = 0;
};

// Returns the cycles of all repeats, when each takes at least `least` and waits for the banks of UB.
double bank_cycles(const Core& core, const Repeats& repeats, double least, const Stream& target,
                   const Stream& first, const Stream& second);

}  // namespace simulator
