// The cube's path for float32: device memory to L1, L1 to L0A and L0B, the product, and L0C back out.
#include <cstring>

#include "core.h"

namespace simulator {
namespace {

constexpr int64_t kFractal = 512;  // bytes: 16 rows of 8 floats
constexpr int64_t kTile = 16;      // rows of a fractal, and the side of a tile of C
constexpr int64_t kDepth = 8;      // columns of a fractal
constexpr int64_t kTileRow = 64;   // bytes
constexpr int64_t kTileBytes = 1024;
constexpr int64_t kFloat = sizeof(float);

void refuse_options(bool unsupported) {
    if (unsupported) fail("an option is set that float32 lacks or the simulator does not model");
}

// A grid of fractals to load. Distances are in fractals. To transpose is to take each fractal together with
// the one `source_pair` after it, as the left and right halves of a square.
struct Move {
    int64_t start, count, source_stride, target_stride;
    int64_t groups = 1, source_group_stride = 0, target_group_stride = 0;
    int64_t source_pair = 0, target_pair = 0;
};

void transpose_square(const float* const (&halves)[2], float* const (&targets)[2]) {
    for (int row = 0; row < kTile; ++row) {
        for (int column = 0; column < kTile; ++column) {
            targets[row / kDepth][column * kDepth + row % kDepth] =
                halves[column / kDepth][row * kDepth + column % kDepth];
        }
    }
}

Local advanced(Local at, int64_t bytes) {
    at.address += bytes;
    return at;
}

void move_fractals(Core& core, const Local& target, const Local& source, const Move& move, bool transposed,
                   double l0b_bytes) {
    const Space space = core.local.space_of(target) == kL0A ? kL0A : kL0B;
    const Region from{kFractal, move.count, move.source_stride * kFractal, move.groups,
                      move.source_group_stride * kFractal};
    const Region to{kFractal, move.count, move.target_stride * kFractal, move.groups,
                    move.target_group_stride * kFractal};
    const int halves = transposed ? 2 : 1;
    const uint8_t* in[2];
    uint8_t* out[2];
    std::vector<bool> written(kSpaceSpan / kFractal);
    for (int half = 0; half < halves; ++half) {
        in[half] = core.local.access(
            "src", advanced(source, (move.start + half * move.source_pair) * kFractal), kL1, from, kRead);
        out[half] = core.local.access("dst", advanced(target, half * move.target_pair * kFractal), space, to,
                                      kWrite, kFractal);
        to.each([&](int64_t offset) {
            auto seen = written[half * move.target_pair + offset / kFractal];
            if (seen) fail("the fractals of dst overlap");
            seen = true;
        });
    }
    for (int64_t group = 0; group < move.groups; ++group) {
        for (int64_t i = 0; i < move.count; ++i) {
            const int64_t read = group * from.row_pitch + i * from.piece_pitch,
                          write = group * to.row_pitch + i * to.piece_pitch;
            if (!transposed) {
                copy_with_poison(out[0] + write, in[0] + read, kFractal);
                continue;
            }
            for (int64_t plane : {int64_t{0}, kPoisonDistance}) {
                transpose_square({reinterpret_cast<const float*>(in[0] + read + plane),
                                  reinterpret_cast<const float*>(in[1] + read + plane)},
                                 {reinterpret_cast<float*>(out[0] + write + plane),
                                  reinterpret_cast<float*>(out[1] + write + plane)});
            }
        }
    }
    core.work(halves * move.groups * move.count * kFractal /
              (space == kL0A ? cost::L0A_LOAD_BYTES : l0b_bytes));
}

// An operand of the product: lines (rows of A, columns of B) of k terms, in fractals.
struct Factor {
    const float* data;
    int64_t line_group_pitch, term_group_pitch;  // in fractals

    const float* terms(int64_t line, int64_t group) const {
        return data + (line / kTile * line_group_pitch + group * term_group_pitch) * kTile * kDepth +
               line % kTile * kDepth;
    }

    // Copies the terms of `line`, `pitch` apart and padded with zeros. Returns their joint poison.
    uint32_t pack(int64_t line, int64_t k, float* packed, int64_t pitch) const {
        uint32_t poison = 0;
        for (int64_t first = 0; first < k; first += kDepth) {
            const float* from = terms(line, first / kDepth);
            const auto* from_poison = reinterpret_cast<const uint32_t*>(poison_of(from));
            for (int64_t p = 0; p < kDepth; ++p) {
                packed[(first + p) * pitch] = first + p < k ? from[p] : 0;
                poison |= first + p < k ? from_poison[p] : 0;
            }
        }
        return poison ? UINT32_MAX : 0;
    }
};

// One row of a tile of C. Eight products are summed, and that sum is added to the accumulator.
void multiply_row(float* c, const float* a, const float* b, int64_t padded_k, bool overwrite) {
    using Quad = float __attribute__((vector_size(16), aligned(4)));
    constexpr int kQuads = kTile / 4;
    auto* out = reinterpret_cast<Quad*>(c);
    const auto* right = reinterpret_cast<const Quad*>(b);
    Quad total[kQuads];
    for (int q = 0; q < kQuads; ++q) total[q] = overwrite ? Quad{} : out[q];
    for (int64_t first = 0; first < padded_k; first += kDepth) {
        Quad sum[kQuads];
        for (int q = 0; q < kQuads; ++q) sum[q] = a[first] * right[first * kQuads + q];
#pragma GCC unroll 8
        for (int p = 1; p < kDepth; ++p) {
            for (int q = 0; q < kQuads; ++q) sum[q] += a[first + p] * right[(first + p) * kQuads + q];
        }
        for (int q = 0; q < kQuads; ++q) total[q] += sum[q];
    }
    for (int q = 0; q < kQuads; ++q) out[q] = total[q];
}

}  // namespace

void copy_to_fractals(const Local& target, const float* source, const FractalCopy& copy) {
    Core& core = Core::issue("DataCopy", PIPE_MTE2);
    require_range("ndNum", copy.matrices, 1, 4095);
    require_range("nValue", copy.rows, 1, 16384);
    require_range("dValue", copy.columns, 1, 65535);
    require_range("srcNdMatrixStride", copy.source_matrix_pitch, 0, 65535);
    require_range("srcDValue", copy.source_row_pitch, 1, 65535);
    require_range("dstNzC0Stride", copy.target_column_stride, 1, 16384);
    require_range("dstNzNStride", copy.target_row_stride, 1, 16384);
    require_range("dstNzMatrixStride", copy.target_matrix_pitch, 0, 16384);

    const Region from{copy.columns * kFloat, copy.rows, copy.source_row_pitch * kFloat, copy.matrices,
                      copy.source_matrix_pitch * kFloat};
    const Region to{kBlock, copy.rows, copy.target_row_stride * kBlock, ceil_div(copy.columns, kDepth),
                    copy.target_column_stride * kBlock};
    const bool written = core.global->access(core.pipes, source, from, kRead);
    std::vector<uint8_t> filled(
        ((copy.matrices - 1) * copy.target_matrix_pitch * kFloat + std::min(to.extent(), kSpaceSpan)) /
            kBlock +
        1);
    for (int64_t matrix = 0; matrix < copy.matrices; ++matrix) {
        const int64_t start = matrix * copy.target_matrix_pitch * kFloat;
        uint8_t* out = core.local.access("dst", advanced(target, start), kL1, to, kWrite);
        for (int64_t row = 0; row < copy.rows; ++row) {
            const auto* in =
                reinterpret_cast<const uint8_t*>(source) + matrix * from.row_pitch + row * from.piece_pitch;
            for (int64_t done = 0, at = row * to.piece_pitch; done < from.bytes;
                 done += kBlock, at += to.row_pitch) {
                if (filled[(start + at) / kBlock]++) fail("the blocks of dst overlap");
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
    core.transfer(source, from, kRead);
}

void load_fractals(const Local& target, const Local& source, const FractalLoad& load) {
    Core& core = Core::issue(load.transposed ? "LoadDataWithTranspose" : "LoadData", PIPE_MTE1);
    refuse_options(load.unsupported_options);
    require_range("repeatTimes", load.repeats, 1, 255);
    if (core.is_950() && (load.transposed || load.target_gap))
        fail("on the 950, transposing and dstGap need LoadData2DParamsV2");
    const int64_t unit = load.transposed ? 2 : 1;
    Move move{load.start * unit, load.repeats, load.source_stride * unit, 1 + load.target_gap};
    move.source_pair = 1;
    move.target_pair = 1 + load.pair_gap;
    move_fractals(core, target, source, move, load.transposed, cost::L0B_LOAD_BYTES);
}

void load_fractals(const Local& target, const Local& source, const FractalGridLoad& load) {
    Core& core = Core::issue("LoadData", PIPE_MTE1);
    refuse_options(load.unsupported_options);
    if (!core.is_950()) fail("only the 950 takes LoadData2DParamsV2");
    require_range("mStep", load.rows, 1, 255);
    require_range("kStep", load.columns, 1, 255);
    require_range("srcStride", load.source_stride, 0, 65535);
    const int64_t start = load.first_column * load.source_stride + load.first_row;
    if (!load.transposed) {
        const Move move{start, load.rows, 1, 1, load.columns, load.source_stride, load.target_stride};
        return move_fractals(core, target, source, move, false, cost::L0A_LOAD_BYTES);
    }
    if (load.columns % 2) fail("kStep must be even to transpose float32");
    const Move move{start,
                    load.rows,
                    1,
                    2 * load.target_stride,
                    load.columns / 2,
                    2 * load.source_stride,
                    1,
                    load.source_stride,
                    load.target_stride};
    move_fractals(core, target, source, move, true, cost::L0B_LOAD_BYTES);
}

void multiply(const Local& c, const Local& a, const Local& b, const Product& product) {
    Core& core = Core::issue("Mmad", PIPE_M);
    const auto [m, n, k, overwrite, a_in_squares, unsupported_options] = product;
    refuse_options(unsupported_options);
    if (a_in_squares && core.is_950()) fail("the 950 has no kDirectionAlign");
    if (m == 1) fail("m = 1 selects the vector mode, with another layout of A");
    require_range("m", m, 2, 4095);
    require_range("n", n, 1, 4095);
    require_range("k", k, 1, 4095);
    const int64_t m1 = ceil_div(m, kTile), n1 = ceil_div(n, kTile), k1 = ceil_div(k, kDepth),
                  padded_k = k1 * kDepth;

    const int64_t a_row = a_in_squares ? round_up(k1, 2) : k1;
    const auto* a_data =
        core.local.access("A", a, kL0A, {k1 * kFractal, m1, a_row * kFractal}, kRead, kFractal);
    const auto* b_data = core.local.access("B", b, kL0B, {k1 * n1 * kFractal}, kRead, kFractal);
    const Factor left{reinterpret_cast<const float*>(a_data), core.is_950() ? 1 : a_row,
                      core.is_950() ? m1 : 1};
    const Factor right{reinterpret_cast<const float*>(b_data), 1, n1};
    // The hardware orders a product after the last one only if it is large enough.
    const Region tiles{m1 * n1 * kTileBytes};
    auto* out = reinterpret_cast<float*>((m / kTile) * (n / kTile) >= 10
                                             ? core.local.accumulate("C", c, kL0C, tiles, kTileBytes)
                                             : core.local.access("C", c, kL0C, tiles, kWrite, kTileBytes));

    std::vector<float> rows(m * padded_k), columns(kTile * padded_k);
    std::vector<uint32_t> row_poison(m1 * kTile, UINT32_MAX);
    for (int64_t i = 0; i < m; ++i) row_poison[i] = left.pack(i, k, &rows[i * padded_k], 1);
    for (int64_t first = 0; first < n; first += kTile) {
        uint32_t column_poison[kTile];
        for (int64_t j = 0; j < kTile; ++j)
            column_poison[j] = first + j < n ? right.pack(first + j, k, &columns[j], kTile) : UINT32_MAX;
        for (int64_t i = 0; i < m1 * kTile; ++i, out += kTile) {
            if (i < m) multiply_row(out, &rows[i * padded_k], columns.data(), padded_k, overwrite);
            auto* poison = reinterpret_cast<uint32_t*>(poison_of(out));
            const uint32_t kept = overwrite ? 0 : UINT32_MAX, row = row_poison[i];
            for (int64_t j = 0; j < kTile; ++j) poison[j] = (poison[j] & kept) | row | column_poison[j];
        }
    }
    core.work(m1 * n1 * padded_k / (core.is_950() ? cost::CUBE_DEPTH_3510 : cost::CUBE_DEPTH_2201));
}

void store_product(float* target, const Local& source, const ProductStore& store) {
    Core& core = Core::issue("Fixpipe", PIPE_FIX);
    refuse_options(store.unsupported_options);
    require_range("nSize", store.columns, 1, 4095);
    require_range("mSize", store.rows, 1, 8192);
    require_range("dstStride", store.row_pitch, store.rows > 1 ? store.columns : 1, UINT32_MAX);
    if (store.source_stride % kTile) fail("srcStride %ld is no multiple of 16", store.source_stride);

    const Region from{store.rows * kTileRow, ceil_div(store.columns, kTile), store.source_stride * kTileRow};
    const Region to{store.columns * kFloat, store.rows, store.row_pitch * kFloat};
    const uint8_t* data = core.local.access("src", source, kL0C, from, kRead, kTileRow);
    core.global->access(core.pipes, target, to, kWrite);
    for (int64_t row = 0; row < store.rows; ++row) {
        const uint8_t* in = data + row * kTileRow;
        auto* out = reinterpret_cast<uint8_t*>(target) + row * to.piece_pitch;
        for (int64_t done = 0; done < to.bytes; done += kTileRow, in += from.piece_pitch) {
            const int64_t bytes = std::min(kTileRow, to.bytes - done), poisoned = find_poison(in, bytes);
            if (poisoned >= 0)
                fail("never-written data reaches device memory, at row %ld, column %ld", row,
                     (done + poisoned) / kFloat);
            std::memcpy(out + done, in, bytes);
        }
    }
    core.transfer(target, to, kWrite);
}

}  // namespace simulator
