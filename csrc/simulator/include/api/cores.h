// Which core this is, and how cores wait for each other.
#pragma once

#include "api/tensor.h"

#define ASCEND_IS_AIC (::simulator::identity().unit == ::simulator::Unit::kCube)
#define ASCEND_IS_AIV (::simulator::identity().unit == ::simulator::Unit::kVector)

namespace simulator {

// The value of a built-in variable.
template <uint32_t (*value)()>
struct BuiltIn {
    operator int64_t() const { return value(); }
};

inline uint32_t block_index() { return identity().index / identity().peers; }
inline uint32_t block_count() { return identity().blocks; }

}  // namespace simulator

inline constexpr simulator::BuiltIn<simulator::block_index> block_idx;
inline constexpr simulator::BuiltIn<simulator::block_count> block_num;

namespace AscendC {

inline int64_t GetBlockIdx() { return simulator::identity().index; }
inline int64_t GetBlockNum() { return simulator::identity().blocks; }
inline int64_t GetSubBlockNum() { return simulator::identity().peers; }
inline int64_t GetSubBlockIdx() { return GetBlockIdx() % GetSubBlockNum(); }
inline int64_t GetTaskRatio() { return GetSubBlockNum(); }

template <bool isAIVOnly = true>
void SyncAll() {
    simulator::sync_all(isAIVOnly);
}

template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&) {
    simulator::sync_all(isAIVOnly);
}

template <uint8_t mode, pipe_t pipe>
void CrossCoreSetFlag(uint16_t id) {
    simulator::set_cross_core_flag(mode, pipe, id);
}

template <uint8_t mode = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t id) {
    simulator::wait_cross_core_flag(id);
}

template <bool isAIVOnly = true>
void IBSet(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, int32_t block, int32_t id) {
    simulator::set_block_flag(block, id);
}

template <bool isAIVOnly = true>
void IBWait(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, int32_t block, int32_t id) {
    simulator::wait_block_flag(block, id);
}

// Launches never overlap here, and the scalar unit's cache is taken as coherent, so these have nothing to do.
enum class MemDsbT { ALL, DDR, UB, SEQ };
enum class CacheLine { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

inline void WaitPreTaskEnd() {}
inline void SetNextTaskStart() {}

template <MemDsbT>
void DataSyncBarrier() {}

template <typename T, CacheLine, DcciDst = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>&) {}

}  // namespace AscendC
