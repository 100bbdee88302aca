// The output is cut into tiles of rows and columns. An operand whose tile can be loaded as vectors is read in
// place; any other is first gathered into scratch, which stays in cache.
#include "broadcast.h"

#include <vector>

#include "batch.h"
#include "buffer.h"
#include "claims.h"
#include "gather.h"

namespace ascend_ops {
namespace {

constexpr int64_t kTileElements = 4096;
// Both operands of a flat tile may be gathered, and should stay in the first-level cache.
constexpr int64_t kFlatTileBytes = 8 << 10;
constexpr int64_t kShortRowBytes = 8 * kVectorBytes;
constexpr int64_t kMergedColumns = 256;
constexpr int64_t kTransposedRows = 32;
constexpr int64_t kBytesPerThread = 96 << 10;

// The values that a cursor over tiles tracks: an offset into each operand, the index of an output element,
// and the tile's first row and column.
enum Track { kA, kB, kOut, kRow, kColumn, kTracks };

struct Axis {
    int64_t size = 1;
    int64_t tile = 1;
    Batch<3>::Offsets strides{};
};

struct Tiling {
    Axis rows, columns;
    // True if rows are too short for one call each. A tile is then contiguous in the output, and computed by
    // one call.
    bool flat = false;
    // The axes that make up a row: several only when flat.
    Batch<3> row_axes;
    Batch<kTracks> tiles;
};

Batch<3> broadcast_axes(TensorView a, TensorView b) {
    Batch<3> axes;
    int64_t out_stride = 1;
    for (int64_t axis = 0; axis < std::max(a.rank(), b.rank()); ++axis) {
        const int64_t size = std::max(a.size(axis), b.size(axis));
        axes.add_outer(size, {a.stride(axis), b.stride(axis), out_stride});
        out_stride *= size;
    }
    return axes;
}

// Returns an outer axis along which an operand is closer in memory than along the innermost, or 0.
int transposed_axis(const Batch<3>& axes) {
    for (int operand : {kA, kB}) {
        int closest = 0;
        for (int axis = 1; axis < axes.rank; ++axis) {
            const int64_t stride = axes.strides[axis][operand];
            if (stride > 0 && stride < axes.strides[closest][operand]) closest = axis;
        }
        if (closest > 0) return closest;
    }
    return 0;
}

Tiling plan_tiles(const Batch<3>& axes, int64_t item_bytes) {
    Tiling tiling;
    Axis &rows = tiling.rows, &columns = tiling.columns;
    tiling.flat = axes.rank > 1 && axes.sizes[0] * item_bytes < kShortRowBytes;
    int inner = std::min(axes.rank, 1);
    if (inner > 0) columns = {axes.sizes[0], 1, axes.strides[0]};
    while (tiling.flat && inner + 1 < axes.rank && columns.size * axes.sizes[inner] <= kMergedColumns) {
        columns.size *= axes.sizes[inner++];
    }
    for (int axis = 0; axis < inner; ++axis) tiling.row_axes.add_outer(axes.sizes[axis], axes.strides[axis]);

    const int transposed = tiling.flat ? 0 : transposed_axis(axes);
    const int row_axis = transposed ? transposed : inner;
    if (row_axis < axes.rank) rows = {axes.sizes[row_axis], 1, axes.strides[row_axis]};
    const int64_t least_rows = transposed ? std::min(rows.size, kTransposedRows) : 1;
    columns.tile = std::min(columns.size, kTileElements / least_rows / kVectorBytes * kVectorBytes);
    const int64_t elements = tiling.flat ? kFlatTileBytes / item_bytes : kTileElements;
    rows.tile = std::min(rows.size, elements / columns.tile);

    const auto add_axis = [&](const Axis& axis, int64_t row, int64_t column) {
        const auto [a, b, out] = axis.strides;
        tiling.tiles.add_outer(ceil_div(axis.size, axis.tile),
                               {a * axis.tile, b * axis.tile, out * axis.tile, row, column});
    };
    add_axis(columns, 0, columns.tile);
    add_axis(rows, rows.tile, 0);
    for (int axis = inner; axis < axes.rank; ++axis) {
        if (axis != row_axis) add_axis({axes.sizes[axis], 1, axes.strides[axis]}, 0, 0);
    }
    return tiling;
}

// One thread's access to an operand's tiles, in the kernel's dtype.
class TileReader {
public:
    TileReader(TensorView tensor, int operand, const Tiling& tiling, Dtype dtype)
        : data_(tensor.data()),
          stored_bytes_(item_bytes(tensor.dtype())),
          item_bytes_(item_bytes(dtype)),
          row_stride_(tiling.rows.strides[operand]),
          column_stride_(tiling.columns.strides[operand]),
          convert_(tensor.dtype() == dtype ? nullptr : converter(tensor.dtype(), dtype)) {
        const Batch<3>& axes = tiling.row_axes;
        bool evenly_spaced = true;
        for (int axis = 1; axis < axes.rank; ++axis) {
            evenly_spaced &= axes.strides[axis][operand] == column_stride_ * axes.strides[axis][kOut];
        }
        const bool whole_rows = tiling.columns.tile == tiling.columns.size;
        const bool one_run =
            whole_rows && evenly_spaced && row_stride_ == column_stride_ * tiling.columns.size;
        // The kernels take one scalar at most, and the divisor gains the most from being one.
        scalar_ = column_stride_ == 0 && (!tiling.flat || one_run) &&
                  (operand == kB || tiling.columns.strides[kB] != 0);
        const bool loadable = scalar_ || (column_stride_ == 1 && (!tiling.flat || one_run));
        in_place_ = loadable && !convert_;
        contiguous_ = column_stride_ == 1 && (one_run || tiling.rows.tile == 1) && loadable;
        if (in_place_) return;

        const int64_t count = tiling.rows.tile * tiling.columns.tile;
        gathered_ = Buffer<char>(count * stored_bytes_ + kVectorBytes);
        if (convert_) converted_ = Buffer<char>(count * item_bytes_);
        const bool below_vector = column_stride_ != 0 && tiling.columns.size * stored_bytes_ < kVectorBytes;
        if (tiling.flat && !loadable && (!evenly_spaced || below_vector)) list_offsets(axes, operand, count);
    }

    // Returns whether a row is a single value.
    bool scalar() const { return scalar_; }

    struct Rows {
        const char* first;
        int64_t pitch;  // in bytes
    };

    Rows read(int64_t offset, int64_t rows, int64_t columns) {
        const char* from = data_ + offset * stored_bytes_;
        if (in_place_) return {from, row_stride_ * item_bytes_};
        if (scalar_) columns = 1;
        // An operand that is broadcast over the outer axes reads the same tile again and again.
        if (const std::array<int64_t, 3> tile{offset, rows, columns}; tile != held_) {
            held_ = tile;
            if (!offsets_.empty()) {
                gather_offsets(stored_bytes_, run_, from, offsets_.data(), rows * columns / run_,
                               gathered_.data());
            } else if (!contiguous_) {
                gather_tile(stored_bytes_, from, {rows, columns, row_stride_, column_stride_},
                            gathered_.data(), columns);
            }
            if (convert_)
                convert_(contiguous_ ? from : gathered_.data(), 1, rows * columns, converted_.data());
        }
        return {(convert_ ? converted_ : gathered_).data(), columns * item_bytes_};
    }

private:
    void list_offsets(const Batch<3>& row_axes, int operand, int64_t count) {
        if (column_stride_ == 1 && row_axes.sizes[0] * stored_bytes_ >= kShortestRunBytes)
            run_ = row_axes.sizes[0];
        offsets_.resize(count / run_);
        const size_t runs = row_axes.count() / run_;
        for (size_t i = 0; i < runs; ++i) offsets_[i] = BatchCursor<3>(row_axes, i * run_).offset(operand);
        for (size_t i = runs; i < offsets_.size(); ++i) offsets_[i] = offsets_[i - runs] + row_stride_;
    }

    const char* data_;
    int64_t stored_bytes_, item_bytes_, row_stride_, column_stride_;
    Converter convert_;
    bool scalar_, in_place_, contiguous_;
    std::vector<int64_t> offsets_;
    int64_t run_ = 1;  // elements that follow each offset
    Buffer<char> gathered_, converted_;
    std::array<int64_t, 3> held_{};
};

template <int Bytes>
void scatter(const char* from, int64_t count, char* to, int64_t stride) {
    for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * stride * Bytes, from + i * Bytes, Bytes);
}

// One thread's access to the output. A kernel writes consecutive values, and may read an operand again after
// it has written a result. So an output that has gaps, or is an operand, is written through scratch.
class RunWriter {
public:
    RunWriter(TensorView out, int64_t item_bytes, bool is_operand)
        : data_(out.data()), item_bytes_(item_bytes) {
        Batch<1> axes;
        for (int64_t axis = 0; axis < out.rank(); ++axis) axes.add_outer(out.size(axis), {out.stride(axis)});
        if (axes.rank > 0) length_ = axes.sizes[0], stride_ = axes.strides[0][0];
        for (int axis = 1; axis < axes.rank; ++axis) rows_.add_outer(axes.sizes[axis], axes.strides[axis]);
        if (is_operand || stride_ != 1 || rows_.rank > 0) scratch_ = Buffer<char>(kLongestRun * item_bytes);
    }

    // Returns where to compute the run that starts at element `index`.
    char* begin(int64_t index) const {
        return scratch_.data() ? scratch_.data() : data_ + index * item_bytes_;
    }

    void finish(int64_t index, int64_t count) const {
        const char* from = scratch_.data();
        if (!from) return;
        BatchCursor<1> row(rows_, index / length_);
        for (int64_t column = index % length_; count > 0; column = 0, row.next()) {
            const int64_t items = std::min(count, length_ - column);
            copy(from, items, data_ + (row.offset() + column * stride_) * item_bytes_);
            from += items * item_bytes_;
            count -= items;
        }
    }

private:
    static constexpr int64_t kLongestRun = std::max(kTileElements, kFlatTileBytes);

    void copy(const char* from, int64_t count, char* to) const {
        if (stride_ == 1) return void(std::memcpy(to, from, count * item_bytes_));
        const int64_t n = item_bytes_;
        (n == 1   ? scatter<1>
         : n == 2 ? scatter<2>
         : n == 4 ? scatter<4>
         : n == 8 ? scatter<8>
                  : scatter<16>)(from, count, to, stride_);
    }

    char* data_;
    int64_t item_bytes_, length_ = 1, stride_ = 1;
    Batch<1> rows_;
    Buffer<char> scratch_;
};

}  // namespace

void broadcast_binary(const BinaryKernel& kernel, TensorView a, TensorView b, TensorView out, int threads) {
    const Batch<3> axes = broadcast_axes(a, b);
    const Tiling tiling = plan_tiles(axes, item_bytes(kernel.operand_dtype));
    const int64_t tiles = tiling.tiles.count(), out_bytes = axes.count() * kernel.out_bytes;
    advise_huge_pages(out.data(), out_bytes);
    const int64_t grain = ceil_div(kBytesPerThread, out_bytes / tiles);
    parallel_claims(tiles, grain, threads, [&](Claims claims) {
        TileReader a_reader(a, kA, tiling, kernel.operand_dtype),
            b_reader(b, kB, tiling, kernel.operand_dtype);
        const RunWriter writer(out, kernel.out_bytes, out.data() == a.data() || out.data() == b.data());
        const BinaryKernel::Run run = b_reader.scalar()   ? kernel.scalar_b
                                      : a_reader.scalar() ? kernel.scalar_a
                                                          : kernel.dense;
        claims.for_each(tiling.tiles, [&](const BatchCursor<kTracks>& tile) {
            const int64_t rows = std::min(tiling.rows.tile, tiling.rows.size - tile.offset(kRow));
            const int64_t columns = std::min(tiling.columns.tile, tiling.columns.size - tile.offset(kColumn));
            const auto a_rows = a_reader.read(tile.offset(kA), rows, columns);
            const auto b_rows = b_reader.read(tile.offset(kB), rows, columns);
            const int64_t calls = tiling.flat ? 1 : rows, count = tiling.flat ? rows * columns : columns;
            for (int64_t r = 0; r < calls; ++r) {
                const int64_t index = tile.offset(kOut) + r * tiling.rows.strides[kOut];
                run(a_rows.first + r * a_rows.pitch, b_rows.first + r * b_rows.pitch, writer.begin(index),
                    count);
                writer.finish(index, count);
            }
        });
    });
}

void broadcast_unary(BinaryKernel::Run run, int64_t out_bytes, TensorView a, TensorView out, int threads) {
    const int64_t scalar[] = {int64_t(a.dtype()), 0};
    broadcast_binary({a.dtype(), out_bytes, run, run, run}, a, TensorView(scalar, a.data()), out, threads);
}

}  // namespace ascend_ops
