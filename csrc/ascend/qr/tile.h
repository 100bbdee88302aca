// Some columns of a node in UB, and the vector operations on them.
//
// A column is contiguous. With several lanes it interleaves that many matrices: row i of lane l is float
// i * lanes + l. A "value" is one float for each lane, or with a single lane a block of eight equal floats,
// so that a stride of zero spreads it over a repeat.
#pragma once

#include "common/vector.h"
#include "qr/tiling.h"

namespace ascend_ops::tsqr {

constexpr uint32_t kBlocksPerRepeat = kRepeatBytes / kBlockBytes;

// The approximate cycles of an instruction's start, and of a repeat of MulAddDst. They only choose between
// equivalent forms.
constexpr uint32_t kStartUp = ASCEND_ARCH == 3510 ? 31 : 22, kMultiplyAdd = ASCEND_ARCH == 3510 ? 2 : 4;

// The values that follow a column's rows, and are copied with it.
enum TrailerValue : uint32_t { kUnscale, kHead, kWeight, kSign, kTrailerValues };

// Whole repeats of a column.
struct Span {
    uint32_t offset;
    uint32_t repeats;

    __aicore__ inline uint32_t floats() const { return repeats * kFloatsPerRepeat; }
};

enum class Reduction { kSum, kMax };

class Tile {
public:
    __aicore__ inline Tile(AscendC::TPipe& pipe, const TsqrFactorTiling& tiling)
        : lanes(tiling.lanes),
          height(tiling.height),
          value_floats(Larger(tiling.lanes, kFloatsPerBlock)),
          pitch(tiling.height + kTrailerValues * value_floats),
          coefficients_pitch(tiling.tile_columns * value_floats),
          value_stride_(tiling.lanes == kFloatsPerRepeat ? 1 : 0) {
        // Transposes and Brcb write eight columns at a time.
        const uint32_t columns = RoundUp(tiling.tile_columns, kFloatsPerBlock);
        data_ = Reserve<float, AscendC::TPosition::VECIN>(pipe, columns * pitch);
        totals_ = Reserve<float>(pipe, columns * kFloatsPerRepeat);
        terms_ = Reserve<float>(pipe, height);
        partials_ = Reserve<float>(pipe, kFloatsPerRepeat * kBlocksPerRepeat);
    }

    __aicore__ inline Floats Column(uint32_t column) const { return data_[column * pitch]; }

    // One repeat for each column, which starts with the value that a reduction leaves.
    __aicore__ inline Floats Total(uint32_t column) const { return totals_[column * kFloatsPerRepeat]; }

    __aicore__ inline Floats Trailer(const Floats& column, TrailerValue value) const {
        return column[height + value * value_floats];
    }

    __aicore__ inline Span SpanOfRows(uint32_t begin, uint32_t end) const {
        const uint32_t first = begin * lanes / kFloatsPerRepeat;
        return {first * kFloatsPerRepeat, DivideUp(end * lanes, kFloatsPerRepeat) - first};
    }

    // `scratch` must hold one repeat.
    __aicore__ inline Floats GetRow(const Floats& column, uint32_t row, const Floats& scratch) const {
        if (lanes > 1) return column[row * lanes];
        AscendC::Brcb(scratch, column[row - row % kFloatsPerBlock], 1,
                      AscendC::BrcbRepeatParams(1, kBlocksPerRepeat));
        return scratch[row % kFloatsPerBlock * kFloatsPerBlock];
    }

    __aicore__ inline void SetRow(const Floats& column, uint32_t row, const Floats& value) const {
        uint64_t mask[2] = {MaskOfRow(row), 0};
        AscendC::Adds(column[SpanOfRows(row, row).offset], value, 0.0f, mask, 1,
                      AscendC::UnaryRepeatParams(1, value_stride_, kBlocksPerRepeat, 0));
    }

    // Multiplies `row` of the `count` columns from `first` on by `value`.
    __aicore__ inline void ScaleRow(uint32_t first, uint32_t count, uint32_t row, const Floats& value) const {
        const uint32_t at_once = FitsRepeatStride() ? count : 1;
        const uint32_t stride = FitsRepeatStride() ? pitch / kFloatsPerBlock : kBlocksPerRepeat;
        uint64_t mask[2] = {MaskOfRow(row), 0};
        for (uint32_t k = 0; k < count; k += at_once) {
            const Floats repeat = Column(first + k)[SpanOfRows(row, row).offset];
            AscendC::Mul(repeat, repeat, value, mask, at_once,
                         AscendC::BinaryRepeatParams(1, 1, value_stride_, stride, stride, 0));
        }
    }

    // Multiplies the first `floats` of `column` by `value`.
    __aicore__ inline void Scale(const Floats& column, uint32_t floats, const Floats& value) const {
        const AscendC::BinaryRepeatParams strides(1, 1, value_stride_, kBlocksPerRepeat, kBlocksPerRepeat, 0);
        const uint32_t rest = floats % kFloatsPerRepeat;
        const uint32_t whole = floats - rest;
        if (whole > 0)
            AscendC::Mul(column, column, value, kFloatsPerRepeat, whole / kFloatsPerRepeat, strides);
        if (rest > 0) AscendC::Mul(column[whole], column[whole], value, rest, 1, strides);
    }

    // Leaves the largest magnitude of each of the first `count` columns in its Total.
    __aicore__ inline void FindLargest(uint32_t count) const {
        const uint32_t repeats = height / kFloatsPerRepeat;
        for (uint32_t k = 0; k < count; ++k) {
            AscendC::Abs(Terms(k, repeats), Column(k), height);
            Narrow<Reduction::kMax>(k, repeats);
        }
        Finish<Reduction::kMax>(count, NarrowedFloats(repeats));
    }

    // Leaves the product of `v` with each of `count` columns, from `columns` on, in Total(0), Total(1), ...
    // No sum is sequential over more than 32 terms, since the pitch of a longer column is past the stride
    // limit.
    __aicore__ inline void Dot(const Floats& columns, uint32_t count, const Floats& v, Span span) const {
        if (!FitsRepeatStride() || 2 * count < span.repeats) {
            for (uint32_t k = 0; k < count; ++k) {
                AscendC::Mul(Terms(k, span.repeats), columns[k * pitch + span.offset], v[span.offset],
                             span.floats());
                Narrow<Reduction::kSum>(k, span.repeats);
            }
            Finish<Reduction::kSum>(count, NarrowedFloats(span.repeats));
            return;
        }
        const AscendC::BinaryRepeatParams strides(1, 1, 1, kBlocksPerRepeat, pitch / kFloatsPerBlock, 0);
        AscendC::Mul(totals_, columns[span.offset], v[span.offset], kFloatsPerRepeat, count, strides);
        for (uint32_t i = 1; i < span.repeats; ++i) {
            const uint32_t at = span.offset + i * kFloatsPerRepeat;
            AscendC::MulAddDst(totals_, columns[at], v[at], kFloatsPerRepeat, count, strides);
        }
        Finish<Reduction::kSum>(count, kFloatsPerRepeat);
    }

    // Adds a sum of multiples of `terms` columns, from `v` on, to each of the `count` columns from `first`
    // on. `coefficients` has a value for each of those, and `coefficients_pitch` floats for each term.
    __aicore__ inline void AddMultiples(uint32_t first, uint32_t count, const Floats& v,
                                        const Floats& coefficients, uint32_t terms, Span span) const {
        const uint32_t by_columns = count * (kStartUp + span.repeats * (lanes == 1 ? 1 : kMultiplyAdd));
        if (!FitsRepeatStride() || by_columns < span.repeats * (kStartUp + count * kMultiplyAdd)) {
            for (uint32_t k = 0; k < count; ++k)
                AddToColumn(Column(first + k)[span.offset], v[span.offset], coefficients[k * value_floats],
                            terms, span);
            return;
        }
        const uint32_t stride = pitch / kFloatsPerBlock;
        const AscendC::BinaryRepeatParams strides(1, 1, value_stride_, kBlocksPerRepeat, 0,
                                                  value_floats / kFloatsPerBlock);
        for (uint32_t i = 0; i < span.repeats; ++i) {
            const uint32_t at = span.offset + i * kFloatsPerRepeat;
            SumMultiples(totals_, v[at], coefficients, terms, count, strides);
            AscendC::Add(Column(first)[at], Column(first)[at], totals_, kFloatsPerRepeat, count,
                         AscendC::BinaryRepeatParams(1, 1, 1, stride, stride, kBlocksPerRepeat));
        }
    }

    const uint32_t lanes;
    const uint32_t height;
    const uint32_t value_floats;
    const uint32_t pitch;
    const uint32_t coefficients_pitch;

private:
    // With one lane a coefficient can be a scalar, and Axpy is four times as fast as MulAddDst.
    __aicore__ inline void AddToColumn(const Floats& column, const Floats& v, const Floats& coefficients,
                                       uint32_t terms, Span span) const {
        if (lanes > 1) {
            SumMultiples(
                terms_, v, coefficients, terms, span.repeats,
                AscendC::BinaryRepeatParams(1, 1, value_stride_, kBlocksPerRepeat, kBlocksPerRepeat, 0));
        } else if (terms == 1) {
            return AscendC::Axpy(column, v, coefficients.GetValue(0), span.floats());
        } else {
            AscendC::Muls(terms_, v, coefficients.GetValue(0), span.floats());
            for (uint32_t t = 1; t < terms; ++t)
                AscendC::Axpy(terms_, v[t * pitch], coefficients.GetValue(t * coefficients_pitch),
                              span.floats());
        }
        AscendC::Add(column, column, terms_, span.floats());
    }

    __aicore__ inline void SumMultiples(const Floats& sum, const Floats& v, const Floats& coefficients,
                                        uint32_t terms, uint32_t repeats,
                                        const AscendC::BinaryRepeatParams& strides) const {
        AscendC::Mul(sum, v, coefficients, kFloatsPerRepeat, repeats, strides);
        for (uint32_t t = 1; t < terms; ++t) {
            AscendC::MulAddDst(sum, v[t * pitch], coefficients[t * coefficients_pitch], kFloatsPerRepeat,
                               repeats, strides);
        }
    }

    // The floats of `row` within their repeat.
    __aicore__ inline uint64_t MaskOfRow(uint32_t row) const {
        return ~uint64_t{0} >> (kFloatsPerRepeat - lanes) << (row * lanes % kFloatsPerRepeat);
    }

    // Returns whether one instruction can step from column to column: its repeat stride has eight bits.
    __aicore__ inline bool FitsRepeatStride() const { return pitch / kFloatsPerBlock <= 255; }

    // A column is reduced in three steps: write its Terms, Narrow them into its Total, then Finish all
    // columns together.
    __aicore__ inline Floats Terms(uint32_t column, uint32_t repeats) const {
        return repeats == 1 ? Total(column) : terms_;
    }

    template <Reduction reduction>
    __aicore__ inline void Narrow(uint32_t column, uint32_t repeats) const {
        if (lanes > 1) {
            while (repeats > 1) {
                const uint32_t kept = DivideUp(repeats, 2u);
                Combine<reduction>(Terms(column, kept), terms_, terms_[kept * kFloatsPerRepeat],
                                   kFloatsPerRepeat, repeats - kept);
                repeats = kept;
            }
        } else if (repeats > kBlocksPerRepeat) {
            ReduceBlocks<reduction>(partials_, terms_, repeats);
            ReduceBlocks<reduction>(Total(column), partials_, DivideUp(repeats, kBlocksPerRepeat));
        } else if (repeats > 1) {
            ReduceBlocks<reduction>(Total(column), terms_, repeats);
        }
    }

    // Returns how much of a Total holds terms after Narrow, with a single lane.
    __aicore__ inline static uint32_t NarrowedFloats(uint32_t repeats) {
        if (repeats == 1) return kFloatsPerRepeat;
        return repeats > kBlocksPerRepeat ? repeats : repeats * kBlocksPerRepeat;
    }

    template <Reduction reduction>
    __aicore__ inline void Finish(uint32_t count, uint32_t floats) const {
        if (lanes > 1) {
            for (uint32_t half = kFloatsPerRepeat / 2; half >= lanes; half /= 2) {
                Combine<reduction>(totals_, totals_, totals_[half], half, count);
            }
            return;
        }
        if constexpr (reduction == Reduction::kSum) {
            AscendC::WholeReduceSum(partials_, totals_, floats, count, 1, 1, kBlocksPerRepeat);
        } else {
            AscendC::WholeReduceMax(partials_, totals_, floats, count, 1, 1, kBlocksPerRepeat,
                                    AscendC::ReduceOrder::ORDER_ONLY_VALUE);
        }
        AscendC::Brcb(totals_, partials_, DivideUp(count, kFloatsPerBlock),
                      AscendC::BrcbRepeatParams(kBlocksPerRepeat, kFloatsPerBlock * kBlocksPerRepeat));
    }

    template <Reduction reduction>
    __aicore__ inline static void Combine(const Floats& to, const Floats& a, const Floats& b, uint32_t floats,
                                          uint32_t repeats) {
        const AscendC::BinaryRepeatParams dense(1, 1, 1, kBlocksPerRepeat, kBlocksPerRepeat,
                                                kBlocksPerRepeat);
        if constexpr (reduction == Reduction::kSum) {
            AscendC::Add(to, a, b, floats, repeats, dense);
        } else {
            AscendC::Max(to, a, b, floats, repeats, dense);
        }
    }

    template <Reduction reduction>
    __aicore__ inline static void ReduceBlocks(const Floats& to, const Floats& from, uint32_t repeats) {
        if constexpr (reduction == Reduction::kSum) {
            AscendC::BlockReduceSum(to, from, repeats, kFloatsPerRepeat, 1, 1, kBlocksPerRepeat);
        } else {
            AscendC::BlockReduceMax(to, from, repeats, kFloatsPerRepeat, 1, 1, kBlocksPerRepeat);
        }
    }

    const uint8_t value_stride_;  // the block stride that spreads a value over a repeat
    Floats data_;
    Floats totals_;
    Floats terms_;
    Floats partials_;
};

}  // namespace ascend_ops::tsqr
