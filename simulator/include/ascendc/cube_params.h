// The parameter structs of the cube core's calls on arch 2201.
#pragma once

#include "ascendc/constants.h"

// The compiler provides this. The modes from QF322F16_PRE on belong to arch 3510.
enum QuantMode_t : uint8_t {
    NoQuant,
    F322F16,
    F322BF16,
    DEQF16,
    VDEQF16,
    QF322B8_PRE,
    VQF322B8_PRE,
    REQ8,
    VREQ8,
    QF322F16_PRE,
    VQF322F16_PRE,
    QF322BF16_PRE,
    VQF322BF16_PRE,
    QF322F32_PRE,
    VQF322F32_PRE,
    QS322BF16_PRE,
    VQS322BF16_PRE,
};

namespace AscendC {

using devval_sim::Site;

constexpr int32_t PAD_SIZE = 4;

// dstNzC0Stride and dstNzNStride count blocks of 32 bytes, and the other strides elements.
struct Nd2NzParams : devval_sim::HardwareFields {
    constexpr Nd2NzParams() {}
    constexpr Nd2NzParams(int64_t matrices, int64_t rows, int64_t columns, int64_t src_matrix,
                          int64_t src_row, int64_t dst_strip, int64_t dst_row, int64_t dst_matrix,
                          Site site = Site::here())
        : ndNum(narrow_to<uint16_t>("ndNum", matrices, site)),
          nValue(narrow_to<uint16_t>("nValue", rows, site)),
          dValue(narrow_to<uint16_t>("dValue", columns, site)),
          srcNdMatrixStride(narrow_to<uint16_t>("srcNdMatrixStride", src_matrix, site)),
          srcDValue(narrow_to<uint16_t>("srcDValue", src_row, site)),
          dstNzC0Stride(narrow_to<uint16_t>("dstNzC0Stride", dst_strip, site)),
          dstNzNStride(narrow_to<uint16_t>("dstNzNStride", dst_row, site)),
          dstNzMatrixStride(narrow_to<uint16_t>("dstNzMatrixStride", dst_matrix, site)) {}

    uint16_t ndNum = 0;
    uint16_t nValue = 0;
    uint16_t dValue = 0;
    uint16_t srcNdMatrixStride = 0;
    uint16_t srcDValue = 0;
    uint16_t dstNzC0Stride = 0;
    uint16_t dstNzNStride = 0;
    uint16_t dstNzMatrixStride = 0;
};

// The index, the stride and the gap count fractals.
struct LoadData2DParams : devval_sim::HardwareFields {
    constexpr LoadData2DParams() {}
    constexpr LoadData2DParams(int64_t start, int64_t repeats, int64_t src_stride, uint8_t id,
                               int64_t dst_gap, bool transposes, uint8_t descends, Site site = Site::here())
        : startIndex(narrow_to<uint16_t>("startIndex", start, site)),
          dstGap(narrow_to<uint16_t>("dstGap", dst_gap, site)),
          srcStride(narrow_to<uint16_t>("srcStride", src_stride, site)),
          ifTranspose(transposes),
          repeatTimes(narrow_to<uint8_t>("repeatTimes", repeats, site)),
          sid(id),
          addrMode(descends) {}

    uint16_t startIndex = 0;
    uint16_t dstGap = 0;
    uint16_t srcStride = 0;
    bool ifTranspose = false;
    uint8_t repeatTimes = 0;
    uint8_t sid = 0;
    uint8_t addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

// The index and the stride count square matrices of one, two or four fractals, and the gaps count fractals.
struct LoadData2dTransposeParams : devval_sim::HardwareFields {
    constexpr LoadData2dTransposeParams() {}
    constexpr LoadData2dTransposeParams(int64_t start, int64_t repeats, int64_t src_stride, int64_t dst_gap,
                                        int64_t fractal_gap, uint8_t descends = 0, Site site = Site::here())
        : startIndex(narrow_to<uint16_t>("startIndex", start, site)),
          repeatTimes(narrow_to<uint8_t>("repeatTimes", repeats, site)),
          srcStride(narrow_to<uint16_t>("srcStride", src_stride, site)),
          dstGap(narrow_to<uint16_t>("dstGap", dst_gap, site)),
          dstFracGap(narrow_to<uint16_t>("dstFracGap", fractal_gap, site)),
          addrMode(descends) {}

    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0;
    uint16_t dstGap = 0;
    uint16_t dstFracGap = 0;
    uint8_t addrMode = 0;
};

}  // namespace AscendC

namespace devval_sim::cube {

// The members of LoadData3DParamsV2 that do not depend on the element type.
struct ImageLoadFields : HardwareFields {
    uint8_t padList[AscendC::PAD_SIZE] = {};  // Left, right, top and bottom.
    uint16_t l1H = 0;
    uint16_t l1W = 0;
    uint16_t channelSize = 0;
    uint16_t kExtension = 0;
    uint16_t mExtension = 0;
    uint16_t kStartPt = 0;
    uint16_t mStartPt = 0;
    uint8_t strideW = 1;
    uint8_t strideH = 1;
    uint8_t filterW = 1;
    uint8_t filterH = 1;
    uint8_t dilationFilterW = 1;
    uint8_t dilationFilterH = 1;
    bool enTranspose = false;
    bool enSmallK = false;
    bool filterSizeW = false;
    bool filterSizeH = false;
    bool fMatrixCtrl = false;
};

// The same for InitConstValueParams. A block has 32 bytes in L1, and is a fractal in L0A and L0B.
struct FillFields : HardwareFields {
    uint16_t repeatTimes = 0;
    uint16_t blockNum = 0;
    uint16_t dstGap = 0;
};

}  // namespace devval_sim::cube

namespace AscendC {

template <typename T>
struct LoadData3DParamsV2 : devval_sim::cube::ImageLoadFields {
    LoadData3DParamsV2() {}
    LoadData3DParamsV2(const uint8_t pads[PAD_SIZE], int64_t height, int64_t width, int64_t channels,
                       int64_t columns, int64_t rows, int64_t first_column, int64_t first_row,
                       uint8_t stride_w, uint8_t stride_h, uint8_t filter_w, uint8_t filter_h,
                       uint8_t dilation_w, uint8_t dilation_h, bool transposes, bool has_small_k, T pad_value,
                       bool is_wide = false, bool is_tall = false, bool uses_right_map = false,
                       Site site = Site::here())
        : ImageLoadFields{{},          {pads[0], pads[1], pads[2], pads[3]},
                          0,           0,
                          0,           0,
                          0,           0,
                          0,           stride_w,
                          stride_h,    filter_w,
                          filter_h,    dilation_w,
                          dilation_h,  transposes,
                          has_small_k, is_wide,
                          is_tall,     uses_right_map},
          padValue(pad_value) {
        l1H = narrow_to<uint16_t>("l1H", height, site);
        l1W = narrow_to<uint16_t>("l1W", width, site);
        channelSize = narrow_to<uint16_t>("channelSize", channels, site);
        kExtension = narrow_to<uint16_t>("kExtension", columns, site);
        mExtension = narrow_to<uint16_t>("mExtension", rows, site);
        kStartPt = narrow_to<uint16_t>("kStartPt", first_column, site);
        mStartPt = narrow_to<uint16_t>("mStartPt", first_row, site);
    }

    T padValue = {};
};

// From its lowest bits up, extConfig has kExtension, mExtension, kStartPt and mStartPt in 16 bits each.
// filterConfig has the strides, the filter's sizes and the dilations in 8 bits each, the width's first.
struct LoadData3DParamsV2Pro : devval_sim::HardwareFields {
    constexpr LoadData3DParamsV2Pro() {}
    constexpr LoadData3DParamsV2Pro(int64_t channels, bool transposes, bool has_small_k, bool is_wide,
                                    bool is_tall, bool uses_right_map, uint64_t extent, uint64_t filter,
                                    Site site = Site::here())
        : channelSize(narrow_to<uint16_t>("channelSize", channels, site)),
          enTranspose(transposes),
          enSmallK(has_small_k),
          filterSizeW(is_wide),
          filterSizeH(is_tall),
          fMatrixCtrl(uses_right_map),
          extConfig(extent),
          filterConfig(filter) {}

    uint16_t channelSize = 0;
    bool enTranspose = false;
    bool enSmallK = false;
    bool filterSizeW = false;
    bool filterSizeH = false;
    bool fMatrixCtrl = false;
    uint64_t extConfig = 0;
    uint64_t filterConfig = 0x010101010101;
};

// Whether LoadData itself sets the feature map's shape and the padding value, from its parameters.
struct IsResetLoad3dConfig {
    bool isSetFMatrix = true;
    bool isSetPadding = true;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG = {true, true};

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

// Mode 0 repeats along the rows, and mode 1 along the columns. The stride counts fractals.
struct LoadDataRepeatParam : devval_sim::HardwareFields {
    constexpr LoadDataRepeatParam() {}
    constexpr LoadDataRepeatParam(int64_t stride, int64_t repeats, uint8_t mode, Site site = Site::here())
        : repeatStride(narrow_to<uint16_t>("repeatStride", stride, site)),
          repeatTime(narrow_to<uint8_t>("repeatTime", repeats, site)),
          repeatMode(mode) {}

    uint16_t repeatStride = 0;
    uint8_t repeatTime = 1;
    uint8_t repeatMode = 0;
};

template <typename T>
struct InitConstValueParams : devval_sim::cube::FillFields {
    InitConstValueParams() {}
    InitConstValueParams(int64_t repeats, T value) : InitConstValueParams(repeats, 0, 0, value) {}
    InitConstValueParams(int64_t repeats, int64_t blocks, int64_t gap, T value, Site site = Site::here())
        : initValue(value) {
        repeatTimes = narrow_to<uint16_t>("repeatTimes", repeats, site);
        blockNum = narrow_to<uint16_t>("blockNum", blocks, site);
        dstGap = narrow_to<uint16_t>("dstGap", gap, site);
    }

    T initValue = {};
};

// The chip ignores fmOffset, enSsparse, enWinogradA and enWinogradB.
struct MmadParams {
    constexpr MmadParams() {}
    constexpr MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, bool accumulates, int32_t offset,
                         bool is_sparse, bool is_winograd_a, bool is_winograd_b)
        : m(rows),
          n(columns),
          k(depth),
          isBias(accumulates),
          fmOffset(offset),
          enSsparse(is_sparse),
          enWinogradA(is_winograd_a),
          enWinogradB(is_winograd_b) {}
    constexpr MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t unit_flag,
                         bool starts_from_bias, bool starts_from_zero)
        : m(rows),
          n(columns),
          k(depth),
          unitFlag(unit_flag),
          cmatrixSource(starts_from_bias),
          cmatrixInitVal(starts_from_zero) {}

    uint16_t m = 0;
    uint16_t n = 0;
    uint16_t k = 0;
    bool isBias = false;
    int32_t fmOffset = 0;
    bool enSsparse = false;
    bool enWinogradA = false;
    bool enWinogradB = false;
    uint8_t unitFlag = 0;
    bool kDirectionAlign = false;
    bool cmatrixSource = false;
    bool cmatrixInitVal = true;
};

enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };

struct FixpipeConfig {
    constexpr FixpipeConfig(CO2Layout layout, bool = false, bool = false) : format(layout) {}

    CO2Layout format;
};
inline constexpr FixpipeConfig CFG_NZ = {CO2Layout::NZ};
inline constexpr FixpipeConfig CFG_ROW_MAJOR = {CO2Layout::ROW_MAJOR};
inline constexpr FixpipeConfig CFG_COLUMN_MAJOR = {CO2Layout::COLUMN_MAJOR};

// srcStride counts rows of 16 elements, and srcNdStride fractals of 256. dstStride counts elements if the
// result is row-major, and otherwise blocks of 32 bytes.
struct FixpipeParamsV220 : devval_sim::HardwareFields {
    constexpr FixpipeParamsV220() {}
    constexpr FixpipeParamsV220(int64_t columns, int64_t rows, int64_t src_stride, int64_t dst_stride,
                                bool rectifies, QuantMode_t mode = NoQuant, int64_t scale = 0,
                                int64_t matrices = 1, int64_t src_matrix = 0, int64_t dst_matrix = 0,
                                uint8_t unit_flag = 0, bool splits_channels = false, Site site = Site::here())
        : nSize(narrow_to<uint16_t>("nSize", columns, site)),
          mSize(narrow_to<uint16_t>("mSize", rows, site)),
          srcStride(narrow_to<uint16_t>("srcStride", src_stride, site)),
          dstStride(narrow_to<uint32_t>("dstStride", dst_stride, site)),
          quantPre(mode),
          deqScalar(scale),
          ndNum(narrow_to<uint16_t>("ndNum", matrices, site)),
          srcNdStride(narrow_to<uint16_t>("srcNdStride", src_matrix, site)),
          dstNdStride(narrow_to<uint16_t>("dstNdStride", dst_matrix, site)),
          reluEn(rectifies),
          unitFlag(unit_flag),
          isChannelSplit(splits_channels) {}

    uint16_t nSize = 0;
    uint16_t mSize = 0;
    uint16_t srcStride = 0;
    uint32_t dstStride = 0;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    uint16_t ndNum = 1;
    uint16_t srcNdStride = 0;
    uint16_t dstNdStride = 0;
    bool reluEn = false;
    uint8_t unitFlag = 0;
    bool isChannelSplit = false;
};

// The units are those of FixpipeParamsV220. This chip does not use sid, clipReluPre and eltWiseOp.
struct DataCopyCO12DstParams : devval_sim::HardwareFields {
    constexpr DataCopyCO12DstParams() {}
    constexpr DataCopyCO12DstParams(int64_t columns, int64_t rows, int64_t dst_stride, int64_t src_stride,
                                    QuantMode_t mode, uint8_t relu, bool splits_channels, bool is_row_major,
                                    Site site = Site::here())
        : nSize(narrow_to<uint16_t>("nSize", columns, site)),
          mSize(narrow_to<uint16_t>("mSize", rows, site)),
          dstStride(narrow_to<uint32_t>("dstStride", dst_stride, site)),
          srcStride(narrow_to<uint16_t>("srcStride", src_stride, site)),
          quantPre(mode),
          reluPre(relu),
          channelSplit(splits_channels),
          nz2ndEn(is_row_major) {}

    uint8_t sid = 0;
    uint16_t nSize = 0;
    uint16_t mSize = 0;
    uint32_t dstStride = 0;
    uint16_t srcStride = 0;
    uint8_t unitFlag = 0;
    uint8_t clipReluPre = 0;
    uint8_t eltWiseOp = 0;
    QuantMode_t quantPre = NoQuant;
    uint8_t reluPre = 0;
    bool channelSplit = false;
    bool nz2ndEn = false;
};

}  // namespace AscendC
