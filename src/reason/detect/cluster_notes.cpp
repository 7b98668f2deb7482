#include "reason/detect/cluster_notes.h"

#include <algorithm>

#include "base/text.h"

namespace mosaic {

std::optional<Estimate> gap(const Noted& a, const Noted& b) {
  const auto& first = a.note->time;
  const auto& second = b.note->time;
  if (!first || !second || first->age != second->age) return std::nullopt;
  return Estimate{.seconds = second->seconds - first->seconds, .error = first->error + second->error};
}

bool is_before(const Noted& a, const Noted& b) {
  const auto later = gap(a, b);
  return later && later->seconds > later->error;
}

bool is_owned_by(std::string_view pod, const std::string& owner) {
  if (!pod.starts_with(owner + "-")) return false;
  const std::vector<std::string_view> parts = split(pod.substr(owner.size() + 1), '-');
  const auto is_number = [](std::string_view part) { return parse_integer(part).has_value(); };
  return parts.size() < 3 || std::all_of(parts.begin() + 1, parts.end() - 1, is_number);
}

}  // namespace mosaic
