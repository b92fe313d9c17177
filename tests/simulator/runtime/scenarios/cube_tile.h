// One product of two int8 tiles on the cube core, in steps, for the scenarios that put events between them.
// The operands hold only ones, so every result is kDepth whatever the layout.
#pragma once

#include "kernel_operator.h"
#include "scenario.h"

constexpr int kSide = 16;
constexpr int kDepth = 32;
constexpr int kOperandBytes = kSide * kDepth;
constexpr int kTileWords = kSide * kSide;
constexpr int32_t kOnes = 0x01010101;

using Words = __gm__ int32_t*;

struct CubeTile {
    using Operand = AscendC::LocalTensor<int8_t>;
    using TPosition = AscendC::TPosition;

    __aicore__ void fetch(Words ones) const {
        AscendC::GlobalTensor<int8_t> source;
        source.SetGlobalBuffer(reinterpret_cast<__gm__ int8_t*>(ones));
        AscendC::DataCopy(staged, source, kOperandBytes);  // @fetch
    }

    __aicore__ void load() const {
        AscendC::LoadData2DParams params;
        params.repeatTimes = 1;
        AscendC::LoadData(left, staged, params);   // @load
        AscendC::LoadData(right, staged, params);  // @load
    }

    __aicore__ void multiply() const {
        AscendC::MmadParams params;
        params.m = params.n = kSide;
        params.k = kDepth;
        params.cmatrixInitVal = true;
        AscendC::Mmad(product, left, right, params);  // @multiply
    }

    __aicore__ void store(Words output) const {
        AscendC::FixpipeParamsV220 params;
        params.mSize = params.nSize = params.srcStride = params.dstStride = kSide;
        AscendC::Fixpipe(global(output), product, params);  // @store
    }

    // The store is still in flight when this returns.
    __aicore__ void compute(Words ones, Words output) const {
        AscendC::PipeBarrier<PIPE_ALL>();
        fetch(ones);
        join_pipes<AscendC::HardEvent::MTE2_MTE1>();
        load();
        join_pipes<AscendC::HardEvent::MTE1_M>();
        multiply();
        join_pipes<AscendC::HardEvent::M_FIX>();
        store(output);
    }

    Operand staged{TPosition::A1, 0, kOperandBytes};
    Operand left{TPosition::A2, 0, kOperandBytes};
    Operand right{TPosition::B2, 0, kOperandBytes};
    AscendC::LocalTensor<int32_t> product{TPosition::CO1, 0, kTileWords};
};
