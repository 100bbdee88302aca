// How cores wait for each other. A signal goes to a mailbox, and carries what its receiver may then rely on.
#include "core.h"
#include "fiber.h"

namespace simulator {
namespace {

enum Mailbox { kSent, kReceived = 4, kOfBlock };  // kSent is one for each mode
enum Mode { kSameUnit, kVectorsOfBlock, kWithinBlock, kEveryCore };
constexpr int kMostIds = 16, kSyncAllId = kMostIds;

int64_t number(Unit unit, int64_t index) { return 2 * index + (unit == Unit::kCube); }

std::vector<int64_t> cores(Unit unit, int64_t first, int64_t count) {
    std::vector<int64_t> numbers;
    for (int64_t index = first; index < first + count; ++index) numbers.push_back(number(unit, index));
    return numbers;
}

Signal signal_from(Core& core, pipe_t pipe) {
    ++core.launch->events;
    return {core.global->history.signal(core.pipes, pipe),
            core.timeline.signal(pipe) + cost::CROSS_CORE_FLAG};
}

// Once every sender has set the flag, every receiver gets it.
void send(Core& core, Mode mode, pipe_t pipe, int id) {
    const Kernel& kernel = core.launch->kernel;
    const auto [unit, index, blocks, peers] = core.identity;
    const int64_t block = index / peers;
    auto senders = mode == kSameUnit ? cores(unit, 0, blocks * peers) : cores(unit, block * peers, peers);
    auto receivers = senders;
    if (mode == kWithinBlock) {
        receivers = unit == Unit::kCube ? cores(Unit::kVector, block * kernel.vectors, kernel.vectors)
                                        : cores(Unit::kCube, block, kernel.cubes);
    } else if (mode == kEveryCore) {
        senders = cores(Unit::kVector, 0, blocks * kernel.vectors);
        for (int64_t cube : cores(Unit::kCube, 0, blocks * kernel.cubes)) senders.push_back(cube);
        receivers = senders;
    }
    auto& mail = core.launch->mail;
    const auto sent = [&](int64_t sender) -> auto& { return mail[{kSent + int{mode}, id, sender}]; };
    sent(number(unit, index)).push_back(signal_from(core, pipe));
    if (std::any_of(senders.begin(), senders.end(), [&](int64_t sender) { return sent(sender).empty(); }))
        return;
    Signal joint;
    for (int64_t sender : senders) {
        merge(joint.knowledge, sent(sender).front().knowledge);
        joint.time = std::max(joint.time, sent(sender).front().time);
        sent(sender).pop_front();
    }
    for (int64_t receiver : receivers) mail[{kReceived, id, receiver}].push_back(joint);
}

void receive(Core& core, const Launch::Address& address) {
    if (strict) fail(Fault::kInstruction, "this package's kernels do not wait for other cores");
    Launch& launch = *core.launch;
    std::deque<Signal>& signals = launch.mail[address];
    while (signals.empty()) {
        // The core that it waits for has stopped, at a fault that is already reported.
        if (launch.stuck && launch.core_failed) throw Violation("");
        if (launch.stuck)
            fail(Fault::kHang, "it waits for a signal that no running core will give: the chip would hang");
        core.yield();
    }
    core.global->history.learn(signals.front().knowledge);
    const Knowledge& knowledge = signals.front().knowledge;
    if (const auto own = knowledge.find(core.global->history.core()); own != knowledge.end())
        core.pipes.learn(PIPE_S, own->second);
    core.timeline.wait(PIPE_S, signals.front().time);
    signals.pop_front();
    ++launch.events;
}

void receive_own(Core& core, int id) {
    receive(core, {kReceived, id, number(core.identity.unit, core.identity.index)});
}

}  // namespace

void Core::yield() {
    if (!strict) Fiber::yield();
}

void sync_all(bool only_vectors) {
    Core& core = Core::at("SyncAll");
    core.pipes.barrier(PIPE_ALL);
    if (only_vectors && core.identity.unit == Unit::kCube) return;
    send(core, only_vectors ? kSameUnit : kEveryCore, PIPE_S, kSyncAllId);
    receive_own(core, kSyncAllId);
}

void set_cross_core_flag(int mode, pipe_t pipe, int id) {
    Core& core = Core::at("CrossCoreSetFlag");
    if (mode > kWithinBlock) fail(Fault::kUnmodelled, "the simulator lacks mode %d", mode);
    require_range("the pipe", pipe, PIPE_S, PIPE_FIX);
    require_range("flagId", id, 0, kMostIds - 1);
    send(core, static_cast<Mode>(mode), pipe, id);
}

void wait_cross_core_flag(int id) { receive_own(Core::at("CrossCoreWaitFlag"), id); }

void set_block_flag(int block, int id) {
    Core& core = Core::at("IBSet");
    core.pipes.barrier(PIPE_ALL);
    core.launch->mail[{kOfBlock, id, block}].push_back(signal_from(core, PIPE_S));
}

void wait_block_flag(int block, int id) {
    Core& core = Core::at("IBWait");
    core.pipes.barrier(PIPE_ALL);
    receive(core, {kOfBlock, id, block});
}

}  // namespace simulator
