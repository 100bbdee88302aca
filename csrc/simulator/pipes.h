// The order between the pipes of one core. Instructions execute in program order, and each takes a rising
// ticket; a vector clock per pipe holds the latest ticket of every pipe that flags guarantee to be finished.
#pragma once

#include <array>
#include <cstdint>

#include "api/runtime.h"
#include "timeline.h"

namespace simulator {

using Ticket = uint32_t;
using Clock = std::array<Ticket, kPipes>;

const char* pipe_name(int pipe);

class Pipes {
public:
    explicit Pipes(Timeline& timeline) : timeline_(timeline) {}

    // Everything that came before counts as finished, so records of earlier cores need no clearing.
    void start_core(Unit unit);
    void finish_core() const;
    void restart_tickets() { ticket_ = 0; }

    void issue(pipe_t pipe) {
        if (!(present_ >> pipe & 1)) refuse(pipe);
        if (pipe == PIPE_V && finished_[PIPE_V][PIPE_V] < before_vector_barrier_) refuse_missing_barrier();
        current_ = pipe;
        issued_[pipe] = ++ticket_;
    }

    // The next vector instruction must not start before the last one has ended.
    void demand_vector_barrier() { before_vector_barrier_ = issued_[PIPE_V]; }
    // The hardware starts the next instruction of `pipe` only as the last one of `earlier` ends.
    void follow(pipe_t pipe, pipe_t earlier);

    pipe_t current() const { return current_; }
    Ticket ticket() const { return ticket_; }
    // Returns the latest instruction of `pipe` that is sure to end before the current one starts.
    Ticket finished(int pipe) const { return finished_[current_][pipe]; }
    // Returns, for each pipe, the latest instruction that is sure to end before a flag that `pipe` sets now.
    Clock ended_before(int pipe) const;

    // The wait that the compiler puts before a scalar access. It takes time, but no other pipe may rely on
    // it.
    void stall_scalar(int pipe);
    Ticket stalled_for(int pipe) const { return stalled_for_[pipe]; }

    void set(AscendC::HardEvent event, int id);
    void wait(AscendC::HardEvent event, int id);
    void barrier(pipe_t pipe);
    void learn(int pipe, const Clock& clock);

    void reserve_ids_for_tpipe();
    int free_id(AscendC::HardEvent event) const;
    int allocate_id(AscendC::HardEvent event);
    void release_id(AscendC::HardEvent event, int id);

private:
    static constexpr int kEvents = 64, kIds = 8;

    struct Flag {
        Clock finished;
        double time;
    };

    [[noreturn]] void refuse(int pipe) const;
    [[noreturn]] static void refuse_missing_barrier();
    bool takes(AscendC::HardEvent event, int id) const;

    Timeline& timeline_;
    unsigned present_ = 0;
    pipe_t current_ = PIPE_S;
    Ticket ticket_ = 0, before_vector_barrier_ = 0;
    Clock issued_{}, stalled_for_{};
    std::array<Clock, kPipes> finished_{};
    std::array<uint8_t, kEvents> raised_{}, allocated_{};
    Flag flags_[kEvents][kIds];
};

}  // namespace simulator
