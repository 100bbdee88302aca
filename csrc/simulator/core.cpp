// What a kernel does on the scalar unit: buffers, queues, flags and single values.
#include "core.h"

#include <cstdio>
#include <cstring>

#include "numbers.h"
#include "types.h"

namespace simulator {

using AscendC::HardEvent;
using AscendC::TPosition;

namespace {

constexpr double kTimerHertz = 50e6;
// A core that keeps reading may be waiting for another.
constexpr uint32_t kReadsPerTurn = 1024;

Queues& at_queue_call(const char* name) {
    Core& core = Core::at(name);
    core.timeline.scalar(name, cost::QUEUE_CALL);
    return core.queues;
}

void charge_conversion() {
    Core* core = Core::running;
    if (core && !core->threads) core->timeline.scalar("half", cost::SCALAR_CONVERSION);
}

}  // namespace

Identity identity() { return Core::at("GetBlockIdx").identity; }

int64_t timer_ticks() {
    const Core& core = Core::at("GetSystemCycle");
    return static_cast<int64_t>(core.timeline.now() *
                                core.by_chip(kTimerHertz / core.launch->call.chip.hertz, 1));
}

void trap(const char* condition) {
    Core::at("ascendc_assert");
    fail(Fault::kAssertion, "%s is false", condition);
}

void dump(const void* data, Type type, uint32_t label, uint32_t count) {
    std::printf("DumpTensor: desc=%u, data_type=%s\n[", label, type_name(type));
    with_type<float, half, bfloat16_t, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t,
              uint64_t>(type, [&](auto element) {
        const auto* values = static_cast<const decltype(element)*>(data);
        for (uint32_t i = 0; i < count; ++i)
            std::printf(i ? ", %.10g" : "%.10g", static_cast<double>(widen(values[i])));
    });
    std::printf("]\n");
}

void open_pipe(void* pipe) {
    Core& core = Core::at("TPipe");
    if (core.settings.tpipe) fail(Fault::kQueue, "a kernel can have only one TPipe at a time");
    core.queues.close();
    core.local.release_buffers();
    core.pipes.reserve_ids_for_tpipe();
    core.settings.tpipe = pipe;
}

void* current_pipe() {
    void* pipe = Core::at("GetTPipePtr").settings.tpipe;
    if (!pipe) fail(Fault::kQueue, "there is no TPipe");
    return pipe;
}

void reset_pipe() {
    Core& core = Core::at("Reset");
    core.queues.close();
    core.pipes.barrier(PIPE_ALL);
    core.local.release_buffers();
}

// A destructor cannot report a violation, so its queues are checked by the next TPipe or at the kernel's end.
void close_pipe() noexcept {
    Core::running->pipes.barrier(PIPE_ALL);
    Core::running->settings.tpipe = nullptr;
}

Local create_buffer(TPosition position, uint32_t bytes) {
    return Core::at("InitBuffer").local.create(position, bytes);
}

Local place_tensor(TPosition position, uint64_t address, uint64_t bytes) {
    return Core::at("LocalTensor").local.place(position, address, bytes);
}

void* declared_array(int declaration, uint32_t bytes) {
    Core& core = *Core::running;
    Local& array = core.settings.arrays[declaration];
    if (array.buffer < 0)
        array = core.local.create(TPosition::VECCALC,
                                  declaration < 0 ? core.launch->kernel.simt_ub_bytes : bytes);
    return core.local.data(array);
}

int create_queue(TPosition from, TPosition to, int depth, int buffers, uint32_t bytes) {
    return Core::at("InitBuffer").queues.create(from, to, depth, buffers, bytes);
}

Local allocate_tensor(int queue) { return at_queue_call("AllocTensor").allocate(queue); }
void enqueue_tensor(int queue, const Local& tensor) { at_queue_call("EnQue").enqueue(queue, tensor); }
Local dequeue_tensor(int queue) { return at_queue_call("DeQue").dequeue(queue); }
void free_tensor(int queue, const Local& tensor) { at_queue_call("FreeTensor").free(queue, tensor); }

int fetch_event(HardEvent event, bool keep) {
    Pipes& pipes = Core::at(keep ? "AllocEventID" : "FetchEventID").pipes;
    return keep ? pipes.allocate_id(event) : pipes.free_id(event);
}

void release_event(HardEvent event, int id) { Core::at("ReleaseEventID").pipes.release_id(event, id); }
void set_flag(HardEvent event, int id) { Core::at("SetFlag").pipes.set(event, id); }
void wait_flag(HardEvent event, int id) { Core::at("WaitFlag").pipes.wait(event, id); }
void pipe_barrier(pipe_t pipe) { Core::at("PipeBarrier").pipes.barrier(pipe); }

void touch_as_scalar(Core& core, const void* address, int64_t bytes, Access access) {
    bool defined;
    if (const auto at = reinterpret_cast<uintptr_t>(address); core.local.contains(at)) {
        uint8_t* data = core.local.access("the element", core.local.locate(at), kUB, {bytes}, access, 1);
        if (access == kWrite) std::memset(poison_of(data), 0, bytes);
        defined = find_poison(data, bytes) < 0;
    } else {
        if (access == kRead && ++core.scalar_reads % kReadsPerTurn == 0) {
            ++core.launch->events;
            core.yield();
        }
        defined = core.global->access(core.pipes, address, {bytes}, access);
        core.global->bytes_moved[access] += bytes;
    }
    if (!defined) flag(Fault::kUndefined, "never-written data reaches a scalar");
    core.timeline.scalar(core.instruction, cost::SCALAR_ACCESS);
}

void read_local(const Local& at, void* value, uint32_t bytes) {
    Core& core = Core::issue("GetValue", PIPE_S);
    const uint8_t* data = core.local.access("the element", at, kUB, {bytes}, kRead, bytes);
    if (find_poison(data, bytes) >= 0) flag(Fault::kUndefined, "never-written data reaches a scalar");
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

void refuse_scalar_access(Access access) {
    if (access != kRead) fail(Fault::kMemory, "the scalar unit writes device memory: use a copy");
    fail(Fault::kMemory, "the scalar unit's cache may hold a stale value: use ReadGmByPassDCache");
}

void read_global(const void* address, void* value, uint32_t bytes, bool cached) {
    Core& core = Core::issue(cached ? "GetValue" : "ReadGmByPassDCache", PIPE_S);
    if (strict && cached) refuse_scalar_access(kRead);
    touch_as_scalar(core, address, bytes, kRead);
    // The value comes from the L2, as a copy's would, and the scalar unit waits for it.
    if (!cached)
        core.timeline.scalar(core.instruction,
                             core.by_chip(cost::COPY_LATENCY_2201, cost::COPY_LATENCY_3510));
    std::memcpy(value, address, bytes);
}

void write_global(void* address, const void* value, uint32_t bytes) {
    Core& core = Core::issue("SetValue", PIPE_S);
    if (strict) refuse_scalar_access(kWrite);
    touch_as_scalar(core, address, bytes, kWrite);
    std::memcpy(address, value, bytes);
}

float convert_bfloat16(uint16_t bits) {
    if (Core::running && !Core::at("bfloat16_t").is_950())
        flag(Fault::kInstruction, "this chip's scalar unit cannot convert it to float");
    return widen(bfloat16_t{bits});
}

uint64_t host_address(const Local& at) { return reinterpret_cast<uintptr_t>(Core::running->local.data(at)); }
Local locate(uint64_t host_address) { return Core::running->local.locate(host_address); }

}  // namespace simulator

half::half(float value) : half(simulator::narrow<half>(value)) { simulator::charge_conversion(); }

half::operator float() const {
    simulator::charge_conversion();
    return simulator::widen(*this);
}
