"""The chips' buffer sizes and the constants of the cost model, for the planners and the simulator alike.

The build turns each assignment here into a C++ constant, so keep to one a line and to numbers that both
languages read. Times are in cycles unless named otherwise; 2201 is A2 and A3, and 3510 the 950. Clock, core
counts and memory bandwidth are in the table of chips.

A fitted constant names its measurements, which are rows of tests/simulator/published.csv.
"""

# From Huawei's guide: the bytes that a kernel may allocate. AscendC's own calls may need the reserve as well.
UB_BYTES_2201 = 184 << 10
UB_BYTES_3510 = 248 << 10
UB_RESERVE_BYTES = 8 << 10
L0C_BYTES_2201 = 128 << 10
L0C_BYTES_3510 = 256 << 10
L1_BYTES = 512 << 10
L0A_BYTES = 64 << 10
L0B_BYTES = 64 << 10
BIAS_BYTES_2201 = 1 << 10
BIAS_BYTES_3510 = 4 << 10

# From the guide: the instruction queues of MTE1 and M, and the data cache of SIMT kernels, which is the rest
# of UB.
CUBE_QUEUE_DEPTH = 32
LEAST_SIMT_CACHE_BYTES = 32 << 10
MOST_SIMT_CACHE_BYTES = 128 << 10
SIMT_UB_BYTES = UB_BYTES_3510 - LEAST_SIMT_CACHE_BYTES

# The guide: consecutive blocks of UB lie in 16 bank groups, each of which reads one block a cycle and writes
# one. Each 64 KiB has its own bank in every group. Transposes and the 950 are assumed to follow this too.
BANK_GROUPS = 16
BANK_ROWS_BYTES = 64 << 10

# From the manual's appendices on theoretical performance. A repeat of 256 bytes takes one cycle, except for
# these and for those that instructions.inc and cast.cpp list. On the 950 a call is a loop of register
# instructions.
MULTIPLY_ADD_REPEAT_2201 = 4.0  # listed at two, which its own page doubles when the three operands differ
MULTIPLY_ADD_REPEAT_3510 = 2.0  # three loads, two to a cycle
SPACED_REPEAT_3510 = 2.0  # an operand's blocks do not lie side by side
GATHER_MASK_REPEAT_2201 = 2.0
GATHER_MASK_REPEAT_3510 = 5.0
REDUCE_REPEAT_2201 = 7.0  # a whole repeat to one value
REDUCE_REPEAT_3510 = 1.0
SLOW_ELEMENTS_2201 = 32.0  # per cycle, for Div, Sqrt, Exp and Ln
SLOW_ELEMENTS_3510 = 16.0
GATHER_ELEMENTS_2201 = 5.0  # per cycle
GATHER_ELEMENTS_3510 = 32.0
CUBE_DEPTH_2201 = 4.0  # the cube takes 16 x 16 x this many float32 products a cycle
CUBE_DEPTH_3510 = 1.0
L0A_LOAD_BYTES = 256.0  # per cycle; the 950's plain load feeds L0B as fast
L0B_LOAD_BYTES = 128.0
BIAS_LOAD_BYTES = 32

# Stated in asc-devkit's example data_copy.
L2_BYTES_PER_SECOND = 5.2e12
LINE_BYTES_2201 = 512  # the best alignment for a copy
LINE_BYTES_3510 = 128

# Fitted: launches.
LAUNCH_SECONDS = 0.53e-6  # empty_1, empty_1024
BLOCK_SECONDS = 0.75e-6  # the same; before each block starts on its core
WAKE_SECONDS_2201 = 0.14e-6  # a2_add_5, a2_ub_3; from one core's first block to the next one's
WAKE_SECONDS_3510 = 0.011e-6  # empty_64

# Fitted: copies.
MEMORY_SHARE_2201 = 0.82  # a2_ub_3; of the peak
MEMORY_SHARE_3510 = 1.0  # 950_ub_3
WRITE_BACK = 1.5  # a2_add_4; a byte written to memory, counted in bytes read
COPY_LATENCY_2201 = 400.0  # a2_add_1; queued copies overlap it
COPY_LATENCY_3510 = 505.0  # 950_add_1
SMALL_COPY_2201 = 21.0  # a2_ub_1
SMALL_COPY_3510 = 39.0  # 950_ub_1
FRACTAL_ROW = 5.5  # a2_l1_1; the least for each row of a copy into fractals
SMALLEST_UNCACHED_PIECE_2201 = 200  # a2_ub_8; the least bytes charged for a piece that bypasses L2
SAME_LINE_2201 = 0.42  # a2_ub_7; for each core that reads a line at once
SAME_LINE_3510 = 0.28  # 950_l1_6, 950_ub_7

# Fitted: the vector and scalar units.
VECTOR_START_UP_2201 = 22.0  # banks_1
VECTOR_START_UP_3510 = 31.0  # 950_add_1_vector
SCALAR_ACCESS = 3.0  # complex_v3; GetValue or SetValue
SCALAR_CONVERSION = 8.3  # a2_add_0; between half and float, with the arithmetic around it

# Fitted: SIMT, for a warp of 32 threads.
WARP_START = 4.4  # empty_64, empty_64_twice
WARP_ACCESS = 5.0  # floor_mod_3_vector; a load or store, with the arithmetic around it
WARP_LINE = 0.48  # floor_mod_2_vector; each further line of 128 bytes in one access
WARP_REQUEST = 1.4  # gather_64, floor_mod_0; each line that is not on the core
WARP_LATENCY = 215.0  # the same; for an access with such lines

# Assumed.
ISSUE = 8.0  # the scalar unit, to set up any instruction
ADDRESS_LIST = 96.0  # the same, in addition, for the 32 addresses of TransDataTo5HD
QUEUE_CALL = 32.0  # the scalar unit, for AllocTensor, EnQue, DeQue or FreeTensor
CUBE_START_UP = 16.0  # a cube or L1-to-L0 instruction, before its work
INTERLEAVE_REPEAT = 2.0  # for each repeat of its output
FLAG = 16.0  # from the end of one pipe's work to the release of another
CROSS_CORE_FLAG = 400.0  # the same, in addition, for another core
SMALLEST_PIECE = 128  # the least bytes charged for a piece of a copy, and the L2's granule
VECTOR_COPY_BYTES = 64.0  # per cycle, each way
CUBE_COPY_BYTES = 128.0  # per cycle; Fixpipe too
TORCH_STEP_SHARE = 0.5  # of memory bandwidth, for one of PyTorch's operators
