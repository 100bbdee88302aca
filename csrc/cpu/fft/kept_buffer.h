// Scratch memory that is kept after the call. If it were freed together with an output of the same size,
// malloc could shrink the heap. The page faults for both would then make every call several times slower.
#pragma once

#include <omp.h>

#include <cstddef>
#include <utility>

#include "../buffer.h"

namespace ascend_ops::fft {

// A calling thread keeps its latest buffer, and uses it for the next request of that size. Workers keep
// nothing: they allocate no outputs, and there may be hundreds.
class KeptBuffer {
public:
    explicit KeptBuffer(size_t bytes) : block_(std::exchange(spare(), {})) {
        if (block_.bytes == bytes) return;
        block_ = {};
        block_ = {bytes, Buffer<std::byte>(bytes)};
    }

    KeptBuffer(const KeptBuffer&) = delete;

    ~KeptBuffer() {
        if (block_.bytes <= kMostBytes && omp_get_thread_num() == 0) spare() = std::move(block_);
    }

    template <class T>
    T* as() const {
        return reinterpret_cast<T*>(block_.buffer.data());
    }

private:
    static constexpr size_t kMostBytes = 8 << 20;

    struct Block {
        size_t bytes = 0;
        Buffer<std::byte> buffer;
    };

    static Block& spare() {
        thread_local Block block;
        return block;
    }

    Block block_;
};

}  // namespace ascend_ops::fft
