// The types that the CPU library's entry points share with their Python callers.
#pragma once

#include <cstdint>
#include <new>

// Declares an entry point. `Arguments` reads the first two parameters, and each family's api.h says what they
// hold.
#define CPU_ENTRY(name)                                                        \
    extern "C" __attribute__((visibility("default"))) ascend_ops::Status name( \
        const int64_t* description, void* const* data, int32_t threads)

namespace ascend_ops {

enum class Status : int32_t { Ok = 0, OutOfMemory = 1 };

// A complex tensor has the dtype of its parts.
enum class Dtype : int32_t { Float16, BFloat16, Float32, Float64, Int8, UInt8, Int16, Int32, Int64 };

// Runs the body of an entry point. Arguments are checked in Python, so only an allocation can fail.
template <class Body>
Status guarded(const Body& body) noexcept {
    try {
        body();
        return Status::Ok;
    } catch (const std::bad_alloc&) {
        return Status::OutOfMemory;
    }
}

}  // namespace ascend_ops
