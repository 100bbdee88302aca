#include "global_memory.h"

#include "violation.h"

namespace simulator {
namespace {

// Calls visit(line, bits) for the bytes [begin, end), 64 to a line.
template <typename Visit>
void each_line(uint64_t begin, uint64_t end, Visit visit) {
    const uint64_t last = (end - 1) / 64;
    uint64_t bits = ~uint64_t{0} << begin % 64;
    for (uint64_t line = begin / 64; line < last; ++line, bits = ~uint64_t{0}) visit(line, bits);
    visit(last, bits & ~uint64_t{0} >> (63 - (end - 1) % 64));
}

bool overlaps(int64_t begin, int64_t end, const Region& region) {
    for (int64_t row = 0; row < region.rows; ++row, begin -= region.row_pitch, end -= region.row_pitch) {
        // The first piece that ends after `begin`.
        const int64_t piece =
            begin < region.bytes ? 0 : (begin - region.bytes) / std::max<int64_t>(region.piece_pitch, 1) + 1;
        const int64_t start = piece * region.piece_pitch;
        if (piece < region.pieces && start < end && begin < start + region.bytes) return true;
    }
    return false;
}

}  // namespace

void GlobalMemory::start_launch(const SimulatorRange* views, size_t count) {
    views_.clear();
    for (const SimulatorRange* view = views; view < views + count; ++view) {
        Storage& storage = storages_[view->storage];
        if (!storage.fetched_at) {
            // An odd multiple keeps equal offsets of different storages apart in a cache.
            const uint64_t first_granule = storages_.size() * ((uint64_t{1} << 40) + 85);
            storage = {view->storage_bytes, first_granule, view->blank, nullptr,
                       zeroed<uint64_t>(view->storage_bytes / cost::SMALLEST_PIECE + 1)};
        }
        if (!storage.lines && (view->writable || storage.blank))
            storage.lines = zeroed<Line>(storage.bytes / kLineBytes + 1);
        views_.push_back({*view, &storage});
    }
    first_run_ = run_ + 1;
    bytes_moved[kRead] = bytes_moved[kWrite] = 0;
}

void GlobalMemory::start_core() {
    ++run_;
    for (auto& by_pipe : records_) {
        for (auto& records : by_pipe) records.clear();
    }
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
    const char* verb = access == kWrite ? "writes" : "reads";
    if (!nearest) fail("it %s device memory out of range: outside every tensor of the launch", verb);
    const uint64_t offset = address - nearest->range.begin;
    if (offset + extent <= nearest->range.bytes) fail("it writes to a read-only tensor");
    fail("it %s device memory out of range: bytes [%lu, %lu) of a tensor of %lu", verb, offset,
         offset + extent, nearest->range.bytes);
}

bool GlobalMemory::access(const Pipes& pipes, const void* pointer, const Region& pieces, Access access) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    select_view(address, pieces.extent(), access);
    Line* lines = view_->storage->lines.get();
    if (!lines) return true;

    const Region region = pieces.merged();
    const uint64_t start = address - view_->range.storage;
    const uint64_t writing = access == kWrite ? ~uint64_t{0} : 0;
    uint64_t unwritten = 0, own_conflicts = 0;
    region.each([&](int64_t offset) {
        each_line(start + offset, start + offset + region.bytes, [&](uint64_t index, uint64_t bits) {
            Line& line = lines[index];
            if (line.run != run_) {
                for (int kind : {kRead, kWrite}) {
                    line.others[kind] = line.run >= first_run_ ? line.others[kind] | line.own[kind] : 0;
                    line.own[kind] = 0;
                }
                line.run = run_;
            }
            if (const uint64_t raced = bits & (line.others[kWrite] | (line.others[kRead] & writing))) {
                fail("race between cores: it %s byte %lu of a tensor, which another core of this launch %s",
                     writing ? "writes" : "reads",
                     view_->range.storage + index * kLineBytes + __builtin_ctzll(raced) - view_->range.begin,
                     raced & line.others[kWrite] ? "writes" : "reads");
            }
            own_conflicts |= bits & (line.own[kWrite] | (line.own[kRead] & writing));
            line.own[access] |= bits;
            line.written |= bits & writing;
            unwritten |= bits & ~line.written;
        });
    });
    if (own_conflicts) check_order(pipes, address, region, access);
    // A scalar read is over before the next instruction is issued.
    if (pipes.current() != PIPE_S)
        records_[access][pipes.current()].push_back({address, region, pipes.ticket()});
    return !unwritten || !view_->storage->blank;
}

void GlobalMemory::check_order(const Pipes& pipes, uintptr_t address, const Region& region,
                               Access access) const {
    for (int earlier = access == kWrite ? kRead : kWrite; earlier <= kWrite; ++earlier) {
        for (int pipe = 0; pipe < kPipes; ++pipe) {
            if (pipe == PIPE_V && pipes.current() == PIPE_V) continue;
            const auto& records = records_[earlier][pipe];
            for (auto record = records.rbegin();
                 record != records.rend() && record->ticket > pipes.finished(pipe); ++record) {
                const auto distance = static_cast<int64_t>(address - record->address);
                if (distance >= record->region.extent() || -distance >= region.extent()) continue;
                region.each([&](int64_t offset) {
                    if (!overlaps(distance + offset, distance + offset + region.bytes, record->region))
                        return;
                    fail("missing synchronisation: %s %s device memory that %s may still be %s",
                         pipe_name(pipes.current()), access == kWrite ? "writes" : "reads", pipe_name(pipe),
                         earlier == kWrite ? "writing" : "reading");
                });
            }
        }
    }
}

// The L2 is first in, first out, and starts each call empty. Every written byte goes on to memory.
Traffic GlobalMemory::charge(const void* address, const Region& pieces, Access access) {
    const int64_t count = pieces.rows * pieces.pieces;
    bytes_moved[access] += count * pieces.bytes;
    const Region region = pieces.merged();
    const uint64_t start = reinterpret_cast<uintptr_t>(address) - view_->range.storage,
                   before = granules_fetched_;
    uint64_t* fetched_at = view_->storage->fetched_at.get();
    region.each([&](int64_t offset) {
        const uint64_t last = (start + offset + region.bytes - 1) / cost::SMALLEST_PIECE;
        for (uint64_t granule = (start + offset) / cost::SMALLEST_PIECE; granule <= last; ++granule) {
            if (granules_fetched_ - fetched_at[granule] >= l2_granules_)
                fetched_at[granule] = ++granules_fetched_;
        }
    });
    const auto missed = static_cast<int64_t>(granules_fetched_ - before) * cost::SMALLEST_PIECE;
    return {count * std::max<int64_t>(pieces.bytes, cost::SMALLEST_PIECE),
            access == kWrite ? count * pieces.bytes : missed};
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
