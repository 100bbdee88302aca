// The cost of a copy to or from device memory.
#include "core.h"

namespace simulator {
namespace {

// Returns how many cores, this one included, make this load at about the same moment.
uint32_t simultaneous_readers(Core& core, uint64_t position) {
    auto& nth_load = core.launch->nth_load;
    if (core.loads == nth_load.size()) nth_load.emplace_back();
    auto& [last_position, readers] = nth_load[core.loads++];
    readers = last_position == position ? std::min(readers + 1, core.launch->active_cores) : 1;
    last_position = position;
    // The two vector cores of a 950's AI core count as one.
    return core.is_950() && core.identity.unit == Unit::kVector ? (readers + 1) / 2 : readers;
}

}  // namespace

void Core::transfer(Global at, const Region& region, Access access, double cycles_per_piece) {
    const bool reads = access == kRead;
    const int64_t pieces = region.rows * region.pieces,
                  line = is_950() ? cost::LINE_BYTES_3510 : cost::LINE_BYTES_2201;
    const uint64_t position = global->position_of(at.address);
    global->bytes_moved[!reads] += pieces * region.bytes;

    // A piece that crosses from one line into the next costs all the lines that it touches.
    const int64_t least = at.cached  ? cost::SMALLEST_PIECE
                          : is_950() ? line
                                     : cost::SMALLEST_UNCACHED_PIECE_2201;
    int64_t lines = 0, bytes = 0;
    region.each([&](int64_t offset) {
        const int64_t touched = ceil_div((position + offset) % line + region.bytes, line);
        lines += touched;
        bytes += touched > 1 ? touched * line : std::max(region.bytes, least);
    });

    const double absent = global->pass_l2(at.address, region, reads ? kRead : kWrite, at.cached);
    const double absent_share = std::min(1.0, absent / (pieces * region.bytes));
    Traffic traffic{static_cast<double>(bytes)};
    // Short pieces that lie close together share their granules.
    if (reads || !at.cached)
        traffic.fetched = region.bytes < L2::kGranule && at.cached ? absent : absent_share * bytes;
    if (at.cached) traffic.evicted = absent * global->l2.written_share();
    traffic.least_cycles =
        std::max(by_chip(cost::SMALL_COPY_2201, cost::SMALL_COPY_3510), pieces * cycles_per_piece);
    if (reads) {
        const double turn = by_chip(cost::SAME_LINE_2201, cost::SAME_LINE_3510);
        traffic.least_cycles =
            std::max(traffic.least_cycles, lines * turn * simultaneous_readers(*this, position));
    }
    timeline.transfer(pipes.current(), instruction, traffic);
}

}  // namespace simulator
