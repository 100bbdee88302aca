// Builds the arguments of an entry point, as Python does.
#pragma once

#include <cstring>
#include <vector>

#include "abi.h"

class Call {
public:
    using Sizes = std::vector<int64_t>;

    Call& tensor(const void* data, ascend_ops::Dtype dtype, const Sizes& sizes = {},
                 const Sizes& strides = {}) {
        data_.push_back(const_cast<void*>(data));
        integer(int64_t(dtype)).integer(sizes.size());
        for (const Sizes& values : {sizes, strides})
            words_.insert(words_.end(), values.begin(), values.end());
        return *this;
    }

    template <class Matrix>
    Call& matrix(const Matrix& m) {
        return tensor(m.values.data(), m.dtype, {m.rows, m.columns}, {m.row_stride, m.column_stride});
    }

    Call& integer(int64_t value) {
        words_.push_back(value);
        return *this;
    }

    Call& real(double value) {
        std::memcpy(&words_.emplace_back(), &value, sizeof value);
        return *this;
    }

    template <class Entry>
    bool run(Entry entry, int threads) const {
        return entry(words_.data(), data_.data(), threads) == ascend_ops::Status::Ok;
    }

private:
    std::vector<int64_t> words_;
    std::vector<void*> data_;
};
