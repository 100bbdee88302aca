// The whole svd or eigh of small matrices, one in each vector lane.
#pragma once

#include "common/rows.h"
#include "common/shuffle.h"
#include "svd/householder.h"

namespace ascend_ops::svd {

// `tables` has Gather's offsets from the input to the images, and from the state to each output in turn. For
// eigh, `left` takes the eigenvectors and there is no `right`.
class LaneSolver {
public:
    __aicore__ inline LaneSolver(AscendC::TPipe& pipe, const SvdLanesTiling& tiling, GM_ADDR tables)
        : pipe_(pipe),
          tiling_(tiling),
          layout_(tiling.layout),
          angles_(pipe, layout_.odd_start, layout_.singular),
          columns_(pipe, layout_, angles_),
          tables_(Global<uint32_t>(tables)),
          length_(layout_.odd_start + layout_.columns / 2 * layout_.lanes),
          padded_length_(RoundUp(layout_.pitch, kFloatsPerRepeat)),
          unit_(Reserve<float>(pipe, layout_.pitch)),
          mark_(Reserve<float>(pipe, layout_.pitch)) {}

    __aicore__ inline void Run(GM_ADDR a, GM_ADDR values, GM_ADDR left, GM_ADDR right) {
        const uint32_t count = layout_.columns, image = layout_.rows * count, basis = count * count;
        const Range share = ShareOfCore(DivideUp<int64_t>(tiling_.entries, layout_.lanes));
        for (int64_t group = share.begin; group < share.end; ++group) {
            first_ = group * layout_.lanes;
            entries_ = Smaller<int64_t>(layout_.lanes, tiling_.entries - first_);
            next_table_ = 0;
            Load(a, image);
            Scale();
            Iterate();
            FindValues();
            Store(values, count);
            if (!tiling_.want_vectors) continue;
            if (layout_.singular) LaneHouseholder(columns_, angles_, layout_).Run();
            Orient();
            Store(left, tiling_.wide ? basis : image);
            if (layout_.singular) Store(right, tiling_.wide ? image : basis);
        }
    }

private:
    static constexpr float kFrozen = 1e30F;  // under this floor every coupling is negligible

    // The next table goes into the scratch, after `skipped` floats.
    __aicore__ inline AscendC::LocalTensor<uint32_t> LoadTable(uint32_t skipped, uint32_t count) {
        const auto offsets = As<uint32_t>(columns_.Scratch()[skipped]);
        CopyIn(offsets, tables_[next_table_], count);
        next_table_ += count;
        Order<AscendC::HardEvent::MTE2_V>(pipe_);
        return offsets;
    }

    __aicore__ inline void Load(GM_ADDR a, uint32_t elements) {
        const Floats staged = columns_.Scratch();
        const uint32_t room = layout_.lanes * elements, count = layout_.rows * layout_.pitch;
        if (entries_ < layout_.lanes) AscendC::Duplicate(staged, 0.0F, room);
        Order<AscendC::HardEvent::V_MTE2>(pipe_);
        LoadRows(staged, Global<float>(a)[first_ * elements], {1, entries_ * elements, room, room});
        GatherLanes(columns_.Image().first, staged, LoadTable(room, count), 0, count);
    }

    __aicore__ inline void Store(GM_ADDR target, uint32_t elements) {
        const Floats staged = columns_.Scratch();
        const uint32_t room = layout_.lanes * elements;
        Order<AscendC::HardEvent::V_MTE2>(pipe_);
        GatherLanes(staged, columns_.Diagonal(), LoadTable(room, room), 0, room);
        Order<AscendC::HardEvent::V_MTE3>(pipe_);
        CopyOut(Global<float>(target)[first_ * elements], staged, entries_ * elements);
        Order<AscendC::HardEvent::MTE3_V>(pipe_);
    }

    // Joins the columns of a row into the first one.
    template <Op op>
    __aicore__ inline void FoldColumns(const Floats& row) const {
        if (layout_.columns > 1)
            Issue<op>(row, row, row[layout_.odd_start], static_cast<int32_t>(length_ - layout_.odd_start));
        Fold<op>(row, DivideUp(layout_.columns, 2U), layout_.lanes);
    }

    // Copies the first column of a row to all the others.
    __aicore__ inline void SpreadColumns(const Floats& row) const {
        Spread({row, 0}, 1, layout_.lanes, layout_.odd_start);
        Spread({row, 0}, 1, layout_.odd_start, length_);
    }

    // Brings each matrix's largest element near 1. Its mark becomes 1, or NaN if the matrix is not finite.
    __aicore__ inline void Scale() const {
        const uint32_t rows = layout_.rows, lanes = layout_.lanes;
        const Grid image = columns_.Image();
        const Floats scratch = columns_.Scratch();
        AscendC::Abs(scratch, image.first, rows * layout_.pitch);
        Fold<Op::kMax>(scratch, rows, layout_.pitch);
        FoldColumns<Op::kMax>(scratch);
        AscendC::Adds(unit_, scratch, 0.0F, lanes);
        ToPowersOfTwo(unit_, scratch, lanes);
        SpreadColumns(scratch);
        Apply<Op::kMul>(image, image, {scratch, 0}, rows, length_);

        const Floats squared_norm = columns_.Dot(image, image, rows, length_);
        FoldColumns<Op::kAdd>(squared_norm);
        AscendC::Muls(angles_.Floor(), squared_norm, tiling_.floor_share, lanes);
        AscendC::Muls(mark_, squared_norm, 0.0F, lanes);
        AscendC::Adds(mark_, mark_, 1.0F, lanes);
    }

    // A lane that has settled is frozen, so that its result does not depend on the others.
    __aicore__ inline void Iterate() const {
        const uint32_t count = layout_.columns, lanes = layout_.lanes;
        const Grid basis = columns_.Basis();
        const Floats floor = angles_.Floor();
        AscendC::Duplicate(basis.first, 0.0F, count * layout_.pitch);
        for (uint32_t j = 0; j < count; ++j)
            AscendC::Duplicate(basis.Row(j)[columns_.StartOf(j)], 1.0F, lanes);

        uint32_t sweeps = 0;
        for (bool unsettled = true; unsettled && sweeps < tiling_.most_sweeps; ++sweeps) {
            Spread({floor, 0}, 1, lanes, layout_.odd_start);
            columns_.Measure(length_);
            angles_.StartSweep();
            for (uint32_t step = sweeps * count; step < (sweeps + 1) * count; ++step) columns_.Rotate(step);
            unsettled = angles_.FindUnsettled(count / 2, lanes, tiling_.settled);
            AscendC::Select(floor, angles_.Bits(), floor, kFrozen, AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE,
                            lanes);
        }
        const Floats nan = columns_.Scratch();
        AscendC::Duplicate(As<int32_t>(nan), kNanBits, lanes);
        AscendC::Select(mark_, angles_.Bits(), nan, mark_, AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE, lanes);
        if (sweeps % 2 == 1 && tiling_.want_vectors) columns_.Reverse();
    }

    // Rounding lets the norms of the basis drift, and those of the images with them. Dividing takes that out.
    __aicore__ inline void FindValues() const {
        const Grid basis = columns_.Basis();
        const Floats values = columns_.Diagonal();
        columns_.Measure(length_);
        const Floats norms = columns_.Dot(basis, basis, layout_.columns, length_);
        AscendC::Div(values, values, norms, length_);
        if (layout_.singular) AscendC::Sqrt(values, values, length_);
        AscendC::Sqrt(norms, norms, length_);
        Apply<Op::kDiv>(basis, basis, {norms, 0}, layout_.columns, length_);
        columns_.Sort(tiling_.want_vectors);
        AscendC::Mul(unit_, unit_, mark_, layout_.lanes);
        SpreadColumns(unit_);
        AscendC::Mul(values, values, unit_, length_);
    }

    // Makes the first largest element of each right vector positive, and multiplies all vectors by the mark.
    __aicore__ inline void Orient() const {
        constexpr auto kEither = AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE;
        const Grid image = columns_.Image(), vectors = tiling_.wide ? image : columns_.Basis();
        const uint32_t rows = tiling_.wide ? layout_.rows : layout_.columns;
        const Floats leading = columns_.Scratch(), largest = leading[padded_length_],
                     size = largest[padded_length_];
        const Bytes bits = angles_.Bits();
        AscendC::Duplicate(leading, 0.0F, 2 * padded_length_);
        for (uint32_t row = 0; row < rows; ++row) {
            AscendC::Abs(size, vectors.Row(row), length_);
            AscendC::Compare(bits, size, largest, AscendC::CMPMODE::GT, padded_length_);
            AscendC::Select(leading, bits, vectors.Row(row), leading, kEither, length_);
            AscendC::Max(largest, largest, size, length_);
        }
        const Floats signs = size;
        SpreadColumns(mark_);
        AscendC::CompareScalar(bits, leading, 0.0F, AscendC::CMPMODE::LT, padded_length_);
        AscendC::Muls(signs, mark_, -1.0F, length_);
        AscendC::Select(signs, bits, signs, mark_, kEither, length_);
        Apply<Op::kMul>(image, image, {signs, 0}, layout_.rows + layout_.columns, length_);
    }

    AscendC::TPipe& pipe_;
    const SvdLanesTiling& tiling_;
    const SvdLaneLayout& layout_;
    const Angles angles_;
    const LaneColumns columns_;
    const AscendC::GlobalTensor<uint32_t> tables_;
    const uint32_t length_, padded_length_;  // of a row
    const Floats unit_, mark_;
    int64_t first_ = 0;
    uint32_t entries_ = 0, next_table_ = 0;
};

}  // namespace ascend_ops::svd
