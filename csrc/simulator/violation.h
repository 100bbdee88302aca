// How a check fails: by an exception that unwinds the kernel and stops at its launcher.
#pragma once

#include <cstdint>
#include <stdexcept>

namespace simulator {

struct Violation : std::runtime_error {
    using std::runtime_error::runtime_error;
};

[[noreturn]] __attribute__((format(printf, 1, 2), cold)) void fail(const char* format, ...);

inline void require_range(const char* field, int64_t value, int64_t least, int64_t most) {
    if (value < least || value > most) fail("%s is %ld, outside [%ld, %ld]", field, value, least, most);
}

}  // namespace simulator
