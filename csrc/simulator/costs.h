// Every constant of the cost model. "Manual" is the AscendC manual's appendix on theoretical performance, for
// A2; the 950's vector rates are not published there and are assumed to be the same. Clock, core counts and
// memory bandwidth come from the SoC table. Times are in cycles.
#pragma once

namespace simulator::cost {

// Assumed.
constexpr double kLaunchSeconds = 3e-6;
constexpr double kIssue = 8;             // the scalar unit, to set up any instruction
constexpr double kAddressList = 32;      // the same, on top, for the addresses of TransDataTo5HD
constexpr double kStartUp = 16;          // a vector, cube or L1-to-L0 instruction, before its work
constexpr double kFlag = 16;             // from the end of one pipe's work to the release of another
constexpr double kScalarAccess = 3;      // GetValue or SetValue
constexpr double kCopyLatency = 400;     // queued copies overlap it; a scalar read of device memory does not
constexpr int kSmallestPiece = 128;      // bytes that a piece of a copy counts as, and the L2's granule
constexpr double kVectorCopyBytes = 64;  // a cycle, each way
constexpr double kCubeCopyBytes = 128;   // a cycle; Fixpipe too
constexpr double kL2BytesPerSecond = 3.2e12;
constexpr double kTorchStepShare = 0.5;  // of memory bandwidth, for one of PyTorch's operators
constexpr double kWarpAccess = 4;        // a load or store of 32 SIMT threads, with the arithmetic around it

// Manual: a repeat of 256 bytes takes one cycle, except for these.
constexpr double kSlowRepeat = 2;       // MulAddDst, GatherMask
constexpr double kReduceRepeat = 7;     // a whole repeat to one value; 16-bit blocks to one value each
constexpr double kDivideElements = 32;  // a cycle; Sqrt too
constexpr double kGatherElements = 5;   // a cycle

// Manual: the cube takes 16 x 16 x this many float32 products a cycle.
constexpr double kCubeDepth2201 = 4;
constexpr double kCubeDepth3510 = 1;

// Manual: bytes a cycle from L1. The 950's plain load feeds L0B as fast as L0A.
constexpr double kL0ABytes = 256;
constexpr double kL0BBytes = 128;

// The programming guide: the instruction queues of MTE1 and M, the least data cache of SIMT kernels, and the
// scalar cache's line.
constexpr int kCubeQueueDepth = 32;
constexpr int kSimtCacheBytes = 32 << 10;
constexpr int kScalarLineBytes = 64;

}  // namespace simulator::cost
