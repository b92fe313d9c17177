// The interface between the AscendC headers and the simulated cube core. The code behind it, in isa/cube, is
// no part of the runtime: it is linked only into programs that call it. On a vector core each call does
// nothing, as on the chip.
//
// A FRACTAL is the 512-byte tile in which the cube core's operands are laid out: 16 lines of 32 bytes, where
// a line is part of a row of the left matrix or of a column of the right one. A result in L0C has fractals of
// 16 by 16 elements. A STRIP is a column of fractals that follow each other in memory, as in the NZ layout.
#pragma once

#include "ascendc/cube_params.h"
#include "devval_sim/vector_core.h"

namespace devval_sim::cube {

struct Tensor {
    Element element;  // kInt8 for int4b_t.
    uint8_t element_bits;
    bool is_global;
    View view;
    const void* global;
    bool is_placed_by_hand = false;
    bool bypasses_l2 = false;
};

// ---- Into L1, L0A, L0B and the bias table

void copy_to_fractals(Call call, const Tensor& to, const Tensor& from, AscendC::Nd2NzParams params);
void widen_bias(Call call, const Tensor& to, const Tensor& from, const Bursts& bursts);
void fill(Call call, const Tensor& to, FillFields params, uint64_t value);
void load_fractals(Call call, const Tensor& to, const Tensor& from, AscendC::LoadData2DParams params);
void load_transposed(Call call, const Tensor& to, const Tensor& from,
                     AscendC::LoadData2dTransposeParams params);
void load_sparse(Call call, const Tensor& to, const Tensor& from, const Tensor& indices,
                 const AscendC::LoadData2DParams& params);

// ---- Loads that unfold an image for a convolution

void load_image(Call call, const Tensor& to, const Tensor& from, const ImageLoadFields& params);
void load_image(Call call, const Tensor& to, const Tensor& from,
                const AscendC::LoadData3DParamsV2Pro& params);
void set_feature_map(Call call, AscendC::FmatrixMode which, int64_t height, int64_t width,
                     const uint8_t* pads);
void set_load_padding(Call call, uint64_t value);
void set_load_boundary(Call call, uint32_t boundary);
void set_load_repeat(Call call, const AscendC::LoadDataRepeatParam& params);

// ---- Multiplication

// `bias` may be null.
void multiply(Call call, const Tensor& result, const Tensor& left, const Tensor& right, const Tensor* bias,
              const AscendC::MmadParams& params);
void multiply_sparse(Call call, const Tensor& result, const Tensor& left, const Tensor& right,
                     const AscendC::MmadParams& params);
void set_hf32(Call call, bool is_on);
void set_hf32_ties(bool go_toward_zero);

// ---- Out of L0C

// `scales` is null, or lies in L1 and has the quantisation parameters of each column.
void fixpipe(Call call, const Tensor& to, const Tensor& from, const Tensor* scales,
             AscendC::FixpipeParamsV220 params, bool is_row_major);
// The instruction itself, which takes its other parameters from the registers that the calls below set.
void copy_result(Call call, const Tensor& to, const Tensor& from, AscendC::DataCopyCO12DstParams params);
void set_result_matrices(Call call, int64_t count, int64_t source_stride, int64_t destination_stride);
void set_scalar_scale(uint64_t parameters);
void set_scale_table(Call call, View table, bool clears_unit_flags);

}  // namespace devval_sim::cube
