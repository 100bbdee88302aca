// The launches of a prepared call. They hold nothing of Python, so any thread may run them.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "kept.h"

namespace calls {

constexpr size_t kMostOperands = 8;
using Addresses = std::array<void*, kMostOperands>;

struct Operand {
    int64_t buffer;  // negative if absent
    int64_t offset;
};

// One kernel on the same memory, once for each entry of `cores`, with as many equal parts of `words`.
struct Launch {
    void* entry;
    std::pmr::vector<uint32_t> cores{&kept};
    std::pmr::vector<int64_t> words{&kept};
    std::pmr::vector<Operand> operands{&kept};

    const int64_t* description(size_t step) const {
        return words.data() + step * (words.size() / cores.size());
    }

    Addresses addresses(const std::vector<char*>& buffers) const {
        Addresses result{};
        for (size_t i = 0; i < operands.size(); ++i) {
            if (operands[i].buffer >= 0) result[i] = buffers[operands[i].buffer] + operands[i].offset;
        }
        return result;
    }
};

struct Launches {
    std::string name;  // of the operator
    std::pmr::vector<Launch> list{&kept};
};

}  // namespace calls
