// The cube core's calls, on arch 2201 only. The plain forms of DataCopy are in data_copy.h.
#pragma once

#include "ascendc/data_copy.h"
#include "devval_sim/cube_core.h"

namespace devval_sim::cube {

template <typename T>
constexpr Element kElementOf = kElementBits<T> == 4 ? Element::kInt8 : element_of<T>();

template <typename T>
Tensor tensor(const AscendC::LocalTensor<T>& local) {
    return {kElementOf<T>, kElementBits<T>, false, local.view(), nullptr, local.is_placed_by_hand_};
}

template <typename T>
Tensor tensor(const AscendC::GlobalTensor<T>& global) {
    return {kElementOf<T>, kElementBits<T>, true, {}, global.GetPhyAddr(), false, global.bypasses_l2()};
}

template <const AscendC::FixpipeConfig& kConfig>
constexpr bool is_row_major() {
    static_assert(kConfig.format != AscendC::CO2Layout::COLUMN_MAJOR,
                  "Fixpipe with a column-major result needs arch 3510, whose cube core the simulator lacks");
    return kConfig.format == AscendC::CO2Layout::ROW_MAJOR;
}

}  // namespace devval_sim::cube

namespace AscendC {

// ---- Copies and loads

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params,
              Site site = Site::here()) {
    using namespace devval_sim::cube;
    copy_to_fractals({"DataCopy", site}, tensor(dst), tensor(src), params);
}

// From L1 to the bias table.
template <typename T, typename U, std::enable_if_t<!std::is_same_v<T, U>, int> = 0>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params,
              Site site = Site::here()) {
    using namespace devval_sim::cube;
    widen_bias({"DataCopy", site}, tensor(dst), tensor(src),
               devval_sim::bursts_of({"DataCopy", site}, params));
}

template <typename T>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<devval_sim::Exactly<T>>& params,
          Site site = Site::here()) {
    devval_sim::cube::fill({"Fill", site}, devval_sim::cube::tensor(dst), params,
                           devval_sim::scalar_bits(params.initValue));
}

template <typename T>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<devval_sim::Exactly<T>>& params,
                    Site site = Site::here()) {
    devval_sim::cube::fill({"InitConstValue", site}, devval_sim::cube::tensor(dst), params,
                           devval_sim::scalar_bits(params.initValue));
}

#define DEVVAL_SIM_LOAD(name, From, Params, function)                              \
    template <typename T>                                                          \
    void name(const LocalTensor<T>& dst, const From<T>& src, const Params& params, \
              Site site = Site::here()) {                                          \
        using namespace devval_sim::cube;                                          \
        function({#name, site}, tensor(dst), tensor(src), params);                 \
    }
DEVVAL_SIM_LOAD(LoadData, LocalTensor, LoadData2DParams, load_fractals)
DEVVAL_SIM_LOAD(LoadData, GlobalTensor, LoadData2DParams, load_fractals)
DEVVAL_SIM_LOAD(LoadData, LocalTensor, LoadData3DParamsV2Pro, load_image)
DEVVAL_SIM_LOAD(LoadDataWithTranspose, LocalTensor, LoadData2dTransposeParams, load_transposed)
#undef DEVVAL_SIM_LOAD

template <typename T, const IsResetLoad3dConfig& kConfig = IS_RESER_LOAD3D_DEFAULT_CONFIG>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<T>& params,
              Site site = Site::here()) {
    using namespace devval_sim::cube;
    const devval_sim::Call call{"LoadData", site};
    if (kConfig.isSetFMatrix)
        set_feature_map(call, FmatrixMode::FMATRIX_LEFT, params.l1H, params.l1W, params.padList);
    if (kConfig.isSetPadding) set_load_padding(call, devval_sim::scalar_bits(params.padValue));
    load_image(call, tensor(dst), tensor(src), params);
}

template <typename T = int8_t, typename U = uint8_t>
void LoadDataWithSparse(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& indices,
                        const LoadData2DParams& params, Site site = Site::here()) {
    static_assert(std::is_same_v<T, int8_t> && std::is_same_v<U, uint8_t>,
                  "LoadDataWithSparse takes int8_t weights and uint8_t indices");
    using namespace devval_sim::cube;
    load_sparse({"LoadDataWithSparse", site}, tensor(dst), tensor(src), tensor(indices), params);
}

inline void SetFmatrix(int64_t height, int64_t width, const uint8_t pads[PAD_SIZE], FmatrixMode which,
                       Site site = Site::here()) {
    devval_sim::cube::set_feature_map({"SetFmatrix", site}, which, height, width, pads);
}

// The vendor does not document this one, but CATLASS calls it.
inline void Load3DSetFMatrixCal(int64_t height, int64_t width, const uint8_t pads[PAD_SIZE],
                                Site site = Site::here()) {
    SetFmatrix(height, width, pads, FmatrixMode::FMATRIX_LEFT, site);
}

template <typename T>
void SetLoadDataPaddingValue(T value, Site site = Site::here()) {
    devval_sim::cube::set_load_padding({"SetLoadDataPaddingValue", site}, devval_sim::scalar_bits(value));
}

inline void SetLoadDataBoundary(uint32_t boundary, Site site = Site::here()) {
    devval_sim::cube::set_load_boundary({"SetLoadDataBoundary", site}, boundary);
}

inline void SetLoadDataRepeat(const LoadDataRepeatParam& params, Site site = Site::here()) {
    devval_sim::cube::set_load_repeat({"SetLoadDataRepeat", site}, params);
}

// ---- Multiplication

template <typename T, typename U, typename S>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& left, const LocalTensor<S>& right,
          const MmadParams& params, Site site = Site::here()) {
    using namespace devval_sim::cube;
    multiply({"Mmad", site}, tensor(dst), tensor(left), tensor(right), nullptr, params);
}

template <typename T, typename U, typename S, typename V>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& left, const LocalTensor<S>& right,
          const LocalTensor<V>& bias, const MmadParams& params, Site site = Site::here()) {
    using namespace devval_sim::cube;
    const Tensor start = tensor(bias);
    multiply({"Mmad", site}, tensor(dst), tensor(left), tensor(right), &start, params);
}

template <typename T = int32_t, typename U = int8_t>
void MmadWithSparse(const LocalTensor<T>& dst, const LocalTensor<U>& left, const LocalTensor<U>& right,
                    const MmadParams& params, Site site = Site::here()) {
    static_assert(std::is_same_v<T, int32_t> && std::is_same_v<U, int8_t>,
                  "MmadWithSparse takes int8_t operands and an int32_t result");
    using namespace devval_sim::cube;
    multiply_sparse({"MmadWithSparse", site}, tensor(dst), tensor(left), tensor(right), params);
}

inline void SetHF32Mode(bool is_on, Site site = Site::here()) {
    devval_sim::cube::set_hf32({"SetHF32Mode", site}, is_on);
}
inline void SetHF32Mode(HF32Mode mode, Site site = Site::here()) {
    SetHF32Mode(mode == HF32Mode::ENABLE, site);
}
inline void SetHF32TransMode(bool toward_zero) { devval_sim::cube::set_hf32_ties(toward_zero); }
inline void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }

// These choose the order in which Mmad finishes its fractals, which changes its speed and no result.
inline void SetMMLayoutTransform(bool) {}
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}

// ---- Results

#define DEVVAL_SIM_RESULT_COPIES(To)                                                                         \
    template <typename T, typename U, const FixpipeConfig& kConfig = CFG_ROW_MAJOR>                          \
    void Fixpipe(const To<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& params,               \
                 Site site = Site::here()) {                                                                 \
        using namespace devval_sim::cube;                                                                    \
        fixpipe({"Fixpipe", site}, tensor(dst), tensor(src), nullptr, params, is_row_major<kConfig>());      \
    }                                                                                                        \
    template <typename T, typename U, const FixpipeConfig& kConfig = CFG_ROW_MAJOR, typename S = uint64_t>   \
    void Fixpipe(const To<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& scales,                  \
                 const FixpipeParamsV220& params, Site site = Site::here()) {                                \
        static_assert(std::is_same_v<S, uint64_t>, "Fixpipe takes its quantisation parameters as uint64_t"); \
        using namespace devval_sim::cube;                                                                    \
        const Tensor table = tensor(scales);                                                                 \
        fixpipe({"Fixpipe", site}, tensor(dst), tensor(src), &table, params, is_row_major<kConfig>());       \
    }                                                                                                        \
    template <typename T, typename U>                                                                        \
    void DataCopy(const To<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& params,          \
                  Site site = Site::here()) {                                                                \
        using namespace devval_sim::cube;                                                                    \
        copy_result({"DataCopy", site}, tensor(dst), tensor(src), params);                                   \
    }
DEVVAL_SIM_RESULT_COPIES(GlobalTensor)
DEVVAL_SIM_RESULT_COPIES(LocalTensor)
#undef DEVVAL_SIM_RESULT_COPIES

inline void SetFixpipeNz2ndFlag(int64_t matrices, int64_t src_stride, int64_t dst_stride,
                                Site site = Site::here()) {
    devval_sim::cube::set_result_matrices({"SetFixpipeNz2ndFlag", site}, matrices, src_stride, dst_stride);
}

inline void SetFixpipePreQuantFlag(uint64_t parameters) { devval_sim::cube::set_scalar_scale(parameters); }

template <typename T, bool kSetsRelu = false>
void SetFixPipeConfig(const LocalTensor<T>& scales, bool clears_unit_flags = false,
                      Site site = Site::here()) {
    static_assert(!kSetsRelu, "SetFixPipeConfig takes only quantisation parameters on this chip");
    devval_sim::cube::set_scale_table({"SetFixPipeConfig", site}, scales.view(), clears_unit_flags);
}

// The first tensor is reserved for ReLU parameters, which no mode of this chip reads.
template <typename T>
void SetFixPipeConfig(const LocalTensor<T>&, const LocalTensor<T>& scales, bool clears_unit_flags = false,
                      Site site = Site::here()) {
    SetFixPipeConfig(scales, clears_unit_flags, site);
}

}  // namespace AscendC
