// QR of every node of a level on the vector cores, one tile of columns at a time.
//
// A factored tile is parked (stored unchanged) in the workspace, from where its reflectors stream past the
// later tiles.
#pragma once

#include "qr/level.h"
#include "qr/transfer.h"

namespace ascend_ops::tsqr {

class LevelFactoriser {
public:
    // `q` may be `a`: a panel of Q is written after that panel of A was read.
    __aicore__ inline LevelFactoriser(AscendC::TPipe& pipe, const TsqrFactorTiling& tiling, GM_ADDR a,
                                      GM_ADDR q, GM_ADDR r, GM_ADDR parked)
        : tiling_(tiling),
          level_(tiling.level),
          node_rows_(DivideUp(level_.rows, level_.nodes)),
          rank_(Smaller(node_rows_, level_.columns)),
          nodes_(DivideUp<int64_t>(level_.matrices * level_.nodes, tiling.lanes)),
          a_(Global<float>(a)),
          q_(Global<float>(q)),
          r_(Global<float>(r)),
          parked_(Global<float>(parked)),
          tile_(pipe, tiling),
          householder_(pipe, tile_, node_rows_, level_.children),
          transfer_(pipe, tile_) {}

    // Factors each node on one core, in one launch.
    __aicore__ inline void FactorWhole() {
        const Range share = ShareOfCore(nodes_);
        for (int64_t node = share.begin; node < share.end; ++node) {
            const int64_t slot = tiling_.q_on_cube ? node : AscendC::GetBlockIdx();
            for (uint32_t index = 0; index < PanelsOf(level_.columns); ++index) {
                const Panel panel = PanelAt(index);
                Load(node, panel);
                ApplyParked<Operand::kA>(slot, 0, Smaller(panel.first, rank_), panel.count);
                Factor(node, panel);
                if (panel.pivots == 0) continue;
                if (tiling_.q_on_cube || panel.first + panel.count < level_.columns) {
                    transfer_.Park(Parked(slot), panel.first, panel.pivots);
                }
                if (tiling_.want_q && !tiling_.q_on_cube) FormQ(node, slot, panel);
            }
        }
    }

    // With fewer nodes than cores, each panel has a launch. All remaining panels take the reflectors of the
    // panel before `step`, each on its own core, and those that need no more are factored.
    __aicore__ inline void Sweep() {
        const uint32_t step = tiling_.step;
        const uint32_t applied = Smaller(step * tiling_.tile_columns, rank_);
        const int64_t items = nodes_ * (PanelsOf(level_.columns) - step);
        for (int64_t item = AscendC::GetBlockIdx(); item < items; item += AscendC::GetBlockNum()) {
            const int64_t node = item % nodes_;
            const Panel panel = PanelAt(step + item / nodes_);
            if (step == 0) {
                Load(node, panel);
            } else {
                transfer_.Unpark(Parked(node), panel.first, panel.count);
                ApplyParked<Operand::kA>(node, PanelAt(step - 1).first, applied, panel.count);
            }
            if (applied == Smaller(panel.first, rank_)) Factor(node, panel);
            transfer_.Park(Parked(node), panel.first, panel.count);
        }
    }

private:
    __aicore__ inline uint32_t PanelsOf(uint32_t columns) const {
        return DivideUp(columns, tiling_.tile_columns);
    }

    __aicore__ inline Panel PanelAt(uint32_t index) const {
        const uint32_t first = index * tiling_.tile_columns;
        const uint32_t count = Smaller(tiling_.tile_columns, level_.columns - first);
        return {first, count, Smaller(count, rank_ - Smaller(first, rank_))};
    }

    __aicore__ inline AscendC::GlobalTensor<float> Parked(int64_t slot) const {
        return parked_[slot * tiling_.parked_floats];
    }

    // With several lanes, each is a whole matrix.
    __aicore__ inline uint32_t LanesOf(int64_t node) const {
        return Smaller<int64_t>(tile_.lanes, level_.matrices * level_.nodes - node * tile_.lanes);
    }

    __aicore__ inline RowMajor RowsOf(const AscendC::GlobalTensor<float>& matrices, uint32_t columns,
                                      int64_t node) const {
        const Range rows = RowsOfNode(level_, node * tile_.lanes);
        return {matrices[rows.begin * columns], static_cast<uint32_t>(rows.end - rows.begin), columns,
                LanesOf(node), node_rows_ * columns};
    }

    __aicore__ inline void Load(int64_t node, Panel panel) {
        transfer_.Load(RowsOf(a_, level_.columns, node), panel);
        householder_.Equilibrate(panel);
    }

    // Applies the reflectors in [begin, end) to the first `count` columns of the tile.
    template <Operand operand>
    __aicore__ inline void ApplyParked(int64_t slot, uint32_t begin, uint32_t end, uint32_t count) {
        constexpr bool kRising = operand == Operand::kA;
        for (uint32_t done = 0; begin + done < end; done += kGroupSize) {
            const uint32_t size = Smaller(kGroupSize, end - begin - done);
            const uint32_t lowest = kRising ? begin + done : end - done - size;
            for (uint32_t member = 0; member < size; ++member) {
                const uint32_t pivot = lowest + (kRising ? member : size - 1 - member);
                Floats column = transfer_.Fetch(Parked(slot), pivot, householder_.SpanOf(pivot).offset);
                householder_.Admit(member, column, pivot);
                transfer_.Release(column);
            }
            householder_.Apply<operand>(0, size, lowest, 0, count);
        }
    }

    __aicore__ inline void Factor(int64_t node, Panel panel) {
        householder_.Factor(panel);
        const uint32_t columns = level_.columns;
        const RowMajor triangle = {r_[RowInParent(level_, node * tile_.lanes, rank_) * columns], rank_,
                                   level_.siblings * columns, LanesOf(node), rank_ * columns};
        transfer_.Store(triangle, panel, Fill::kUpperTriangle);
        if (tiling_.q_on_cube) householder_.LeaveReflectors(panel);
    }

    // Later reflectors leave these columns of the identity alone.
    __aicore__ inline void FormQ(int64_t node, int64_t slot, Panel panel) {
        householder_.Expand(panel);
        ApplyParked<Operand::kQ>(slot, 0, panel.first, panel.pivots);
        transfer_.Store(RowsOf(q_, rank_, node), {panel.first, panel.pivots, panel.pivots}, Fill::kFull);
    }

    const TsqrFactorTiling& tiling_;
    const TsqrLevel& level_;
    const uint32_t node_rows_;  // the height of the tallest node; a shorter one gets a row of zeros
    const uint32_t rank_;       // reflectors in a node
    const int64_t nodes_;       // the nodes of all matrices; those side by side in the lanes count as one
    const AscendC::GlobalTensor<float> a_;
    const AscendC::GlobalTensor<float> q_;
    const AscendC::GlobalTensor<float> r_;
    const AscendC::GlobalTensor<float> parked_;
    const Tile tile_;
    const Householder householder_;
    Transfer transfer_;
};

}  // namespace ascend_ops::tsqr
