// Enough of the ACL runtime for the real torch_npu to offer two `npu` devices on host memory.
// Work is done at once, so streams and events are only names. Test code: it is not shipped.
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "api.h"

namespace {

constexpr int kUnsupported = 500000;  // ACL_ERROR_INTERNAL_ERROR
constexpr int kNoContext = 107002;    // ACL_ERROR_RT_CONTEXT_NULL
constexpr int kOutOfMemory = 207001;  // ACL_ERROR_RT_MEMORY_ALLOCATION
constexpr size_t kMemoryBytes = size_t{8} << 30;

thread_local int current_device = -1;
std::atomic<uintptr_t> next_handle{0x1000};
std::atomic<int> synchronisations{0}, event_waits{0}, capturing{0};

template <typename T, typename U>
int give(T* result, U value) {
    *result = static_cast<T>(value);
    return 0;
}

int new_handle(void** handle) { return give(handle, reinterpret_cast<void*>(next_handle += 16)); }

int allocate(void** memory, size_t bytes) { return posix_memalign(memory, 512, bytes) ? kOutOfMemory : 0; }

int copy(void* to, const void* from, size_t bytes) {
    std::memmove(to, from, bytes);
    return 0;
}

int synchronise() {
    ++synchronisations;
    return 0;
}

int64_t setting(const char* name) { return std::atoll(std::getenv(name)); }

}  // namespace

extern "C" {

// What the tests observe and steer.
int stand_in_synchronisations() { return synchronisations; }
int stand_in_event_waits() { return event_waits; }
void stand_in_set_capturing(int on) { capturing = on; }

const char* aclrtGetSocName() { return std::getenv("STAND_IN_SOC"); }
const char* aclGetRecentErrMsg() { return "the ACL stand-in does not support this call"; }
int aclGetDeviceCapability(uint32_t, int what, int64_t* value) {
    const int64_t cube_cores = setting("STAND_IN_CUBE_CORES");
    return give(value, what == 0 ? cube_cores : what == 1 ? 2 * cube_cores : 128 << 20);
}

int aclrtGetDeviceCount(uint32_t* count) { return give(count, 2); }
int aclrtSetDevice(int device) { return give(&current_device, device); }
int aclrtGetDevice(int* device) { return current_device < 0 ? kNoContext : give(device, current_device); }
int aclrtGetCurrentContext(intptr_t* context) { return give(context, current_device + 1); }
int aclrtSetCurrentContext(intptr_t context) { return give(&current_device, context - 1); }

int aclrtGetSysParamOpt(int, int64_t* value) { return give(value, 0); }

int aclrtGetMemInfo(int, size_t* free, size_t* total) { return give(free, *total = kMemoryBytes); }
int aclrtMalloc(void** memory, size_t bytes, int) {
    const int status = allocate(memory, bytes);
    return status ? status : ascend_simulator_declare(*memory, bytes);
}
int aclrtMallocHost(void** memory, size_t bytes) { return allocate(memory, bytes); }
int aclrtFree(void* memory) {
    ascend_simulator_forget(memory);
    return std::free(memory), 0;
}
int aclrtFreeHost(void* memory) { return std::free(memory), 0; }
int aclrtMemcpy(void* to, size_t, const void* from, size_t bytes, int) {
    return synchronise() + copy(to, from, bytes);
}
int aclrtMemcpyAsync(void* to, size_t, const void* from, size_t bytes, int, void*) {
    return copy(to, from, bytes);
}

int aclrtCreateStream(void** stream) { return new_handle(stream); }
int aclrtCreateStreamWithConfig(void** stream, uint32_t, uint32_t) { return new_handle(stream); }
int aclrtCreateEventWithFlag(void** event, uint32_t) { return new_handle(event); }
int aclrtCreateEventExWithFlag(void** event, uint32_t) { return new_handle(event); }
int aclrtQueryEventStatus(void*, int* recorded) { return give(recorded, 1); }
int aclrtStreamWaitEvent(void*, void*) { return ++event_waits, 0; }
int aclrtSynchronizeStream(void*) { return synchronise(); }
int aclrtSynchronizeEvent(void*) { return synchronise(); }
int aclrtSynchronizeDevice() { return synchronise(); }
int aclmdlRICaptureGetInfo(void*, int* status, void**) { return give(status, capturing.load()); }

#define SUCCEEDS(name) \
    int name() { return 0; }
#define FAILS(name) \
    int name() { return kUnsupported; }
#include "other_calls.inc"
}
