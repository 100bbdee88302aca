// A core's buffers (UB, L1, L0A, L0B, L0C, the bias table), side by side in one arena. Each bit has a poison
// bit at a fixed distance, set while it holds nothing defined; each block remembers which instructions last
// touched it.
#pragma once

#include <vector>

#include "pipes.h"
#include "region.h"
#include "zeroed.h"

namespace simulator {

enum Space { kUB, kL1, kL0A, kL0B, kL0C, kBias, kSpaces };

constexpr int64_t kSpaceSpan = 512 << 10;
enum Register { kTargetRegister, kFirstRegister, kSecondRegister, kScalarRegister, kCompared, kRegisters };
constexpr int64_t kArenaBytes = kSpaces * kSpaceSpan + kRegisters * kRepeat;
constexpr uint8_t kPoisoned = 0xff;

// The odd distance keeps data and poison in different sets of the host's cache.
constexpr int64_t kPoisonDistance = kArenaBytes + 1088;

template <typename T>
T* poison_of(T* data) {
    using Byte = std::conditional_t<std::is_const_v<T>, const uint8_t, uint8_t>;
    return reinterpret_cast<T*>(reinterpret_cast<Byte*>(data) + kPoisonDistance);
}

inline void copy_with_poison(uint8_t* target, const uint8_t* source, size_t bytes) {
    __builtin_memcpy(target, source, bytes);
    __builtin_memcpy(poison_of(target), poison_of(source), bytes);
}

inline Local advanced(Local at, int64_t bytes) {
    at.address += bytes;
    return at;
}

Space space_at(AscendC::TPosition position);

// Returns the offset of the first poisoned byte, or -1.
int64_t find_poison(const uint8_t* data, int64_t bytes);

class LocalMemory {
public:
    enum class State { kHeld, kFree, kQueued };

    explicit LocalMemory(Pipes& pipes);

    void start_core(int architecture, Unit unit);
    // Resets the buffers to the state in which a new TPipe finds them.
    void release_buffers();
    void forget_tickets();

    Local create(AscendC::TPosition position, uint32_t bytes);
    // Returns a tensor at an address that the kernel chose.
    Local place(AscendC::TPosition position, uint64_t address, uint64_t bytes);
    Local whole(int buffer) const;
    AscendC::TPosition position_of(const Local& at) const { return buffers_[at.buffer].position; }
    State& state(int buffer) { return buffers_[buffer].state; }
    void poison(int buffer);
    Local locate(uint64_t host_address) const;
    int64_t used(Space space) const { return used_[space]; }

    Space space_of(const Local& at) const;
    uint8_t* data(const Local& at) const { return arena_.get() + at.address; }
    bool contains(uintptr_t host_address) const {
        return host_address - reinterpret_cast<uintptr_t>(arena_.get()) < kArenaBytes;
    }
    // Scratch for one repeat, with poison like any other data.
    uint8_t* vector_register(Register index) const {
        return arena_.get() + kSpaces * kSpaceSpan + index * kRepeat;
    }

    // Checks an operand of the current instruction, records it, and returns where its bytes are.
    uint8_t* access(const char* role, const Local& at, Space space, const Region& region, Access access,
                    int64_t alignment = kBlock);
    // Like `access`, for a write that the hardware orders after earlier writes of its own pipe.
    uint8_t* accumulate(const char* role, const Local& at, Space space, const Region& region,
                        int64_t alignment);

private:
    static constexpr int64_t kBlocks = kSpaces * kSpaceSpan / kBlock;

    struct Buffer {
        uint32_t begin, end;
        AscendC::TPosition position;
        State state;
        Ticket latest[2][kPipes];  // by Access: no block of the buffer has a later ticket
    };

    Ticket* tickets(int access, int pipe) const { return &tickets_[(access * kPipes + pipe) * kBlocks]; }
    Buffer& check(const char* role, const Local& at, Space space, const Region& region, int64_t alignment);
    void order(const char* role, Buffer& buffer, uint64_t address, const Region& region, Access access,
               bool self_ordered);

    void claim(Space space, int64_t end);
    bool contest(uint64_t address, const Region& region, Access access);

    Pipes& pipes_;
    int architecture_ = 0;
    Unit unit_{};
    Zeroed<uint8_t> arena_;
    Zeroed<Ticket> tickets_;
    std::vector<Buffer> buffers_;  // the first is all of UB, and so on, for tensors that the kernel places
    std::array<int64_t, kSpaces> allocated_{}, used_{};
    std::vector<bool> contested_;  // the blocks that two unordered loads wrote; empty while there are none
};

}  // namespace simulator
