#include "scan/step_values.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "model/text.h"

namespace mosaic {
namespace {

// string_view::find stops at each first letter. This takes sixteen places at a time, by the word's first and last.
std::size_t find_word(std::string_view line, std::string_view word, std::size_t from) {
  using Bytes = char __attribute__((vector_size(16)));
  const auto load = [&](std::size_t at) {
    Bytes bytes;
    std::memcpy(&bytes, &line[at], sizeof(bytes));
    return bytes;
  };
  for (; !word.empty() && from + word.size() + sizeof(Bytes) <= line.size(); from += sizeof(Bytes)) {
    const auto alike = std::bit_cast<std::array<std::uint64_t, 2>>((load(from) == word.front()) &
                                                                   (load(from + word.size() - 1) == word.back()));
    if ((alike[0] | alike[1]) == 0) continue;
    const std::size_t found = line.substr(from, sizeof(Bytes) + word.size()).find(word);
    if (found != std::string_view::npos) return from + found;
  }
  return line.find(word, from);
}

}  // namespace

float value_after(std::string_view line, std::span<const std::string> words) {
  // Most words start as the one before does, and one search then rules out both.
  std::string_view stem;
  std::size_t first = 0;
  for (const std::string& word : words) {
    if (stem.empty() || !word.starts_with(stem)) {
      stem = std::string_view(word).substr(0, 4);
      first = find_word(line, stem, 0);
    }
    if (first == std::string_view::npos) continue;
    for (std::size_t at = find_word(line, word, first); at != std::string_view::npos;
         at = find_word(line, word, at + 1)) {
      if (at > 0 && (is_letter(line[at - 1]) || line[at - 1] == '_')) continue;
      const std::size_t begin = line.find_first_not_of(" '\":=", at + word.size());
      if (begin == std::string_view::npos || begin == at + word.size()) continue;
      const std::string_view rest = line.substr(begin);
      const auto value = parse_leading_real(rest);
      if (!value || std::abs(*value) > 1e30) continue;
      const auto in_number = [](char c) { return is_digit(c) || c == '.' || c == ' '; };
      const std::string_view unit(std::ranges::find_if_not(rest, in_number), rest.end());
      const bool in_milliseconds = unit.starts_with("ms") && (unit.size() == 2 || !is_letter(unit[2]));
      return static_cast<float>(in_milliseconds ? *value / 1000 : *value);
    }
  }
  return NAN;
}

}  // namespace mosaic
