// Buffers, queues and the synchronisation of one core's pipes.
#pragma once

#include "api/tensor.h"

namespace AscendC {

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

// Data passes through a queue on its way between two positions.
template <TPosition from, TPosition to, int32_t depth>
class TQueBind {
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

// A TQue's data is on the way into `position`, or out of it to device memory.
template <TPosition position, int32_t depth>
class TQue : public TQueBind<position, position, depth> {};

template <TPosition position = TPosition::VECCALC>
class TBuf {
public:
    template <typename T>
    LocalTensor<T> Get() {
        return LocalTensor<T>(place_);
    }

    template <typename T>
    LocalTensor<T> Get(uint32_t elements) {
        return GetWithOffset<T>(elements, 0);
    }

    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t elements, uint32_t offset_bytes) {
        LocalTensor<T> tensor({place_.address + offset_bytes, place_.end, place_.buffer});
        tensor.SetSize(elements);
        return tensor;
    }

private:
    friend class TPipe;
    simulator::Local place_;
};

class TPipe {
public:
    TPipe() { simulator::open_pipe(this); }
    TPipe(const TPipe&) = delete;
    ~TPipe() { simulator::close_pipe(); }

    void Reset() { simulator::reset_pipe(); }

    void Destroy() {
        simulator::reset_pipe();
        simulator::close_pipe();
    }

    template <TPosition from, TPosition to, int32_t depth>
    bool InitBuffer(TQueBind<from, to, depth>& queue, uint8_t buffers, uint32_t bytes) {
        queue.queue_ = simulator::create_queue(from, to, depth, buffers, bytes);
        return true;
    }

    template <TPosition position>
    bool InitBuffer(TBuf<position>& buffer, uint32_t bytes) {
        buffer.place_ = simulator::create_buffer(position, bytes);
        return true;
    }

    TEventID FetchEventID(HardEvent event) {
        return static_cast<TEventID>(simulator::fetch_event(event, false));
    }

    template <HardEvent event>
    TEventID AllocEventID() {
        return static_cast<TEventID>(simulator::fetch_event(event, true));
    }

    template <HardEvent event>
    void ReleaseEventID(TEventID id) {
        simulator::release_event(event, id);
    }
};

inline TPipe* GetTPipePtr() { return static_cast<TPipe*>(simulator::current_pipe()); }

}  // namespace AscendC

using AscendC::GetTPipePtr;
