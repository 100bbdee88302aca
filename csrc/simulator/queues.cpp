#include "queues.h"

#include "violation.h"

namespace simulator {
namespace {

using AscendC::HardEvent;
using AscendC::TPosition;
using State = LocalMemory::State;

// A TQue has one position, which stands for both ends.
struct Route {
    TPosition from, to;
    HardEvent filled, emptied;
};

constexpr Route kRoutes[] = {
    {TPosition::GM, TPosition::VECIN, HardEvent::MTE2_V, HardEvent::V_MTE2},
    {TPosition::VECOUT, TPosition::GM, HardEvent::V_MTE3, HardEvent::MTE3_V},
    {TPosition::VECCALC, TPosition::VECCALC, HardEvent::V_V, HardEvent::V_V},
    {TPosition::GM, TPosition::A1, HardEvent::MTE2_MTE1, HardEvent::MTE1_MTE2},
    {TPosition::GM, TPosition::B1, HardEvent::MTE2_MTE1, HardEvent::MTE1_MTE2},
    {TPosition::GM, TPosition::C1, HardEvent::MTE2_MTE1, HardEvent::MTE1_MTE2},
    {TPosition::A1, TPosition::A2, HardEvent::MTE1_M, HardEvent::M_MTE1},
    {TPosition::B1, TPosition::B2, HardEvent::MTE1_M, HardEvent::M_MTE1},
    {TPosition::C1, TPosition::C2, HardEvent::MTE1_M, HardEvent::M_MTE1},
    {TPosition::CO1, TPosition::GM, HardEvent::M_FIX, HardEvent::FIX_M},
    {TPosition::VECIN, TPosition::VECOUT, HardEvent::MTE2_MTE3, HardEvent::MTE3_MTE2},
};

TPosition home(const Route& route) { return route.to == TPosition::GM ? route.from : route.to; }

}  // namespace

int Queues::create(TPosition from, TPosition to, int depth, int buffers, uint32_t bytes) {
    const Route* route = std::find_if(std::begin(kRoutes), std::end(kRoutes), [&](const Route& known) {
        return from == to ? home(known) == to : known.from == from && known.to == to;
    });
    if (route == std::end(kRoutes)) fail(Fault::kUnmodelled, "the simulator has no queue at this position");
    const TPosition position = home(*route);
    require_range("the number of buffers", buffers, 1, kMostBuffers);
    Queue queue{position, route->filled, route->emptied, depth, 0, buffers};
    int at_position = buffers;
    for (const Queue& other : queues_) at_position += other.position == queue.position ? other.buffers : 0;
    require_range("the number of queue buffers at one position", at_position, 1, kMostBuffers);
    for (int slot = 0; slot < buffers; ++slot) {
        const int buffer = local_.create(position, bytes).buffer;
        if (slot == 0) queue.first_buffer = buffer;
        local_.state(buffer) = State::kFree;
        queue.flag[slot] = kNoFlag;
    }
    queues_.push_back(queue);
    return static_cast<int>(queues_.size()) - 1;
}

Queues::Queue& Queues::find(int queue) {
    if (static_cast<size_t>(queue) >= queues_.size())
        fail(Fault::kQueue, "the queue has no buffers: InitBuffer was not called");
    return queues_[queue];
}

int Queues::held_slot(const Queue& queue, const Local& tensor) {
    const int slot = tensor.buffer - queue.first_buffer;
    if (slot < 0 || slot >= queue.buffers) fail(Fault::kQueue, "the tensor does not belong to this queue");
    const State state = local_.state(tensor.buffer);
    if (state != State::kHeld)
        fail(Fault::kQueue, "the tensor is already %s", state == State::kFree ? "freed" : "in the queue");
    return slot;
}

void Queues::raise(HardEvent event, int& flag) {
    flag = pipes_.allocate_id(event);
    pipes_.set(event, flag);
}

void Queues::consume(HardEvent event, int& flag) {
    if (flag == kNoFlag) return;
    pipes_.wait(event, flag);
    pipes_.release_id(event, flag);
    flag = kNoFlag;
}

Local Queues::allocate(int index) {
    Queue& queue = find(index);
    for (int tried = 0; tried < queue.buffers; ++tried) {
        const int slot = queue.next, buffer = queue.first_buffer + slot;
        queue.next = (slot + 1) % queue.buffers;
        if (local_.state(buffer) != State::kFree) continue;
        consume(queue.emptied, queue.flag[slot]);
        local_.state(buffer) = State::kHeld;
        if (strict) local_.poison(buffer);
        return local_.whole(buffer);
    }
    fail(Fault::kQueue, "all %d buffers of the queue are in use", queue.buffers);
}

void Queues::enqueue(int index, const Local& tensor) {
    Queue& queue = find(index);
    const int slot = held_slot(queue, tensor);
    if (queue.waiting == queue.depth) fail(Fault::kQueue, "the queue is full: its depth is %d", queue.depth);
    queue.order[queue.waiting++] = slot;
    local_.state(tensor.buffer) = State::kQueued;
    raise(queue.filled, queue.flag[slot]);
}

Local Queues::dequeue(int index) {
    Queue& queue = find(index);
    if (queue.waiting == 0) fail(Fault::kQueue, "the queue is empty");
    const int slot = queue.order[0];
    std::copy(queue.order + 1, queue.order + queue.waiting--, queue.order);
    consume(queue.filled, queue.flag[slot]);
    local_.state(queue.first_buffer + slot) = State::kHeld;
    return local_.whole(queue.first_buffer + slot);
}

void Queues::free(int index, const Local& tensor) {
    Queue& queue = find(index);
    raise(queue.emptied, queue.flag[held_slot(queue, tensor)]);
    local_.state(tensor.buffer) = State::kFree;
}

void Queues::close() {
    for (Queue& queue : queues_) {
        for (int slot = 0; slot < queue.buffers; ++slot) {
            const State state = local_.state(queue.first_buffer + slot);
            if (strict && state != State::kFree) fail(Fault::kQueue, "a queue's tensor is never freed");
            consume(state == State::kFree ? queue.emptied : queue.filled, queue.flag[slot]);
        }
    }
    queues_.clear();
}

}  // namespace simulator
