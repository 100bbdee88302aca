// Races among the SIMT threads of one core. Between two barriers nothing orders them, so two threads must not
// touch one byte unless both read it or both update it atomically.
#pragma once

#include <unordered_map>

#include "region.h"
#include "violation.h"

namespace simulator {

class ThreadRaces {
public:
    void pass_barrier() { lines_.clear(); }

    // All of a thread's accesses between two barriers must come before those of the next thread.
    void check(uint32_t thread, uintptr_t address, int64_t bytes, Access access) {
        int met = kAccesses;
        each_line(address, address + bytes, [&](uint64_t index, uint64_t bits) {
            Line& line = lines_[index];
            for (int earlier = 0; earlier < kAccesses; ++earlier) {
                if (line.thread != thread) line.others[earlier] = line.all[earlier];
                if (conflict(earlier, access) && (bits & line.others[earlier])) met = earlier;
            }
            line.thread = thread;
            line.all[access] |= bits;
        });
        if (met == kAccesses || ++races_ > kMostRaces) return;
        flag(Fault::kRace, "race between threads: thread %u %s what another %s, with no barrier between",
             thread, verb(access), verb(met));
    }

private:
    // Reporting a race is slow, and one faulty line has a race in every thread.
    static constexpr int kMostRaces = 64;

    // Each byte has one bit for each Access. `others` leaves out `thread`, which is the last thread that
    // touched the line.
    struct Line {
        uint64_t all[kAccesses], others[kAccesses];
        uint32_t thread;
    };

    std::unordered_map<uint64_t, Line> lines_;
    int races_ = 0;
};

}  // namespace simulator
