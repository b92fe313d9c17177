#include "device/loans.h"

#include "check/races.h"
#include "device/device.h"
#include "device/operation.h"

namespace devval_sim {

struct Loan {
    Range range;
    uint64_t hash;
    uint64_t compared_at;
    Ref<Access> read;  // Its stamp is in flight until the copy has run.
    bool is_over = false;
};

namespace {

auto& open_loans = *new std::vector<std::shared_ptr<Loan>>;

void compare(Loan& loan) {
    if (loan.is_over || std::exchange(loan.compared_at, host_call_count) == host_call_count) return;
    if (hash_bytes(loan.range.address, loan.range.bytes) == loan.hash) return;
    loan.is_over = true;
    const Bytes bytes = bytes_near(loan.range.address, loan.range.bytes);
    const Ref<Access> write =
        Ref<Access>::make(device->host, Deed::kWrite, place_of({"a plain store", {}, nullptr}));
    if (bytes.allocation) report_race(loan.read, write, bytes);
}

}  // namespace

void lend_pinned_sources(const Stream& stream, StreamStep& step) {
    for (const Range& source : step.task->reads) {
        const Range range = extent_of(source);
        if (!addresses.pinned.holds(range.address, range.bytes)) continue;
        Actor copier{{}, -1, step.loop, describe_run(stream, step), nullptr};
        const Ref<Access> read = Ref<Access>::make(copier, Deed::kRead, copier.task->place);
        read->stamp = {static_cast<uint16_t>(my_pe), 0, stream.actor_number, kInFlight};
        open_loans.push_back(std::make_shared<Loan>(
            Loan{range, hash_bytes(range.address, range.bytes), host_call_count, read}));
        step.loans.push_back(open_loans.back());
    }
}

void use_loans(const StreamStep& step, const Stamp& stamp) {
    for (const std::shared_ptr<Loan>& loan : step.loans) {
        compare(*loan);
        loan->read->stamp = stamp;
    }
}

void return_loans(const Clock& host) {
    const auto is_returned = [&](const std::shared_ptr<Loan>& loan) {
        const bool is_done = host.covers(loan->read->stamp);
        if (is_done) compare(*loan);
        // A step that was aborted never runs.
        return is_done || loan->is_over || (loan->read->stamp.epoch == kInFlight && loan.use_count() == 1);
    };
    open_loans.erase(std::remove_if(open_loans.begin(), open_loans.end(), is_returned), open_loans.end());
}

void waive_loans(const Range& range, bool by_device) {
    const char* begin = static_cast<const char*>(range.address);
    for (const std::shared_ptr<Loan>& loan : open_loans) {
        const char* lent = static_cast<const char*>(loan->range.address);
        if (begin >= lent + loan->range.bytes || lent >= begin + range.bytes) continue;
        if (by_device) compare(*loan);
        loan->is_over = true;
    }
}

void drop_all_loans() { open_loans.clear(); }

}  // namespace devval_sim
