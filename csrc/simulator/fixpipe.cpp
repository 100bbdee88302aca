// Fixpipe: copies from L0C to device memory or L1, with its changes of type and layout.
#include <cstring>

#include "fractal.h"
#include "numbers.h"

namespace simulator {
namespace {

using AscendC::CO2Layout;

struct Quantisation {
    QuantMode_t mode;
    TypeSet from, to;
    bool scaled, for_each_column;
};

constexpr TypeSet kFloat = kTypes<float>, kInt32 = kTypes<int32_t>, kHalf = kTypes<half>,
                  kBytes = kTypes<int8_t, uint8_t>;

// The entries are in the order of QuantMode_t.
constexpr Quantisation kQuantisations[] = {
    {NoQuant, kFloat | kInt32, kFloat | kInt32, false, false},
    {F322F16, kFloat, kHalf, false, false},
    {F322BF16, kFloat, kTypes<bfloat16_t>, false, false},
    {DEQF16, kInt32, kHalf, true, false},
    {VDEQF16, kInt32, kHalf, true, true},
    {QF322B8_PRE, kFloat, kBytes, true, false},
    {VQF322B8_PRE, kFloat, kBytes, true, true},
    {REQ8, kInt32, kBytes, true, false},
    {VREQ8, kInt32, kBytes, true, true},
};

// A scale holds a float of 19 bits, an offset of 9 from bit 37, and in bit 46 whether bytes are signed.
uint32_t converted(const ProductStore& store, uint32_t bits, uint64_t scale) {
    if (store.relu && static_cast<int32_t>(bits) < 0) bits = 0;
    if (store.quantisation == NoQuant) return bits;
    float value = store.from == Type::kFloat ? from_bits<float>(bits) : static_cast<int32_t>(bits);
    if (kQuantisations[store.quantisation].scaled) value *= from_bits<float>(scale & 0xffffe000);
    if (store.to == Type::kHalf) return narrow<half>(value).bits;
    if (store.to == Type::kBf16) return narrow<bfloat16_t>(value).bits;
    const int offset = static_cast<int>((scale >> 37 & 511) ^ 256) - 256, least = scale >> 46 & 1 ? -128 : 0;
    const float whole = std::isnan(value) ? 0 : std::clamp(std::nearbyint(value), -256.0f, 255.0f);
    return std::clamp(static_cast<int>(whole) + offset, least, least + 255);
}

void store_matrix(Core& core, const Local& source, const ProductStore& store, int64_t shift,
                  const uint64_t* scales) {
    // A group of columns is all of them in row-major order, and otherwise those of a fractal.
    const int64_t size = bit_width(store.to) / 8;
    const bool in_fractals = store.layout == CO2Layout::NZ;
    const int64_t group = !in_fractals           ? store.columns
                          : store.split_channels ? 8
                                                 : std::max(kTile, kBlock / size);
    const int64_t row_pitch = in_fractals ? group * size : store.target_pitch;
    const Region from{store.rows * kTileRow, ceil_div(store.columns, kTile), store.source_stride * kTileRow};
    const Region to = in_fractals
                          ? Region{store.rows * row_pitch, ceil_div(store.columns, group), store.target_pitch}
                          : Region{store.columns * size, store.rows, row_pitch};
    const uint8_t* in = core.local.access("src", source, kL0C, from, kRead, kTileRow);
    const Global global{static_cast<uint8_t*>(store.global.address) + shift, store.global.cached};
    auto* out = static_cast<uint8_t*>(global.address);
    if (store.local) {
        out = core.local.access("dst", advanced(*store.local, shift), kL1, to, kWrite);
    } else {
        core.global->access(core.pipes, out, to, store_access(core));
    }

    const bool plain = store.quantisation == NoQuant && !store.relu;
    const int64_t step = std::min(group < kTile && in_fractals ? group : kTile, store.columns);
    uint8_t* staged = core.local.vector_register(kTargetRegister);
    for (int64_t row = 0; row < store.rows; ++row) {
        for (int64_t first = 0; first < store.columns; first += step) {
            const int64_t count = std::min(step, store.columns - first);
            const uint8_t* values =
                in + first / kTile * from.piece_pitch + row * kTileRow + first % kTile * 4;
            for (int64_t i = 0; !plain && i < count; ++i) {
                const uint32_t bits = converted(store, reinterpret_cast<const uint32_t*>(values)[i],
                                                scales ? scales[first + i] : store.scale);
                std::memcpy(staged + i * size, &bits, size);
                std::memset(poison_of(staged) + i * size, find_poison(values + 4 * i, 4) < 0 ? 0 : kPoisoned,
                            size);
            }
            uint8_t* target =
                out + row * row_pitch +
                (in_fractals ? first / group * store.target_pitch + first % group * size : first * size);
            if (store.local) {
                copy_with_poison(target, plain ? values : staged, count * size);
            } else if (const int64_t at = store_bytes(core, target, plain ? values : staged, count * size);
                       at >= 0) {
                fail(Fault::kUndefined, "never-written data reaches device memory, at row %ld, column %ld",
                     row, first + at / size);
            }
        }
    }
    if (store.local)
        return core.timeline.transfer(PIPE_FIX, core.instruction,
                                      {0, 0, 0, to.pieces * to.bytes / cost::CUBE_COPY_BYTES});
    core.transfer(global, to, kWrite);
}

}  // namespace

void store_product(const Local& source, const ProductStore& store) {
    if (store.follows_product) Core::at("Fixpipe").pipes.follow(PIPE_FIX, PIPE_M);
    Core& core = Core::issue("Fixpipe", PIPE_FIX);
    if (skipped(store.matrices * store.rows * store.columns)) return;
    const Quantisation& quantisation = kQuantisations[store.quantisation];
    require_type(store.from, quantisation.from);
    require_type(store.to,
                 store.quantisation == NoQuant ? 1u << static_cast<int>(store.from) : quantisation.to);
    require_range("nSize", store.columns, 1, 4095);
    require_range("mSize", store.rows, 1, store.layout == CO2Layout::NZ ? 65535 : 8192);
    const int64_t size = bit_width(store.to) / 8;
    if (store.layout == CO2Layout::ROW_MAJOR)
        require_range("dstStride", store.target_pitch / size, store.rows > 1 ? store.columns : 1, UINT32_MAX);
    if (store.source_stride % kTile)
        fail(Fault::kInstruction, "srcStride %ld is no multiple of 16", store.source_stride);
    if (quantisation.for_each_column && !store.scales)
        fail(Fault::kInstruction, "this quantPre needs a tensor of scales");

    const uint8_t* scales = quantisation.for_each_column ? core.local.access("the scales", *store.scales, kL1,
                                                                             {store.columns * 8}, kRead)
                                                         : nullptr;
    for (int64_t matrix = 0; matrix < store.matrices; ++matrix) {
        store_matrix(core, advanced(source, matrix * store.source_matrix_stride * kTileRow), store,
                     matrix * store.target_matrix_pitch, reinterpret_cast<const uint64_t*>(scales));
    }
    // The flag works both ways: the next product waits for each tile to be read.
    if (store.follows_product) core.pipes.follow(PIPE_M, PIPE_FIX);
}

}  // namespace simulator
