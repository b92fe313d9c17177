// Sorting, from the highest score down. A sorted record is 8 bytes: the score, and its index in the upper
// half.
#pragma once

#include "ascendc/gather.h"

namespace AscendC {

constexpr int32_t MRG_SORT_ELEMENT_LEN = 4;

template <typename T>
struct MrgSortSrcList {
    MrgSortSrcList() {}
    MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                   const LocalTensor<T>& fourth)
        : src1(first), src2(second), src3(third), src4(fourth) {}

    LocalTensor<T> src1, src2, src3, src4;
};

struct MrgSort4Info : devval_sim::HardwareFields {
    constexpr MrgSort4Info() {}
    constexpr MrgSort4Info(const uint16_t lengths[], bool stop_when_exhausted, uint16_t valid_lists,
                           int64_t repeats, Site site = Site::here())
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(stop_when_exhausted),
          validBit(valid_lists),
          repeatTimes(narrow_to<uint8_t>("repeatTimes", repeats, site)) {}

    uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint8_t repeatTimes = 1;
};

}  // namespace AscendC

namespace devval_sim {

DEVVAL_SIM_API void sort_runs(const Instruction& instruction);
DEVVAL_SIM_API void merge_runs(Call call, Element score, View destination, const View* lists,
                               const AscendC::MrgSort4Info& info);
// The same as sort_runs, and then merges the runs into one. `scratch` is as large as the result.
DEVVAL_SIM_API void sort_fully(const Instruction& instruction, View scratch);

}  // namespace devval_sim

namespace AscendC {

// Each repeat sorts 32 scores.
template <typename T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
            int32_t repeats, Site site = Site::here()) {
    using namespace devval_sim;
    sort_runs(binary({"Sort32", site}, rules::kFloating, whole_repeats(repeats), dst, scores, indices));
}

template <typename T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& info,
             Site site = Site::here()) {
    const devval_sim::View lists[] = {src.src1.view(), src.src2.view(), src.src3.view(), src.src4.view()};
    devval_sim::merge_runs({"MrgSort", site}, devval_sim::element_of<T>(), dst.view(), lists, info);
}

// How many records the last MrgSort took from each list. It waits for the vector pipe.
inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth,
                             Site site = Site::here()) {
    const uint64_t counts =
        devval_sim::await_result({"GetMrgSortResult", site}, devval_sim::VectorResult::kMergedCounts);
    first = counts;
    second = counts >> 16;
    third = counts >> 32;
    fourth = counts >> 48;
}

// `taken` is set only if the merge stops when a list is exhausted.
template <typename T, bool kStopWhenExhausted = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const uint16_t lengths[],
             uint32_t taken[], uint16_t valid_lists, int32_t repeats, Site site = Site::here()) {
    MrgSort(dst, src, {lengths, kStopWhenExhausted, valid_lists, repeats, site}, site);
    if constexpr (kStopWhenExhausted) {
        uint16_t counts[MRG_SORT_ELEMENT_LEN];
        GetMrgSortResult(counts[0], counts[1], counts[2], counts[3], site);
        for (int32_t list = 0; list < MRG_SORT_ELEMENT_LEN; ++list) taken[list] = counts[list];
    }
}

// Older chips pack the scores for Sort. These sort them as they are, so `packed` becomes `scores`.
template <typename T>
void Concat(LocalTensor<T>& packed, const LocalTensor<T>& scores, const LocalTensor<T>& /* scratch */,
            int32_t /* repeats */) {
    packed = scores;
}

// Sorts 32 scores in each repeat, or with `kFullSort` all of them together.
template <typename T, bool kFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
          const LocalTensor<T>& scratch, int32_t repeats, Site site = Site::here()) {
    using namespace devval_sim;
    const Instruction runs =
        binary({"Sort", site}, rules::kFloating, whole_repeats(repeats), dst, scores, indices);
    kFullSort ? sort_fully(runs, scratch.view()) : sort_runs(runs);
}

// Each repeat splits 32 records into their scores and their indices.
template <typename T>
void Extract(const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices, const LocalTensor<T>& sorted,
             int32_t repeats, Site site = Site::here()) {
    using namespace devval_sim;
    const Call call{"Extract", site};
    if (!check_limit(call, "the number of repeats", repeats, 0, MAX_REPEAT_TIMES)) return;
    // GatherMask's patterns.
    constexpr uint8_t kFirstOfTwo = 1, kSecondOfTwo = 2, kFirstOfFour = 3;
    const auto keep = [&](TypeRule rule, const auto& dst, const auto& src, uint8_t pattern, int32_t times) {
        gather_by_mask(with_scalar(unary(call, rule, {}, dst, src), pattern), false, 0,
                       {1, times, DEFAULT_REPEAT_STRIDE, 0});
    };
    keep(rules::kFloating, scores, sorted, sizeof(T) == 2 ? kFirstOfFour : kFirstOfTwo, repeats);
    order_pipe(PIPE_V, site);
#if __NPU_ARCH__ == 2201
    // For half, the vendor's library reads twice the records here, and writes twice the indices.
    if (sizeof(T) == 2) repeats *= 2;
#endif
    keep(rules::kMove, indices, sorted.template ReinterpretCast<uint32_t>(), kSecondOfTwo, repeats);
}

// The number of elements of T that so many records take.
template <typename T>
constexpr uint32_t GetSortLen(uint32_t records) {
    return records * 8 / sizeof(T);
}

template <typename T>
constexpr uint32_t GetSortOffset(uint32_t records) {
    return GetSortLen<T>(records);
}

}  // namespace AscendC
