// Cuts a batch of products into blocks of rows, and hands each to the kernel that suits the band.
#pragma once

#include <algorithm>

#include "band/columns.h"
#include "band/diagonals.h"
#include "band/short_columns.h"
#include "band/sliding_columns.h"
#include "band/wide_diagonals.h"
#include "batch.h"
#include "buffer.h"
#include "claims.h"
#include "gather.h"
#include "tensor.h"
#include "unroll.h"

namespace ascend_ops {

struct BandProduct {
    TensorView a, x, y, out;
    bool has_y, upper;
    double alpha, beta;
    int threads;
};

// One thread's access to parts of the vectors x or y, dense and as T.
template <class T>
class VectorReader {
public:
    static constexpr Dtype kDtype = std::is_same_v<T, double> ? Dtype::Float64 : Dtype::Float32;

    NOT_INLINED VectorReader(TensorView tensor, int64_t longest)
        : memory_{reinterpret_cast<const T*>(tensor.data()), tensor.extent()},
          stride_(tensor.stride(0)),
          item_bytes_(item_bytes(tensor.dtype())) {
        if (tensor.dtype() == kDtype && stride_ == 1) return;
        convert_ = converter(tensor.dtype(), kDtype);
        scratch_ = Buffer<T>(longest + 2 * kLanes<T>);
    }

    // Elements [begin, end) of the vector that starts at `offset`.
    Window<T> read(int64_t offset, int64_t begin, int64_t end) {
        if (!convert_) return {memory_, offset};
        const char* from =
            reinterpret_cast<const char*>(memory_.data) + (offset + begin * stride_) * item_bytes_;
        convert_(from, stride_, end - begin, scratch_.data() + kLanes<T>);
        return {{scratch_.data(), end - begin + 2 * kLanes<T>}, kLanes<T> - begin};
    }

private:
    Span<T> memory_;
    int64_t stride_, item_bytes_;
    Converter convert_ = nullptr;
    Buffer<T> scratch_;
};

// Stands in for a kernel when alpha is 0, which must ignore the values of a and x.
template <class Stored, class T>
class ZeroKernel {
public:
    static int64_t preferred_rows(int64_t) { return 1024; }

    ZeroKernel(const Band<Stored>&, int64_t) {}

    void multiply(const Band<Stored>&, Window<T>, int64_t begin, int64_t end, Output<T> output) {
        for (int64_t i = 0; i < end - begin; i += kLanes<T>) output.put(i, Vec<T>{});
    }
};

// Blocks start at multiples of this, which every kernel's vectors and groups divide.
constexpr int64_t kRowAlignment = 64;
constexpr int64_t kElementsPerThread = 1 << 15;

// Equal blocks of about the preferred size, and as many for each thread when there are few entries to share.
inline int64_t block_rows(int64_t preferred, int64_t entries, int64_t n, int64_t k, int threads) {
    int64_t blocks = ceil_div(n, preferred);
    const int64_t sharers = std::min<int64_t>(threads, n * (k + 1) / kElementsPerThread);
    if (sharers > 1 && entries < 4 * threads) blocks = round_up(blocks, sharers);
    return round_up(ceil_div(n, blocks), kRowAlignment);
}

// The blocks of rows of all products in a batch. This class does not depend on the kernel or on the band's
// type, so it is compiled only once for each T.
template <class T>
class RowBlocks {
public:
    // Takes the band's origin, x, the block's first row, the end of its rows, and its output.
    using Multiply = FunctionRef<void(int64_t, const Window<T>&, int64_t, int64_t, const Output<T>&)>;

    NOT_INLINED RowBlocks(const BandProduct& product, int64_t n, int64_t k, int64_t preferred_rows)
        : product_(product), n_(n), k_(k) {
        const TensorView a = product.a, x = product.x, y = product.y, out = product.out;
        const int64_t entries = out.extent() / n;
        rows_ = block_rows(preferred_rows, entries, n, k, product.threads);
        blocks_.add_outer(ceil_div(n, rows_), {0, 0, 0, 0, rows_});
        for (int64_t axis = 1; axis < out.rank(); ++axis)
            blocks_.add_outer(out.size(axis),
                              {a.stride(axis + 1), x.stride(axis), y.stride(axis), out.stride(axis), 0});
        advise_huge_pages(out.data(), entries * n * item_bytes(out.dtype()));
    }

    int64_t rows() const { return rows_; }

    // Calls body(claims) once on each thread.
    NOT_INLINED void share(FunctionRef<void(const Claims&)> body) const {
        parallel_claims(blocks_.count(), kElementsPerThread / (rows_ * (k_ + 1)), product_.threads, body);
    }

    // Computes the blocks that one thread claims.
    NOT_INLINED void compute(Claims claims, Multiply multiply) const {
        const int64_t n = n_, rows = rows_, reach = k_ + kRowAlignment;
        const Dtype out_dtype = product_.out.dtype();
        const int64_t out_bytes = item_bytes(out_dtype);
        const Converter narrow =
            out_bytes < int64_t(sizeof(T)) ? converter(Dtype::Float32, out_dtype) : nullptr;
        char* const out_data = product_.out.data();
        const T alpha = T(product_.alpha), beta = T(product_.beta);
        VectorReader<T> x_reader(product_.x, rows + 2 * reach), y_reader(product_.y, rows);
        const Buffer<T> unrounded = narrow ? Buffer<T>(rows) : Buffer<T>();
        claims.for_each(blocks_, [&](const BatchCursor<kTracks>& cursor) {
            const int64_t begin = cursor.offset(kRow), end = std::min(n, begin + rows);
            const Window<T> xs = x_reader.read(cursor.offset(kX), std::max<int64_t>(0, begin - reach),
                                               std::min(n, end + reach));
            const T* ys = nullptr;
            if (product_.has_y) {
                const Window<T> window = y_reader.read(cursor.offset(kY), begin, end);
                ys = window.memory.data + (window.origin + begin);
            }
            char* to = out_data + (cursor.offset(kOut) + begin) * out_bytes;
            T* const results = narrow ? unrounded.data() : reinterpret_cast<T*>(to);
            multiply(cursor.offset(kA), xs, begin, end, {results, ys, alpha, beta, end - begin});
            if (narrow) narrow(results, 1, end - begin, to);
        });
    }

private:
    enum { kA, kX, kY, kOut, kRow, kTracks };

    const BandProduct& product_;
    int64_t n_, k_, rows_;
    Batch<kTracks> blocks_;
};

template <class Kernel, class T, class Stored>
void multiply_blocks(const BandProduct& product, const Band<Stored>& first_band) {
    const RowBlocks<T> blocks(product, first_band.n, first_band.k, Kernel::preferred_rows(first_band.k));
    blocks.share([&](const Claims& claims) {
        Band<Stored> band = first_band;
        Kernel kernel(band, blocks.rows());
        blocks.compute(claims, [&](int64_t origin, const Window<T>& x, int64_t begin, int64_t end,
                                   const Output<T>& output) {
            band.origin = origin;
            kernel.multiply(band, x, begin, end, output);
        });
    });
}

template <int Packed = 4, class T>
void multiply_short_columns(const BandProduct& product, const Band<T>& band) {
    if constexpr (Packed > 0) {
        if (band.k + 1 != Packed || band.column_stride != Packed)
            return multiply_short_columns<Packed == 2 ? 0 : Packed - 1>(product, band);
    }
    if (band.upper) return multiply_blocks<ShortColumnKernel<T, true, Packed>, T>(product, band);
    multiply_blocks<ShortColumnKernel<T, false, Packed>, T>(product, band);
}

template <class Stored, class T>
void multiply_bands(const BandProduct& product) {
    const TensorView a = product.a;
    const int64_t n = a.size(0), stored_k = a.size(1) - 1;
    const Band<Stored> band{{reinterpret_cast<const Stored*>(a.data()), a.extent()},
                            0,
                            a.stride(1),
                            a.stride(0),
                            product.upper ? stored_k : 0,
                            n,
                            std::min(stored_k, n - 1),
                            product.upper};
    if (product.alpha == 0) return multiply_blocks<ZeroKernel<Stored, T>, T>(product, band);
    const bool in_columns = band.row_stride == 1 && band.column_stride > band.k;
    // Shorter columns leave too many lanes empty: transposing them into diagonals is quicker.
    if (in_columns && band.k >= std::min(kLanes<T>, 12)) {
        using Sliding = SlidingColumnKernel<Stored, T>;
        if (Sliding::suits(n, band.k)) return multiply_blocks<Sliding, T>(product, band);
        return multiply_blocks<ColumnKernel<Stored, T>, T>(product, band);
    }
    if constexpr (std::is_same_v<Stored, T>) {
        // Its padded strips would be most of a small matrix.
        if (in_columns && band.k > 0 && n >= 512) return multiply_short_columns(product, band);
    }
    using Wide = WideDiagonalKernel<Stored, T>;
    if (band.column_stride == 1 && band.k >= Wide::kGroup) return multiply_blocks<Wide, T>(product, band);
    multiply_blocks<DiagonalKernel<Stored, T>, T>(product, band);
}

// For whichever float type the band is stored in. It is never wider than T.
template <class T>
void multiply_in(const BandProduct& product) {
    with_type(product.a.dtype(), [&](auto value) {
        using Stored = decltype(value);
        if constexpr (!std::is_integral_v<Stored> && sizeof(Stored) <= sizeof(T))
            multiply_bands<Stored, T>(product);
    });
}

}  // namespace ascend_ops
