#include "l2_cache.h"

namespace devval_sim::timing {

L2Cache::Line& L2Cache::find(uint64_t line) {
    if (!last_page_ || last_page_number_ != line / kLinesPerPage) {
        last_page_number_ = line / kLinesPerPage;
        last_page_ = &pages_[last_page_number_];
    }
    return (*last_page_)[line % kLinesPerPage];
}

void L2Cache::unlink(Line& line) {
    (line.newer ? line.newer->older : newest_) = line.older;
    (line.older ? line.older->newer : oldest_) = line.newer;
    line.is_held = false;
    --held_;
}

bool L2Cache::use(Line& line) {
    const bool was_held = line.is_held;
    if (was_held) unlink(line);
    line.newer = nullptr;
    line.older = newest_;
    line.is_held = true;
    (newest_ ? newest_->newer : oldest_) = &line;
    newest_ = &line;
    if (++held_ > capacity_) unlink(*oldest_);
    return was_held;
}

int L2Cache::read(uint64_t line) {
    if (use(find(line))) return 0;
    if (written_back_ == written_) return 1;
    ++written_back_;
    return 2;
}

int L2Cache::write(uint64_t number) {
    Line& line = find(number);
    use(line);
    if (line.write_number <= written_back_) line.write_number = ++written_;
    if (written_ - written_back_ <= capacity_) return 0;
    ++written_back_;
    return 1;
}

bool L2Cache::is_contended(uint64_t number, const void* core, Time now, Time until) {
    Line& line = find(number);
    if (line.reader != core && line.read_until > now) return true;
    line.reader = core;
    line.read_until = until;
    return false;
}

void L2Cache::clear() { *this = L2Cache(capacity_); }

}  // namespace devval_sim::timing
