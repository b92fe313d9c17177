// Copies between global memory and UB or L1, within UB, and from L1 to the bias table and the fixpipe buffer.
#pragma once

#include "ascendc/tensor.h"

namespace AscendC {

// Lengths and gaps are in blocks of 32 bytes, except that DataCopyPad reads them as it does
// DataCopyExtParams.
struct DataCopyParams : devval_sim::HardwareFields {
    constexpr DataCopyParams() {}
    constexpr DataCopyParams(int64_t count, int64_t length, int64_t source_gap, int64_t destination_gap,
                             Site site = Site::here())
        : blockCount(narrow_to<uint16_t>("blockCount", count, site)),
          blockLen(narrow_to<uint16_t>("blockLen", length, site)),
          srcStride(narrow_to<uint16_t>("srcStride", source_gap, site)),
          dstStride(narrow_to<uint16_t>("dstStride", destination_gap, site)) {}

    uint16_t blockCount = 1;
    uint16_t blockLen = 0;
    union {
        uint16_t srcStride = 0;
        uint16_t srcGap;
    };
    union {
        uint16_t dstStride = 0;
        uint16_t dstGap;
    };
};

// The length is in bytes. A gap is in bytes in global memory, and in blocks of 32 bytes in UB.
struct DataCopyExtParams : devval_sim::HardwareFields {
#if __NPU_ARCH__ == 3510
    using Gap = int64_t;
#else
    using Gap = uint32_t;
#endif

    constexpr DataCopyExtParams() {}
    constexpr DataCopyExtParams(int64_t count, int64_t length, int64_t source_gap, int64_t destination_gap,
                                uint32_t reserved, Site site = Site::here())
        : blockCount(narrow_to<uint16_t>("blockCount", count, site)),
          blockLen(narrow_to<uint32_t>("blockLen", length, site)),
          srcStride(narrow_to<Gap>("srcStride", source_gap, site)),
          dstStride(narrow_to<Gap>("dstStride", destination_gap, site)),
          rsv(reserved) {}

    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    Gap srcStride = 0;
    Gap dstStride = 0;
    uint32_t rsv = 0;
};

template <typename T>
struct DataCopyPadExtParams : devval_sim::HardwareFields {
    constexpr DataCopyPadExtParams() {}
    constexpr DataCopyPadExtParams(bool pad, int64_t left, int64_t right, T value, Site site = Site::here())
        : isPad(pad),
          leftPadding(narrow_to<uint8_t>("leftPadding", left, site)),
          rightPadding(narrow_to<uint8_t>("rightPadding", right, site)),
          paddingValue(value) {}

    bool isPad = false;
    uint8_t leftPadding = 0;
    uint8_t rightPadding = 0;
    T paddingValue = {};
};

struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
    using DataCopyPadExtParams::DataCopyPadExtParams;
};

#if __NPU_ARCH__ == 3510
enum class PaddingMode : uint8_t { Normal, Compact };
enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

struct LoopModeParams {
    uint32_t loop1Size = 0;
    uint32_t loop2Size = 0;
    uint64_t loop1SrcStride = 0;
    uint64_t loop1DstStride = 0;
    uint64_t loop2SrcStride = 0;
    uint64_t loop2DstStride = 0;
};

inline void SetLoopModePara(const LoopModeParams& params, DataCopyMVType type, Site site = Site::here()) {
    using devval_sim::Direction;
    const devval_sim::CopyLoops loops{{params.loop1Size, params.loop2Size},
                                      {params.loop1SrcStride, params.loop2SrcStride},
                                      {params.loop1DstStride, params.loop2DstStride}};
    devval_sim::set_copy_loops({"SetLoopModePara", site},
                               type == DataCopyMVType::UB_TO_OUT ? Direction::kOutbound : Direction::kInbound,
                               &loops);
}

inline void ResetLoopModePara(DataCopyMVType type, Site site = Site::here()) {
    using devval_sim::Direction;
    devval_sim::set_copy_loops({"ResetLoopModePara", site},
                               type == DataCopyMVType::UB_TO_OUT ? Direction::kOutbound : Direction::kInbound,
                               nullptr);
}
#else
enum class PaddingMode : uint8_t { Normal };
#endif

// Strides count 256 elements between matrices in UB, 16 between strips, and single elements in global memory.
struct Nz2NdParamsFull : devval_sim::HardwareFields {
    constexpr Nz2NdParamsFull() {}
    constexpr Nz2NdParamsFull(int64_t matrices, int64_t rows, int64_t columns, int64_t src_matrix,
                              int64_t src_strip, int64_t dst_row, int64_t dst_matrix,
                              Site site = Site::here())
        : ndNum(narrow_to<uint16_t>("ndNum", matrices, site)),
          nValue(narrow_to<uint16_t>("nValue", rows, site)),
          dValue(narrow_to<uint16_t>("dValue", columns, site)),
          srcNdMatrixStride(narrow_to<uint16_t>("srcNdMatrixStride", src_matrix, site)),
          srcNStride(narrow_to<uint16_t>("srcNStride", src_strip, site)),
          dstDStride(narrow_to<uint16_t>("dstDStride", dst_row, site)),
          dstNdMatrixStride(narrow_to<uint16_t>("dstNdMatrixStride", dst_matrix, site)) {}

    uint16_t ndNum = 1;
    uint16_t nValue = 0;
    uint16_t dValue = 0;
    uint16_t srcNdMatrixStride = 1;
    uint16_t srcNStride = 0;
    uint16_t dstDStride = 0;
    uint16_t dstNdMatrixStride = 1;
};

// One axis of a sliced copy, innermost first. A shapeValue of 0 is taken from the tensor's ShapeInfo.
struct SliceInfo {
    constexpr SliceInfo() {}
    constexpr SliceInfo(uint32_t first, uint32_t last, uint32_t gap, uint32_t burst, uint32_t size = 0)
        : startIndex(first), endIndex(last), stride(gap), burstLen(burst), shapeValue(size) {}

    uint32_t startIndex = 0;
    uint32_t endIndex = ONE_BLK_SIZE - 1;
    uint32_t stride = 0;
    uint32_t burstLen = ONE_BLK_SIZE;
    uint32_t shapeValue = 0;
};

}  // namespace AscendC

namespace devval_sim {

template <typename T>
Transfer transfer(const AscendC::LocalTensor<T>& to, const AscendC::GlobalTensor<T>& from) {
    return {Direction::kInbound, to.view(), from.GetPhyAddr(), {},
            element_of<T>(),     sizeof(T), from.bypasses_l2()};
}

template <typename T>
Transfer transfer(const AscendC::GlobalTensor<T>& to, const AscendC::LocalTensor<T>& from) {
    return {Direction::kOutbound, from.view(), to.GetPhyAddr(), {},
            element_of<T>(),      sizeof(T),   to.bypasses_l2()};
}

template <typename T>
Transfer transfer(const AscendC::LocalTensor<T>& to, const AscendC::LocalTensor<T>& from) {
    return {Direction::kLocal, to.view(), nullptr, from.view(), element_of<T>(), sizeof(T)};
}

template <typename To, typename From>
void copy_sliced(Site site, const To& to, const From& from, const AscendC::SliceInfo* to_axes,
                 const AscendC::SliceInfo* from_axes, uint32_t rank) {
    const auto slice = [](const AscendC::SliceInfo& axis, uint32_t size) {
        return Slice{axis.startIndex, axis.endIndex, axis.stride, axis.burstLen,
                     axis.shapeValue ? axis.shapeValue : size};
    };
    Slice destination[kMaxRank], source[kMaxRank];
    for (uint32_t axis = 0; axis < rank && axis < kMaxRank; ++axis) {
        destination[axis] =
            slice(to_axes[axis], to.GetShapeInfo().shapeDim > axis ? to.GetShapeInfo().shape[axis] : 0);
        source[axis] =
            slice(from_axes[axis], from.GetShapeInfo().shapeDim > axis ? from.GetShapeInfo().shape[axis] : 0);
    }
    copy_slices({"DataCopy", site}, transfer(to, from), destination, source, rank);
}

template <typename Params>
Bursts bursts_of(Call call, const Params& params) {
    params.check_fields(call);
    return {params.blockCount, params.blockLen, params.srcStride, params.dstStride};
}

template <AscendC::PaddingMode kMode, typename T>
PadRequest pad_request(Call call, const AscendC::DataCopyPadExtParams<T>& pad) {
    pad.check_fields(call);
    return {pad.isPad, pad.leftPadding, pad.rightPadding, scalar_bits(pad.paddingValue),
            kMode != AscendC::PaddingMode::Normal};
}

}  // namespace devval_sim

namespace AscendC {

#define DEVVAL_SIM_DATA_COPY(To, From)                                                                      \
    template <typename T>                                                                                   \
    void DataCopy(const To<T>& dst, const From<T>& src, uint32_t count, Site site = Site::here()) {         \
        devval_sim::copy_contiguous({"DataCopy", site}, devval_sim::transfer(dst, src),                     \
                                    devval_sim::bytes_of<T>(count));                                        \
    }                                                                                                       \
    template <typename T>                                                                                   \
    void DataCopy(const To<T>& dst, const From<T>& src, const DataCopyParams& params,                       \
                  Site site = Site::here()) {                                                               \
        const devval_sim::Call call{"DataCopy", site};                                                      \
        devval_sim::copy_blocks(call, devval_sim::transfer(dst, src), devval_sim::bursts_of(call, params)); \
    }
DEVVAL_SIM_DATA_COPY(LocalTensor, GlobalTensor)
DEVVAL_SIM_DATA_COPY(GlobalTensor, LocalTensor)
DEVVAL_SIM_DATA_COPY(LocalTensor, LocalTensor)
#undef DEVVAL_SIM_DATA_COPY

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const SliceInfo dst_axes[],
              const SliceInfo src_axes[], uint32_t rank = 1, Site site = Site::here()) {
    devval_sim::copy_sliced(site, dst, src, dst_axes, src_axes, rank);
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const SliceInfo dst_axes[],
              const SliceInfo src_axes[], uint32_t rank = 1, Site site = Site::here()) {
    devval_sim::copy_sliced(site, dst, src, dst_axes, src_axes, rank);
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& params,
              Site site = Site::here()) {
    params.check_fields({"DataCopy", site});
    devval_sim::copy_out_of_fractals({"DataCopy", site}, devval_sim::transfer(dst, src),
                                     {params.ndNum, params.nValue, params.dValue, params.srcNdMatrixStride,
                                      params.srcNStride, params.dstDStride, params.dstNdMatrixStride});
}

#define DEVVAL_SIM_DATA_COPY_PAD(Params, PadParams)                                                        \
    template <typename T, PaddingMode kMode = PaddingMode::Normal>                                         \
    void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params,          \
                     const PadParams& pad, Site site = Site::here()) {                                     \
        const devval_sim::Call call{"DataCopyPad", site};                                                  \
        devval_sim::copy_padded(call, devval_sim::transfer(dst, src), devval_sim::bursts_of(call, params), \
                                devval_sim::pad_request<kMode>(call, pad));                                \
    }                                                                                                      \
    template <typename T, PaddingMode kMode = PaddingMode::Normal>                                         \
    void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& params,          \
                     Site site = Site::here()) {                                                           \
        const devval_sim::Call call{"DataCopyPad", site};                                                  \
        devval_sim::copy_padded(call, devval_sim::transfer(dst, src), devval_sim::bursts_of(call, params), \
                                devval_sim::pad_request<kMode, T>(call, {}));                              \
    }
DEVVAL_SIM_DATA_COPY_PAD(DataCopyParams, DataCopyPadParams)
DEVVAL_SIM_DATA_COPY_PAD(DataCopyExtParams, DataCopyPadExtParams<T>)
#undef DEVVAL_SIM_DATA_COPY_PAD

template <typename T, TPosition kPosition = TPosition::MAX>
void SetPadValue(T value) {
    devval_sim::set_pad_value(devval_sim::scalar_bits(value));
}

// The atomic mode applies to every later copy from the core to global memory, SHMEM's puts included.
template <typename T>
void SetAtomicAdd(Site site = Site::here()) {
    devval_sim::set_atomic({"SetAtomicAdd", site}, devval_sim::Atomic::kAdd);
    devval_sim::set_atomic_element({"SetAtomicAdd", site}, devval_sim::element_of<T>());
}

template <typename T>
void SetAtomicMax(Site site = Site::here()) {
    devval_sim::set_atomic({"SetAtomicMax", site}, devval_sim::Atomic::kMax);
    devval_sim::set_atomic_element({"SetAtomicMax", site}, devval_sim::element_of<T>());
}

template <typename T>
void SetAtomicMin(Site site = Site::here()) {
    devval_sim::set_atomic({"SetAtomicMin", site}, devval_sim::Atomic::kMin);
    devval_sim::set_atomic_element({"SetAtomicMin", site}, devval_sim::element_of<T>());
}

template <typename T>
void SetAtomicType(Site site = Site::here()) {
    devval_sim::set_atomic_element({"SetAtomicType", site}, devval_sim::element_of<T>());
}

inline void DisableDmaAtomic(Site site = Site::here()) { set_atomic_none(site); }
inline void SetAtomicNone(Site site = Site::here()) { set_atomic_none(site); }

}  // namespace AscendC
