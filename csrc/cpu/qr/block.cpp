#include "block.h"

#include <atomic>
#include <thread>

namespace ascend_ops::tsqr {
namespace {

template <class T>
int64_t padded_rows(const Block<T>& block) {
    return round_up(block.rows, kRowStep<T>);
}

template <class T>
SIMD_INLINE Rows panel_rows(const Block<T>& block, int64_t panel) {
    const int64_t begin = std::max<int64_t>(panel - block.rank, 0);
    const int64_t end = std::clamp<int64_t>(panel + kPanel - block.diagonal, 0, block.rows);
    return {begin & -kRowStep<T>, (end + kRowStep<T> - 1) & -kRowStep<T>};
}

template <class T>
SIMD_INLINE void zero_padding(const Block<T>& block, Columns<T> c, int64_t columns) {
    const int64_t last = padded_rows(block) - kRowStep<T>;
    for (int64_t j = 0; j < columns; ++j) store(c[j] + last, Vec<T, kRowStep<T>>{});
}

template <class T>
void pack_block(const Block<T>& block, const Source& source, int64_t first, int64_t end, Columns<T> c) {
    if (block.rows % kRowStep<T>) zero_padding(block, c, end - first);
    source.pack_columns(block.rows, first, end, c[0], c.stride);
}

// `count` is a multiple of kPanel.
template <class T>
SIMD_INLINE void copy_quads(const T* from, int64_t count, T* to) {
    for (int64_t i = 0; i < count; i += kPanel) store(to + i, load<T, kPanel>(from + i));
}

template <class T>
void multiply(T* values, int64_t count, T factor) {
    if (factor == 1) return;
    for (int64_t i = 0; i < count; ++i) values[i] *= factor;
}

// Brings Width columns of the block and of r, from `first` on, to the scale that their joint peaks require.
template <int Width, class T>
SIMD_INLINE void match_scales(const Block<T>& block, Columns<T> c, const T* source_peaks,
                              const Triangle<T>& r, int64_t first) {
    const Quad<T> old_peaks = load<T, kPanel>(r.peaks + first);
    const Quad<T> block_peaks =
        source_peaks ? load<T, kPanel>(source_peaks + first) : find_peaks<Width>(c, padded_rows(block));
    const Quad<T> peaks = larger(old_peaks, block_peaks);
    store(r.peaks + first, peaks);
    const Quad<T> scale = column_scale(peaks);
    const Quad<T> r_scale = block.rank > 0 ? column_scale(old_peaks) : scale;
    const Quad<T> block_scale = source_peaks ? column_scale(block_peaks) : Quad<T>{} + 1;
    if (!any((scale != r_scale) | (scale != block_scale))) return;
    for (int k = 0; k < Width; ++k) {
        multiply<T>(r.column(first + k), block.rank, scale[k] / r_scale[k]);
        multiply<T>(c[k], block.rows, scale[k] / block_scale[k]);
    }
}

// Makes the reflectors of a panel. All earlier panels have been applied to its columns c.
template <int Width, class T>
void reduce_panel(const Block<T>& block, int64_t panel, Columns<T> c, const Triangle<T>& r,
                  Prefetcher& ahead) {
    const Rows rows = panel_rows(block, panel);
    const int64_t pivot_row = panel - block.rank;
    const bool pivots_in_block = pivot_row >= 0;
    Square<T> top{};
    UNROLLED for (int k = 0; k < Width; ++k) {
        top.columns[k] = load<T, kPanel>(pivots_in_block ? c[k] + pivot_row : r.column(panel + k) + panel);
        if (!pivots_in_block) continue;
        copy_quads(c[k], pivot_row, r.column(panel + k) + block.rank);
        const auto row = lane_numbers<T, kRowStep<T>>() + T(rows.begin);
        const auto values = load<T, kRowStep<T>>(c[k] + rows.begin);
        store(c[k] + rows.begin, row < T(pivot_row + kPanel) ? decltype(values){} : values);
    }
    const Quad<T> diagonal = factor_panel<Width>(top, c, rows, block.t[panel / kPanel], ahead);
    const Quad<T> row = lane_numbers<T, kPanel>(), zero{};
    UNROLLED for (int k = 0; k < Width; ++k) {
        store(r.column(panel + k) + panel, row <= T(k) ? top.columns[k] : zero);
        if (!pivots_in_block) continue;
        store(c[k] + pivot_row, row > T(k) ? top.columns[k] : row == T(k) ? diagonal : zero);
    }
}

// Multiplies columns [first, end), held in c, by a panel or its transpose.
template <class T>
SIMD_INLINE void reflect(const Block<T>& block, int64_t panel, const Coefficients<T>& t, Columns<T> c,
                         int64_t first, int64_t end, const Triangle<T>& above, Prefetcher& ahead) {
    if (first >= end) return;
    T* top = panel < block.rank ? above.column(first) + panel : nullptr;
    apply_panel(block.v + panel, t, panel_rows(block, panel), c, end - first, top, above.stride, ahead);
}

// Starts a panel's own columns c. They are still zero where V is not, but for the pivot rows.
template <int Width, class T>
void start_columns(const Block<T>& block, int64_t panel, const Triangle<T>& x, Columns<T> c,
                   Prefetcher& ahead) {
    const Columns<T> v = block.v + panel;
    const Rows rows = panel_rows(block, panel);
    const int64_t pivot_row = panel - block.rank;
    const bool pivots_in_block = pivot_row >= 0;
    const auto [t, scales] = block.t[panel / kPanel];
    Square<T> v_top{}, w{};
    if (pivots_in_block) {
        UNROLLED for (int k = 0; k < Width; ++k) v_top.columns[k] = load<T, kPanel>(v[k] + pivot_row);
        v_top = v_top.transposed();
    }
    UNROLLED for (int k = 0; k < Width; ++k) {
        T* top = x.column(panel + k) + panel;
        const Quad<T> above = load<T, kPanel>(top);
        const Quad<T> change = t.times(pivots_in_block ? scales * v_top.times(above) : above);
        if (!pivots_in_block) store(top, above - change);
        w.columns[k] = scales * change;
    }
    expand_panel<Width>(v, w, rows, c, ahead);
    for (int k = 0; k < Width; ++k) {
        std::fill(c[k] + rows.end, c[k] + padded_rows(block), T(0));
        if (!pivots_in_block) continue;
        const T* start = x.column(panel + k) + block.rank;
        copy_quads(start, rows.begin, c[k]);
        for (int64_t i = rows.begin; i <= pivot_row; i += kPanel) {
            store(c[k] + i, load<T, kPanel>(c[k] + i) + load<T, kPanel>(start + i));
        }
    }
}

// Estimates how many iterations the kernels run for the first `columns` columns of a block, on the way up or
// down.
template <class T>
int64_t count_iterations(const Block<T>& block, int64_t columns, bool upward) {
    const int64_t applying = columns * std::max<int64_t>(columns - kPanel, 0) / (kPanel * kTile);
    const int64_t sweeping = upward ? columns : ceil_div(columns, kPanel);
    return padded_rows(block) / kLanes<T> * (applying + sweeping);
}

// Spreads `bytes` from each of the two addresses over a block's iterations, at a cache line each at most.
// A single range is walked in two halves.
inline Prefetcher plan_prefetch(uintptr_t first, uintptr_t second, int64_t bytes, int64_t iterations) {
    if (first == second) second += bytes /= 2;
    return {first, second - first, std::min<int64_t>(ceil_div(bytes, iterations), kCacheLineBytes)};
}

}  // namespace

// Left-looking: all earlier panels are applied to a group, which then makes its own. Groups are handed out in
// order, so a thread only waits for a group that another thread is working on.
template <class T>
void absorb_block(const Block<T>& block, const Source& source, const T* source_peaks, int64_t columns,
                  const Triangle<T>& r, int threads) {
    std::atomic<int64_t> finished{0};
    const int64_t bytes = block.rows * std::min(columns, source.left_columns) * item_bytes(source.left.dtype);
    const uintptr_t next_source = uintptr_t(source.left.data) + bytes;
    const uintptr_t next_stash =
        block.stash ? uintptr_t(block.stash) + block.rows * columns * sizeof(T) : next_source;
    const Prefetcher prefetcher =
        plan_prefetch(next_source, next_stash, bytes, count_iterations(block, columns, true));
    // Whole rows are read faster than the pieces that a group has of them.
    const bool packs_at_once = threads == 1 && block.pivots == columns;
    if (packs_at_once) pack_block(block, source, 0, columns, block.v);
    parallel_for(ceil_div(columns, kGroup), threads, [&](int64_t group, int) {
        [[maybe_unused]] const FlushToZero flush;
        const int64_t first = group * kGroup, end = std::min(first + kGroup, columns);
        Prefetcher ahead = prefetcher.after(count_iterations(block, first, true));
        GroupBuffer<T> buffer;
        const Columns<T> c = first < block.pivots ? block.v + first : Columns<T>{buffer.data, block.v.stride};
        if (!packs_at_once) pack_block(block, source, first, end, c);
        in_runs_of<kPanel>(first, end, [&](int64_t j, auto width) {
            match_scales<width>(block, c + (j - first), source_peaks, r, j);
        });
        for (int64_t panel = 0; panel < std::min(end, block.pivots); panel += kPanel) {
            if (panel < first) {
                while (finished.load(std::memory_order_acquire) <= panel) std::this_thread::yield();
            } else {
                with_constant<kPanel>(std::min<int64_t>(kPanel, end - panel), [&](auto width) {
                    reduce_panel<width>(block, panel, c + (panel - first), r, ahead);
                });
                finished.store(panel + kPanel, std::memory_order_release);
            }
            const int64_t next = std::max(first, panel + kPanel);
            reflect(block, panel, block.t[panel / kPanel].transposed(), c + (next - first), next, end, r,
                    ahead);
        }
        for (int64_t j = std::max(first, round_up(block.pivots, kPanel)); j < end; ++j) {
            copy_quads(c[j - first], round_up(block.rows, kPanel), r.column(j) + block.rank);
        }
        if (!block.stash || block.lives_in_stash()) return;
        const size_t column_bytes = block.rows * sizeof(T);
        for (int64_t j = first; j < std::min(end, block.pivots); ++j) {
            std::memcpy(block.stashed(j), block.v[j], column_bytes);
        }
    });
}

template <class T>
void restore_block(const Block<T>& block, int threads) {
    parallel_ranges(block.pivots, kGroup, threads, [&](int64_t first, int64_t end) {
        zero_padding(block, block.v + first, end - first);
        const size_t column_bytes = block.rows * sizeof(T);
        for (int64_t j = first; j < end; ++j) std::memcpy(block.v[j], block.stashed(j), column_bytes);
    });
}

// x is triangular, so no panel after its own changes a column. The last groups are the longest and go first.
template <class T>
void expand_block(const Block<T>& block, const Triangle<T>& x, int64_t columns, const View& target,
                  int64_t next_row, Columns<T> spare, int threads) {
    const int64_t groups = ceil_div(columns, kGroup), panels_end = round_up(block.pivots, kPanel);
    const int64_t bytes = block.rows * columns * sizeof(T);
    const uintptr_t next_target = uintptr_t(target.data) + next_row * columns * sizeof(T);
    const uintptr_t next_stash = block.stash && next_row < 0 ? uintptr_t(block.stash) - bytes : next_target;
    const Prefetcher prefetcher =
        plan_prefetch(next_stash, next_target, bytes, count_iterations(block, columns, false));
    // A single column has the same layout in the stash as in the target.
    const bool in_place =
        columns == 1 && block.lives_in_stash() && target.dtype == kDtypeOf<T> && target.data == block.stash;
    if (in_place) spare = block.v;
    parallel_for(groups, threads, [&](int64_t task, int) {
        [[maybe_unused]] const FlushToZero flush;
        const int64_t first = (groups - 1 - task) * kGroup, end = std::min(first + kGroup, columns);
        Prefetcher ahead = prefetcher.after(count_iterations(block, first, false));
        GroupBuffer<T> buffer;
        const Columns<T> c = block.lives_in_stash() ? spare + first : Columns<T>{buffer.data, spare.stride};
        for (int64_t j = std::max(first, panels_end); j < end; ++j) {
            zero_padding(block, c + (j - first), 1);
            copy_quads(x.column(j) + block.rank, round_up(block.rows, kPanel), c[j - first]);
        }
        for (int64_t panel = std::min(round_up(end, kPanel), panels_end); (panel -= kPanel) >= 0;) {
            const int64_t next = std::max(first, panel + kPanel);
            reflect(block, panel, block.t[panel / kPanel], c + (next - first), next, end, x, ahead);
            if (panel < first) continue;
            with_constant<kPanel>(std::min<int64_t>(kPanel, end - panel), [&](auto width) {
                start_columns<width>(block, panel, x, c + (panel - first), ahead);
            });
        }
        if (!block.lives_in_stash()) unpack(target.from(0, first), block.rows, end - first, c[0], c.stride);
    });
    if (in_place || !block.lives_in_stash()) return;
    parallel_ranges(block.rows / kRowStep<T>, 1, threads, [&](int64_t first, int64_t end) {
        const int64_t row = first * kRowStep<T>;
        unpack(target.from(row, 0), (end - first) * kRowStep<T>, columns, spare.data + row, spare.stride);
    });
}

template void absorb_block(const Block<float>&, const Source&, const float*, int64_t, const Triangle<float>&,
                           int);
template void absorb_block(const Block<double>&, const Source&, const double*, int64_t,
                           const Triangle<double>&, int);
template void restore_block(const Block<float>&, int);
template void restore_block(const Block<double>&, int);
template void expand_block(const Block<float>&, const Triangle<float>&, int64_t, const View&, int64_t,
                           Columns<float>, int);
template void expand_block(const Block<double>&, const Triangle<double>&, int64_t, const View&, int64_t,
                           Columns<double>, int);

}  // namespace ascend_ops::tsqr
