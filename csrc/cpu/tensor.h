// A strided tensor as Python describes it, and the step from a run-time dtype to a C++ type.
#pragma once

#include <cstdint>
#include <cstring>

#include "abi.h"
#include "half.h"

namespace ascend_ops {

// Calls body(T{}) with the type that stores `dtype`.
template <class Body>
auto with_type(Dtype dtype, const Body& body) {
    switch (dtype) {
        case Dtype::Float16:
            return body(Float16{});
        case Dtype::BFloat16:
            return body(BFloat16{});
        case Dtype::Float32:
            return body(float{});
        case Dtype::Float64:
            return body(double{});
        case Dtype::Int8:
            return body(int8_t{});
        case Dtype::UInt8:
            return body(uint8_t{});
        case Dtype::Int16:
            return body(int16_t{});
        case Dtype::Int32:
            return body(int32_t{});
        case Dtype::Int64:
            return body(int64_t{});
    }
    __builtin_unreachable();
}

inline int64_t item_bytes(Dtype dtype) {
    return with_type(dtype, [](auto value) { return sizeof value; });
}

// Reads a description: the dtype, the rank, the sizes, then the strides in elements.
// Axes count from the last, and an axis that is absent or of size 1 has stride 0, as broadcasting needs.
class TensorView {
public:
    TensorView(const int64_t* description, void* data) : words_(description), data_(data) {}

    char* data() const { return static_cast<char*>(data_); }
    Dtype dtype() const { return Dtype(words_[0]); }
    int64_t rank() const { return words_[1]; }
    int64_t size(int64_t axis) const { return axis < rank() ? words_[1 + rank() - axis] : 1; }
    int64_t stride(int64_t axis) const { return size(axis) > 1 ? words_[1 + 2 * rank() - axis] : 0; }

    // Returns the number of elements from the first to the last. All of them lie in the tensor's storage, so
    // all can be read.
    int64_t extent() const {
        int64_t last = 0;
        for (int64_t axis = 0; axis < rank(); ++axis) last += (size(axis) - 1) * stride(axis);
        return last + 1;
    }

private:
    const int64_t* words_;
    void* data_;
};

// An entry point's arguments, one after another. Only tensors have an entry in `data`: null if absent.
class Arguments {
public:
    Arguments(const int64_t* description, void* const* data) : words_(description), data_(data) {}

    TensorView tensor() {
        const TensorView view(words_, *data_++);
        words_ += 2 + 2 * view.rank();
        return view;
    }

    int64_t integer() { return *words_++; }

    double real() {
        double value;
        std::memcpy(&value, words_++, sizeof value);
        return value;
    }

private:
    const int64_t* words_;
    void* const* data_;
};

}  // namespace ascend_ops
