// The calls from kernel code into the simulator's library. One build of it serves every architecture.
#pragma once

#include <functional>

#include "api/types.h"

#pragma GCC visibility push(default)
namespace simulator {

enum class Type : uint8_t { kBit, kI8, kU8, kI16, kU16, kHalf, kBf16, kI32, kU32, kFloat, kI64, kU64 };

template <typename T>
constexpr Type type_of() {
    if constexpr (std::is_same_v<T, half>) {
        return Type::kHalf;
    } else if constexpr (std::is_same_v<T, bfloat16_t>) {
        return Type::kBf16;
    } else if constexpr (std::is_same_v<T, float>) {
        return Type::kFloat;
    } else {
        static_assert(std::is_integral_v<T>, "the chip has no such element type");
        constexpr Type kSigned = sizeof(T) == 1   ? Type::kI8
                                 : sizeof(T) == 2 ? Type::kI16
                                 : sizeof(T) == 4 ? Type::kI32
                                                  : Type::kI64;
        return static_cast<Type>(static_cast<int>(kSigned) + std::is_unsigned_v<T>);
    }
}

template <size_t kBytes>
using Unsigned = std::conditional_t<
    kBytes == 1, uint8_t,
    std::conditional_t<kBytes == 2, uint16_t, std::conditional_t<kBytes == 4, uint32_t, uint64_t>>>;

template <typename T>
Unsigned<sizeof(T)> bits_of(T value) {
    Unsigned<sizeof(T)> bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

template <typename T>
T from_bits(uint64_t bits) {
    const auto narrow = static_cast<Unsigned<sizeof(T)>>(bits);
    T value;
    __builtin_memcpy(static_cast<void*>(&value), &narrow, sizeof value);
    return value;
}

// Where a LocalTensor points: it may reach [address, end) of one buffer.
struct Local {
    uint64_t address = 0;
    uint32_t end = 0;
    int32_t buffer = -1;
};

// ---- Launch

enum class Unit : uint8_t { kVector, kCube };

struct Kernel {
    const char* name;
    int architecture;
    Unit unit;
    uint32_t cores, simt_ub_bytes;
    bool unordered_repeats;
};

struct Callback {
    template <typename Function>
    static Callback to(Function& function) {
        return {[](void* state) { (*static_cast<Function*>(state))(); }, &function};
    }
    void operator()() const { call(state); }

    void (*call)(void*);
    void* state;
};

void submit(const Kernel& kernel, void* stream, std::function<void()> body);
// Of this thread's last launch that failed, or 0. Asking clears it.
int take_launch_status();
int64_t core_index();
int64_t core_count();

// ---- Buffers, queues and flags

void open_pipe();
void close_pipe() noexcept;
Local create_buffer(AscendC::TPosition position, uint32_t bytes);
int create_queue(AscendC::TPosition position, int depth, int buffers, uint32_t bytes);
Local allocate_tensor(int queue);
void enqueue_tensor(int queue, const Local& tensor);
Local dequeue_tensor(int queue);
void free_tensor(int queue, const Local& tensor);

int fetch_event(AscendC::HardEvent event);
void set_flag(AscendC::HardEvent event, int id);
void wait_flag(AscendC::HardEvent event, int id);
void pipe_barrier(pipe_t pipe);

// ---- The scalar unit

void read_local(const Local& at, void* value, uint32_t bytes);
void write_local(const Local& at, const void* value, uint32_t bytes);
uint64_t host_address(const Local& at);

// ---- Copies

// `count` pieces of `bytes`. Gaps are in bytes in device memory, and in blocks in UB.
struct Pieces {
    int64_t count, bytes, source_gap, target_gap;
    uint32_t element_bytes;
};

struct Padding {
    bool filled;
    uint32_t left, right;
    uint64_t value;
};

void copy_padded(const Local& target, const void* source, const Pieces& pieces, const Padding& padding);
void copy_padded(void* target, const Local& source, const Pieces& pieces);

// ---- The vector unit

enum class Op : uint8_t {
    kAdd,
    kSub,
    kMul,
    kDiv,
    kMax,
    kMin,
    kAnd,
    kAbs,
    kSqrt,
    kShiftLeft,
    kShiftRight,
    kAxpy,
    kMulAddDst,
    kCopy,
    kCast,
    kCompare,
    kSelect,
};

// The lanes of one repeat that take part: the leading ones, or those of a bitmap.
struct Mask {
    Mask(uint64_t lanes) : leading(lanes) {}
    Mask(const uint64_t lanes[]) : bitmap(lanes) {}

    uint64_t leading = 0;
    const uint64_t* bitmap = nullptr;
};

// The count form of an instruction, or its repeat form.
struct Extent {
    Extent(int64_t elements) : counted(true), count(elements), mask(uint64_t{0}) {}
    Extent(Mask lanes, int64_t repeats) : counted(false), count(repeats), mask(lanes) {}

    bool counted;
    int64_t count;
    Mask mask;
};

// Strides are in blocks, and ignored by the count form.
struct Operand {
    const Local* at = nullptr;
    Type type = Type::kBit;
    int64_t block_stride = 1, repeat_stride = 8;
};

// A source with a type but no place is `scalar`, in every lane.
struct Elementwise {
    const char* name;
    Op op;
    Extent extent;
    Operand target, first, second = {};
    uint64_t scalar = 0;
    uint8_t mode = 0;
    Operand selector = {};
};

enum class Span : uint8_t { kBlock, kRepeat };

void elementwise(const Elementwise& instruction);
void reduce_each(const char* name, Op op, Span span, const Extent& extent, const Operand& target,
                 const Operand& source, AscendC::ReduceOrder order);
void reduce_all(const char* name, Op op, const Operand& target, const Operand& source, const Local& scratch,
                int64_t count);
void count_up(const Operand& target, uint64_t first, int64_t count);
void broadcast_blocks(const Operand& target, const Local& source, int64_t repeats);
void gather(const Operand& target, const Local& source, const Local& offsets, uint32_t base, int64_t count);
uint64_t gather_pattern(const Local& target, const Operand& source, int pattern, bool counted,
                        int64_t repeats);
void interleave(Type type, const Local& low, const Local& high, const Local& even, const Local& odd,
                int64_t count);
void transpose_blocks(Type type, const Local (&targets)[16], const Local (&sources)[16], int64_t repeats,
                      int64_t target_stride, int64_t source_stride);

// ---- The cube

struct FractalCopy {
    int64_t matrices, rows, columns, source_matrix_pitch, source_row_pitch;
    int64_t target_column_stride, target_row_stride, target_matrix_pitch;
};

// `repeats` fractals, or squares of two fractals when transposing.
struct FractalLoad {
    int64_t start, repeats, source_stride, target_gap, pair_gap;
    bool transposed, unsupported_options;
};

// The 950's load: a rectangle of fractals.
struct FractalGridLoad {
    int64_t first_row, first_column, rows, columns, source_stride, target_stride;
    bool transposed, unsupported_options;
};

struct Product {
    int64_t m, n, k;
    bool overwrite, a_in_squares, unsupported_options;
};

struct ProductStore {
    int64_t columns, rows, source_stride, row_pitch;
    bool unsupported_options;
};

void copy_to_fractals(const Local& target, const float* source, const FractalCopy& copy);
void load_fractals(const Local& target, const Local& source, const FractalLoad& load);
void load_fractals(const Local& target, const Local& source, const FractalGridLoad& load);
void multiply(const Local& c, const Local& a, const Local& b, const Product& product);
void store_product(float* target, const Local& source, const ProductStore& store);

// ---- SIMT

struct Thread {
    uint32_t index, count;
};

void run_threads(uint32_t count, Callback body);
Thread current_thread();
bfloat16_t nearest_bfloat16(float value);

}  // namespace simulator
#pragma GCC visibility pop
