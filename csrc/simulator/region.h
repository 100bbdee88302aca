// The bytes that one operand of an instruction touches.
#pragma once

#include <cstdint>

namespace simulator {

constexpr int64_t kBlock = 32;
constexpr int64_t kRepeat = 256;

constexpr int64_t ceil_div(int64_t value, int64_t unit) { return (value + unit - 1) / unit; }
constexpr int64_t round_up(int64_t value, int64_t unit) { return ceil_div(value, unit) * unit; }

// Only device memory is updated atomically.
enum Access { kRead, kWrite, kUpdate, kAccesses };

// Returns whether two accesses to one byte need an order.
constexpr bool conflict(int earlier, Access access) { return access == kWrite || earlier != access; }
constexpr const char* verb(int access) { return access == kRead ? "reads" : "writes"; }

// `rows` rows of `pieces` pieces of `bytes` each. Pitches run from start to start and are never negative.
struct Region {
    int64_t bytes;
    int64_t pieces = 1, piece_pitch = 0;
    int64_t rows = 1, row_pitch = 0;

    int64_t extent() const { return (rows - 1) * row_pitch + (pieces - 1) * piece_pitch + bytes; }

    // Returns the same bytes in as few pieces as possible.
    Region merged() const {
        Region f = *this;
        for (int level = 0; level < 2 && (f.pieces == 1 || f.piece_pitch <= f.bytes); ++level) {
            f = {(f.pieces - 1) * f.piece_pitch + f.bytes, f.rows, f.row_pitch};
        }
        return f;
    }

    // Calls visit(offset) for each piece.
    template <typename Visit>
    void each(Visit visit) const {
        for (int64_t row = 0; row < rows; ++row) {
            for (int64_t piece = 0; piece < pieces; ++piece) visit(row * row_pitch + piece * piece_pitch);
        }
    }
};

// Calls visit(line, bits) for the bytes [begin, end), 64 to a line.
template <typename Visit>
void each_line(uint64_t begin, uint64_t end, Visit visit) {
    const uint64_t last = (end - 1) / 64;
    uint64_t bits = ~uint64_t{0} << begin % 64;
    for (uint64_t line = begin / 64; line < last; ++line, bits = ~uint64_t{0}) visit(line, bits);
    visit(last, bits & ~uint64_t{0} >> (63 - (end - 1) % 64));
}

}  // namespace simulator
