#include "local_memory.h"

#include <cstring>

#include "costs.h"
#include "violation.h"

namespace simulator {
namespace {

constexpr const char* kSpaceNames[kSpaces] = {"UB", "L1", "L0A", "L0B", "L0C", "the bias table"};
constexpr size_t kMostBuffers = 64;

int64_t capacity(Space space, int architecture) {
    const bool is_950 = architecture == 3510;
    const int64_t ub =
        (is_950 ? cost::UB_BYTES_3510 : cost::UB_BYTES_2201) + (strict ? 0 : cost::UB_RESERVE_BYTES);
    const int64_t bytes[kSpaces] = {ub,
                                    cost::L1_BYTES,
                                    cost::L0A_BYTES,
                                    cost::L0B_BYTES,
                                    is_950 ? cost::L0C_BYTES_3510 : cost::L0C_BYTES_2201,
                                    is_950 ? cost::BIAS_BYTES_3510 : cost::BIAS_BYTES_2201};
    return bytes[space];
}

// Calls visit(first, last) for each run of blocks.
template <typename Visit>
void each_run(uint64_t address, const Region& region, Visit visit) {
    region.each([&](int64_t offset) {
        const uint64_t start = address + offset;
        visit(start / kBlock, (start + region.bytes + kBlock - 1) / kBlock);
    });
}

}  // namespace

Space space_at(AscendC::TPosition position) {
    constexpr Space kByPosition[] = {kL1, kL0A, kL1, kL0B, kL1, kBias, kL0C, kUB, kUB, kUB};
    if (position == AscendC::TPosition::GM) fail(Fault::kMemory, "a LocalTensor cannot be in device memory");
    return kByPosition[static_cast<int>(position)];
}

int64_t find_poison(const uint8_t* data, int64_t bytes) {
    const uint8_t* poison = poison_of(data);
    uint8_t any = 0;
    for (int64_t i = 0; i < bytes; ++i) any |= poison[i];
    return any ? std::find_if(poison, poison + bytes, [](uint8_t bits) { return bits != 0; }) - poison : -1;
}

LocalMemory::LocalMemory(Pipes& pipes)
    : pipes_(pipes), arena_(zeroed<uint8_t>(kPoisonDistance + kArenaBytes)) {
    forget_tickets();
}

void LocalMemory::start_core(int architecture, Unit unit) {
    architecture_ = architecture;
    unit_ = unit;
    used_.fill(0);
    contested_.clear();
    release_buffers();
}

void LocalMemory::release_buffers() {
    buffers_.clear();
    allocated_.fill(0);
    for (uint32_t space = 0; space < kSpaces; ++space) {
        const uint32_t begin = space * kSpaceSpan,
                       end = begin + capacity(static_cast<Space>(space), architecture_);
        buffers_.push_back({begin, end, AscendC::TPosition::GM, State::kHeld, {}});
    }
}

void LocalMemory::forget_tickets() { tickets_ = zeroed<Ticket>(2 * kPipes * kBlocks); }

// Memory that the core has not used yet holds nothing defined.
void LocalMemory::claim(Space space, int64_t end) {
    if (end > capacity(space, architecture_)) {
        fail(Fault::kMemory, "the buffers need %ld bytes of %s, which holds %ld", end, kSpaceNames[space],
             capacity(space, architecture_));
    }
    if (end <= used_[space]) return;
    std::memset(poison_of(arena_.get() + space * kSpaceSpan + used_[space]), kPoisoned, end - used_[space]);
    used_[space] = end;
}

Local LocalMemory::create(AscendC::TPosition position, uint32_t bytes) {
    const Space space = space_at(position);
    const bool cube = unit_ == Unit::kCube;
    if (strict && cube == (space == kUB))
        fail(Fault::kMemory, "a %s core has no such buffer", cube ? "cube" : "vector");
    if (bytes == 0) fail(Fault::kMemory, "a buffer cannot be empty");
    if (buffers_.size() == kSpaces + kMostBuffers)
        fail(Fault::kMemory, "a kernel can have at most %zu buffers", kMostBuffers);
    const int64_t begin = space * kSpaceSpan + allocated_[space], size = round_up(bytes, kBlock);
    claim(space, allocated_[space] += size);
    buffers_.push_back(
        {static_cast<uint32_t>(begin), static_cast<uint32_t>(begin + size), position, State::kHeld, {}});
    return whole(static_cast<int>(buffers_.size()) - 1);
}

// The chip knows nothing of such a tensor's size. In UB and L1, an access past its end reaches another
// tensor. But the cube may round its operands up.
Local LocalMemory::place(AscendC::TPosition position, uint64_t address, uint64_t bytes) {
    const Space space = space_at(position);
    int64_t end = round_up(address + bytes, kBlock);
    if (space > kL1) end = std::max(end, capacity(space, architecture_));
    claim(space, end);
    return {space * kSpaceSpan + address, static_cast<uint32_t>(space * kSpaceSpan + end), space};
}

Local LocalMemory::whole(int buffer) const { return {buffers_[buffer].begin, buffers_[buffer].end, buffer}; }

void LocalMemory::poison(int buffer) {
    const Local at = whole(buffer);
    std::memset(poison_of(data(at)), kPoisoned, at.end - at.address);
}

Local LocalMemory::locate(uint64_t host_address) const {
    const uint64_t address = host_address - reinterpret_cast<uintptr_t>(arena_.get());
    for (size_t i = buffers_.size(); i-- > (strict ? kSpaces : 0);) {
        if (buffers_[i].begin <= address && address < buffers_[i].end)
            return {address, buffers_[i].end, static_cast<int32_t>(i)};
    }
    fail(Fault::kMemory, "an address is outside every buffer");
}

Space LocalMemory::space_of(const Local& at) const {
    if (static_cast<size_t>(at.buffer) >= buffers_.size()) fail(Fault::kMemory, "a tensor has no buffer");
    return static_cast<Space>(buffers_[at.buffer].begin / kSpaceSpan);
}

LocalMemory::Buffer& LocalMemory::check(const char* role, const Local& at, Space space, const Region& region,
                                        int64_t alignment) {
    if (space_of(at) != space)
        fail(Fault::kMemory, "%s must be in %s, and is in %s", role, kSpaceNames[space],
             kSpaceNames[space_of(at)]);
    Buffer& buffer = buffers_[at.buffer];
    if (buffer.state != State::kHeld)
        flag(Fault::kQueue, "%s is a tensor that is %s", role,
             buffer.state == State::kFree ? "freed" : "still in its queue");
    if (at.address + region.extent() > at.end) {
        fail(Fault::kMemory, "%s is out of range: bytes [%lu, %lu) of a %s buffer of %u", role,
             at.address - buffer.begin, at.address - buffer.begin + region.extent(), kSpaceNames[space],
             at.end - buffer.begin);
    }
    if (at.address & (alignment - 1)) {
        fail(Fault::kMemory, "%s is misaligned: %s address %lu is no multiple of %ld", role,
             kSpaceNames[space], at.address % kSpaceSpan, alignment);
    }
    return buffer;
}

// Returns whether this reads a contested block. Either kind of access settles it.
bool LocalMemory::contest(uint64_t address, const Region& region, Access access) {
    bool found = false;
    each_run(address, region, [&](uint64_t first, uint64_t last) {
        for (; first < last; ++first) {
            found |= contested_[first];
            contested_[first] = false;
        }
    });
    return found && access == kRead;
}

void LocalMemory::order(const char* role, Buffer& buffer, uint64_t address, const Region& region,
                        Access access, bool self_ordered) {
    const pipe_t current = pipes_.current();
    self_ordered |= !strict && current == PIPE_MTE1;  // as Huawei's example of Fill relies on
    if (!contested_.empty() && contest(address, region, access))
        flag(Fault::kOrder, "missing synchronisation: two loads that may end in either order wrote %s", role);
    for (int earlier = access == kWrite ? kRead : kWrite; earlier <= kWrite; ++earlier) {
        for (int pipe = PIPE_S + 1; pipe < kPipes; ++pipe) {
            Ticket finished = pipes_.finished(pipe);
            if (current == PIPE_S) finished = std::max(finished, pipes_.stalled_for(pipe));
            if (buffer.latest[earlier][pipe] <= finished || (pipe == current && self_ordered)) continue;
            const Ticket* touched = tickets(earlier, pipe);
            bool unordered = false;
            each_run(address, region, [&](uint64_t first, uint64_t last) {
                // The pieces of one instruction do not race with each other.
                for (; first < last; ++first)
                    unordered |= (touched[first] > finished) & (touched[first] != pipes_.ticket());
            });
            if (!unordered) continue;
            if (!strict && current == PIPE_MTE2 && pipe == PIPE_MTE2) {
                // Two unordered loads do no harm unless something reads the result.
                contested_.resize(kBlocks);
                each_run(address, region, [&](uint64_t first, uint64_t last) {
                    for (; first < last; ++first) contested_[first] = touched[first] > finished;
                });
            } else if (current != PIPE_S) {
                flag(Fault::kOrder, "missing synchronisation: %s %s %s, which %s may still be %s",
                     pipe_name(current), access == kWrite ? "writes" : "reads", role, pipe_name(pipe),
                     earlier == kWrite ? "writing" : "reading");
            } else {
                pipes_.stall_scalar(pipe);
            }
        }
    }
    if (current == PIPE_S) return;
    const Ticket ticket = buffer.latest[access][current] = pipes_.ticket();
    Ticket* touched = tickets(access, current);
    each_run(address, region,
             [&](uint64_t first, uint64_t last) { std::fill(touched + first, touched + last, ticket); });
}

uint8_t* LocalMemory::access(const char* role, const Local& at, Space space, const Region& region,
                             Access access, int64_t alignment) {
    // The compiler or the hardware orders vector instructions among themselves.
    order(role, check(role, at, space, region, alignment), at.address, region.merged(), access,
          pipes_.current() == PIPE_V);
    return data(at);
}

uint8_t* LocalMemory::accumulate(const char* role, const Local& at, Space space, const Region& region,
                                 int64_t alignment) {
    order(role, check(role, at, space, region, alignment), at.address, region.merged(), kWrite, true);
    return data(at);
}

}  // namespace simulator
