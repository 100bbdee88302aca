// The cube's product.
#include <cstring>

#include "fractal.h"
#include "numbers.h"

namespace simulator {
namespace {

constexpr int64_t kDepth = 8;  // terms that are summed before they join the accumulator

// An operand of the product: lines (rows of A, columns of B) of k terms. Pitches are in bytes.
template <typename T, typename Sum>
struct Factor {
    static constexpr int64_t kColumns = fractal_columns(type_of<T>());

    const uint8_t* data;
    int64_t line_group_pitch, term_group_pitch;

    // Copies the terms of `line`, `pitch` apart. Returns their joint poison.
    uint32_t pack(int64_t line, int64_t k, Sum* packed, int64_t pitch) const {
        const uint8_t* block = data + line / kTile * line_group_pitch + line % kTile * kBlock;
        uint32_t poison = 0;
        for (int64_t first = 0; first < k; first += kColumns, block += term_group_pitch) {
            for (int64_t p = 0; p < std::min(kColumns, k - first); ++p) {
                if constexpr (std::is_same_v<T, AscendC::int4b_t>) {
                    packed[(first + p) * pitch] = ((block[p / 2] >> p % 2 * 4 & 15) ^ 8) - 8;
                    poison |= poison_of(block)[p / 2] >> p % 2 * 4 & 15;
                } else {
                    packed[(first + p) * pitch] = widen(reinterpret_cast<const T*>(block)[p]);
                    poison |= reinterpret_cast<const Unsigned<sizeof(T)>*>(poison_of(block))[p];
                }
            }
        }
        return poison ? UINT32_MAX : 0;
    }
};

// One row of a tile of C, which starts as `start` if there is one.
template <typename Sum>
void multiply_row(Sum* c, const Sum* start, const Sum* a, const Sum* b, int64_t padded_k) {
    typedef Sum Quad __attribute__((vector_size(16), aligned(4)));
    constexpr int kQuads = kTile / 4;
    const auto* right = reinterpret_cast<const Quad*>(b);
    Quad total[kQuads];
    for (int q = 0; q < kQuads; ++q) total[q] = start ? reinterpret_cast<const Quad*>(start)[q] : Quad{};
    for (int64_t first = 0; first < padded_k; first += kDepth) {
        Quad sum[kQuads];
        for (int q = 0; q < kQuads; ++q) sum[q] = a[first] * right[first * kQuads + q];
#pragma GCC unroll 8
        for (int p = 1; p < kDepth; ++p) {
            for (int q = 0; q < kQuads; ++q) sum[q] += a[first + p] * right[(first + p) * kQuads + q];
        }
        for (int q = 0; q < kQuads; ++q) total[q] += sum[q];
    }
    for (int q = 0; q < kQuads; ++q) reinterpret_cast<Quad*>(c)[q] = total[q];
}

template <typename T, typename Sum>
void multiply_tiles(Sum* out, const Factor<T, Sum>& left, const Factor<T, Sum>& right, const Sum* bias,
                    const Product& product) {
    const int64_t m = product.m, n = product.n, k = product.k, padded_k = round_up(k, kDepth);
    std::vector<Sum> rows(m * padded_k), columns(kTile * padded_k);
    std::vector<uint32_t> row_poison(round_up(m, kTile), UINT32_MAX);
    for (int64_t i = 0; i < m; ++i) row_poison[i] = left.pack(i, k, &rows[i * padded_k], 1);
    for (int64_t first = 0; first < n; first += kTile) {
        uint32_t column_poison[kTile];
        for (int64_t j = 0; j < kTile; ++j)
            column_poison[j] = first + j < n ? right.pack(first + j, k, &columns[j], kTile) : UINT32_MAX;
        for (int64_t i = 0; i < round_up(m, kTile); ++i, out += kTile) {
            const Sum* start = bias ? bias + first : product.overwrite ? nullptr : out;
            if (i < m) multiply_row(out, start, &rows[i * padded_k], columns.data(), padded_k);
            auto* poison = reinterpret_cast<uint32_t*>(poison_of(out));
            const auto* earlier = reinterpret_cast<const uint32_t*>(poison_of(start ? start : out));
            const uint32_t kept = start ? UINT32_MAX : 0, row = row_poison[i];
            for (int64_t j = 0; j < kTile; ++j) poison[j] = (earlier[j] & kept) | row | column_poison[j];
        }
    }
}

// Only the 950 turns the mode off when a kernel starts.
void require_full_precision(const Core& core) {
    if (core.settings.hf32 == Settings::kOn)
        fail(Fault::kInstruction, "the HF32 mode is on, and the simulator does not model its rounding");
    if (strict && core.settings.hf32 == Settings::kInherited && !core.is_950())
        fail(Fault::kInstruction, "an earlier kernel may have left HF32 on: call SetHF32Mode(false) first");
}

}  // namespace

void set_hf32(bool on) { Core::at("SetHF32Mode").settings.hf32 = on ? Settings::kOn : Settings::kOff; }

void multiply(const Operand& c, const Operand& a, const Local& b, const Product& product) {
    Core& core = Core::issue("Mmad", PIPE_M);
    const int64_t m = product.m, n = product.n, k = product.k;
    if (skipped(m * n * k)) return;
    if (strict && product.a_in_squares && core.is_950())
        fail(Fault::kInstruction, "the 950 has no kDirectionAlign");
    if (strict && m == 1)
        fail(Fault::kInstruction, "m = 1 selects the vector mode, with another layout of A");
    if (a.type == Type::kFloat) require_full_precision(core);
    require_range("m", m, 1, 4095);
    require_range("n", n, 1, 4095);
    require_range("k", k, 1, 4095);
    const int64_t columns = fractal_columns(a.type);
    const int64_t m1 = ceil_div(m, kTile), n1 = ceil_div(n, kTile), k1 = ceil_div(k, columns);

    const int64_t a_row =
        product.a_in_squares && a.type == Type::kFloat && !core.is_950() ? round_up(k1, 2) : k1;
    const Region a_region =
        product.a_as_vector ? Region{k1 * kBlock} : Region{k1 * kFractal, m1, a_row * kFractal};
    const uint8_t* a_data = core.local.access("A", *a.at, kL0A, a_region, kRead, kFractal);
    const uint8_t* b_data = core.local.access("B", b, kL0B, {k1 * n1 * kFractal}, kRead, kFractal);
    const uint8_t* bias =
        product.bias ? core.local.access("the bias", *product.bias, kBias, {n * 4}, kRead) : nullptr;
    // The hardware orders a product after the last one only if it is large enough.
    const Region tiles{m1 * n1 * kTileBytes};
    const bool ordered = (strict ? (m / kTile) * (n / kTile) : m1 * n1) >= 10;
    uint8_t* out = ordered ? core.local.accumulate("C", *c.at, kL0C, tiles, kTileBytes)
                           : core.local.access("C", *c.at, kL0C, tiles, kWrite, kTileBytes);

    with_type<float, half, bfloat16_t, int8_t, AscendC::int4b_t>(a.type, [&](auto element) {
        using T = decltype(element);
        using Sum = std::conditional_t<sizeof(T) == 1, int32_t, float>;
        require_type(c.type, kTypes<Sum>);
        const int64_t term_pitch = product.a_as_vector ? kBlock : core.is_950() ? m1 * kFractal : kFractal;
        const Factor<T, Sum> left{a_data, core.is_950() ? kFractal : a_row * kFractal, term_pitch};
        multiply_tiles(reinterpret_cast<Sum*>(out), left, {b_data, kFractal, n1 * kFractal},
                       reinterpret_cast<const Sum*>(bias), product);
    });
    const double depth =
        a.type == Type::kFloat ? core.by_chip(cost::CUBE_DEPTH_2201, cost::CUBE_DEPTH_3510) : columns;
    core.work(m1 * n1 * k1 * columns / depth);
}

}  // namespace simulator
