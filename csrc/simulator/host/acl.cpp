// The ACL calls of a program that the simulator's command runs.
#include "acl/acl.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <sstream>
#include <utility>

#include "host/program.h"

namespace simulator {
namespace {

// Addresses are never used twice, and allocations lie apart, so that a stale or stray pointer reaches none.
constexpr uint64_t kMostBytes = uint64_t{1} << 35, kGap = 1 << 20;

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

    // Nothing is reserved, since a limit on the address space would count it. The heap lies at the bottom,
    // and the system maps nothing between a quarter and a third of the way up to the stack.
    // This address is on the stack.
    const uint64_t top = uint64_t{1} << (64 - __builtin_clzl(getauxval(AT_RANDOM)));
    auto* program = new Program{soc, {chip, numerics, traced}};
    program->call.device_begin = top / 4;
    program->call.device_bytes = top / 16;
    program->next_address = program->call.device_begin + kGap;
    return program;
}

bool map_at(uintptr_t address, size_t bytes) {
    void* const wanted = reinterpret_cast<void*>(address);
    void* const got =
        mmap(wanted, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (got != wanted && got != MAP_FAILED) munmap(got, bytes);
    return got == wanted;
}

aclError write(void* target, size_t room, size_t bytes) {
    Program& program = Program::instance();
    if (bytes > room) return refuse("an ACL call writes more bytes than its destMax allows");
    if (!program.on_device(target)) return ACL_SUCCESS;
    const SimulatorRange* allocation = program.allocation(target, bytes);
    if (!allocation) return refuse("an ACL call writes device memory outside every allocation");
    program.call.memory.mark_from_host(*allocation, reinterpret_cast<uintptr_t>(target), bytes,
                                       Content::kData);
    return ACL_SUCCESS;
}

void report(const std::vector<Gap>& gaps, size_t bytes, Content content, Fault kind, const char* what) {
    uint64_t count = 0, first = bytes;
    for (const Gap& gap : gaps) {
        if (gap.content != content) continue;
        count += gap.bytes;
        first = std::min(first, gap.offset);
    }
    if (count)
        flag(kind, "aclrtMemcpy: %s reaches the host: %lu of the %lu bytes, from byte %lu", what, count,
             bytes, first);
}

// Unwritten bytes stay unwritten in a copy within the device, and are reported when they leave the device.
void pass_on(const std::vector<Gap>& gaps, void* target, size_t bytes) {
    Program& program = Program::instance();
    if (const SimulatorRange* allocation = program.allocation(target, bytes)) {
        for (const Gap& gap : gaps) {
            program.call.memory.mark_from_host(*allocation, reinterpret_cast<uintptr_t>(target) + gap.offset,
                                               gap.bytes, gap.content);
        }
        return;
    }
    report(gaps, bytes, Content::kNothing, Fault::kUndefined, "never-written data");
    report(gaps, bytes, Content::kPadding, Fault::kPadding, "the never-written end of a stored block");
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

}  // namespace simulator

using simulator::Program;

aclError aclrtMalloc(void** memory, size_t bytes, aclrtMemMallocPolicy) {
    using namespace simulator;
    Program& program = Program::instance();
    const std::lock_guard lock(program.mutex);
    if (!memory || bytes == 0) return ACL_ERROR_INVALID_PARAM;
    const uintptr_t address = program.next_address,
                    left = program.call.device_begin + program.call.device_bytes - address;
    if (bytes > kMostBytes || bytes + 2 * kGap > left || !map_at(address, bytes)) {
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
    munmap(memory, freed.mapped().bytes);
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
    const SimulatorRange* allocation = program.allocation(source, bytes);
    if (program.on_device(source) && !allocation)
        return simulator::refuse("aclrtMemcpy reads device memory outside every allocation");
    const std::vector<simulator::Gap> gaps =
        allocation ? program.call.memory.gaps(*allocation, reinterpret_cast<uintptr_t>(source), bytes)
                   : std::vector<simulator::Gap>();
    if (const aclError status = simulator::write(target, room, bytes)) return status;
    std::memmove(target, source, bytes);
    simulator::pass_on(gaps, target, bytes);
    return ACL_SUCCESS;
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
