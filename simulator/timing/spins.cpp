#include "spins.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace devval_sim::timing {
namespace {

using trace::Record;

// A loop polls far fewer places than this, so the others may be forgotten.
constexpr size_t kMaxRememberedReads = 4096;

bool is_counter(const Record& record) {
    return record.type == Record::kAwait || record.type == Record::kRaise;
}

// Whether these records wait for each event as often as they set it, so that the rest can do without them.
bool are_events_balanced(const Record* begin, const Record* end) {
    std::map<std::tuple<int, int, int>, int> balance;
    for (const Record* record = begin; record != end; ++record) {
        if (record->type == Record::kSet) ++balance[{record->lane, record->detail, record->id}];
        if (record->type == Record::kWait) --balance[{record->detail, record->lane, record->id}];
    }
    return std::all_of(balance.begin(), balance.end(), [](const auto& event) { return event.second == 0; });
}

std::vector<bool> failed_polls(const std::vector<Record>& records) {
    struct Read {
        uint32_t seen;
        size_t first_repeat;  // Counts only if it comes after the last news.
    };
    std::map<std::pair<uint64_t, uint16_t>, Read> reads;  // By address and line of the source.
    std::vector<bool> is_dropped(records.size());
    size_t last_news = 0;
    for (size_t index = 0; index < records.size(); ++index) {
        const Record& record = records[index];
        if (record.type == Record::kWrite && !(record.flags & Record::kChangesNothing)) last_news = index;
        if (is_counter(record) && record.counter.parent == index) last_news = index;
        if (record.type != Record::kRead) continue;
        // The recorder looks at the bytes of every read that may be a poll.
        if (record.rows.seen == 0) {
            last_news = index;
            continue;
        }
        if (reads.size() == kMaxRememberedReads) reads.clear();
        const auto [entry, is_new] = reads.try_emplace({record.rows.address, record.name}, Read{});
        Read& read = entry->second;
        const bool is_repeated = read.first_repeat > last_news;
        if (!is_new && read.seen == record.rows.seen) {
            if (!is_repeated) read.first_repeat = index;
            continue;
        }
        if (is_repeated && are_events_balanced(&records[read.first_repeat], &record))
            std::fill(is_dropped.begin() + read.first_repeat, is_dropped.begin() + index, true);
        read.seen = record.rows.seen;
        last_news = index;
    }
    return is_dropped;
}

}  // namespace

void put_in_program_order(std::vector<Record>& records) {
    const std::vector<bool> is_dropped = failed_polls(records);
    std::vector<Record> counters;
    std::copy_if(records.begin(), records.end(), std::back_inserter(counters), is_counter);
    if (counters.empty() && std::find(is_dropped.begin(), is_dropped.end(), true) == is_dropped.end()) return;
    std::stable_sort(counters.begin(), counters.end(), [](const Record& left, const Record& right) {
        return std::pair(left.counter.parent, left.type) < std::pair(right.counter.parent, right.type);
    });

    std::vector<Record> program;
    auto counter = counters.begin();
    for (size_t index = 0; index < records.size(); ++index) {
        const auto comes_next = [&](Record::Type type) {
            return counter != counters.end() && counter->counter.parent == index && counter->type == type;
        };
        for (; comes_next(Record::kAwait); ++counter) {
            if (!is_dropped[index]) program.push_back(*counter);
        }
        if (!is_dropped[index] && !is_counter(records[index])) program.push_back(records[index]);
        // Others may be counting on the raise of a write that is dropped.
        for (; comes_next(Record::kRaise); ++counter) program.push_back(*counter);
    }
    records = std::move(program);
}

}  // namespace devval_sim::timing
