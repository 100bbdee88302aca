// TQue: buffers that pass from a producing pipe to a consuming one, by the same flags as on the chip.
#pragma once

#include <vector>

#include "local_memory.h"

namespace simulator {

class Queues {
public:
    Queues(Pipes& pipes, LocalMemory& local) : pipes_(pipes), local_(local) {}

    void start_core() { queues_.clear(); }
    // Waits for the flags of freed tensors, as TPipe does when it is destroyed.
    void close();

    int create(AscendC::TPosition from, AscendC::TPosition to, int depth, int buffers, uint32_t bytes);
    Local allocate(int queue);
    void enqueue(int queue, const Local& tensor);
    Local dequeue(int queue);
    void free(int queue, const Local& tensor);

private:
    static constexpr int kMostBuffers = 8, kNoFlag = -1;

    struct Queue {
        AscendC::TPosition position;
        AscendC::HardEvent filled, emptied;
        int depth, first_buffer, buffers;
        int next = 0, waiting = 0;
        int order[kMostBuffers] = {};  // the slots that are queued, oldest first
        int flag[kMostBuffers] = {};   // the id that a queued or free slot has set
    };

    Queue& find(int queue);
    int held_slot(const Queue& queue, const Local& tensor);
    void raise(AscendC::HardEvent event, int& flag);
    void consume(AscendC::HardEvent event, int& flag);

    Pipes& pipes_;
    LocalMemory& local_;
    std::vector<Queue> queues_;
};

}  // namespace simulator
