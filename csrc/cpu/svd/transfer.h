// Copies between a batch of matrices in the caller's memory and the lanes.
#pragma once

#include "packing.h"
#include "svd/matrices.h"

namespace ascend_ops::svd {

struct Operand {
    View view;  // of the first matrix; its data is null if the operand is absent
    int64_t rows, columns;

    static Operand matrices(const TensorView& x) {
        return {{x.data(), x.dtype(), x.stride(1), x.stride(0)}, x.size(1), x.size(0)};
    }
    static Operand values(const TensorView& x) { return {{x.data(), x.dtype(), 1, 0}, x.size(0), 1}; }

    int64_t size() const { return rows * columns; }
    Operand transposed() const { return {view.transposed(), columns, rows}; }
};

// Moves matrices [entry, entry + count). Short columns are transposed many at a time, through a small buffer.
template <class T>
class Transfer {
    using V = Vec<T>;

public:
    Transfer(int64_t entry, int64_t count) : entry_(entry), count_(count) {}

    // The lanes past the last matrix become zero.
    NOT_INLINED void read(const Operand& from, const Matrix<V>& to) {
        if (count_ < kLanes<T>) std::fill_n(buffer_, std::min(from.size(), kRoom), V{});
        in_parts(from, to, [&](const View& view, Matrix<V> part) {
            pack(view, count_, part.rows * part.columns, reinterpret_cast<T*>(buffer_), kLanes<T>);
            copy(buffered(part), part);
        });
    }

    NOT_INLINED void write(const Matrix<V>& from, const Operand& to) {
        in_parts(to, from, [&](const View& view, Matrix<V> part) {
            copy(part, buffered(part));
            unpack(view, count_, part.rows * part.columns, reinterpret_cast<const T*>(buffer_), kLanes<T>);
        });
    }

private:
    static constexpr int64_t kRoom = 256;  // at least a row or a column of the largest matrix

    // Calls body(view, part) for runs of the operand's memory. The view has a row for each matrix.
    template <class Body>
    void in_parts(const Operand& operand, Matrix<V> matrix, const Body& body) const {
        if (operand.view.row_stride != 1) matrix = matrix.transposed();
        const View all{operand.view.data, operand.view.dtype, operand.size(), 1};
        for (int64_t first = 0, step = kRoom / matrix.rows; first < matrix.columns; first += step) {
            Matrix<V> part = matrix.from(0, first);
            part.columns = std::min(part.columns, step);
            body(all.from(entry_, first * matrix.rows), part);
        }
    }

    Matrix<V> buffered(const Matrix<V>& part) { return {buffer_, part.rows, part.columns, 1, part.rows}; }

    static void copy(Matrix<V> from, Matrix<V> to) {
        for (int64_t j = 0; j < to.columns; ++j) {
            for (int64_t i = 0; i < to.rows; ++i) to(i, j) = in_register(from(i, j));
        }
    }

    const int64_t entry_, count_;
    V buffer_[kRoom];
};

}  // namespace ascend_ops::svd
