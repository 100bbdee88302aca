// Copies between matrices of any layout and dtype, and the column-major form that the kernels work on.
#pragma once

#include <cstdint>

#include "tensor.h"

namespace ascend_ops {

template <class T>
constexpr Dtype kDtypeOf = sizeof(T) == 8 ? Dtype::Float64 : Dtype::Float32;

struct View {
    void* data;
    Dtype dtype;
    int64_t row_stride, column_stride;

    View advanced(int64_t elements) const {
        return {static_cast<char*>(data) + elements * item_bytes(dtype), dtype, row_stride, column_stride};
    }
    View transposed() const { return {data, dtype, column_stride, row_stride}; }
    View from(int64_t row, int64_t column) const {
        return advanced(row * row_stride + column * column_stride);
    }
};

// Returns the elements from one matrix to the next, in a batch that is evenly spaced.
inline int64_t matrix_step(TensorView matrices) {
    for (int64_t axis = 2; axis < matrices.rank(); ++axis) {
        if (matrices.size(axis) > 1) return matrices.stride(axis);
    }
    return matrices.size(0) * matrices.size(1);
}

// packed[column * stride + row] = view(row, column). T is the type in which the view's dtype is computed.
template <class T>
void pack(const View& view, int64_t rows, int64_t columns, T* packed, int64_t stride);

// The inverse of pack.
template <class T>
void unpack(const View& view, int64_t rows, int64_t columns, const T* packed, int64_t stride);

}  // namespace ascend_ops
