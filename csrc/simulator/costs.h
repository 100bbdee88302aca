// Every constant of the cost model. "Manual" is the AscendC manual's appendix on theoretical performance, for
// A2; the 950's vector rates are not published there and are assumed to be the same. Clock, core counts and
// memory bandwidth come from the SoC table. Times are in cycles.
#pragma once

namespace simulator::cost {

// Assumed.
constexpr double kLaunchSeconds = 3e-6;
constexpr double kIssue = 8;             // the scalar unit, to set up any instruction
constexpr double kAddressList = 96;      // the same, on top, for the 32 addresses of TransDataTo5HD
constexpr double kQueueCall = 32;        // the scalar unit, for AllocTensor, EnQue, DeQue or FreeTensor
constexpr double kCubeStartUp = 16;      // a cube or L1-to-L0 instruction, before its work
constexpr double kInterleaveRepeat = 2;  // for each repeat of its output
constexpr double kFlag = 16;             // from the end of one pipe's work to the release of another
constexpr double kScalarAccess = 3;      // GetValue or SetValue
constexpr double kCopyLatency = 400;     // queued copies overlap it
constexpr int kSmallestPiece = 128;      // bytes that a piece of a copy counts as, and the L2's granule
constexpr double kVectorCopyBytes = 64;  // a cycle, each way
constexpr double kCubeCopyBytes = 128;   // a cycle; Fixpipe too
constexpr double kL2BytesPerSecond = 3.2e12;
constexpr double kTorchStepShare = 0.5;  // of memory bandwidth, for one of PyTorch's operators
constexpr double kWarpAccess = 4;        // a load or store of 32 SIMT threads, with the arithmetic around it

// Published for an A2, in asc-devkit's example bank_conflict_ub: an Add of 64 repeats takes 86 cycles.
constexpr double kVectorStartUp = 22;

// The guide: consecutive blocks of UB lie in 16 bank groups, each of which reads one block a cycle and writes
// one. Each 64 KiB has its own bank in every group. Transposes and the 950 are assumed to follow this too.
constexpr int kBankGroups = 16;
constexpr int kBankRowsBytes = 64 << 10;

// Manual: a repeat of 256 bytes takes one cycle, except for these. MulAddDst is listed at two, and its own
// page doubles that when the three operands differ.
constexpr double kMultiplyAddRepeat = 4;
constexpr double kGatherMaskRepeat = 2;
constexpr double kReduceRepeat = 7;     // a whole repeat to one value
constexpr double kDivideElements = 32;  // a cycle; Sqrt too
constexpr double kGatherElements = 5;   // a cycle

// Manual: the cube takes 16 x 16 x this many float32 products a cycle.
constexpr double kCubeDepth2201 = 4;
constexpr double kCubeDepth3510 = 1;

// Manual: bytes a cycle from L1. The 950's plain load feeds L0B as fast as L0A.
constexpr double kL0ABytes = 256;
constexpr double kL0BBytes = 128;

// The guide: the instruction queues of MTE1 and M, and the data cache of SIMT kernels: the rest of UB.
constexpr int kCubeQueueDepth = 32;
constexpr int kLeastSimtCacheBytes = 32 << 10;
constexpr int kMostSimtCacheBytes = 128 << 10;

}  // namespace simulator::cost
