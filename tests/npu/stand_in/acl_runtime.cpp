// Enough of the ACL runtime for the real torch_npu to offer two `npu` devices on host memory.
// Test code: it is not shipped.
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <utility>

#include "api.h"
#include "streams.h"

using namespace stand_in;

namespace {

constexpr int kUnsupported = 500000;  // ACL_ERROR_INTERNAL_ERROR
constexpr int kNoContext = 107002;    // ACL_ERROR_RT_CONTEXT_NULL
constexpr int kOutOfMemory = 207001;  // ACL_ERROR_RT_MEMORY_ALLOCATION
constexpr int kDriverPackage = 7;     // ACL_PKG_NAME_DRIVER
constexpr int kTotalMemory = 301;     // ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE
constexpr size_t kMemoryBytes = size_t{8} << 30;
// torch_npu chooses many of its paths by these.
constexpr char kCannVersion[] = "9.1.0", kDriverVersion[] = "25.5.0";

std::atomic<int> allocations{0}, log_lines{0}, default_device{-1};
std::atomic<unsigned> open_devices{0};  // a bit each

void open_device(int device) {
    current_device = device;
    if (device >= 0) open_devices |= 1 << device;
}

int allocate(void** memory, size_t bytes) { return posix_memalign(memory, 512, bytes) ? kOutOfMemory : 0; }

int64_t setting(const char* name) { return std::atoll(std::getenv(name)); }

}  // namespace

int stand_in::device_in_use() {
    if (current_device < 0) open_device(default_device);
    return current_device;
}

extern "C" {

int stand_in_allocations() { return allocations; }
int stand_in_log_lines() { return log_lines; }
unsigned stand_in_open_devices() { return open_devices; }

// torch_npu accepts no default device but 0, so the key alone decides.
int aclInit(const char* path) {
    std::ifstream file(path ? path : "");
    const std::string settings(std::istreambuf_iterator<char>(file), {});
    if (settings.find("\"default_device\"") != std::string::npos) default_device = 0;
    return 0;
}
// The result is a struct that begins with the whole version.
int aclsysGetCANNVersion(int package, char* version) {
    return std::strcpy(version, package == kDriverPackage ? kDriverVersion : kCannVersion), 0;
}
int aclsysGetVersionStr(const char*, char* version) { return std::strcpy(version, kCannVersion), 0; }

// In the real runtime each of these writes a line to the run log, whatever the result.
int aclrtGetLastError(int) { return ++log_lines, std::exchange(last_error, 0); }
int aclrtPeekAtLastError(int) { return ++log_lines, last_error; }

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
int aclrtGetDeviceInfo(uint32_t, int what, int64_t* value) {
    if (what != kTotalMemory) return refuse(kUnsupported, "the ACL stand-in lacks this device attribute");
    return give(value, kMemoryBytes);
}
int aclrtSetDevice(int device) { return open_device(device), 0; }
int aclrtGetDevice(int* device) {
    const int reported = current_device < 0 ? default_device.load() : current_device;
    return reported < 0 ? kNoContext : give(device, reported);
}
int aclrtGetPrimaryCtxState(int device, uint32_t*, int* is_open) {
    return give(is_open, open_devices >> device & 1);
}
int aclrtGetCurrentContext(intptr_t* context) {
    return current_device < 0 ? kNoContext : give(context, current_device + 1);
}
int aclrtSetCurrentContext(intptr_t context) { return give(&current_device, context - 1); }

int aclrtGetStreamResLimit(void*, int is_vector, uint32_t* cores) {
    return give(cores, (1 + is_vector) * setting("STAND_IN_CUBE_CORES"));
}
int aclrtGetSysParamOpt(int, int64_t* value) { return give(value, 0); }

int aclrtGetMemInfo(int, size_t* free, size_t* total) {
    return device_in_use() < 0 ? kNoContext : give(free, *total = kMemoryBytes);
}
int aclrtMalloc(void** memory, size_t bytes, int) {
    if (device_in_use() < 0) return kNoContext;
    if (const int status = allocate(memory, bytes)) return status;
    ++allocations;
    return ascend_simulator_declare(*memory, bytes);
}
int aclrtMallocAlign32(void** memory, size_t bytes, int policy) { return aclrtMalloc(memory, bytes, policy); }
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
