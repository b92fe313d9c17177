// SHMEM: waiting for words, and testing them.

#include <cstring>

#include "base/settings.h"
#include "check/flags/waits.h"
#include "shmem/calls.h"

namespace devval_sim::shmem {
namespace {

constexpr size_t kMaxSignalEdgesBytes = 16 << 10;

struct AwaitedWord {
    size_t index;
    const char* address;
    Expectation expectation;
    Bytes flag = {};  // Without an allocation if it is not tracked.
    uint64_t value =
        0;  // That met the expectation. A later one would tell of signals that were not acquired.
    bool is_excused = false;  // The wait missed its value. That has been reported, so it may pass.

    bool is_met() const {
        return is_excused || expectation.met_by(load_bits(address, size_of(expectation.element)));
    }
};

// Waits until any one of the words meets its expectation.
class WordsBlocker final : public Blocker {
  public:
    WordsBlocker(Core& core, AwaitedWord* words, size_t count, const Origin& origin)
        : core_(core), begin_(words), end_(words + count), origin_(origin) {}

    bool is_over() override {
        return std::any_of(begin_, end_, [](const AwaitedWord& word) { return word.is_met(); });
    }

    void watch(SharedVector<WatchedBytes>& watches) override {
        for (const AwaitedWord* word = begin_; word != end_; ++word) {
            if (addresses.heaps.holds(word->address))
                watches.push_back(WatchedBytes::of(word->address, size_of(word->expectation.element)));
        }
    }

    WaitReport describe_wait() override {
        const Expectation& expectation = begin_->expectation;
        const uint32_t bytes = size_of(expectation.element);
        return {origin_,
                text("for %s%s %s, which is %s",
                     end_ - begin_ > 1 ? text("any of %td words, such as ", end_ - begin_).c_str() : "",
                     describe_address(begin_->address).c_str(), expectation.describe().c_str(),
                     value_text(expectation.element, load_bits(begin_->address, bytes)).c_str()),
                begin_->address, bytes};
    }

    bool rescue() override {
        for (AwaitedWord* word = begin_; word != end_; ++word) {
            if (word->flag.allocation)
                word->is_excused = explain_stuck_wait(word->flag, word->expectation, wait, core_.actor);
        }
        return is_over();
    }

    Ref<Access> wait;

  private:
    Core& core_;
    AwaitedWord* begin_;
    AwaitedWord* end_;
    Origin origin_;
};

// A host passes the status, value and index arrays in its own memory, and a kernel passes them in GM.
void load_argument(Core& core, void* value, const void* address, uint32_t bytes, const Origin& origin) {
    if (addresses.space_of(address) == Space::kNone) return void(memcpy(value, address, bytes));
    core.scalar.load(value, address, bytes, ScalarUnit::Load::kCached, origin);
}

void store_result(Core& core, size_t* address, size_t value, const Origin& origin) {
    if (addresses.space_of(address) == Space::kNone) return void(*address = value);
    core.scalar.store(address, &value, sizeof(value), ScalarUnit::Store::kCached, origin);
}

std::vector<AwaitedWord> words_of(Core& core, const Condition& condition, const Origin& origin) {
    const uint32_t bytes = size_of(condition.element);
    const char* base = static_cast<const char*>(condition.words);
    if (condition.comparison < ACLSHMEM_CMP_EQ || condition.comparison > ACLSHMEM_CMP_LE) {
        core.report(Kind::kAssertion, Severity::kError, origin,
                    text("is given %d, which is no comparison", condition.comparison));
        core.trap();
    }
    is_aligned(core, base, bytes, origin);
    if (condition.count > 0 && !Operation(core, origin).admits({base, bytes * condition.count}, false))
        core.trap();

    std::vector<AwaitedWord> words;
    for (size_t index = 0; index < condition.count; ++index) {
        int is_left_out = 0;
        if (condition.status)
            load_argument(core, &is_left_out, condition.status + index, sizeof(int), origin);
        if (is_left_out) continue;
        AwaitedWord word{
            index, base + index * bytes, {condition.element, condition.comparison, condition.value}};
        if (condition.values)
            load_argument(core, &word.expectation.value,
                          static_cast<const char*>(condition.values) + index * bytes, bytes, origin);
        const Bytes flag = bytes_near(word.address, bytes);
        if (flag.allocation && !flag.allocation->freed && flag.offset >= 0) word.flag = flag;
        core.scalar.cache.flush(word.address);
        words.push_back(std::move(word));
    }
    return words;
}

void note_edge(Core& core, const Access& signal) {
    std::string& edges = core.kernel->signal_edges;
    if (!core.is_recorded() || signal.time == 0 || signal.stamp.pe == my_pe ||
        edges.size() > kMaxSignalEdgesBytes)
        return;
    edges += text("%s{\"pe\":%d,\"stream\":%d,\"sent_ns\":%ld,\"seen_ns\":%ld}", edges.empty() ? "" : ",",
                  signal.stamp.pe, signal.task->stream, signal.time, now());
}

// Returns the indices of the words that meet their expectation, `limit` at most.
std::vector<size_t> await_any(Core& core, AwaitedWord* words, size_t count, bool blocks, size_t limit,
                              const Origin& origin) {
    WordsBlocker blocker(core, words, count, origin);
    if (settings.checked) {
        blocker.wait = Ref<Access>::make(core.actor, AccessKind::kWait, source_location_of(origin));
        for (size_t index = 0; index < count; ++index) {
            if (words[index].flag.allocation) begin_wait(words[index].flag, blocker.wait, core.actor.clock);
        }
    }
    std::vector<size_t> met;
    do {
        if (blocks) core.block_on(blocker);
        for (AwaitedWord* word = words; word != words + count && met.size() < limit; ++word) {
            if (!blocks)
                core.polls.note({word->address, size_of(word->expectation.element)}, origin, word->flag,
                                false);
            const bool is_met = word->is_met();
            if (core.trace && (is_met || !blocks))
                core.trace->test_word(word->address, word->expectation, is_met, origin);
            if (!is_met) continue;
            met.push_back(word->index);
            word->value = load_bits(word->address, size_of(word->expectation.element));
            if (!word->flag.allocation || word->is_excused) continue;
            const AcquiredSignal signal =
                finish_wait(word->flag, word->expectation, blocker.wait, core.actor, blocks);
            word->value = signal.value;
            if (signal.write) note_edge(core, *signal.write);
            const int sender = signal.write ? signal.write->stamp.pe : my_pe;
            add_recent_call(core.actor.recent_calls, blocker.wait->location, RecentCall::Kind::kWait, sender);
        }
        // In an unchecked run, another PE may change a word again between the wake-up and this check.
    } while (blocks && met.empty());
    // The library flushes a word's line before each load, so the cache keeps the line as the last load saw
    // it.
    for (const AwaitedWord* word = words; word != words + count; ++word) {
        core.scalar.cache.flush(word->address);
        core.scalar.cache.preload(word->address, origin);
    }
    if (blocks) core.maybe_pause();
    return met;
}

int32_t await_one_signal(Core& core, const int32_t* flag, int comparison, int32_t value,
                         const Origin& origin) {
    std::vector<AwaitedWord> words = words_of(
        core,
        {flag, Element::kInt32, 1, nullptr, comparison, bits_of(value), nullptr, Quorum::kAll, nullptr, true},
        origin);
    await_any(core, words.data(), 1, true, 1, origin);
    return words[0].value;
}

}  // namespace

size_t await_condition(Core& core, const Condition& condition, const Origin& origin) {
    std::vector<AwaitedWord> words = words_of(core, condition, origin);
    if (condition.quorum == Quorum::kAll) {
        return std::all_of(words.begin(), words.end(), [&](AwaitedWord& word) {
            return !await_any(core, &word, 1, condition.blocking, 1, origin).empty();
        });
    }
    const bool wants_one = condition.quorum == Quorum::kAny;
    const std::vector<size_t> met =
        await_any(core, words.data(), words.size(), condition.blocking && !words.empty(),
                  wants_one ? 1 : SIZE_MAX, origin);
    if (wants_one) return met.empty() ? SIZE_MAX : met[0];
    for (size_t index = 0; index < met.size(); ++index)
        store_result(core, condition.indices + index, met[index], origin);
    return met.size();
}

size_t await(const Condition& condition, Call call) {
    const Origin origin = DEVVAL_SIM_SHMEM_ORIGIN(call);
    size_t answer = 0;
    on_core(origin, true, [&](Core& core) { answer = await_condition(core, condition, origin); });
    return answer;
}

int32_t await_signal(const int32_t* flag, int comparison, int32_t value, Call call) {
    const Origin origin = DEVVAL_SIM_SHMEM_ORIGIN(call);
    int32_t seen = 0;
    on_core(origin, true,
            [&](Core& core) { seen = await_one_signal(core, flag, comparison, value, origin); });
    return seen;
}

}  // namespace devval_sim::shmem

void aclshmemx_signal_wait_until_on_stream(int32_t* flag, int comparison, int32_t value, aclrtStream stream) {
    DEVVAL_SIM_HOST_CALL(call);
    devval_sim::shmem::launch_call(call, stream, [=, origin = call.origin](devval_sim::Core& core) {
        devval_sim::shmem::await_one_signal(core, flag, comparison, value, origin);
    });
}
