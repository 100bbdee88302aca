#include "history.h"

#include "violation.h"

namespace simulator {
namespace {

// Looking for a race is slow, and more than this many reports from one launch would not help.
constexpr int kMostRaces = 64;

bool meets(int64_t begin, int64_t end, const Region& region) {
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

void merge(Knowledge& into, const Knowledge& from) {
    for (const auto& [core, clock] : from) {
        Clock& known = into[core];
        for (int pipe = 0; pipe < kPipes; ++pipe) known[pipe] = std::max(known[pipe], clock[pipe]);
    }
}

bool History::Record::overlaps(uintptr_t other_address, const Region& other) const {
    const auto distance = static_cast<int64_t>(other_address - address);
    if (distance >= region.extent() || -distance >= other.extent()) return false;
    bool met = false;
    other.each([&](int64_t at) { met = met || meets(distance + at, distance + at + other.bytes, region); });
    return met;
}

void History::start_launch() {
    cores_.clear();
    races_ = 0;
}

size_t History::add_core() {
    cores_.emplace_back();
    return cores_.size() - 1;
}

Knowledge History::signal(const Pipes& pipes, pipe_t pipe) {
    Knowledge knowledge = cores_[core_].known;
    knowledge[core_] = pipes.ended_before(pipe);
    cores_[core_].last_signal = pipes.ticket();
    return knowledge;
}

void History::record(const Pipes& pipes, uintptr_t storage, uintptr_t address, const Region& region,
                     Access access) {
    CoreHistory& core = cores_[core_];
    const pipe_t pipe = pipes.current();
    std::vector<Record>& records = core.records[access][pipe];
    // Scalars and SIMT threads come an element at a time. A record spans all of those in one storage.
    const Ticket since = pipe == PIPE_V ? pipes.ticket() - 1 : core.last_signal;
    auto last = records.rbegin();
    while (pipe <= PIPE_V && last != records.rend() && last->ticket > since && last->storage != storage)
        ++last;
    if (pipe <= PIPE_V && last != records.rend() && last->ticket > since) {
        const uintptr_t end = std::max(last->address + last->region.bytes, address + region.bytes);
        last->address = std::min(last->address, address);
        last->region.bytes = end - last->address;
    } else {
        records.push_back({storage, address, region, pipes.ticket()});
    }
    // Another core may be waiting to read this value.
    if (pipe == PIPE_S && access == kWrite) {
        const Ticket unchanged = core.last_signal;
        core.at_last_scalar_write = signal(pipes, PIPE_S);
        core.last_signal = unchanged;
    }
}

void History::check_order(Pipes& pipes, uintptr_t address, const Region& region, Access access) const {
    const pipe_t current = pipes.current();
    for (int earlier = 0; earlier < kAccesses; ++earlier) {
        for (int pipe = PIPE_S + 1; pipe < kPipes && conflict(earlier, access); ++pipe) {
            if (pipe == PIPE_V && current == PIPE_V) continue;
            const auto& records = cores_[core_].records[earlier][pipe];
            const Ticket finished =
                std::max(pipes.finished(pipe), current == PIPE_S && !strict ? pipes.stalled_for(pipe) : 0);
            for (auto record = records.rbegin(); record != records.rend() && record->ticket > finished;
                 ++record) {
                if (!record->overlaps(address, region)) continue;
                // The compiler orders GetValue, but not the plain pointer of ReadGmByPassDCache.
                if (current == PIPE_S && !strict) {
                    pipes.stall_scalar(pipe);
                    break;
                }
                return flag(Fault::kOrder,
                            "missing synchronisation: %s %s device memory that %s may still be %s",
                            pipe_name(current), verb(access), pipe_name(pipe),
                            earlier == kRead ? "reading" : "writing");
            }
        }
    }
}

void History::check_races(const Pipes& pipes, uintptr_t address, const Region& region, Access access,
                          uint64_t byte) {
    Knowledge& known = cores_[core_].known;
    for (size_t other = 0; other < cores_.size() && races_ < kMostRaces; ++other) {
        const auto found = known.find(other);
        const Clock finished = found == known.end() ? Clock{} : found->second;
        for (int earlier = kAccesses - 1; earlier >= 0 && other != core_; --earlier) {
            for (int pipe = 0; pipe < kPipes && conflict(earlier, access); ++pipe) {
                const auto& records = cores_[other].records[earlier][pipe];
                for (auto record = records.rbegin();
                     record != records.rend() && record->ticket > finished[pipe]; ++record) {
                    if (!record->overlaps(address, region)) continue;
                    // One scalar unit reading what another writes is how cores signal through memory.
                    if (pipe == PIPE_S && pipes.current() == PIPE_S && earlier != access) {
                        if (access == kRead) merge(known, cores_[other].at_last_scalar_write);
                        break;
                    }
                    ++races_;
                    return flag(Fault::kRace,
                                "race between cores: it %s byte %lu of a tensor, which another core of this "
                                "launch %s",
                                verb(access), byte, verb(earlier));
                }
            }
        }
    }
}

}  // namespace simulator
