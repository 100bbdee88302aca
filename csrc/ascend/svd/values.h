// After the last sweep of block Jacobi: the values, and their order.
#pragma once

#include "common/rows.h"
#include "svd/grid.h"
#include "svd/record.h"
#include "svd/tiling.h"

namespace ascend_ops::svd {

// A work item: rows of one entry's state.
struct Band {
    __aicore__ inline Band(const SvdValuesTiling& tiling, int64_t item) {
        const uint32_t bands = DivideUp(tiling.size, tiling.band_rows);
        entry = item / bands;
        first = item % bands * tiling.band_rows;
        rows = Smaller(tiling.band_rows, tiling.size - first);
        start = (entry * tiling.padded_size + first) * 2 * tiling.size;
    }

    int64_t entry, start;
    uint32_t first, rows;
};

__aicore__ inline Range ShareOfBands(const SvdValuesTiling& tiling) {
    return ShareOfCore(tiling.entries * DivideUp(tiling.size, tiling.band_rows));
}

// Sums each row, which has whole repeats, and overwrites the rows.
__aicore__ inline void SumRows(const Floats& sums, const Grid& grid, uint32_t rows) {
    for (uint32_t strips = grid.pitch / kFloatsPerRepeat; strips > 1; strips -= strips / 2) {
        const Grid last = grid.At(0, (strips - strips / 2) * kFloatsPerRepeat);
        Apply<Op::kAdd>(grid, grid, last, rows, strips / 2 * kFloatsPerRepeat);
    }
    AscendC::WholeReduceSum(sums, grid.first, kFloatsPerRepeat, rows, 1, 1, grid.Stride());
}

// Finds |w| / |v| for svd, and (v . w) / (v . v) for eigh. All values of an entry that failed are NaN.
__aicore__ inline void FindValues(AscendC::TPipe& pipe, const SvdValuesTiling& tiling, GM_ADDR state,
                                  GM_ADDR records, GM_ADDR values) {
    const uint32_t size = tiling.size, pitch = RoundUp(size, kFloatsPerRepeat);
    const uint32_t room = tiling.band_rows * pitch;
    const Floats image = Reserve<float, AscendC::TPosition::VECIN>(pipe, 2 * room), basis = image[room];
    const Floats record = Reserve<float, AscendC::TPosition::VECIN>(pipe, kRecordWords);
    const Floats found = Reserve<float, AscendC::TPosition::VECOUT>(pipe, kFloatsPerRepeat);
    const Floats norms = Reserve<float>(pipe, kFloatsPerRepeat);
    const Range share = ShareOfBands(tiling);
    for (int64_t item = share.begin; item < share.end; ++item) {
        const Band band(tiling, item);
        const Rows rows = {band.rows, size, 2 * size, pitch};
        AscendC::Duplicate(image, 0.0F, 2 * room);
        Order<AscendC::HardEvent::V_MTE2>(pipe);
        LoadRows(image, Global<float>(state)[band.start], rows);
        LoadRows(basis, Global<float>(state)[band.start + size], rows);
        CopyIn(record, Global<float>(records)[band.entry * kRecordWords], kRecordWords);
        Order<AscendC::HardEvent::MTE2_V>(pipe);
        AscendC::Mul(image, image, tiling.singular ? image : basis, room);
        AscendC::Mul(basis, basis, basis, room);
        SumRows(found, {image, pitch}, band.rows);
        SumRows(norms, {basis, pitch}, band.rows);
        AscendC::Div(found, found, norms, band.rows);
        if (tiling.singular) AscendC::Sqrt(found, found, band.rows);
        AscendC::Muls(found, found, record.GetValue(kUnitWord), band.rows);
        constexpr int32_t kExponent = 0x7f800000;
        const Ints words = As<int32_t>(record);
        const bool finite = (words.GetValue(kFloorWord) & kExponent) != kExponent;
        if (!finite || words.GetValue(kFirstFlag + tiling.most_sweeps) != 0)
            AscendC::Duplicate(As<int32_t>(found), kNanBits, band.rows);
        Order<AscendC::HardEvent::V_MTE3>(pipe);
        CopyOut(Global<float>(values)[band.entry * size + band.first], found, band.rows);
        Order<AscendC::HardEvent::MTE3_V>(pipe);
    }
}

// Returns the place of value `index` in the sorted order. Equal values keep their order, and so does an entry
// of NaN.
__aicore__ inline uint32_t RankOf(const Floats& values, uint32_t count, uint32_t index, bool descending) {
    const float sign = descending ? -1.0F : 1.0F, own = sign * values.GetValue(index);
    uint32_t rank = 0;
    for (uint32_t other = 0; other < index; ++other) rank += sign * values.GetValue(other) > own ? 0 : 1;
    for (uint32_t other = index + 1; other < count; ++other)
        rank += sign * values.GetValue(other) < own ? 1 : 0;
    return rank;
}

// Copies each value, and its vector of the basis, to its place. The vector of a NaN becomes NaN.
__aicore__ inline void SortValues(AscendC::TPipe& pipe, const SvdValuesTiling& tiling, GM_ADDR state,
                                  GM_ADDR unsorted, GM_ADDR values, GM_ADDR vectors) {
    const uint32_t size = tiling.size, pitch = RoundUp(size, kFloatsPerRepeat);
    const Floats all = Reserve<float, AscendC::TPosition::VECIN>(pipe, pitch);
    const Floats basis = Reserve<float, AscendC::TPosition::VECIN>(pipe, tiling.band_rows * pitch);
    const Floats own = Reserve<float, AscendC::TPosition::VECOUT>(pipe, tiling.band_rows * kFloatsPerBlock);
    const Range share = ShareOfBands(tiling);
    for (int64_t item = share.begin; item < share.end; ++item) {
        const Band band(tiling, item);
        CopyIn(all, Global<float>(unsorted)[band.entry * size], size);
        LoadRows(basis, Global<float>(state)[band.start + size], {band.rows, size, 2 * size, pitch});
        Order<AscendC::HardEvent::MTE2_V>(pipe);
        for (uint32_t row = 0; row < band.rows; ++row) {
            const float value = all.GetValue(band.first + row);
            AscendC::Duplicate(own[row * kFloatsPerBlock], value, 1);
            if (value != value) AscendC::Duplicate(basis[row * pitch], value, size);
        }
        Order<AscendC::HardEvent::V_MTE3>(pipe);
        for (uint32_t row = 0; row < band.rows; ++row) {
            const int64_t place = band.entry * size + RankOf(all, size, band.first + row, tiling.singular);
            CopyOut(Global<float>(values)[place], own[row * kFloatsPerBlock], 1);
            if (tiling.want_vectors) CopyOut(Global<float>(vectors)[place * size], basis[row * pitch], size);
        }
        Order<AscendC::HardEvent::MTE3_MTE2>(pipe);
    }
}

}  // namespace ascend_ops::svd
