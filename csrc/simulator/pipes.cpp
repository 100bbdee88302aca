#include "pipes.h"

#include <algorithm>

#include "violation.h"

namespace simulator {
namespace {

using AscendC::HardEvent;

constexpr unsigned kVectorPipes = 1 << PIPE_S | 1 << PIPE_V | 1 << PIPE_MTE2 | 1 << PIPE_MTE3;
constexpr unsigned kCubePipes =
    1 << PIPE_S | 1 << PIPE_M | 1 << PIPE_MTE1 | 1 << PIPE_MTE2 | 1 << PIPE_MTE3 | 1 << PIPE_FIX;

int index(HardEvent event) { return static_cast<int>(event); }
int source(HardEvent event) { return index(event) / 8; }
int target(HardEvent event) { return index(event) % 8; }

void refuse_flag(Fault kind, HardEvent event, int id, const char* fault) {
    flag(kind, "flag %s_%s %d %s", pipe_name(source(event)), pipe_name(target(event)), id, fault);
}

}  // namespace

const char* pipe_name(int pipe) {
    static constexpr const char* kNames[kPipes] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX"};
    return kNames[pipe];
}

void Pipes::start_core(Unit unit) {
    present_ = unit == Unit::kCube ? kCubePipes : kVectorPipes;
    issued_.fill(ticket_);
    stalled_for_ = issued_;
    finished_.fill(issued_);
    raised_.fill(0);
    before_vector_barrier_ = 0;
    allocated_.fill(0);
}

void Pipes::reserve_ids_for_tpipe() {
    allocated_.fill(0);
    allocated_[index(HardEvent::M_MTE1)] = 0b111;
}

void Pipes::finish_core() const {
    for (int event = 0; event < kEvents; ++event) {
        if (!raised_[event]) continue;
        refuse_flag(Fault::kOrder, static_cast<HardEvent>(event), __builtin_ctz(raised_[event]),
                    "is set and never waited for");
    }
}

void Pipes::refuse(int pipe) const {
    fail(Fault::kInstruction, "a %s core has no %s pipe", present_ == kCubePipes ? "cube" : "vector",
         pipe_name(pipe));
}

void Pipes::refuse_missing_barrier() {
    fail(Fault::kOrder,
         "missing synchronisation: Gather and TransDataTo5HD need PipeBarrier<PIPE_V> before and after");
}

// AscendC drops the flags of the other kind of core.
bool Pipes::takes(HardEvent event, int id) const {
    for (int pipe : {source(event), target(event)}) {
        if (present_ >> pipe & 1) continue;
        if (strict) refuse(pipe);
        return false;
    }
    require_range("the event id", id, 0, kIds - 1);
    return true;
}

Clock Pipes::ended_before(int pipe) const {
    Clock clock = finished_[pipe];
    clock[pipe] = issued_[pipe];
    clock[PIPE_S] = issued_[PIPE_S];
    return clock;
}

void Pipes::follow(pipe_t pipe, pipe_t earlier) {
    learn(pipe, ended_before(earlier));
    timeline_.wait(pipe, timeline_.signal(earlier));
}

// The scalar unit issues for all pipes, so what it has waited for holds for each of them.
void Pipes::learn(int pipe, const Clock& clock) {
    for (int learner = 0; learner < kPipes; ++learner) {
        if (learner != pipe && pipe != PIPE_S) continue;
        for (int other = 0; other < kPipes; ++other) {
            finished_[learner][other] = std::max(finished_[learner][other], clock[other]);
        }
    }
}

void Pipes::stall_scalar(int pipe) {
    stalled_for_[pipe] = issued_[pipe];
    timeline_.wait(PIPE_S, timeline_.signal(pipe));
}

void Pipes::set(HardEvent event, int id) {
    if (!takes(event, id)) return;
    if (raised_[index(event)] >> id & 1)
        refuse_flag(Fault::kOrder, event, id, "is set twice with no wait between");
    raised_[index(event)] |= 1 << id;
    flags_[index(event)][id] = {ended_before(source(event)), timeline_.signal(source(event))};
}

void Pipes::wait(HardEvent event, int id) {
    if (!takes(event, id)) return;
    if (!(raised_[index(event)] >> id & 1)) {
        refuse_flag(Fault::kHang, event, id, "is waited for and was not set: the core would hang");
        set(event, id);
    }
    raised_[index(event)] &= ~(1 << id);
    const Flag& flag = flags_[index(event)][id];
    learn(target(event), flag.finished);
    timeline_.wait(target(event), flag.time);
}

void Pipes::barrier(pipe_t pipe) {
    if (pipe == PIPE_ALL) {
        learn(PIPE_S, issued_);
        timeline_.drain();
        return;
    }
    if (strict && !(present_ >> pipe & 1)) refuse(pipe);
    finished_[pipe][pipe] = issued_[pipe];
    timeline_.drain(pipe);
}

int Pipes::free_id(HardEvent event) const {
    const int id = __builtin_ctz(~unsigned{allocated_[index(event)]});
    if (id == kIds)
        fail(Fault::kQueue, "flag %s_%s 8 is needed, but an event has only 8 ids", pipe_name(source(event)),
             pipe_name(target(event)));
    return id;
}

int Pipes::allocate_id(HardEvent event) {
    const int id = free_id(event);
    allocated_[index(event)] |= 1 << id;
    return id;
}

void Pipes::release_id(HardEvent event, int id) { allocated_[index(event)] &= ~(1 << id); }

}  // namespace simulator
