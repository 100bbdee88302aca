// How a check fails. For this package's kernels any fault ends the launch, by an exception that stops at the
// launcher. A program under the command is told of each fault, and goes on where it can.
#pragma once

#include <cstdint>
#include <stdexcept>

namespace simulator {

// A correct program may have the last two, so the command only warns of them.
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

// Whether kernels are held to what both chips allow, and to this package's rules on top.
// If not, the observer is told of each fault. A process is one or the other throughout.
inline bool strict = true;
inline void (*observer)(Fault kind, const char* message) = nullptr;

// The instruction cannot be carried out, so its core stops.
[[noreturn]] __attribute__((format(printf, 2, 3), cold)) void fail(Fault kind, const char* format, ...);
// The instruction can still be carried out.
__attribute__((format(printf, 2, 3), cold)) void flag(Fault kind, const char* format, ...);

inline void require_range(const char* field, int64_t value, int64_t least, int64_t most) {
    if (value < least || value > most)
        fail(Fault::kInstruction, "%s is %ld, outside [%ld, %ld]", field, value, least, most);
}

// The chip skips an instruction that has nothing to do.
inline bool skipped(int64_t count) { return count == 0 && !strict; }

}  // namespace simulator
