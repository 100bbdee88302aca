// torch_npu has no C interface, so its functions are found by their C++ names, which last across releases.
#include "npu.h"

#include <functional>

namespace calls::npu {
namespace {

constexpr int kThreadLevel = 0;  // ACL_RT_THREAD_LEVEL

// c10_npu::NPUStream
struct Stream {
    int8_t device_type, device_index;
    int64_t id;

    ~Stream() {}  // as there, since it decides how a function returns one
    bool is_external() const { return id >> 30 & 1; }
};

struct TorchNpu {
    using Run = void(const std::string& name, const std::function<int()>& task, bool waits);

    const Symbols library{"libtorch_npu.so"};
    int64_t (*const format)(const Tensor&) =
        library.find<int64_t(const Tensor&)>("_ZN6at_npu6native14get_npu_formatERKN2at6TensorE");
    int (*const get_device)(int32_t*) = library.find<int(int32_t*)>("_ZN7c10_npu9GetDeviceEPi");
    int (*const set_device)(int8_t) = library.find<int(int8_t)>("_ZN7c10_npu9SetDeviceEa");
    Stream (*const current_stream)(int8_t) =
        library.find<Stream(int8_t)>("_ZN7c10_npu19getCurrentNPUStreamEa");
    void* (*const handle)(const Stream*, bool drains) =
        library.find<void*(const Stream*, bool)>("_ZNK7c10_npu9NPUStream6streamEb");
    const char* (*const message)() = library.find<const char*()>("aclGetRecentErrMsg");
    int (*const take_last_error)(int level) = library.find<int(int)>("aclrtGetLastError");
    // The rest are absent before torch_npu 2.7.1, or from the CANN that goes with it.
    int (*const capture_info)(void* stream, int* status, void** graph) =
        library.find_if_present<int(void*, int*, void**)>("aclmdlRICaptureGetInfo");
    int (*const set_device_if_open)(int8_t) =
        library.find_if_present<int(int8_t)>("_ZN7c10_npu14MaybeSetDeviceEa");
    Run* const run = library.find_if_present<Run>(
        "_ZN6at_npu6native9OpCommand10RunOpApiV2ERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
        "RKSt8functionIFivEEb");
};

const TorchNpu& torch_npu() {
    static const TorchNpu found;
    return found;
}

class OnDevice {
public:
    explicit OnDevice(int device) : device_(device) {
        if (torch_npu().get_device(&previous_) || torch_npu().set_device(device)) {
            throw std::runtime_error("could not switch to npu:" + std::to_string(device));
        }
    }
    OnDevice(const OnDevice&) = delete;
    // A thread that has set no device reports device 0. Setting that one would take memory on its card.
    ~OnDevice() {
        const TorchNpu& api = torch_npu();
        if (previous_ != device_)
            (api.set_device_if_open ? api.set_device_if_open : api.set_device)(previous_);
    }

private:
    int32_t device_, previous_ = 0;
};

template <size_t... kIndex>
int call(const Launch& launch, size_t step, void* stream, const Addresses& memory,
         std::index_sequence<kIndex...>) {
    using Launcher = int(uint32_t, void*, const void*, std::tuple_element_t<kIndex, Addresses>...);
    if constexpr (sizeof...(kIndex) < kMostOperands) {
        if (launch.operands.size() > sizeof...(kIndex)) {
            return call(launch, step, stream, memory, std::make_index_sequence<sizeof...(kIndex) + 1>());
        }
    }
    return reinterpret_cast<Launcher*>(launch.entry)(launch.cores[step], stream, launch.description(step),
                                                     memory[kIndex]...);
}

// torch_npu destroys its tasks on a thread of its own, which may outlast the interpreter. A task holds no
// tensor: the allocator reuses memory only in the order of its stream, as for torch_npu's own operators.
struct Task {
    // A refused launch only leaves an error with its thread. Asking for it clears it and writes a line to
    // CANN's log. So we ask once before all launches, for what some other call left, and once after them.
    int operator()() const {
        torch_npu().take_last_error(kThreadLevel);
        for (const Launch& launch : launches->list) {
            const Addresses memory = launch.addresses(buffers);
            for (size_t step = 0; step < launch.cores.size(); ++step) {
                if (const int status = call(launch, step, stream, memory, std::index_sequence<>()))
                    return status;
            }
        }
        return torch_npu().take_last_error(kThreadLevel);
    }

    std::shared_ptr<const Launches> launches;
    std::vector<char*> buffers;
    void* stream = nullptr;
};

[[noreturn]] void fail(const std::string& what, int status) {
    const char* const message = torch_npu().message();
    throw std::runtime_error(what + " failed with status " + std::to_string(status) + ": " +
                             (message ? message : ""));
}

}  // namespace

// We ask the runtime, because torch_npu looks only at the current device and ignores external streams.
bool is_capturing(int device) {
    if (!torch_npu().capture_info) return false;
    const WithoutGil released;
    const OnDevice guard(device);
    const Stream stream = torch_npu().current_stream(device);
    int capture_status = 0;
    void* graph;
    if (const int status =
            torch_npu().capture_info(torch_npu().handle(&stream, false), &capture_status, &graph))
        fail("aclmdlRICaptureGetInfo", status);
    return capture_status != 0;
}

int64_t format_of(const Tensor& tensor) { return torch_npu().format(tensor); }

void enqueue(int device, std::shared_ptr<const Launches> launches, std::vector<char*> buffers) {
    const auto task = std::make_shared<Task>();
    task->launches = std::move(launches);
    task->buffers = std::move(buffers);

    const WithoutGil released;
    const OnDevice guard(device);
    const Stream stream = torch_npu().current_stream(device);
    // The owner of an external stream launches on it directly, and knows nothing of the queue.
    const bool is_queued = torch_npu().run && !stream.is_external();
    task->stream = torch_npu().handle(&stream, !is_queued);
    if (is_queued) return torch_npu().run(task->launches->name, [task] { return (*task)(); }, false);
    if (const int status = (*task)()) fail(task->launches->name + ": the launch", status);
}

}  // namespace calls::npu
