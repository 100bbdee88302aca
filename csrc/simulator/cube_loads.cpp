// The loads that feed the cube: device memory to L1, and L1 to L0A and L0B.
#include <cstring>

#include "fractal.h"

namespace simulator {
namespace {

void refuse_options(bool unsupported) {
    if (unsupported) fail(Fault::kUnmodelled, "the simulator lacks sid and addrMode");
}

// A grid of fractals to load. Distances are in fractals. A transpose takes each fractal together with its
// parts, the fractals that make a square with it. They lie beside it for 32 bits, and below it for 8 and 4.
struct Move {
    int64_t start, count, source_stride, target_stride;
    int64_t groups = 1, source_group_stride = 0, target_group_stride = 0;
    int64_t source_part = 0, target_part = 0;
};

constexpr int kMostParts = 4;

int64_t parts_of_square(Type type) {
    const int64_t columns = fractal_columns(type);
    return std::max(kTile / columns, columns / kTile);
}

template <int kBits>
void transpose_square(const uint8_t* const (&sources)[kMostParts], uint8_t* const (&targets)[kMostParts],
                      int64_t read, int64_t write) {
    constexpr int kColumns = 8 * kBlock / kBits, kSide = std::max<int>(kColumns, kTile);
    const auto part = [](int row, int column) { return row / kTile + column / kColumns; };
    const auto index = [](int row, int column) { return row % kTile * kColumns + column % kColumns; };
    for (int row = 0; row < kSide; ++row) {
        for (int column = 0; column < kSide; ++column) {
            const uint8_t* in = sources[part(row, column)] + read + index(row, column) * kBits / 8;
            uint8_t* out = targets[part(column, row)] + write + index(column, row) * kBits / 8;
            if constexpr (kBits == 4) {
                const int nibble = *in >> column % 2 * 4 & 15;
                *out = row % 2 ? *out | nibble << 4 : nibble;
            } else {
                std::memcpy(out, in, kBits / 8);
            }
        }
    }
}

void move_fractals(Core& core, const Operand& target, const Local& source, const Move& move, bool transposed,
                   double l0b_bytes) {
    const Space space = core.local.space_of(*target.at) == kL0A ? kL0A : kL0B;
    const Region from{kFractal, move.count, move.source_stride * kFractal, move.groups,
                      move.source_group_stride * kFractal};
    const Region to{kFractal, move.count, move.target_stride * kFractal, move.groups,
                    move.target_group_stride * kFractal};
    const int parts = transposed ? parts_of_square(target.type) : 1, bits = bit_width(target.type);
    const uint8_t* in[kMostParts] = {};
    uint8_t* out[kMostParts] = {};
    std::vector<bool> written(kSpaceSpan / kFractal);
    for (int part = 0; part < parts; ++part) {
        in[part] = core.local.access(
            "src", advanced(source, (move.start + part * move.source_part) * kFractal), kL1, from, kRead);
        out[part] = core.local.access("dst", advanced(*target.at, part * move.target_part * kFractal), space,
                                      to, kWrite, kFractal);
        to.each([&](int64_t offset) {
            auto seen = written[part * move.target_part + offset / kFractal];
            if (seen) fail(Fault::kInstruction, "the fractals of dst overlap");
            seen = true;
        });
    }
    const auto transpose = bits == 32   ? transpose_square<32>
                           : bits == 16 ? transpose_square<16>
                           : bits == 8  ? transpose_square<8>
                                        : transpose_square<4>;
    for (int64_t group = 0; group < move.groups; ++group) {
        for (int64_t i = 0; i < move.count; ++i) {
            const int64_t read = group * from.row_pitch + i * from.piece_pitch,
                          write = group * to.row_pitch + i * to.piece_pitch;
            if (!transposed) copy_with_poison(out[0] + write, in[0] + read, kFractal);
            if (transposed) transpose(in, out, read, write);
            if (transposed) transpose(in, out, read + kPoisonDistance, write + kPoisonDistance);
        }
    }
    core.work(parts * move.groups * move.count * kFractal /
              (space == kL0A ? cost::L0A_LOAD_BYTES : l0b_bytes));
}

}  // namespace

void copy_to_fractals(const Local& target, Global global, uint32_t element_bytes, const FractalCopy& copy) {
    Core& core = Core::issue("DataCopy", PIPE_MTE2);
    if (skipped(copy.matrices * copy.rows * copy.columns)) return;
    const void* source = global.address;
    const int64_t longest = core.is_950() && !strict ? UINT32_MAX : 65535;
    require_range("ndNum", copy.matrices, 1, 4095);
    require_range("nValue", copy.rows, 1, 16384);
    require_range("dValue", copy.columns, 1, longest);
    require_range("srcNdMatrixStride", copy.source_matrix_pitch, 0, longest);
    require_range("srcDValue", copy.source_row_pitch, 1, longest);
    require_range("dstNzC0Stride", copy.target_column_stride, 1, 16384);
    require_range("dstNzNStride", copy.target_row_stride, 1, 16384);
    require_range("dstNzMatrixStride", copy.target_matrix_pitch, 0, strict ? 16384 : longest);

    const Region from{copy.columns * element_bytes, copy.rows, copy.source_row_pitch * element_bytes,
                      copy.matrices, copy.source_matrix_pitch * element_bytes};
    const Region to{kBlock, copy.rows, copy.target_row_stride * kBlock, ceil_div(from.bytes, kBlock),
                    copy.target_column_stride * kBlock};
    const bool written = core.global->access(core.pipes, source, from, kRead);
    std::vector<uint8_t> filled(
        ((copy.matrices - 1) * copy.target_matrix_pitch * element_bytes + std::min(to.extent(), kSpaceSpan)) /
            kBlock +
        1);
    for (int64_t matrix = 0; matrix < copy.matrices; ++matrix) {
        const int64_t start = matrix * copy.target_matrix_pitch * element_bytes;
        uint8_t* out = core.local.access("dst", advanced(target, start), kL1, to, kWrite);
        for (int64_t row = 0; row < copy.rows; ++row) {
            const auto* in =
                reinterpret_cast<const uint8_t*>(source) + matrix * from.row_pitch + row * from.piece_pitch;
            for (int64_t done = 0, at = row * to.piece_pitch; done < from.bytes;
                 done += kBlock, at += to.row_pitch) {
                if (filled[(start + at) / kBlock]++) fail(Fault::kInstruction, "the blocks of dst overlap");
                const int64_t bytes = std::min(kBlock, from.bytes - done);
                if (bytes == kBlock) {
                    std::memcpy(out + at, in + done, kBlock);
                } else {
                    std::memcpy(std::memset(out + at, 0, kBlock), in + done, bytes);
                }
                std::memset(poison_of(out + at), 0, kBlock);
                if (!written) core.global->read_poison(in + done, bytes, poison_of(out + at));
            }
        }
    }
    core.transfer(global, from, kRead, cost::FRACTAL_ROW);
}

void fill_fractals(const Operand& target, const Bursts& bursts, uint64_t value) {
    const Space space = Core::at("Fill").local.space_of(*target.at);
    Core& core = Core::issue("Fill", space == kL1 && !Core::running->is_950() ? PIPE_MTE2 : PIPE_MTE1);
    require_type(target.type, kMovable);
    if (skipped(bursts.count * bursts.length)) return;
    if (space != kL1 && (core.is_950() || space > kL0B))
        fail(Fault::kInstruction, "it cannot fill this buffer");
    const int64_t unit = space == kL1 ? kBlock : kFractal, size = bit_width(target.type) / 8;
    const Region to{bursts.length * unit, bursts.count, (bursts.length + bursts.target_gap) * unit};
    uint8_t* out = core.local.access("dst", *target.at, space, to, kWrite, unit);
    to.each([&](int64_t offset) {
        for (int64_t at = offset; at < offset + to.bytes; at += size) std::memcpy(out + at, &value, size);
        std::memset(poison_of(out + offset), 0, to.bytes);
    });
    core.work(to.pieces * to.bytes / cost::L0B_LOAD_BYTES);
}

void load_fractals(const Operand& target, const Local& source, const FractalLoad& load) {
    Core& core = Core::issue(load.in_squares ? "LoadDataWithTranspose" : "LoadData", PIPE_MTE1);
    refuse_options(load.unsupported_options);
    if (skipped(load.repeats)) return;
    require_range("repeatTimes", load.repeats, 1, 255);
    if (load.transposed && !load.in_squares && bit_width(target.type) != 16)
        fail(Fault::kInstruction, "ifTranspose takes only elements of 16 bits");
    if (strict && core.is_950() && (load.transposed || load.target_gap))
        fail(Fault::kInstruction, "on the 950, transposing and dstGap need LoadData2DParamsV2");
    const int64_t unit = load.transposed ? parts_of_square(target.type) : 1;
    Move move{load.start * unit, load.repeats, load.source_stride * unit, 1 + load.target_gap};
    move.source_part = 1;
    move.target_part = 1 + load.part_gap;
    move_fractals(core, target, source, move, load.transposed, cost::L0B_LOAD_BYTES);
}

void load_fractals(const Operand& target, const Local& source, const FractalGridLoad& load) {
    Core& core = Core::issue("LoadData", PIPE_MTE1);
    refuse_options(load.unsupported_options);
    if (!core.is_950()) fail(Fault::kInstruction, "only the 950 takes LoadData2DParamsV2");
    if (skipped(load.rows * load.columns)) return;
    require_range("mStep", load.rows, 1, 255);
    require_range("kStep", load.columns, 1, 255);
    require_range("srcStride", load.source_stride, 0, 65535);
    const int64_t start = load.first_column * load.source_stride + load.first_row;
    if (!load.transposed) {
        const Move move{start, load.rows, 1, 1, load.columns, load.source_stride, load.target_stride};
        return move_fractals(core, target, source, move, false, cost::L0A_LOAD_BYTES);
    }
    const int64_t across = ceil_div(kTile, fractal_columns(target.type)),
                  down = parts_of_square(target.type) / across;
    if (load.columns % across || load.rows % down)
        fail(Fault::kInstruction, "mStep and kStep must make whole squares to transpose");
    const Move move{start,
                    load.rows / down,
                    down,
                    across * load.target_stride,
                    load.columns / across,
                    across * load.source_stride,
                    down,
                    across > 1 ? load.source_stride : 1,
                    across > 1 ? load.target_stride : 1};
    move_fractals(core, target, source, move, true, cost::L0B_LOAD_BYTES);
}

}  // namespace simulator
