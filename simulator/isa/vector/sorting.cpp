// Sort32, MrgSort and Sort. Among equal scores the earlier record stays first.
#include <string.h>

#include "ascendc/float16.h"
#include "ascendc/sort.h"
#include "walk.h"

namespace devval_sim {
namespace {

constexpr uint32_t kRunLength = 32;
constexpr uint32_t kLists = AscendC::MRG_SORT_ELEMENT_LEN;

struct Record {
    uint32_t score;
    uint32_t index;
};

float score_of(const Record& record, Element element) {
    return element == Element::kHalf ? HalfFormat::decode(record.score) : float_from(record.score);
}

// One undefined score makes the order of the whole run undefined. An undefined index stays with its score.
void shadow_run(const ShadowBytes& run, OriginId of_scores, const OriginId* of_indices) {
    run.fill(0, kRunLength * sizeof(Record), of_scores);
    for (uint32_t position = 0; !of_scores && position < kRunLength; ++position)
        run.fill(position * sizeof(Record) + offsetof(Record, index), sizeof(Record::index),
                 of_indices[position]);
}

// Merges each group of up to four sorted runs of `length` records. `records` in all lie in both tensors.
void merge_neighbours(Call call, Element score, View destination, View source, uint32_t length,
                      uint32_t records) {
    const auto from_record = [](View view, uint32_t record) {
        return View{static_cast<uint32_t>(view.address + record * sizeof(Record)), view.end};
    };
    // A last run with no neighbour is in the destination already.
    for (uint32_t first = 0; first + length < records; first += kLists * length) {
        View lists[kLists] = {};
        AscendC::MrgSort4Info info;
        for (uint32_t list = 0, start = first; list < kLists && start < records; ++list, start += length) {
            lists[list] = from_record(source, start);
            info.elementLengths[list] = records - start < length ? records - start : length;
            info.validBit |= 1 << list;
        }
        merge_runs(call, score, from_record(destination, first), lists, info);
    }
}

}  // namespace

void sort_runs(const Instruction& instruction) {
    const Call call = instruction.call;
    const Element element = instruction.first.element;
    const int64_t runs = instruction.extent.repeats;
    if (!check_type(call, instruction.rule, element) ||
        !check_limit(call, "the number of repeats", runs, 0, 255))
        return;
    const uint32_t bytes = size_of(element);
    const View scores = instruction.first.view;
    const View indices = instruction.second.view;
    const View destination = instruction.destination.view;
    Footprint footprint(call, Cost::kSort);
    footprint.add(Footprint::kRead, "scores", scores, runs * kRunLength * bytes);
    footprint.add(Footprint::kRead, "indices", indices, runs * kRunLength * sizeof(uint32_t));
    footprint.add(Footprint::kWrite, "destination", destination, runs * kRunLength * sizeof(Record));
    footprint.submit([=](uint8_t* ub) {
        const ShadowBytes shadow = shadow_in_work(ub);
        for (uint32_t first = 0; first < runs * kRunLength; first += kRunLength) {
            Record run[kRunLength];
            OriginId index_origins[kRunLength];
            for (uint32_t count = 0; count < kRunLength; ++count) {
                Record record{0, reinterpret_cast<const uint32_t*>(ub + indices.address)[first + count]};
                memcpy(&record.score, ub + scores.address + (first + count) * bytes, bytes);
                uint32_t position = count;
                for (; position > 0 && score_of(run[position - 1], element) < score_of(record, element);
                     --position) {
                    run[position] = run[position - 1];
                    index_origins[position] = index_origins[position - 1];
                }
                run[position] = record;
                index_origins[position] =
                    shadow ? shadow.origin_of(indices.address + (first + count) * sizeof(uint32_t),
                                              sizeof(uint32_t))
                           : 0;
            }
            if (shadow) {
                shadow_run(shadow.from(destination.address + first * sizeof(Record)),
                           shadow.origin_of(scores.address + first * bytes, kRunLength * bytes),
                           index_origins);
            }
            memcpy(ub + destination.address + first * sizeof(Record), run, sizeof(run));
        }
    });
}

void merge_runs(Call call, Element score, View destination, const View* lists,
                const AscendC::MrgSort4Info& info) {
    info.check_fields(call);
    if (!check_type(call, rules::kFloating, score)) return;
    if (info.validBit != 0b11 && info.validBit != 0b111 && info.validBit != 0b1111) {
        report(error(Kind::kHardwareLimit, call), "MrgSort: validBit is %d, but the chip takes 3, 7 or 15",
               info.validBit);
        return;
    }
    uint32_t starts[kLists];
    uint32_t lengths[kLists];
    uint32_t total = 0;
    for (uint32_t list = 0; list < kLists; ++list) {
        starts[list] = lists[list].address;
        lengths[list] = info.validBit >> list & 1 ? info.elementLengths[list] : 0;
        total += lengths[list];
    }
    const uint32_t stride = total * sizeof(Record);
    Footprint footprint(call, Cost::kSort);
    for (uint32_t list = 0; list < kLists; ++list) {
        footprint.add(Footprint::kRead, "source", lists[list], lengths[list] * sizeof(Record),
                      info.repeatTimes, stride, sizeof(Record));
    }
    footprint.add(Footprint::kWrite, "destination", destination, stride, info.repeatTimes, stride);
    registers().result(VectorResult::kMergedCounts).unfinished_writers += footprint.is_valid();
    footprint.submit([=](uint8_t* ub) {
        uint64_t counts = 0;
        OriginId of_counts = 0;
        ShadowRequest request;
        request.writes_partly = info.ifExhaustedSuspension;
        const ShadowBytes shadow = shadow_in_work(ub, request);
        for (uint32_t repeat = 0; repeat < info.repeatTimes; ++repeat) {
            uint32_t taken[kLists] = {};
            const auto head_at = [&](uint32_t list) {
                return starts[list] + repeat * stride + taken[list] * sizeof(Record);
            };
            const auto head = [&](uint32_t list) {
                return *reinterpret_cast<const Record*>(ub + head_at(list));
            };
            // Once an undefined score has been compared, the order of all later records is undefined.
            OriginId of_order = 0;
            for (uint32_t written = 0; written < total; ++written) {
                uint32_t best = kLists;
                for (uint32_t list = 0; list < kLists; ++list) {
                    if (taken[list] < lengths[list] &&
                        (best == kLists || score_of(head(list), score) > score_of(head(best), score)))
                        best = list;
                    if (shadow && !of_order && taken[list] < lengths[list])
                        of_order = shadow.origin_of(head_at(list), size_of(score));
                }
                const uint32_t to = destination.address + repeat * stride + written * sizeof(Record);
                if (shadow) shadow.copy(to, shadow, head_at(best), sizeof(Record));
                if (of_order) shadow.fill(to, sizeof(Record), of_order);
                *reinterpret_cast<Record*>(ub + to) = head(best);
                if (++taken[best] == lengths[best] && info.ifExhaustedSuspension) break;
            }
            counts = 0;
            for (uint32_t list = 0; list < kLists; ++list) counts |= uint64_t{taken[list]} << 16 * list;
            of_counts = info.ifExhaustedSuspension ? of_order : 0;
        }
        registers().result(VectorResult::kMergedCounts).finish(counts, of_counts);
    });
}

void sort_fully(const Instruction& instruction, View scratch) {
    const Call call = instruction.call;
    if (!check_repeats(call, instruction.extent)) return;
    const View sorted = instruction.destination.view;
    const uint32_t records = instruction.extent.repeats * kRunLength;
    const auto copy_to_scratch = [&] {
        order_pipe(PIPE_V, call.site);
        copy_contiguous(call, {Direction::kLocal, scratch, nullptr, sorted, Element::kUint64, sizeof(Record)},
                        records * sizeof(Record));
        order_pipe(PIPE_V, call.site);
    };
    sort_runs(instruction);
    copy_to_scratch();
    for (uint32_t length = kRunLength; length < records; length *= kLists) {
        merge_neighbours(call, instruction.first.element, sorted, scratch, length, records);
        copy_to_scratch();
    }
}

}  // namespace devval_sim
