#include "global_memory.h"

#include "violation.h"

namespace simulator {

GlobalMemory::Storage& GlobalMemory::storage_of(const SimulatorRange& range) {
    Storage& storage = storages_[range.storage];
    if (!storage.stamps) {
        // An odd multiple keeps equal offsets of different storages apart in a cache.
        const uint64_t position = ++storages_made_ * ((uint64_t{1} << 44) + 85 * 512);
        storage = {range.storage_bytes, position, range.blank, nullptr,
                   zeroed<L2::Stamp>(range.storage_bytes / L2::kGranule + 1)};
    }
    if (!storage.lines && (range.writable || storage.blank))
        storage.lines = zeroed<Line>(storage.bytes / kLineBytes + 1);
    return storage;
}

void GlobalMemory::start_launch(const SimulatorRange* views, size_t count) {
    views_.clear();
    for (const SimulatorRange* view = views; view < views + count; ++view) {
        views_.push_back({*view, &storage_of(*view)});
        const uintptr_t end = view->begin + view->bytes;
        for (uintptr_t seen = highest_address; seen < end;) highest_address.compare_exchange_weak(seen, end);
    }
    history.start_launch();
    first_run_ = run_ + 1;
    bytes_moved[kRead] = bytes_moved[kWrite] = 0;
}

bool GlobalMemory::holds(uintptr_t address) const {
    for (const View& view : views_) {
        if (address - view.range.begin < view.range.bytes) return true;
    }
    return false;
}

void GlobalMemory::select_core(size_t core, bool resumed) {
    ++run_;
    advances += !resumed;
    resumed_ = resumed;
    history.select_core(core);
}

void GlobalMemory::select_view(uintptr_t address, int64_t extent, Access access) {
    const View* nearest = nullptr;
    for (const View& view : views_) {
        const uint64_t offset = address - view.range.begin;
        if (offset > view.range.bytes) continue;
        if (offset + extent <= view.range.bytes && (access == kRead || view.range.writable)) {
            view_ = &view;
            return;
        }
        nearest = &view;
    }
    const char* verb = access == kRead ? "reads" : "writes";
    if (!nearest)
        fail(Fault::kMemory, "it %s device memory out of range: outside every tensor of the launch", verb);
    const uint64_t offset = address - nearest->range.begin;
    if (offset + extent <= nearest->range.bytes) fail(Fault::kMemory, "it writes to a read-only tensor");
    fail(Fault::kMemory, "it %s device memory out of range: bytes [%lu, %lu) of a tensor of %lu", verb,
         offset, offset + extent, nearest->range.bytes);
}

bool GlobalMemory::access(Pipes& pipes, const void* pointer, const Region& pieces, Access access) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    select_view(address, pieces.extent(), access);
    Line* lines = view_->storage->lines.get();
    if (!lines) return true;

    const Region region = pieces.merged();
    const uint64_t start = address - view_->range.storage;
    const uint64_t changing = access != kRead ? ~uint64_t{0} : 0, defining = access == kWrite ? changing : 0;
    const int kind = access != kRead;
    uint64_t unwritten = 0, own_conflicts = 0, untouched = 0, shared_byte = UINT64_MAX;
    region.each([&](int64_t offset) {
        each_line(start + offset, start + offset + region.bytes, [&](uint64_t index, uint64_t bits) {
            Line& line = lines[index];
            if (line.run != run_) {
                for (int each : {kRead, kWrite}) {
                    line.others[each] = line.run >= first_run_ ? line.others[each] | line.own[each] : 0;
                    line.own[each] = 0;
                }
                line.run = run_;
            }
            if (const uint64_t shared = bits & (line.others[kWrite] | (line.others[kRead] & changing)))
                shared_byte = std::min(shared_byte, index * kLineBytes + __builtin_ctzll(shared));
            own_conflicts |= bits & (line.own[kWrite] | (line.own[kRead] & changing));
            untouched |= bits & ~(line.own[kind] | (resumed_ ? line.others[kind] : 0));
            line.own[kind] |= bits;
            line.written |= bits & defining;
            unwritten |= bits & ~line.written;
        });
    });
    advances += untouched != 0;
    const bool shared = shared_byte != UINT64_MAX;
    if (shared)
        history.check_races(pipes, address, region, access,
                            view_->range.storage + shared_byte - view_->range.begin);
    if (own_conflicts || (shared && resumed_)) history.check_order(pipes, address, region, access);
    history.record(pipes, view_->range.storage, address, region, access);
    return !unwritten || !view_->storage->blank;
}

int64_t GlobalMemory::pass_l2(const void* address, const Region& pieces, Access access, bool cached) {
    const Region region = pieces.merged();
    const uint64_t start = reinterpret_cast<uintptr_t>(address) - view_->range.storage;
    L2::Stamp* stamps = view_->storage->stamps.get();
    int64_t absent = 0;
    region.each([&](int64_t offset) {
        absent += l2.touch(stamps + (start + offset) / L2::kGranule,
                           stamps + (start + offset + region.bytes - 1) / L2::kGranule, access, cached);
    });
    return absent * L2::kGranule;
}

void GlobalMemory::write_poison(const void* address, int64_t bytes, const uint8_t* poison) {
    const uint64_t start = reinterpret_cast<uintptr_t>(address) - view_->range.storage;
    for (int64_t i = 0; i < bytes; ++i) {
        if (!poison[i]) continue;
        Line& line = view_->storage->lines[(start + i) / kLineBytes];
        const uint64_t bit = uint64_t{1} << (start + i) % kLineBytes;
        const bool follows_data = !poison[i - i % kBlock];
        line.written &= ~bit;
        line.padding = follows_data ? line.padding | bit : line.padding & ~bit;
    }
}

void GlobalMemory::mark_from_host(const SimulatorRange& range, uintptr_t address, uint64_t bytes,
                                  Content content) {
    Line* lines = storage_of(range).lines.get();
    const uint64_t start = address - range.storage;
    each_line(start, start + bytes, [&](uint64_t index, uint64_t bits) {
        Line& line = lines[index];
        line.written = content == Content::kData ? line.written | bits : line.written & ~bits;
        line.padding = content == Content::kPadding ? line.padding | bits : line.padding & ~bits;
    });
}

std::vector<Gap> GlobalMemory::gaps(const SimulatorRange& range, uintptr_t address, uint64_t bytes) {
    const Line* lines = storage_of(range).lines.get();
    const uint64_t start = address - range.storage;
    std::vector<Gap> found;
    each_line(start, start + bytes, [&](uint64_t line, uint64_t bits) {
        for (bits &= ~lines[line].written; bits; bits &= bits - 1) {
            const int bit = __builtin_ctzll(bits);
            const Gap next{line * kLineBytes + bit - start, 1,
                           lines[line].padding >> bit & 1 ? Content::kPadding : Content::kNothing};
            const bool goes_on = !found.empty() && found.back().content == next.content &&
                                 found.back().offset + found.back().bytes == next.offset;
            if (goes_on) {
                ++found.back().bytes;
            } else {
                found.push_back(next);
            }
        }
    });
    return found;
}

void GlobalMemory::read_poison(const void* address, int64_t bytes, uint8_t* poison) const {
    const uint64_t start = reinterpret_cast<uintptr_t>(address) - view_->range.storage;
    for (uint64_t at = start; at < start + bytes; ++at) {
        *poison++ = view_->storage->lines[at / kLineBytes].written >> at % kLineBytes & 1 ? 0 : 0xff;
    }
}

int64_t GlobalMemory::find_unwritten(uintptr_t address, uint64_t offset, uint64_t bytes) const {
    const auto found = storages_.find(address);
    if (found == storages_.end()) return offset;
    const Storage& storage = found->second;
    int64_t first = -1;
    each_line(offset, offset + bytes, [&](uint64_t line, uint64_t bits) {
        bits &= ~storage.lines[line].written;
        if (bits && first < 0) first = line * kLineBytes + __builtin_ctzll(bits);
    });
    return first;
}

}  // namespace simulator
