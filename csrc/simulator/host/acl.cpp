// The ACL calls and launches of a program under the command.
#include "acl/acl.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <sstream>
#include <utility>

#include "host/program.h"

namespace simulator {
namespace {

// Addresses are never used twice, and allocations lie apart, so that a stale or stray pointer reaches none.
constexpr uint64_t kAddressBytes = uint64_t{1} << 38, kMostBytes = uint64_t{1} << 35, kGap = 1 << 20;

thread_local const char* recent_error = nullptr;

aclError refuse(const char* message) {
    record_fault(Fault::kMemory, recent_error = message);
    return ACL_ERROR_INVALID_PARAM;
}

Program* start_program() {
    const char* given = std::getenv("TORCH_ASCEND_OPS_SIMULATED_CHIP");
    if (!given) throw std::runtime_error("this program runs only under python -m torch_ascend_ops.simulator");
    std::istringstream settings(given);
    std::string soc;
    SimulatorChip chip{};
    SimulatorNumerics numerics{};
    int descriptor = -1;
    bool traced = false;
    settings >> descriptor >> traced >> soc >> chip.vector_cores >> chip.cube_cores >> chip.hertz >>
        chip.memory_bytes_per_second >> chip.l2_bytes >> numerics.fused >> numerics.flush;
    start_records(descriptor);
    strict = false;
    observer = record_fault;

    void* addresses =
        mmap(nullptr, kAddressBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (addresses == MAP_FAILED) throw std::bad_alloc();
    auto* program = new Program{soc, {chip, numerics, traced}};
    program->call.device_begin = reinterpret_cast<uintptr_t>(addresses);
    program->call.device_bytes = kAddressBytes;
    program->next_address = program->call.device_begin + kGap;
    return program;
}

aclError write(void* target, size_t room, size_t bytes) {
    Program& program = Program::instance();
    if (bytes > room) return refuse("an ACL call writes more bytes than its destMax allows");
    if (!program.on_device(target)) return ACL_SUCCESS;
    const SimulatorRange* allocation = program.allocation(target, bytes);
    if (!allocation) return refuse("an ACL call writes device memory outside every allocation");
    program.call.memory.write_from_host(*allocation, reinterpret_cast<uintptr_t>(target), bytes);
    return ACL_SUCCESS;
}

}  // namespace

Program& Program::instance() {
    static Program* const program = start_program();
    return *program;
}

const SimulatorRange* Program::allocation(const void* address, size_t bytes) const {
    const auto at = reinterpret_cast<uintptr_t>(address);
    const auto after = allocations.upper_bound(at);
    if (after == allocations.begin()) return nullptr;
    const SimulatorRange& range = std::prev(after)->second;
    return bytes <= range.bytes && at - range.begin <= range.bytes - bytes ? &range : nullptr;
}

void run_in_program(const Kernel& kernel, std::function<void()> body) {
    Program& program = Program::instance();
    const std::lock_guard lock(program.mutex);
    std::vector<SimulatorRange> views;
    for (const auto& [address, range] : program.allocations) views.push_back(range);
    try {
        const Watch watch(program.call.memory);
        run_launch(program.call, kernel, views.data(), views.size(), Callback::to(body));
    } catch (const Violation&) {
        return;
    }
    record_launch(kernel, program.call.report);
}

}  // namespace simulator

using simulator::Program;

aclError aclrtMalloc(void** memory, size_t bytes, aclrtMemMallocPolicy) {
    using namespace simulator;
    Program& program = Program::instance();
    const std::lock_guard lock(program.mutex);
    if (!memory || bytes == 0) return ACL_ERROR_INVALID_PARAM;
    const uintptr_t address = program.next_address,
                    left = program.call.device_begin + kAddressBytes - address;
    if (bytes > kMostBytes || bytes + 2 * kGap > left ||
        mprotect(reinterpret_cast<void*>(address), bytes, PROT_READ | PROT_WRITE)) {
        recent_error = "aclrtMalloc: there is not so much device memory";
        return ACL_ERROR_BAD_ALLOC;
    }
    const uint64_t whole_blocks = round_up(bytes, kBlock);
    program.allocations[address] = {address, whole_blocks, address, whole_blocks, true, true};
    program.next_address += round_up(bytes, kGap) + kGap;
    *memory = reinterpret_cast<void*>(address);
    return ACL_SUCCESS;
}

aclError aclrtFree(void* memory) {
    Program& program = Program::instance();
    const std::lock_guard lock(program.mutex);
    if (!memory) return ACL_ERROR_INVALID_PARAM;
    const auto freed = program.allocations.extract(reinterpret_cast<uintptr_t>(memory));
    if (!freed) return simulator::refuse("aclrtFree is given memory that is not allocated");
    program.call.memory.forget(freed.key());
    mmap(memory, freed.mapped().bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1,
         0);
    return ACL_SUCCESS;
}

aclError aclrtMallocHost(void** memory, size_t bytes) {
    return (*memory = std::calloc(1, bytes)) ? ACL_SUCCESS : ACL_ERROR_BAD_ALLOC;
}

aclError aclrtFreeHost(void* memory) {
    std::free(memory);
    return ACL_SUCCESS;
}

aclError aclrtMemcpy(void* target, size_t room, const void* source, size_t bytes, aclrtMemcpyKind) {
    Program& program = Program::instance();
    const std::lock_guard lock(program.mutex);
    if (bytes == 0) return ACL_SUCCESS;
    if (!target || !source) return ACL_ERROR_INVALID_PARAM;
    if (program.on_device(source) && !program.allocation(source, bytes))
        return simulator::refuse("aclrtMemcpy reads device memory outside every allocation");
    const aclError status = simulator::write(target, room, bytes);
    if (status == ACL_SUCCESS) std::memmove(target, source, bytes);
    return status;
}

aclError aclrtMemset(void* target, size_t room, int32_t value, size_t bytes) {
    const std::lock_guard lock(Program::instance().mutex);
    if (bytes == 0) return ACL_SUCCESS;
    const aclError status = target ? simulator::write(target, room, bytes) : ACL_ERROR_INVALID_PARAM;
    if (status == ACL_SUCCESS) std::memset(target, value, bytes);
    return status;
}

aclError aclrtGetDeviceInfo(uint32_t, aclrtDevAttr attribute, int64_t* value) {
    const SimulatorChip& chip = Program::instance().call.chip;
    *value = attribute == ACL_DEV_ATTR_VECTOR_CORE_NUM ? chip.vector_cores : chip.cube_cores;
    return ACL_SUCCESS;
}

aclError aclrtCreateStream(aclrtStream* stream) {
    *stream = &Program::instance();
    return ACL_SUCCESS;
}

const char* aclrtGetSocName() { return Program::instance().soc.c_str(); }
const char* aclGetRecentErrMsg() { return std::exchange(simulator::recent_error, nullptr); }
