// Moves bins between the order in which the Cooley-Tukey stages leave them and their natural order.
//
// With radices n1, n2 and r, bin k1 + n1 k2 + n1 n2 q is "direct" entry q of stage row (k1, k2). The stages
// keep k1 <= n1 / 2 only; a larger k1 is "mirrored" entry q of row (n1 - k1, n2 - 1 - k2). A tile has one k2
// and a range of q, so its bins are runs of n1. For an even r, bin n / 2 makes the very last run one longer.
#pragma once

#include "common/shuffle.h"
#include "fft/real_bins.h"
#include "fft/tiling.h"

namespace ascend_ops::rfft {

template <bool kInverse>
class Reorderer {
public:
    __aicore__ inline Reorderer(AscendC::TPipe& pipe, GM_ADDR source, GM_ADDR offsets, GM_ADDR target,
                                const ReorderTiling& tiling)
        : tiling_(tiling),
          stage_(Global<float>(kInverse ? target : source)),
          bins_(Global<float>(kInverse ? source : target)),
          input_floats_(kInverse ? tiling.bins_floats : tiling.stage_floats),
          output_floats_(kInverse ? tiling.stage_floats : tiling.bins_floats),
          period_(tiling.first_radix * tiling.middle_radix) {
        pipe.InitBuffer(inputs_, kQueueBuffers, tiling.pack * input_floats_ * sizeof(float));
        pipe.InitBuffer(outputs_, kQueueBuffers, tiling.pack * output_floats_ * sizeof(float));
        pipe.InitBuffer(offset_queue_, 1, output_floats_ * sizeof(uint32_t));
        offsets_ = offset_queue_.AllocTensor<uint32_t>();
        CopyIn(offsets_, Global<uint32_t>(offsets), output_floats_);
        offset_queue_.EnQue(offsets_);
        offsets_ = offset_queue_.DeQue<uint32_t>();
    }

    __aicore__ inline void Run() {
        const int64_t chunks = DivideUp(tiling_.last_half, tiling_.chunk);
        const int64_t packs = DivideUp<int64_t>(tiling_.signals, tiling_.pack);
        const Range share = ShareOfCore(packs * tiling_.middle_radix * chunks);
        for (int64_t task = share.begin; task < share.end; ++task) {
            const int64_t signal = task / chunks / tiling_.middle_radix * tiling_.pack;
            Process(TileAt(task / chunks % tiling_.middle_radix, task % chunks * tiling_.chunk), signal,
                    Smaller<int64_t>(tiling_.pack, tiling_.signals - signal));
        }
        offset_queue_.FreeTensor(offsets_);
    }

private:
    struct Tile {
        uint32_t k2;
        uint32_t q;
        uint32_t runs;
        uint32_t first_bin;
        uint32_t whole_runs;  // the runs that have n1 bins in memory
        uint32_t odd_run;     // bins of the run after them; any further runs have none
    };

    __aicore__ inline Tile TileAt(uint32_t k2, uint32_t q) const {
        const uint32_t run = tiling_.first_radix;
        const uint32_t runs = Smaller(tiling_.chunk, tiling_.last_half - q);
        const uint32_t first_bin = k2 * run + q * period_;
        const bool has_last_run = k2 + 1 == tiling_.middle_radix && q + runs == tiling_.last_half;
        if (has_last_run && tiling_.bins > tiling_.last_half * period_) {
            return {k2, q, runs, first_bin, runs - 1, run + 1};
        }
        const uint32_t left = tiling_.bins - Smaller(tiling_.bins, first_bin);
        const uint32_t whole = Smaller((left + period_ - run) / period_, runs);
        return {k2, q, runs, first_bin, whole, whole < runs ? left - Smaller(left, whole * period_) : 0};
    }

    __aicore__ inline void Process(const Tile& tile, int64_t first_signal, uint32_t signals) {
        Floats input = inputs_.AllocTensor<float>();
        for (uint32_t member = 0; member < signals; ++member) {
            Copy<kInverse, true>(input[member * input_floats_], tile, first_signal + member);
        }
        inputs_.EnQue(input);
        input = inputs_.DeQue<float>();
        Floats output = outputs_.AllocTensor<float>();
        for (uint32_t member = 0; member < signals; ++member) {
            const Floats from = input[member * input_floats_];
            const Floats to = output[member * output_floats_];
            if (kInverse) {
                ClearMissingBins(from, tile);
                MakeBinsReal(from, tile);
            }
            GatherLanes(to, from, offsets_, 0, output_floats_);
            if (!kInverse) MakeBinsReal(to, tile);
        }
        inputs_.FreeTensor(input);
        outputs_.EnQue(output);
        output = outputs_.DeQue<float>();
        for (uint32_t member = 0; member < signals; ++member) {
            Copy<!kInverse, false>(output[member * output_floats_], tile, first_signal + member);
        }
        outputs_.FreeTensor(output);
    }

    template <bool kBins, bool kInbound>
    __aicore__ inline void Copy(const Floats& local, const Tile& tile, int64_t signal) {
        if (kBins) {
            const int64_t start = signal / tiling_.signals_in_group * tiling_.bins_group +
                                  signal % tiling_.signals_in_group * tiling_.bins_signal +
                                  2 * tile.first_bin;
            const Rows whole = {tile.whole_runs, 2 * tiling_.first_radix, 2 * period_, tiling_.bins_pitch};
            Move<kInbound>(local, 0, bins_, start, whole);
            Move<kInbound>(local, whole.count * whole.local_pitch, bins_,
                           start + whole.count * whole.global_pitch, OddRun(tile));
        } else {
            const int64_t start = signal * tiling_.stage_signal + 2 * tile.q;
            const int64_t mirrored_k2 = tiling_.middle_radix - 1 - tile.k2;
            const Rows rows = {tiling_.first_radix / 2 + 1, 2 * tile.runs, tiling_.stage_k1,
                               tiling_.stage_pitch};
            Move<kInbound>(local, 0, stage_, start + tile.k2 * tiling_.stage_k2, rows);
            Move<kInbound>(local, rows.count * rows.local_pitch, stage_,
                           start + mirrored_k2 * tiling_.stage_k2 + 2 * tiling_.last_half, rows);
        }
    }

    template <bool kInbound>
    __aicore__ static inline void Move(const Floats& local, uint32_t local_start, const GlobalFloats& global,
                                       int64_t global_start, const Rows& rows) {
        if (rows.count == 0 || rows.length == 0) return;
        if (kInbound) {
            LoadRows(local[local_start], global[global_start], rows);
        } else {
            StoreRows(global[global_start], local[local_start], rows);
        }
    }

    __aicore__ inline Rows OddRun(const Tile& tile) const {
        return {1, 2 * tile.odd_run, 0, tiling_.bins_pitch};
    }

    // Also clears the block after the runs, from which the offsets take the entries that no bin fills.
    __aicore__ inline void ClearMissingBins(const Floats& bins, const Tile& tile) {
        const uint32_t odd_floats = tile.odd_run > 0 ? OddRun(tile).PaddedLength() : 0;
        const uint32_t loaded = tile.whole_runs * tiling_.bins_pitch + odd_floats;
        AscendC::Duplicate(bins[loaded], 0.0F, tiling_.bins_floats - loaded);
    }

    __aicore__ inline void MakeBinsReal(const Floats& bins, const Tile& tile) {
        if (tiling_.last_real_bin >= 0) MakeRealIfHeld(bins, tile, 0);
        if (tiling_.last_real_bin > 0) MakeRealIfHeld(bins, tile, tiling_.last_real_bin);
    }

    __aicore__ inline void MakeRealIfHeld(const Floats& bins, const Tile& tile, uint32_t bin) {
        if (bin < tile.first_bin) return;
        const uint32_t run = Smaller((bin - tile.first_bin) / period_, tile.whole_runs);
        const uint32_t column = bin - tile.first_bin - run * period_;
        if (column >= (run < tile.whole_runs ? tiling_.first_radix : tile.odd_run)) return;
        const uint32_t real = run * tiling_.bins_pitch + 2 * column;
        MakeBinReal(bins, real, real + 1, kInverse);
    }

    const ReorderTiling tiling_;
    GlobalFloats stage_;
    GlobalFloats bins_;
    const uint32_t input_floats_;
    const uint32_t output_floats_;
    const uint32_t period_;
    InQueue inputs_;
    InQueue offset_queue_;
    OutQueue outputs_;
    AscendC::LocalTensor<uint32_t> offsets_;
};

}  // namespace ascend_ops::rfft
