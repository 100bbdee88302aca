// Device memory during one operator call or one program. The bytes are the caller's own; this class knows
// which of them a launch may touch, which hold data, and which cores have touched them.
#pragma once

#include <atomic>
#include <map>
#include <vector>

#include "api.h"
#include "history.h"
#include "l2.h"
#include "zeroed.h"

namespace simulator {

// Stores move whole blocks, so the rest of a short result's block is stored too. That rest is padding.
enum class Content { kData, kPadding, kNothing };

// A run of bytes that hold no data.
struct Gap {
    uint64_t offset, bytes;
    Content content;
};

class GlobalMemory {
public:
    explicit GlobalMemory(uint64_t l2_bytes) : l2(l2_bytes) {}

    void start_launch(const SimulatorRange* views, size_t count);
    // Starts the core with this number in the history, or resumes it after others have run.
    void select_core(size_t core, bool resumed);

    // Returns whether a tensor of the launch holds this byte.
    bool holds(uintptr_t address) const;
    // No tensor of any launch so far lies past this address. That rules out the main stack at once.
    static inline std::atomic<uintptr_t> highest_address{0};

    // Checks and records an access by the current instruction. Returns false if it reads unwritten bytes.
    bool access(Pipes& pipes, const void* address, const Region& region, Access access);

    // The next five functions concern the storage of that access.
    bool is_writable() const { return view_->storage->lines != nullptr; }
    // Passes the access through the L2. Returns the bytes that were not there.
    int64_t pass_l2(const void* address, const Region& region, Access access, bool cached);
    // The position is counted from the start of the storage, so that it is the same in every run.
    uint64_t position_of(const void* address) const {
        return view_->storage->position + (reinterpret_cast<uintptr_t>(address) - view_->range.storage);
    }
    void read_poison(const void* address, int64_t bytes, uint8_t* poison) const;
    void write_poison(const void* address, int64_t bytes, const uint8_t* poison);

    void mark_from_host(const SimulatorRange& range, uintptr_t address, uint64_t bytes, Content content);
    // The gaps' offsets count from `address`.
    std::vector<Gap> gaps(const SimulatorRange& range, uintptr_t address, uint64_t bytes);
    void forget(uintptr_t storage) { storages_.erase(storage); }
    // Returns the first byte in a range of a blank storage that no launch has written, or -1.
    int64_t find_unwritten(uintptr_t storage, uint64_t offset, uint64_t bytes) const;

    L2 l2;
    History history;
    uint64_t bytes_moved[2] = {};  // read and written, in this launch
    uint64_t advances = 0;         // rises whenever a core touches bytes that it has not touched yet

private:
    static constexpr int64_t kLineBytes = 64;

    // Each byte has one bit. `own` belongs to the core run `run`, and `others` to earlier runs of its launch.
    // They only say when the history is worth searching. `padding` counts only where `written` is clear.
    struct Line {
        uint64_t written, padding, own[2], others[2], run;
    };

    struct Storage {
        uint64_t bytes, position;
        bool blank;
        Zeroed<Line> lines;  // null until a launch may write
        Zeroed<L2::Stamp> stamps;
    };

    struct View {
        SimulatorRange range;
        Storage* storage;
    };

    Storage& storage_of(const SimulatorRange& range);
    void select_view(uintptr_t address, int64_t extent, Access access);

    uint64_t run_ = 0, first_run_ = 0, storages_made_ = 0;
    bool resumed_ = false;
    std::map<uintptr_t, Storage> storages_;
    std::vector<View> views_;
    const View* view_ = nullptr;
};

}  // namespace simulator
