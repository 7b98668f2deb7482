#include "read/unwrap/wrappers.h"

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "read/scan/line_part.h"
#include "read/unwrap/labels.h"

namespace mosaic {
namespace {

// Takes one wrapper off line after line.
class Peeler {
 public:
  explicit Peeler(const Wrapper& wrapper) : wrapper_(&wrapper) {}

  // Returns whether the line has it. The other members then tell of that line.
  bool peel(std::string_view line) {
    if (contains(line, "\x1b")) line = plain_ = strip_escapes(line);
    line_ = line;
    const std::string_view text = line.substr(0, line.find_last_not_of("\r\n") + 1);
    if (wrapper_->unless.found_in(text)) return false;
    if (is_like_the_last(text)) return true;
    captures_.clear();
    const std::optional<Extent> extent = wrapper_->pattern.match_at(text, 0, captures_);
    end_ = extent ? extent->end : 0;
    take_shape(text.substr(0, end_), last_shape_);
    return end_ > 0;
  }

  // A launcher's labels before the wrapper stay.
  void append_rest(std::string& text) const { text.append(captured(Field::message)).append(rest()); }
  [[nodiscard]] std::string_view taken() const { return line_.substr(0, end_); }
  [[nodiscard]] std::string_view rest() const { return line_.substr(end_); }
  [[nodiscard]] std::string label() const { return make_label(captured(Field::host), captured(Field::run)); }
  [[nodiscard]] std::int64_t time() const {
    constexpr double kLatest = 9e9;
    return static_cast<std::int64_t>(std::min(stamp_from(captures_, line_).seconds, kLatest) * 1e9);
  }

 private:
  // Capturing takes a microsecond, and most lines' wrappers differ from the last one's only in their digits.
  bool is_like_the_last(std::string_view text) {
    if (end_ == 0 || text.size() <= end_ || !is_space(last_shape_.back()) || is_space(text[end_])) return false;
    take_shape(text.substr(0, end_), shape_);
    return shape_ == last_shape_ && wrapper_->pattern.digit_blind();
  }

  [[nodiscard]] std::string_view captured(Field field) const { return captured_text(captures_, field, line_); }

  const Wrapper* wrapper_;
  std::string_view line_;
  std::string plain_;
  Captures captures_;
  std::size_t end_ = 0;
  std::string shape_;
  std::string last_shape_;
};

class UnwrappedSource final : public ByteSource {
 public:
  UnwrappedSource(const Wrapper& wrapper, ByteSource& source) : peeler_(wrapper), cursor_(source) {}

  std::size_t read(std::span<char> into) override {
    if (used_ == text_.size()) refill(into.size());
    const std::size_t count = text_.copy(into.data(), into.size(), used_);
    used_ += count;
    return count;
  }

 private:
  void refill(std::size_t wanted) {
    text_.clear();
    used_ = 0;
    try {
      for (std::string_view line; text_.size() < wanted && !(line = cursor_.take_line()).empty();)
        peeler_.peel(line) ? peeler_.append_rest(text_) : void(text_ += line);
    } catch (const InputError&) {
      // The cursor throws it again, once the lines before the damage have been read.
      if (text_.empty()) throw;
    }
  }

  Peeler peeler_;
  TextCursor cursor_;
  std::string text_;
  std::size_t used_ = 0;
};

// Up to `most` lines that aren't blank, spread over the text.
std::vector<std::string_view> sample_lines(std::string_view head, std::size_t most) {
  std::vector<std::string_view> lines;
  for (std::size_t at = 0; at < head.size();) {
    const std::size_t end = std::min(head.find('\n', at), head.size());
    const std::string_view line = head.substr(at, end - at);
    if (!trim(line).empty() && (end < head.size() || lines.empty() || head.size() < kSniffedBytes))
      lines.push_back(line);
    at = std::min(head.find('\n', std::max(end, at + (head.size() / most))), head.size()) + 1;
  }
  return lines;
}

struct WrapperPoll {
  std::size_t wrapped = 0;
  // How often the time rose, less how often it fell.
  int rises = 0;
};

WrapperPoll poll_lines(const Wrapper& wrapper, std::span<const std::string_view> lines) {
  Peeler peeler(wrapper);
  WrapperPoll poll;
  std::size_t left_alone = 0;
  bool signed_off = wrapper.sign.empty();
  std::int64_t last_time = 0;
  for (const std::string_view line : lines) {
    if (!peeler.peel(line)) {
      left_alone += wrapper.unless.found_in(line) ? 1 : 0;
      continue;
    }
    ++poll.wrapped;
    signed_off = signed_off || wrapper.sign.found_in(peeler.rest());
    const std::int64_t time = peeler.time();
    if (last_time != 0 && time != last_time) poll.rises += time > last_time ? 1 : -1;
    last_time = time;
  }
  // A logger stamps its own messages, but not a traceback or a library's lines.
  const bool enough =
      wrapper.sign.empty() ? poll.wrapped * 2 >= lines.size() : poll.wrapped * 10 >= (lines.size() - left_alone) * 9;
  // No logger writes its newest line first.
  return enough && (signed_off || (poll.rises < -2 && wrapper.pattern.captures(Field::year))) ? poll : WrapperPoll{};
}

}  // namespace

std::optional<WrapperForm> find_wrapper(const Entries& entries, std::string_view head) {
  constexpr std::size_t kGlanced = 3;
  constexpr std::size_t kPolled = 256;
  std::vector<int> glimpsed;
  std::vector<int> found;
  for (const std::string_view line : sample_lines(head, kGlanced)) {
    entries.wrapper_set->match_start(contains(line, "\x1b") ? std::string_view(strip_escapes(line)) : line, found);
    glimpsed.insert(glimpsed.end(), found.begin(), found.end());
  }
  sort_unique(glimpsed);
  std::vector<std::string_view> lines;
  std::optional<WrapperForm> best;
  std::size_t most = 0;
  for (const int index : glimpsed) {
    const Wrapper& wrapper = entries.wrappers[static_cast<std::size_t>(index)];
    if (lines.empty()) lines = sample_lines(head, kPolled);
    const WrapperPoll poll = poll_lines(wrapper, lines);
    if (poll.wrapped <= most) continue;
    most = poll.wrapped;
    const bool labels = wrapper.pattern.captures(Field::host) || wrapper.pattern.captures(Field::run);
    best = {.wrapper = &wrapper, .needs_sorting = labels || poll.rises < 0};
  }
  return best;
}

std::unique_ptr<ByteSource> open_unwrapped(const Wrapper& wrapper, ByteSource& source) {
  return std::make_unique<UnwrappedSource>(wrapper, source);
}

void read_wrapped(const Wrapper& wrapper, TextCursor& cursor, const PieceSink& sink) {
  Peeler peeler(wrapper);
  std::string label;
  std::string last_wrapper;
  std::string text;
  bool resumes = false;
  for (LineNumber number = cursor.line();; number = cursor.line()) {
    const std::string_view line = cursor.take_line();
    if (line.empty()) return;
    const bool wrapped = !resumes && peeler.peel(line);
    if (!resumes && (!wrapped || peeler.taken() != last_wrapper)) {
      label = wrapped ? peeler.label() : "";
      last_wrapper = wrapped ? peeler.taken() : "";
    }
    text.clear();
    wrapped ? peeler.append_rest(text) : void(text = line);
    resumes = !line.ends_with('\n') && !cursor.ended();
    if (!resumes && !text.ends_with('\n')) text += '\n';
    sink({.label = label, .time = wrapped ? peeler.time() : 0, .line = number, .text = text});
  }
}

}  // namespace mosaic
