// The core's place in the launch, and its state.
#pragma once

#include "ascendc/tensor.h"

namespace AscendC {

inline int64_t GetBlockIdx() { return devval_sim::this_core().block_index; }
inline int64_t GetBlockNum() { return get_block_num(); }
inline int64_t GetSubBlockIdx() { return get_subblockid(); }
inline int64_t GetSubBlockNum() { return get_subblockdim(); }
inline int64_t GetTaskRatio() { return get_subblockdim(); }
inline int64_t GetTaskRation() { return GetTaskRatio(); }
inline int64_t GetSystemCycle() { return get_sys_cnt(); }
inline void GetArchVersion(uint32_t& version) { version = __CCE_AICORE__; }
inline uint32_t GetRuntimeUBSize() { return devval_sim::chip().bytes_of(devval_sim::Memory::kUb); }
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
constexpr uint32_t GetVecLen() { return ONE_REPEAT_BYTE_SIZE; }

// Resets the modes that an earlier kernel may have left on: of atomic copies, the mask and copy loops.
inline void InitSocState() { devval_sim::reset_modes(); }

}  // namespace AscendC
