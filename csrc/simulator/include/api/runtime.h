// The calls from kernel code into the simulator's library. One build of it serves every architecture.
#pragma once

#include <functional>

#include "api/types.h"

#pragma GCC visibility push(default)
namespace simulator {

enum class Type : uint8_t { kBit, kI4, kI8, kU8, kI16, kU16, kHalf, kBf16, kI32, kU32, kFloat, kI64, kU64 };

template <typename T>
constexpr Type type_of() {
    if constexpr (std::is_same_v<T, half>) {
        return Type::kHalf;
    } else if constexpr (std::is_same_v<T, bfloat16_t>) {
        return Type::kBf16;
    } else if constexpr (std::is_same_v<T, AscendC::int4b_t>) {
        return Type::kI4;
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

// The target of a LocalTensor. It may reach [address, end) of one buffer.
struct Local {
    uint64_t address = 0;
    uint32_t end = 0;
    int32_t buffer = -1;
};

// The target of a GlobalTensor, and whether its accesses take room in the L2.
struct Global {
    void* address;
    bool cached = true;
};

// ---- Launch

enum class Unit : uint8_t { kVector, kCube };

// The 950's vector calls then leave out the barrier between their repeats.
#if defined(NO_OVERLAP_IN_MULTI_REPEAT) && ASCEND_ARCH == 3510
constexpr bool kUnorderedRepeats = true;
#else
constexpr bool kUnorderedRepeats = false;
#endif

struct Kernel {
    const char* name;
    int architecture;
    uint8_t cubes, vectors;  // the cores of each block
    uint32_t blocks, simt_ub_bytes;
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

// `index` counts the launch's cores of this unit, and `peers` are those in one block.
struct Identity {
    Unit unit;
    uint32_t index, blocks, peers;
};

void submit(const Kernel& kernel, void* stream, std::function<void()> body);
// Returns the status of this thread's last failed launch, or 0, and clears it.
int take_launch_status();
Identity identity();
int64_t timer_ticks();
[[noreturn]] void trap(const char* condition);
void dump(const void* data, Type type, uint32_t label, uint32_t count);

// ---- Launches under the command

using KernelCode = void (*)();

// A kernel's key is the same in each compilation of a file.
struct KernelKey {
    int file;
    const char* signature;
};

// The units that one compilation of a kernel serves, and the cores of each block. With no cores, the kernel
// is a SIMT function as a whole.
struct Compilation {
    int file;
    bool for_cube, for_vector;
    uint8_t cubes, vectors;
};

void register_kernel(const KernelKey& key, const Compilation& compilation, KernelCode code);
// Sets the values between <<< and >>>, for this thread's next launch.
void configure_launch(dim3 first, dim3 second, dim3 third);
// Launches a registered kernel. Fills in the cores, blocks and UB of `kernel`.
void launch_registered(const KernelKey& key, Kernel kernel, std::function<void(KernelCode)> call);

// ---- Buffers, queues and flags

void open_pipe(void* pipe);
void* current_pipe();
void reset_pipe();
void close_pipe() noexcept;
Local create_buffer(AscendC::TPosition position, uint32_t bytes);
Local place_tensor(AscendC::TPosition position, uint64_t address, uint64_t bytes);
// A negative `declaration` is the array whose size the launch gives.
void* declared_array(int declaration, uint32_t bytes);
int create_queue(AscendC::TPosition from, AscendC::TPosition to, int depth, int buffers, uint32_t bytes);
Local allocate_tensor(int queue);
void enqueue_tensor(int queue, const Local& tensor);
Local dequeue_tensor(int queue);
void free_tensor(int queue, const Local& tensor);

int fetch_event(AscendC::HardEvent event, bool keep);
void release_event(AscendC::HardEvent event, int id);
void set_flag(AscendC::HardEvent event, int id);
void wait_flag(AscendC::HardEvent event, int id);
void pipe_barrier(pipe_t pipe);

// ---- Between cores

void sync_all(bool only_vectors);
void set_cross_core_flag(int mode, pipe_t pipe, int id);
void wait_cross_core_flag(int id);
void set_block_flag(int block, int id);
void wait_block_flag(int block, int id);

// ---- The scalar unit

void read_local(const Local& at, void* value, uint32_t bytes);
void write_local(const Local& at, const void* value, uint32_t bytes);
void read_global(const void* address, void* value, uint32_t bytes, bool cached);
void write_global(void* address, const void* value, uint32_t bytes);
uint64_t host_address(const Local& at);
Local locate(uint64_t host_address);

// ---- Copies

// `count` pieces of `bytes`. Gaps are in bytes in device memory, and in blocks on the core.
struct Pieces {
    int64_t count, bytes, source_gap, target_gap;
    uint32_t element_bytes;
};

struct Padding {
    bool filled;
    uint32_t left, right;
    uint64_t value;
};

// Lengths and gaps are in blocks.
struct Bursts {
    int64_t count, length, source_gap, target_gap;
};

// As on the chip, DataCopy's count form leaves out what does not fill a block.
int64_t blocks_to_copy(uint32_t count, uint64_t bytes);
void copy_padded(const Local& target, Global source, const Pieces& pieces, const Padding& padding);
void copy_padded(Global target, const Local& source, const Pieces& pieces);
void copy_blocks(const Local& target, Global source, const Bursts& bursts);
void copy_blocks(Global target, const Local& source, const Bursts& bursts);
void copy_blocks(const Local& target, const Local& source, const Bursts& bursts);
void set_pad_value(uint64_t bits);
// Later stores combine their values with those in device memory. kBit ends that.
void set_atomic(AscendC::ReduceType kind, Type type);

// ---- The vector unit

enum class Op : uint8_t {
#define ROW(name, ...) k##name,
#include "api/instructions.inc"
#undef ROW
    kCopy,
    kCast,
    kCompare,
    kSelect,
};

// The lanes of one repeat that take part: the leading ones, or those of a bitmap. In counter mode, the
// number of elements.
struct Mask {
    Mask(uint64_t lanes) : leading(lanes) {}
    Mask(const uint64_t lanes[]) : bitmap(lanes) {}

    uint64_t leading = 0;
    const uint64_t* bitmap = nullptr;
};

// The count form of an instruction, or its repeat form, which may keep the mask that the core has.
struct Extent {
    Extent(int64_t elements) : counted(true), count(elements), mask(uint64_t{0}) {}
    Extent(Mask lanes, int64_t repeats, bool sets_mask = true)
        : counted(false), sets_mask(sets_mask), count(repeats), mask(lanes) {}

    bool counted, sets_mask = true;
    int64_t count;
    Mask mask;
};

// Strides are in blocks, and ignored by the count form.
struct Operand {
    const Local* at = nullptr;
    Type type = Type::kBit;
    int64_t block_stride = 1, repeat_stride = 8;
};

// A source with a type but no place is `scalar`, in every lane. A comparison with no place for its target
// keeps its bits for store_comparison.
struct Elementwise {
    const char* name;
    Op op;
    Extent extent;
    Operand target, first, second = {};
    uint64_t scalar = 0;
    uint8_t mode = 0;
    Operand selector = {};
};

enum class Span : uint8_t { kPair, kBlock, kRepeat };

// The lanes that GatherMask keeps: those of a built-in pattern, or those whose bits are set at `bits`.
struct Pattern {
    int built_in;
    const Local* bits = nullptr;
    int64_t repeat_stride = 0;
};

void set_mask_mode(AscendC::MaskMode mode);
void set_mask(uint64_t high, uint64_t low);
void set_mask(uint64_t count);
void elementwise(const Elementwise& instruction);
// Records that the last instruction has also left values of its own in these bytes.
void poison_scratch(const Local& scratch, int64_t bytes);
void store_comparison(const Local& target);
void reduce_each(const char* name, AscendC::ReduceType kind, Span span, const Extent& extent,
                 const Operand& target, const Operand& source, AscendC::ReduceOrder order);
void reduce_all(const char* name, AscendC::ReduceType kind, const Extent& extent, const Local& target,
                const Operand& source, const Local& scratch, bool with_index);
uint64_t last_sum();
void count_up(const Operand& target, uint64_t first, int64_t count);
void broadcast_blocks(const Operand& target, const Local& source, int64_t repeats);
void gather(const Operand& target, const Local& source, const Local& offsets, uint32_t base, int64_t count);
void gather_blocks(const Operand& target, const Local& source, const Local& offsets, int64_t repeats);
// A repeat takes `lanes` elements, or 256 bytes if that is 0.
uint64_t gather_pattern(const Local& target, const Operand& source, const Pattern& pattern, int64_t lanes,
                        int64_t repeats);
void interleave(Type type, const Local& low, const Local& high, const Local& even, const Local& odd,
                int64_t count);
void transpose_matrices(const Operand& target, const Local& source, int64_t count, int64_t rows,
                        int64_t columns);
void transpose_blocks(Type type, const Local (&targets)[16], const Local (&sources)[16], int64_t repeats,
                      int64_t target_stride, int64_t source_stride);

// ---- The cube

// Sizes are in elements, except the strides of the target, which are in blocks.
struct FractalCopy {
    int64_t matrices, rows, columns, source_matrix_pitch, source_row_pitch;
    int64_t target_column_stride, target_row_stride, target_matrix_pitch;
};

// `repeats` fractals; or as many squares of fractals, if `in_squares`.
struct FractalLoad {
    int64_t start, repeats, source_stride, target_gap, part_gap;
    bool transposed, in_squares, unsupported_options;
};

// The 950's load: a rectangle of fractals.
struct FractalGridLoad {
    int64_t first_row, first_column, rows, columns, source_stride, target_stride;
    bool transposed, unsupported_options;
};

// With a `bias`, every row of C starts as the bias.
struct Product {
    int64_t m, n, k;
    bool overwrite, a_in_squares, a_as_vector;
    const Local* bias;
};

// Either `local` or `global` is the target. Its pitches are in bytes, and those of the source in rows of C.
struct ProductStore {
    const Local* local;
    Global global;
    Type from, to;
    AscendC::CO2Layout layout;
    int64_t columns, rows, source_stride, target_pitch;
    int64_t matrices, source_matrix_stride, target_matrix_pitch;
    QuantMode_t quantisation;
    uint64_t scale;
    const Local* scales;
    bool relu, split_channels, follows_product;
};

void copy_to_fractals(const Local& target, Global source, uint32_t element_bytes, const FractalCopy& copy);
void fill_fractals(const Operand& target, const Bursts& bursts, uint64_t value);
void load_fractals(const Operand& target, const Local& source, const FractalLoad& load);
void load_fractals(const Operand& target, const Local& source, const FractalGridLoad& load);
void set_hf32(bool on);
void multiply(const Operand& c, const Operand& a, const Local& b, const Product& product);
void store_product(const Local& source, const ProductStore& store);

// ---- SIMT

struct Thread {
    dim3 index, count, block, grid;
};

void run_threads(dim3 count, dim3 grid, Callback body);
Thread current_thread();
void sync_threads();
uint64_t add_atomically(void* address, Type type, uint64_t value);
bfloat16_t nearest_bfloat16(float value);
float convert_bfloat16(uint16_t bits);

}  // namespace simulator
#pragma GCC visibility pop
