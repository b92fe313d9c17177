#include "figures.h"

#include <algorithm>
#include <cstdio>
#include <utility>

namespace devval_sim::timing {
namespace {

template <typename Items, typename Print>
void print_list(const char* key, const Items& items, Print print_item) {
    printf("\"%s\":[", key);
    const char* separator = "";
    for (const auto& item : items) {
        printf("%s{", std::exchange(separator, ","));
        print_item(item);
        printf("}");
    }
    printf("]");
}

void print_kernel(const std::pair<Summary::Key, Figures>& kernel) {
    const auto& [pe, name, loop] = kernel.first;
    const Figures& figures = kernel.second;
    printf(R"("pe":%d,"name":%s,"loop":%ld,"launches":%lu,"blocks":%u,"ub_bytes":%lu,)", pe, name.c_str(),
           loop, figures.launches, figures.blocks, figures.ub_bytes);
    printf(R"("duration":%.6f,"launch":%.6f,"peer_wait":%.6f,)", figures.duration, figures.launch,
           figures.peer_wait);
    print_list("lanes", figures.lanes, [](const auto& lane) {
        printf(R"("name":"%s","busy":%.6f,"busiest":%.6f,"bytes":%lu)", lane.first.c_str(), lane.second.busy,
               lane.second.busiest, lane.second.bytes);
    });
    printf(",");
    print_list("spans", figures.spans, [](const auto& span) {
        printf(R"("id":%lu,"count":%lu,"total":%.6f)", span.first, span.second.count, span.second.total);
    });
}

}  // namespace

const char* name_of_lane(CoreKind kind, int lane) {
    constexpr const char* kNames[kCoreKindCount][trace::kLaneCount] = {
        {"aiv_scalar", "aiv_vec", "aiv_mte2", "aiv_mte3", nullptr, nullptr, nullptr, "engines"},
        {"aic_scalar", nullptr, "aic_mte2", "aic_mte3", "aic_mte1", "aic_mac", "aic_fixpipe", nullptr},
    };
    return kNames[static_cast<int>(kind)][lane];
}

void Figures::add(const Figures& other) {
    launches += other.launches;
    duration += other.duration;
    launch += other.launch;
    peer_wait += other.peer_wait;
    blocks = std::max(blocks, other.blocks);
    ub_bytes = std::max(ub_bytes, other.ub_bytes);
    for (const auto& [name, lane] : other.lanes) {
        Lane& own = lanes[name];
        own = {own.busy + lane.busy, own.busiest + lane.busiest, own.bytes + lane.bytes};
    }
    for (const auto& [id, span] : other.spans) {
        Span& own = spans[id];
        own = {own.count + span.count, own.total + span.total};
    }
}

Figures& Summary::kernel(const Key& key) {
    const auto [place, is_new] = places.try_emplace(key, kernels.size());
    if (is_new) kernels.emplace_back(key, Figures());
    return kernels[place->second].second;
}

void Summary::print() const {
    printf(R"({"unfinished":%lu,"bars_left_out":%lu,)", unfinished, bars_left_out);
    print_list("kernels", kernels, print_kernel);
    printf(",");
    print_list("loops", loops, [](const Loop& each) {
        printf(R"("pe":%d,"loop":%ld,"duration":%.6f)", each.pe, each.loop, each.duration);
    });
    printf(",");
    print_list("untimed", untimed,
               [](const auto& each) { printf(R"("name":%s,"count":%lu)", each.first.c_str(), each.second); });
    printf("}\n");
}

}  // namespace devval_sim::timing
