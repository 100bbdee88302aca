// What a kernel does on the scalar unit: buffers, queues, flags and single values.
#include "core.h"

#include <cstring>

namespace simulator {

using AscendC::HardEvent;
using AscendC::TPosition;

int64_t core_index() { return Core::running->index; }
int64_t core_count() { return Core::running->kernel.cores; }

void open_pipe(void* pipe) {
    Core& core = Core::at("TPipe");
    if (core.tpipe) fail("a kernel can have only one TPipe at a time");
    reset_pipe();
    core.tpipe = pipe;
}

// A destructor cannot report a violation, so the queues are checked by the next TPipe or the kernel's end.
void close_pipe() noexcept {
    Core::running->tpipe = nullptr;
    Core::running->pipes.barrier(PIPE_ALL);
}

void* current_pipe() {
    Core& core = Core::at("GetTPipePtr");
    if (!core.tpipe) fail("there is no TPipe");
    return core.tpipe;
}

void reset_pipe() {
    Core& core = Core::at("TPipe::Reset");
    core.queues.close();
    core.local.drop_buffers();
    core.pipes.release_all_ids();
}

namespace {

Core& at_init_buffer(TPosition position) {
    Core& core = Core::at("InitBuffer");
    const bool cube = core.kernel.unit == Unit::kCube;
    if (cube == (space_at(position) == kUB)) fail("a %s core has no such buffer", cube ? "cube" : "vector");
    return core;
}

}  // namespace

Local create_buffer(TPosition position, uint32_t bytes) {
    LocalMemory& local = at_init_buffer(position).local;
    const Local buffer = local.create(space_at(position), bytes);
    local.poison(buffer.buffer);
    return buffer;
}

Local slice_buffer(const Local& buffer, uint64_t offset, uint64_t bytes) {
    Core::at("TBuf::Get").local.space_of(buffer);
    if (offset % kBlock) fail("the offset %lu is misaligned", offset);
    const uint64_t size = buffer.end - buffer.address;
    if (offset + bytes > size)
        fail("bytes [%lu, %lu) are out of range of a buffer of %lu", offset, offset + bytes, size);
    return {buffer.address + offset, static_cast<uint32_t>(buffer.address + offset + round_up(bytes, kBlock)),
            buffer.buffer};
}

int create_queue(TPosition from, TPosition to, int depth, int buffers, uint32_t bytes) {
    return at_init_buffer(to == TPosition::GM ? from : to).queues.create(from, to, depth, buffers, bytes);
}

Local allocate_tensor(int queue) { return Core::at("AllocTensor").queues.allocate(queue); }
void enqueue_tensor(int queue, const Local& tensor) { Core::at("EnQue").queues.enqueue(queue, tensor); }
Local dequeue_tensor(int queue) { return Core::at("DeQue").queues.dequeue(queue); }
void free_tensor(int queue, const Local& tensor) { Core::at("FreeTensor").queues.free(queue, tensor); }

int fetch_event(HardEvent event) { return Core::at("FetchEventID").pipes.free_id(event); }
int allocate_event(HardEvent event) { return Core::at("AllocEventID").pipes.allocate_id(event); }
void release_event(HardEvent event, int id) { Core::at("ReleaseEventID").pipes.release_id(event, id); }
void set_flag(HardEvent event, int id) { Core::at("SetFlag").pipes.set(event, id); }
void wait_flag(HardEvent event, int id) { Core::at("WaitFlag").pipes.wait(event, id); }
void pipe_barrier(pipe_t pipe) { Core::at("PipeBarrier").pipes.barrier(pipe); }

void read_local(const Local& at, void* value, uint32_t bytes) {
    Core& core = Core::issue("GetValue", PIPE_S);
    const uint8_t* data = core.local.access("the element", at, kUB, {bytes}, kRead, bytes);
    if (find_poison(data, bytes) >= 0) fail("never-written data reaches a scalar");
    std::memcpy(value, data, bytes);
    core.timeline.scalar(core.instruction, cost::kScalarAccess);
}

void write_local(const Local& at, const void* value, uint32_t bytes) {
    Core& core = Core::issue("SetValue", PIPE_S);
    uint8_t* data = core.local.access("the element", at, kUB, {bytes}, kWrite, bytes);
    std::memcpy(data, value, bytes);
    std::memset(poison_of(data), 0, bytes);
    core.timeline.scalar(core.instruction, cost::kScalarAccess);
}

void read_global(const void* at, void* value, uint32_t bytes) {
    Core& core = Core::issue("GetValue", PIPE_S);
    if (!core.global->access(core.pipes, at, {bytes}, kRead)) fail("never-written data reaches a scalar");
    core.global->charge(at, {bytes}, kRead);
    std::memcpy(value, at, bytes);
    const uintptr_t line = reinterpret_cast<uintptr_t>(at) / cost::kScalarLineBytes;
    core.timeline.scalar(core.instruction,
                         line == core.scalar_line ? cost::kScalarAccess : cost::kCopyLatency);
    core.scalar_line = line;
}

uint64_t host_address(const Local& at) { return reinterpret_cast<uintptr_t>(Core::running->local.data(at)); }
Local local_at(uint64_t host_address) { return Core::at("TransDataTo5HD").local.locate(host_address); }

}  // namespace simulator
