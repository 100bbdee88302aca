// DataCopy and DataCopyPad, except those that make fractals.
#include <cstring>

#include "core.h"
#include "numbers.h"
#include "types.h"

namespace simulator {
namespace {

constexpr int64_t kMostPieces = 4095, kMostBlocks = 65535, kMostPaddedBytes = (1 << 21) - 1;

void check_padded(const Pieces& pieces, int64_t global_gap, int64_t local_gap) {
    require_range("blockCount", pieces.count, 1, kMostPieces);
    require_range("blockLen", pieces.bytes, 1, kMostPaddedBytes);
    if (pieces.bytes % pieces.element_bytes)
        fail(Fault::kInstruction, "blockLen %ld is no multiple of the element size", pieces.bytes);
    require_range("the stride in device memory", global_gap, 0, UINT32_MAX);
    require_range("the stride in UB", local_gap, 0, kMostBlocks);
}

void check_position(const Core& core, const Local& at) {
    if (strict && core.local.position_of(at) == AscendC::TPosition::VECCALC)
        fail(Fault::kMemory, "a copy cannot reach a buffer at VECCALC");
}

Region spaced(int64_t bytes, int64_t count, int64_t gap_bytes) { return {bytes, count, bytes + gap_bytes}; }

Region spaced(const Bursts& bursts, int64_t gap, int64_t unit = kBlock) {
    require_range("blockCount", bursts.count, 1, kMostPieces);
    require_range("blockLen", bursts.length, 1, kMostBlocks);
    return spaced(bursts.length * unit, bursts.count, gap * kBlock);
}

Space buffer_of(const Core& core) { return core.identity.unit == Unit::kCube ? kL1 : kUB; }

// Copies each piece of `from` to `pitch` bytes after the last.
void load(Core& core, uint8_t* target, int64_t pitch, Global source, const Region& from) {
    const bool written = core.global->access(core.pipes, source.address, from, kRead);
    from.each([&](int64_t offset) {
        const uint8_t* piece = static_cast<const uint8_t*>(source.address) + offset;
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

void store(Core& core, Global target, const Region& to, const Local& source, int64_t gap_blocks) {
    const Region from = spaced(round_up(to.bytes, kBlock), to.pieces, gap_blocks * kBlock);
    const uint8_t* data = core.local.access("src", source, buffer_of(core), from, kRead);
    check_position(core, source);
    core.global->access(core.pipes, target.address, to, store_access(core));
    for (int64_t piece = 0; piece < to.pieces; ++piece, data += from.piece_pitch) {
        uint8_t* out = static_cast<uint8_t*>(target.address) + piece * to.piece_pitch;
        if (const int64_t poisoned = store_bytes(core, out, data, to.bytes); poisoned >= 0)
            fail(Fault::kUndefined, "never-written data reaches device memory, at byte %ld of piece %ld",
                 poisoned, piece);
    }
    core.transfer(target, to, kWrite);
}

void pad(const Core& core, uint8_t* target, int64_t bytes, const Padding& padding, uint32_t element_bytes) {
    const bool defined = (padding.filled || core.settings.has_pad_value) && (padding.left || padding.right);
    const uint64_t value = padding.filled ? padding.value : core.settings.pad_value;
    for (int64_t at = 0; at < bytes; at += element_bytes) std::memcpy(target + at, &value, element_bytes);
    std::memset(poison_of(target), defined ? 0 : kPoisoned, bytes);
}

}  // namespace

int64_t store_bytes(Core& core, uint8_t* target, const uint8_t* source, int64_t bytes) {
    const int64_t poisoned = find_poison(source, bytes);
    if (poisoned >= 0 && strict) return poisoned;
    // Storing undefined data is harmless, as long as nothing then uses it.
    if (poisoned >= 0) core.global->write_poison(target, bytes, poison_of(source));
    if (store_access(core) == kWrite) {
        std::memcpy(target, source, bytes);
        return -1;
    }
    with_type<float, half, bfloat16_t, int32_t, int16_t, int8_t>(
        core.settings.atomic_type, [&](auto element) {
            using T = decltype(element);
            T* old = reinterpret_cast<T*>(target);
            for (size_t i = 0; i < bytes / sizeof(T); ++i)
                old[i] = narrow<T>(combine(core.settings.atomic_kind, widen(old[i]),
                                           widen(reinterpret_cast<const T*>(source)[i])));
        });
    return -1;
}

void set_atomic(AscendC::ReduceType kind, Type type) {
    Settings& settings = Core::at("SetAtomic").settings;
    settings.atomic_kind = kind;
    settings.atomic_type = type;
}

void set_pad_value(uint64_t bits) {
    Settings& settings = Core::at("SetPadValue").settings;
    settings.has_pad_value = true;
    settings.pad_value = bits;
}

int64_t blocks_to_copy(uint32_t count, uint64_t bytes) {
    Core::at("DataCopy");
    if (bytes % kBlock) {
        flag(Fault::kTruncation, "count %u is no multiple of %ld bytes, so the last %lu bytes are not copied",
             count, kBlock, bytes % kBlock);
    }
    return bytes / kBlock;
}

void copy_padded(const Local& target, Global source, const Pieces& pieces, const Padding& padding) {
    Core& core = Core::issue("DataCopyPad", PIPE_MTE2);
    if (skipped(pieces.count * pieces.bytes)) return;
    check_padded(pieces, pieces.source_gap, pieces.target_gap);
    const int64_t left = padding.left * pieces.element_bytes, right = padding.right * pieces.element_bytes;
    require_range("the padding in bytes", std::max(left, right), 0, kBlock);
    if (pieces.element_bytes == 8 && padding.value != 0)
        fail(Fault::kInstruction, "64-bit elements can be padded only with zero");
    const Region to =
        spaced(round_up(left + pieces.bytes + right, kBlock), pieces.count, pieces.target_gap * kBlock);
    uint8_t* data = core.local.access("dst", target, kUB, to, kWrite);
    check_position(core, target);
    if (to.bytes != pieces.bytes) {
        to.each([&](int64_t offset) {
            pad(core, data + offset, left, padding, pieces.element_bytes);
            pad(core, data + offset + left + pieces.bytes, to.bytes - left - pieces.bytes, padding,
                pieces.element_bytes);
        });
    }
    load(core, data + left, to.piece_pitch, source, spaced(pieces.bytes, pieces.count, pieces.source_gap));
}

void copy_padded(Global target, const Local& source, const Pieces& pieces) {
    Core& core = Core::issue("DataCopyPad", PIPE_MTE3);
    if (skipped(pieces.count * pieces.bytes)) return;
    check_padded(pieces, pieces.target_gap, pieces.source_gap);
    store(core, target, spaced(pieces.bytes, pieces.count, pieces.target_gap), source, pieces.source_gap);
}

void copy_blocks(const Local& target, Global source, const Bursts& bursts) {
    Core& core = Core::issue("DataCopy", PIPE_MTE2);
    if (skipped(bursts.count * bursts.length)) return;
    const Region to = spaced(bursts, bursts.target_gap);
    uint8_t* data = core.local.access("dst", target, buffer_of(core), to, kWrite);
    check_position(core, target);
    load(core, data, to.piece_pitch, source, spaced(bursts, bursts.source_gap));
}

void copy_blocks(Global target, const Local& source, const Bursts& bursts) {
    Core& core = Core::issue("DataCopy", PIPE_MTE3);
    if (skipped(bursts.count * bursts.length)) return;
    if (core.is_950() && core.identity.unit == Unit::kCube)
        fail(Fault::kInstruction, "the 950 cannot copy from L1 to device memory");
    store(core, target, spaced(bursts, bursts.target_gap), source, bursts.source_gap);
}

// Copies within UB, or from L1 to the bias table.
void copy_blocks(const Local& target, const Local& source, const Bursts& bursts) {
    const Space from_space = Core::at("DataCopy").local.space_of(source),
                to_space = Core::running->local.space_of(target);
    const bool bias = from_space == kL1 && to_space == kBias;
    if (!bias && (from_space != kUB || to_space != kUB))
        fail(Fault::kUnmodelled, "the simulator lacks copies between these two buffers");
    Core& core = Core::issue("DataCopy", bias ? PIPE_MTE1 : PIPE_V);
    if (skipped(bursts.count * bursts.length)) return;
    const int64_t unit = bias && !core.is_950() ? 2 * kBlock : kBlock;
    const Region from = spaced(bursts, bursts.source_gap, unit), to = spaced(bursts, bursts.target_gap, unit);
    const uint8_t* in = core.local.access("src", source, from_space, from, kRead);
    uint8_t* out = core.local.access("dst", target, to_space, to, kWrite);
    for (int64_t piece = 0; piece < to.pieces; ++piece) {
        std::memmove(out + piece * to.piece_pitch, in + piece * from.piece_pitch, to.bytes);
        std::memmove(poison_of(out) + piece * to.piece_pitch, poison_of(in) + piece * from.piece_pitch,
                     to.bytes);
    }
    core.work(to.pieces * ceil_div(to.bytes, bias ? cost::BIAS_LOAD_BYTES : kRepeat));
}

}  // namespace simulator
