// What a kernel does on the scalar unit: buffers, queues, flags and single values.
#include "core.h"

#include <cstring>

namespace simulator {

using AscendC::HardEvent;
using AscendC::TPosition;

int64_t core_index() { return Core::running->index; }
int64_t core_count() { return Core::running->kernel.cores; }

void open_pipe() {
    Core& core = Core::at("TPipe");
    if (core.has_tpipe) fail("a kernel can have only one TPipe");
    core.has_tpipe = true;
}

// A destructor cannot report a violation, so the queues are checked at the kernel's end.
void close_pipe() noexcept { Core::running->pipes.barrier(PIPE_ALL); }

namespace {

Core& at_init_buffer(TPosition position) {
    Core& core = Core::at("InitBuffer");
    const bool cube = core.kernel.unit == Unit::kCube;
    if (cube == (space_at(position) == kUB)) fail("a %s core has no such buffer", cube ? "cube" : "vector");
    return core;
}

Queues& at_queue_call(const char* name) {
    Core& core = Core::at(name);
    core.timeline.scalar(name, cost::QUEUE_CALL);
    return core.queues;
}

}  // namespace

Local create_buffer(TPosition position, uint32_t bytes) {
    LocalMemory& local = at_init_buffer(position).local;
    const Local buffer = local.create(position, bytes);
    local.poison(buffer.buffer);
    return buffer;
}

int create_queue(TPosition position, int depth, int buffers, uint32_t bytes) {
    return at_init_buffer(position).queues.create(position, depth, buffers, bytes);
}

Local allocate_tensor(int queue) { return at_queue_call("AllocTensor").allocate(queue); }
void enqueue_tensor(int queue, const Local& tensor) { at_queue_call("EnQue").enqueue(queue, tensor); }
Local dequeue_tensor(int queue) { return at_queue_call("DeQue").dequeue(queue); }
void free_tensor(int queue, const Local& tensor) { at_queue_call("FreeTensor").free(queue, tensor); }

int fetch_event(HardEvent event) { return Core::at("FetchEventID").pipes.free_id(event); }
void set_flag(HardEvent event, int id) { Core::at("SetFlag").pipes.set(event, id); }
void wait_flag(HardEvent event, int id) { Core::at("WaitFlag").pipes.wait(event, id); }
void pipe_barrier(pipe_t pipe) { Core::at("PipeBarrier").pipes.barrier(pipe); }

void read_local(const Local& at, void* value, uint32_t bytes) {
    Core& core = Core::issue("GetValue", PIPE_S);
    const uint8_t* data = core.local.access("the element", at, kUB, {bytes}, kRead, bytes);
    if (find_poison(data, bytes) >= 0) fail("never-written data reaches a scalar");
    std::memcpy(value, data, bytes);
    core.timeline.scalar(core.instruction, cost::SCALAR_ACCESS);
}

void write_local(const Local& at, const void* value, uint32_t bytes) {
    Core& core = Core::issue("SetValue", PIPE_S);
    uint8_t* data = core.local.access("the element", at, kUB, {bytes}, kWrite, bytes);
    std::memcpy(data, value, bytes);
    std::memset(poison_of(data), 0, bytes);
    core.timeline.scalar(core.instruction, cost::SCALAR_ACCESS);
}

uint64_t host_address(const Local& at) { return reinterpret_cast<uintptr_t>(Core::running->local.data(at)); }

}  // namespace simulator
