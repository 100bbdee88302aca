// Enough of the ACL runtime for the real torch_npu to offer two `npu` devices on host memory.
// Test code: it is not shipped.
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "api.h"
#include "streams.h"

using namespace stand_in;

namespace {

constexpr int kUnsupported = 500000;  // ACL_ERROR_INTERNAL_ERROR
constexpr int kNoContext = 107002;    // ACL_ERROR_RT_CONTEXT_NULL
constexpr int kOutOfMemory = 207001;  // ACL_ERROR_RT_MEMORY_ALLOCATION
constexpr size_t kMemoryBytes = size_t{8} << 30;

std::atomic<int> allocations{0};

int allocate(void** memory, size_t bytes) { return posix_memalign(memory, 512, bytes) ? kOutOfMemory : 0; }

int64_t setting(const char* name) { return std::atoll(std::getenv(name)); }

}  // namespace

extern "C" {

int stand_in_allocations() { return allocations; }

const char* aclrtGetSocName() { return std::getenv("STAND_IN_SOC"); }
const char* aclGetRecentErrMsg() {
    thread_local std::string message;
    return (message = std::exchange(recent_message, {})).c_str();
}
int aclGetDeviceCapability(uint32_t, int what, int64_t* value) {
    const int64_t cube_cores = setting("STAND_IN_CUBE_CORES");
    return give(value, what == 0 ? cube_cores : what == 1 ? 2 * cube_cores : 128 << 20);
}

int aclrtGetDeviceCount(uint32_t* count) { return give(count, 2); }
int aclrtSetDevice(int device) { return give(&current_device, device); }
int aclrtGetDevice(int* device) { return current_device < 0 ? kNoContext : give(device, current_device); }
int aclrtGetCurrentContext(intptr_t* context) { return give(context, current_device + 1); }
int aclrtSetCurrentContext(intptr_t context) { return give(&current_device, context - 1); }

int aclrtGetStreamResLimit(void*, int is_vector, uint32_t* cores) {
    return give(cores, (1 + is_vector) * setting("STAND_IN_CUBE_CORES"));
}
int aclrtGetSysParamOpt(int, int64_t* value) { return give(value, 0); }

int aclrtGetMemInfo(int, size_t* free, size_t* total) { return give(free, *total = kMemoryBytes); }
int aclrtMalloc(void** memory, size_t bytes, int) {
    if (const int status = allocate(memory, bytes)) return status;
    ++allocations;
    return ascend_simulator_declare(*memory, bytes);
}
int aclrtMallocHost(void** memory, size_t bytes) { return allocate(memory, bytes); }
int aclrtFree(void* memory) {
    if (const int status = unless_capturing()) return status;
    --allocations;
    ascend_simulator_forget(memory);
    return std::free(memory), 0;
}
int aclrtFreeHost(void* memory) { return std::free(memory), 0; }
// It waits for no stream.
int aclrtMemcpy(void* to, size_t, const void* from, size_t bytes, int) {
    if (const int status = unless_capturing()) return status;
    return std::memmove(to, from, bytes), 0;
}

#define SUCCEEDS(name) \
    int name() { return 0; }
#define FAILS(name) \
    int name() { return refuse(kUnsupported, "the ACL stand-in does not support " #name); }
#include "other_calls.inc"
}
