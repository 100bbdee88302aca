// Buffers, queues and the synchronisation of one core's pipes.
#pragma once

#include "api/tensor.h"

namespace AscendC {

inline int64_t GetBlockIdx() { return simulator::core_index(); }
inline int64_t GetBlockNum() { return simulator::core_count(); }

template <HardEvent event>
void SetFlag(int32_t id) {
    simulator::set_flag(event, id);
}

template <HardEvent event>
void WaitFlag(int32_t id) {
    simulator::wait_flag(event, id);
}

template <pipe_t pipe>
void PipeBarrier() {
    static_assert(pipe != PIPE_S, "the scalar pipe has no barrier");
    simulator::pipe_barrier(pipe);
}

// Data passes through a queue on its way into `position`, or out of it to device memory.
template <TPosition position, int32_t depth>
class TQue {
public:
    template <typename T>
    LocalTensor<T> AllocTensor() {
        return LocalTensor<T>(simulator::allocate_tensor(queue_));
    }

    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor) {
        simulator::enqueue_tensor(queue_, tensor.place_);
        return true;
    }

    template <typename T>
    LocalTensor<T> DeQue() {
        return LocalTensor<T>(simulator::dequeue_tensor(queue_));
    }

    template <typename T>
    void FreeTensor(LocalTensor<T>& tensor) {
        simulator::free_tensor(queue_, tensor.place_);
    }

private:
    friend class TPipe;
    int queue_ = -1;
};

template <TPosition position = TPosition::VECCALC>
class TBuf {
public:
    template <typename T>
    LocalTensor<T> Get() {
        return LocalTensor<T>(place_);
    }

private:
    friend class TPipe;
    simulator::Local place_;
};

class TPipe {
public:
    TPipe() { simulator::open_pipe(); }
    TPipe(const TPipe&) = delete;
    ~TPipe() { simulator::close_pipe(); }

    template <TPosition position, int32_t depth>
    bool InitBuffer(TQue<position, depth>& queue, uint8_t buffers, uint32_t bytes) {
        queue.queue_ = simulator::create_queue(position, depth, buffers, bytes);
        return true;
    }

    template <TPosition position>
    bool InitBuffer(TBuf<position>& buffer, uint32_t bytes) {
        buffer.place_ = simulator::create_buffer(position, bytes);
        return true;
    }

    TEventID FetchEventID(HardEvent event) { return static_cast<TEventID>(simulator::fetch_event(event)); }
};

}  // namespace AscendC
