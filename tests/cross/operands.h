// Operands for the checks of floor_mod, complex and bands. Each has an allocation of exactly its extent, so
// that a sanitizer sees any access past it.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "call.h"

#define CHECK(condition) \
    if (!(condition)) std::printf("%s:%d: %s\n", __FILE__, __LINE__, #condition), std::exit(1)

inline std::mt19937_64 generator;

template <class T>
struct Matrix {
    ascend_ops::Dtype dtype;
    int64_t rows, columns, row_stride, column_stride;
    std::vector<T> values = std::vector<T>((rows - 1) * row_stride + (columns - 1) * column_stride + 1);

    T& operator()(int64_t row, int64_t column) { return values[row * row_stride + column * column_stride]; }
};

// Dense, transposed, every second, padded rows, a row, a column and a scalar, each of random bytes.
template <class T>
std::vector<Matrix<T>> in_every_layout(ascend_ops::Dtype dtype, int64_t rows, int64_t columns) {
    const int64_t strides[][2] = {{columns, 1}, {1, rows}, {2 * columns, 2}, {columns + 3, 1}, {0, 1},
                                  {1, 0},       {0, 0}};
    std::vector<Matrix<T>> matrices;
    for (const auto& [row_stride, column_stride] : strides) {
        std::vector<T>& values =
            matrices.emplace_back(Matrix<T>{dtype, rows, columns, row_stride, column_stride}).values;
        for (size_t i = 0; i < values.size() * sizeof(T); ++i)
            reinterpret_cast<uint8_t*>(values.data())[i] = uint8_t(generator());
    }
    return matrices;
}

constexpr int64_t kShapes[][2] = {{1, 1}, {1, 37}, {700, 3}, {3, 260}, {35, 133}};
