"""The chips' buffer sizes and the constants of the cost model, for the planners and the simulator alike.

The build turns each assignment here into a C++ constant, so keep to one a line and to numbers that both
languages read. Times are in cycles. Clock, core counts and memory bandwidth are in the table of chips.

"Manual" is the AscendC manual's appendix on theoretical performance, for A2. The 950's vector rates are not
published there, and are assumed to be the same.
"""

# The guide: what a kernel may allocate. Select keeps another 8 KiB of UB for itself.
UB_BYTES_2201 = 184 << 10
UB_BYTES_3510 = 248 << 10
L0C_BYTES_2201 = 128 << 10
L0C_BYTES_3510 = 256 << 10
L1_BYTES = 512 << 10
L0A_BYTES = 64 << 10
L0B_BYTES = 64 << 10

# The guide: the instruction queues of MTE1 and M, and the data cache of SIMT kernels: the rest of UB.
CUBE_QUEUE_DEPTH = 32
LEAST_SIMT_CACHE_BYTES = 32 << 10
MOST_SIMT_CACHE_BYTES = 128 << 10
SIMT_UB_BYTES = UB_BYTES_3510 - LEAST_SIMT_CACHE_BYTES

# Assumed.
LAUNCH_SECONDS = 3e-6
ISSUE = 8.0  # the scalar unit, to set up any instruction
ADDRESS_LIST = 96.0  # the same, on top, for the 32 addresses of TransDataTo5HD
QUEUE_CALL = 32.0  # the scalar unit, for AllocTensor, EnQue, DeQue or FreeTensor
CUBE_START_UP = 16.0  # a cube or L1-to-L0 instruction, before its work
INTERLEAVE_REPEAT = 2.0  # for each repeat of its output
FLAG = 16.0  # from the end of one pipe's work to the release of another
SCALAR_ACCESS = 3.0  # GetValue or SetValue
COPY_LATENCY = 400.0  # queued copies overlap it
SMALLEST_PIECE = 128  # bytes that a piece of a copy counts as, and the L2's granule
VECTOR_COPY_BYTES = 64.0  # a cycle, each way
CUBE_COPY_BYTES = 128.0  # a cycle; Fixpipe too
L2_BYTES_PER_SECOND = 3.2e12
TORCH_STEP_SHARE = 0.5  # of memory bandwidth, for one of PyTorch's operators
WARP_ACCESS = 4.0  # a load or store of 32 SIMT threads, with the arithmetic around it

# Published for an A2, in asc-devkit's example bank_conflict_ub: an Add of 64 repeats takes 86 cycles.
VECTOR_START_UP = 22.0

# The guide: consecutive blocks of UB lie in 16 bank groups, each of which reads one block a cycle and writes
# one. Each 64 KiB has its own bank in every group. Transposes and the 950 are assumed to follow this too.
BANK_GROUPS = 16
BANK_ROWS_BYTES = 64 << 10

# Manual: a repeat of 256 bytes takes one cycle, except for these. MulAddDst is listed at two, and its own
# page doubles that when the three operands differ.
MULTIPLY_ADD_REPEAT = 4.0
GATHER_MASK_REPEAT = 2.0
REDUCE_REPEAT = 7.0  # a whole repeat to one value
DIVIDE_ELEMENTS = 32.0  # a cycle; Sqrt too
GATHER_ELEMENTS = 5.0  # a cycle

# Manual: the cube takes 16 x 16 x this many float32 products a cycle.
CUBE_DEPTH_2201 = 4.0
CUBE_DEPTH_3510 = 1.0

# Manual: bytes a cycle from L1. The 950's plain load feeds L0B as fast as L0A.
L0A_LOAD_BYTES = 256.0
L0B_LOAD_BYTES = 128.0
