// DataCopyPad.
#include <cstring>

#include "core.h"

namespace simulator {
namespace {

constexpr int64_t kMostPieces = 4095, kMostBlocks = 65535, kMostPaddedBytes = (1 << 21) - 1;

void check_padded(const Pieces& pieces, int64_t global_gap, int64_t local_gap) {
    require_range("blockCount", pieces.count, 1, kMostPieces);
    require_range("blockLen", pieces.bytes, 1, kMostPaddedBytes);
    if (pieces.bytes % pieces.element_bytes)
        fail("blockLen %ld is no multiple of the element size", pieces.bytes);
    require_range("the stride in device memory", global_gap, 0, UINT32_MAX);
    require_range("the stride in UB", local_gap, 0, kMostBlocks);
}

void check_position(const Core& core, const Local& at) {
    if (core.local.position_of(at) == AscendC::TPosition::VECCALC)
        fail("a copy cannot reach a buffer at VECCALC");
}

Region spaced(int64_t bytes, int64_t count, int64_t gap_bytes) { return {bytes, count, bytes + gap_bytes}; }

// Copies each piece of `from` to `pitch` bytes after the last.
void load(Core& core, uint8_t* target, int64_t pitch, const void* source, const Region& from) {
    const bool written = core.global->access(core.pipes, source, from, kRead);
    from.each([&](int64_t offset) {
        const uint8_t* piece = static_cast<const uint8_t*>(source) + offset;
        std::memcpy(target, piece, from.bytes);
        if (written) {
            std::memset(poison_of(target), 0, from.bytes);
        } else {
            core.global->read_poison(piece, from.bytes, poison_of(target));
        }
        target += pitch;
    });
    core.transfer(source, from, kRead);
}

void store(Core& core, void* target, const Region& to, const Local& source, int64_t gap_blocks) {
    const Region from = spaced(round_up(to.bytes, kBlock), to.pieces, gap_blocks * kBlock);
    const uint8_t* data = core.local.access("src", source, kUB, from, kRead);
    check_position(core, source);
    core.global->access(core.pipes, target, to, kWrite);
    for (int64_t piece = 0; piece < to.pieces; ++piece, data += from.piece_pitch) {
        const int64_t poisoned = find_poison(data, to.bytes);
        if (poisoned >= 0)
            fail("never-written data reaches device memory, at byte %ld of piece %ld", poisoned, piece);
        std::memcpy(static_cast<uint8_t*>(target) + piece * to.piece_pitch, data, to.bytes);
    }
    core.transfer(target, to, kWrite);
}

void pad(uint8_t* target, int64_t bytes, const Padding& padding, uint32_t element_bytes) {
    const bool defined = padding.filled && (padding.left || padding.right);
    for (int64_t at = 0; at < bytes; at += element_bytes)
        std::memcpy(target + at, &padding.value, element_bytes);
    std::memset(poison_of(target), defined ? 0 : kPoisoned, bytes);
}

}  // namespace

void copy_padded(const Local& target, const void* source, const Pieces& pieces, const Padding& padding) {
    Core& core = Core::issue("DataCopyPad", PIPE_MTE2);
    check_padded(pieces, pieces.source_gap, pieces.target_gap);
    const int64_t left = padding.left * pieces.element_bytes, right = padding.right * pieces.element_bytes;
    require_range("the padding in bytes", std::max(left, right), 0, kBlock);
    if (pieces.element_bytes == 8 && padding.value != 0) fail("64-bit elements can be padded only with zero");
    const Region to =
        spaced(round_up(left + pieces.bytes + right, kBlock), pieces.count, pieces.target_gap * kBlock);
    uint8_t* data = core.local.access("dst", target, kUB, to, kWrite);
    check_position(core, target);
    if (to.bytes != pieces.bytes) {
        to.each([&](int64_t offset) {
            pad(data + offset, left, padding, pieces.element_bytes);
            pad(data + offset + left + pieces.bytes, to.bytes - left - pieces.bytes, padding,
                pieces.element_bytes);
        });
    }
    load(core, data + left, to.piece_pitch, source, spaced(pieces.bytes, pieces.count, pieces.source_gap));
}

void copy_padded(void* target, const Local& source, const Pieces& pieces) {
    Core& core = Core::issue("DataCopyPad", PIPE_MTE3);
    check_padded(pieces, pieces.target_gap, pieces.source_gap);
    store(core, target, spaced(pieces.bytes, pieces.count, pieces.target_gap), source, pieces.source_gap);
}

}  // namespace simulator
