// How a check fails. For this package's kernels any fault ends the launch, by an exception that stops at the
// launcher. A program under the command is told of each fault, and goes on where it can.
#pragma once

#include <cstdint>
#include <stdexcept>

namespace simulator {

// A correct program may have the last two faults, so the command only warns of them.
enum class Fault {
    kInstruction,
    kMemory,
    kQueue,
    kOrder,
    kUndefined,
    kRace,
    kHang,
    kAssertion,
    kUnmodelled,
    kTruncation,
    kPadding
};

struct Violation : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// If true, kernels must keep to what both chips allow, and also to this package's rules. If not, the observer
// is told of each fault. One value holds for a whole process.
inline bool strict = true;
inline void (*observer)(Fault kind, const char* message) = nullptr;

// Reports a fault that prevents the instruction, and stops its core.
[[noreturn]] __attribute__((format(printf, 2, 3), cold)) void fail(Fault kind, const char* format, ...);
// Reports a fault after which the instruction can still run.
__attribute__((format(printf, 2, 3), cold)) void flag(Fault kind, const char* format, ...);

inline void require_range(const char* field, int64_t value, int64_t least, int64_t most) {
    if (value < least || value > most)
        fail(Fault::kInstruction, "%s is %ld, outside [%ld, %ld]", field, value, least, most);
}

// The chip skips an instruction that has nothing to do.
inline bool skipped(int64_t count) { return count == 0 && !strict; }

}  // namespace simulator
