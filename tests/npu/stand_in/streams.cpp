// The stand-in's streams, events and graphs. Work is done as late as the rules allow: only when something
// waits for it. So a missing wait, or memory that is freed too early, gives wrong values.
#include "streams.h"

#include <chrono>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "api.h"

namespace stand_in {
namespace {

constexpr int kNotWhileCapturing = 107030, kKernelFault = 507015, kRefused = 507035;
constexpr int kRelaxed = 2;

using Work = std::function<int()>;
using Graph = std::vector<Work>;

struct Stream {
    int device = device_in_use(), launches = 0;
    std::deque<Work> waiting;
    uint64_t done = 0;
    Graph* capture = nullptr;

    uint64_t end() const { return done + waiting.size(); }
};

struct Event {
    Stream* stream = nullptr;
    uint64_t position = 0;
};

// Never destroyed: torch_npu's threads outlive static objects.
struct Chip {
    std::recursive_mutex mutex;
    std::condition_variable_any released;
    std::deque<Stream> streams;
    std::string fault;
    int synchronisations = 0, captures = 0, refusals = 0;
    bool holds = false;
}& chip = *new Chip;

thread_local int capture_mode = 0;

void run_until(Stream& stream, uint64_t position) {
    while (stream.done < position) {
        const Work work = std::move(stream.waiting.front());
        stream.waiting.pop_front();
        ++stream.done;
        if (work() && chip.fault.empty()) chip.fault = ascend_simulator_error();
    }
}

int add(void* handle, Work work) {
    const std::lock_guard lock(chip.mutex);
    Stream& stream = *static_cast<Stream*>(handle);
    stream.capture ? stream.capture->push_back(std::move(work)) : stream.waiting.push_back(std::move(work));
    return 0;
}

int finish(Stream& stream, uint64_t position) {
    if (stream.capture)
        return refuse(kNotWhileCapturing, "a stream that is being captured cannot be waited for");
    run_until(stream, position);
    return chip.fault.empty() ? 0 : refuse(kKernelFault, std::exchange(chip.fault, {}));
}

int launch(void* handle, Work work) {
    std::unique_lock lock(chip.mutex);
    if (!chip.released.wait_for(lock, std::chrono::seconds(20), [] { return !chip.holds; }))
        return refuse(kRefused, "the launch was held, and something waited for it");
    if (chip.refusals) return --chip.refusals, refuse(kRefused, "the stand-in was told to refuse launches");
    Stream& stream = *static_cast<Stream*>(handle);
    if (stream.device != device_in_use()) return refuse(kRefused, "the stream is not the current device's");
    ++stream.launches;
    return add(handle, std::move(work));
}

[[maybe_unused]] const bool scheduled = (ascend_simulator_schedule(launch), true);

}  // namespace

int unless_capturing() {
    const std::lock_guard lock(chip.mutex);
    return chip.captures && capture_mode != kRelaxed
               ? refuse(kNotWhileCapturing, "not allowed during a capture")
               : 0;
}

}  // namespace stand_in

using namespace stand_in;

#define LOCKED const std::lock_guard lock(chip.mutex)

extern "C" {

// What the tests observe and steer.
int stand_in_synchronisations() { return chip.synchronisations; }
int stand_in_launches(Stream* stream) { return stream->launches; }
void stand_in_refuse_launches(int count) { chip.refusals = count; }
void stand_in_hold_launches(int on) {
    LOCKED;
    chip.holds = on;
    chip.released.notify_all();
}
// For an operator that the host computes, which then runs in the stream's order.
int stand_in_catch_up(Stream* stream) {
    LOCKED;
    return finish(*stream, stream->end());
}

int aclrtCreateStream(Stream** stream) {
    LOCKED;
    return give(stream, &chip.streams.emplace_back());
}
int aclrtCreateStreamWithConfig(Stream** stream, uint32_t, uint32_t) { return aclrtCreateStream(stream); }
int aclrtSynchronizeStream(Stream* stream) {
    LOCKED;
    ++chip.synchronisations;
    return finish(*stream, stream->end());
}
int aclrtSynchronizeDevice() {
    LOCKED;
    int status = 0;
    for (Stream& stream : chip.streams) {
        if (stream.device == device_in_use() && !status) status = aclrtSynchronizeStream(&stream);
    }
    return status;
}
int aclrtSynchronizeStreamWithTimeout(Stream* stream, int) { return aclrtSynchronizeStream(stream); }
int aclrtSynchronizeDeviceWithTimeout(int) { return aclrtSynchronizeDevice(); }
int aclrtMemcpyAsync(void* to, size_t, const void* from, size_t bytes, int, void* stream) {
    return add(stream, [=] { return std::memmove(to, from, bytes), 0; });
}

int aclrtCreateEventWithFlag(Event** event, uint32_t) { return give(event, new Event); }
int aclrtCreateEventExWithFlag(Event** event, uint32_t) { return give(event, new Event); }
int aclrtDestroyEvent(Event* event) { return delete event, 0; }
int aclrtRecordEvent(Event* event, Stream* stream) {
    LOCKED;
    return give(event, Event{stream, stream->end()});
}
int aclrtStreamWaitEvent(Stream* stream, Event* event) {
    return event->stream ? add(stream, [at = *event] { return run_until(*at.stream, at.position), 0; }) : 0;
}
int aclrtQueryEventStatus(Event* event, int* is_complete) {
    LOCKED;
    if (event->stream) run_until(*event->stream, event->position);
    return give(is_complete, 1);
}
int aclrtSynchronizeEvent(Event* event) {
    LOCKED;
    ++chip.synchronisations;
    return event->stream ? finish(*event->stream, event->position) : 0;
}

int aclmdlRICaptureThreadExchangeMode(int* mode) { return std::swap(*mode, capture_mode), 0; }
int aclmdlRICaptureBegin(Stream* stream, int) {
    LOCKED;
    ++chip.captures;
    return give(&stream->capture, new Graph);
}
int aclmdlRICaptureGetInfo(Stream* stream, int* status, Graph** graph) {
    LOCKED;
    if (stream->device != device_in_use()) return refuse(kRefused, "the stream is not the current device's");
    if (graph) *graph = stream->capture;
    return give(status, stream->capture != nullptr);
}
int aclmdlRICaptureEnd(Stream* stream, Graph** graph) {
    LOCKED;
    --chip.captures;
    return give(graph, std::exchange(stream->capture, nullptr));
}
int aclmdlRIExecuteAsync(Graph* graph, Stream* stream) {
    for (const Work& work : *graph) add(stream, work);
    return 0;
}
int aclmdlRIDestroy(Graph* graph) { return delete graph, 0; }
}
