// A regular expression whose named captures come from the vocabulary in model/fields.h.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/fields.h"

namespace mosaic {

// A position, not a copy, so that one result serves every line of the same shape.
struct Capture {
  Field field;
  std::uint32_t begin;
  std::uint32_t size;

  [[nodiscard]] std::string_view in(std::string_view line) const { return line.substr(begin, size); }
};
using Captures = std::vector<Capture>;

// Empty if that field wasn't captured.
inline std::string_view captured_text(const Captures& captures, Field field, std::string_view line) {
  const auto found = std::ranges::find(captures, field, &Capture::field);
  return found == captures.end() ? std::string_view() : found->in(line);
}

struct Extent {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

// Compiles on first use, since an incident needs few of the patterns. Safe to share between threads.
// Matches bytes, so that invalid UTF-8 can't hide a message. A name may be used in several alternatives.
class Pattern {
 public:
  // Matches nothing.
  Pattern() = default;
  explicit Pattern(std::string source);

  [[nodiscard]] bool empty() const { return source_.empty(); }
  [[nodiscard]] const std::string& source() const { return source_; }
  // The source with its capture names made unique, as RE2 wants them.
  [[nodiscard]] std::string re2_source() const;
  // Why it can't be used; empty if it can.
  [[nodiscard]] std::string fault() const;
  [[nodiscard]] bool captures(Field field) const;
  // Whether it treats all ten digits alike, so that lines that differ only in digits match alike.
  [[nodiscard]] bool digit_blind() const { return digit_blind_; }

  // What every match starts with. It may be empty.
  [[nodiscard]] std::string fixed_start() const;
  [[nodiscard]] bool found_in(std::string_view text) const;
  [[nodiscard]] bool starts(std::string_view text) const;
  // Searches line[from..], where `^` is `from`. Appends captures, placed within `line`.
  std::optional<Extent> search(std::string_view line, std::size_t from, Captures& captures) const;
  // The same, but the match must begin at `from`.
  std::optional<Extent> match_at(std::string_view line, std::size_t from, Captures& captures) const;

 private:
  struct Compiled;
  [[nodiscard]] const Compiled& compiled() const;
  std::optional<Extent> run(std::string_view line, std::size_t from, bool anchored, Captures& captures) const;

  std::string source_;
  bool digit_blind_ = true;
  std::shared_ptr<Compiled> compiled_;
};

// Tells in one pass which of several patterns match at the start of a text.
class PatternSet {
 public:
  explicit PatternSet(const std::vector<const Pattern*>& patterns);
  // Their positions in the list, in order.
  void match_start(std::string_view text, std::vector<int>& found) const;

 private:
  struct Compiled;
  std::shared_ptr<Compiled> compiled_;
};

}  // namespace mosaic
