// Records each core's accesses to device memory in a launch, and how much of the others' work it has waited
// for.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "pipes.h"
#include "region.h"

namespace simulator {

// For each core, the instructions of its pipes that are sure to have ended.
using Knowledge = std::map<size_t, Clock>;

void merge(Knowledge& into, const Knowledge& from);

class History {
public:
    void start_launch();
    // Returns a number for a new core.
    size_t add_core();
    void select_core(size_t core) { core_ = core; }
    size_t core() const { return core_; }

    // Returns what a core may rely on once it has seen a signal that the current one gives from `pipe`.
    Knowledge signal(const Pipes& pipes, pipe_t pipe);
    void learn(const Knowledge& knowledge) { merge(cores_[core_].known, knowledge); }

    void record(const Pipes& pipes, uintptr_t storage, uintptr_t address, const Region& region,
                Access access);
    // Checks an access against the core's own earlier accesses.
    void check_order(Pipes& pipes, uintptr_t address, const Region& region, Access access) const;
    // `byte` is one that some earlier core has touched too.
    void check_races(const Pipes& pipes, uintptr_t address, const Region& region, Access access,
                     uint64_t byte);

private:
    struct Record {
        bool overlaps(uintptr_t other_address, const Region& other) const;

        uintptr_t storage, address;
        Region region;
        Ticket ticket;
    };

    struct CoreHistory {
        std::vector<Record> records[kAccesses][kPipes];
        Knowledge known, at_last_scalar_write;
        Ticket last_signal = 0;
    };

    std::deque<CoreHistory> cores_;
    size_t core_ = 0;
    int races_ = 0;
};

}  // namespace simulator
