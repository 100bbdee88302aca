// Device memory during one operator call. The bytes are the caller's own tensors; this class knows which of
// them a launch may touch, which hold data, which cores have touched them, and which are in the L2.
#pragma once

#include <map>
#include <vector>

#include "api.h"
#include "pipes.h"
#include "region.h"
#include "zeroed.h"

namespace simulator {

class GlobalMemory {
public:
    explicit GlobalMemory(uint64_t l2_bytes)
        : l2_granules_(l2_bytes / cost::SMALLEST_PIECE), granules_fetched_(l2_granules_) {}

    void start_launch(const SimulatorRange* views, size_t count);
    void start_core();

    // Checks and records an access by the current instruction. Returns false if it reads unwritten bytes.
    bool access(const Pipes& pipes, const void* address, const Region& region, Access access);
    // What that access costs. It must come straight after it.
    Traffic charge(const void* address, const Region& region, Access access);
    // A number for the L2 granule of that access, counted from its storage so that it is the same in every
    // run.
    uintptr_t granule_of(const void* address) const {
        return view_->storage->first_granule +
               (reinterpret_cast<uintptr_t>(address) - view_->range.storage) / cost::SMALLEST_PIECE;
    }
    // Sets the poison of `bytes` bytes of that access, read from `address`.
    void read_poison(const void* address, int64_t bytes, uint8_t* poison) const;

    // The first byte in a range of a blank storage that no launch has written, or -1.
    int64_t find_unwritten(uintptr_t storage, uint64_t offset, uint64_t bytes) const;

    uint64_t bytes_moved[2] = {};  // by Access, in this launch

private:
    static constexpr int64_t kLineBytes = 64;

    // One bit a byte. `own` belongs to the core run `run`, and `others` to earlier cores of its launch.
    struct Line {
        uint64_t written, own[2], others[2], run;
    };

    struct Storage {
        uint64_t bytes, first_granule;
        bool blank;
        Zeroed<Line> lines;           // null until a launch may write
        Zeroed<uint64_t> fetched_at;  // for each granule, granules_fetched_ when it entered the L2
    };

    struct View {
        SimulatorRange range;
        Storage* storage;
    };

    struct Record {
        uintptr_t address;
        Region region;
        Ticket ticket;
    };

    void select_view(uintptr_t address, int64_t extent, Access access);
    void check_order(const Pipes& pipes, uintptr_t address, const Region& region, Access access) const;

    const uint64_t l2_granules_;
    uint64_t granules_fetched_;
    uint64_t run_ = 0, first_run_ = 0;
    std::map<uintptr_t, Storage> storages_;
    std::vector<View> views_;
    const View* view_ = nullptr;
    std::vector<Record> records_[2][kPipes];  // the current core's accesses to storages that can be written
};

}  // namespace simulator
