#include "read/scan/interleaving.h"

#include <algorithm>

#include "base/text.h"

namespace mosaic {
namespace {

std::string_view exception_name(const Observation& end) {
  const std::string_view message = end.fields.text(Field::message);
  return message.substr(0, message.find(':'));
}

// Python writes an exception's name, the colon and the message one by one, and other writers' pieces get between them.
bool is_garbled(const Observation& end) {
  const std::string_view message = end.fields.text(Field::message);
  const std::string_view name = exception_name(end);
  const std::string_view rest = trim(message.substr(std::min(name.size() + 1, message.size())));
  const std::string_view half = name.substr(0, name.size() / 2);
  return rest.empty() || rest.starts_with(':') || rest.starts_with(name) || name.substr(half.size()) == half;
}

}  // namespace

bool InterleavedEnds::take(const Observation& end) {
  constexpr std::size_t kMostKept = 64;
  const bool garbled = is_garbled(end);
  std::vector<Observation>& ends = garbled ? garbled_ : whole_;
  if (ends.size() < kMostKept) ends.push_back(end);
  return !garbled;
}

void InterleavedEnds::note(const LinePart& part) {
  const Match<Signature>& exit = part.reading->signature;
  if ((whole_.empty() && garbled_.empty()) || !exit || exit.entry->meaning.role != Role::exit) return;
  const Meaning& meaning = exit.entry->meaning_for(captured_text(exit.captures, Field::code, part.text));
  over_ = true;
  cut_short_ = cut_short_ || (meaning.kind == Kind::ended && meaning.reach != Reach::job);
}

std::vector<Observation> InterleavedEnds::stand_ins(int missing) const {
  std::vector<Observation> ends;
  for (const Observation& garbled : garbled_) {
    const auto whole = std::ranges::find_if(
        whole_, [&](const Observation& end) { return exception_name(garbled).starts_with(exception_name(end)); });
    ends.push_back(whole == whole_.end() ? garbled : *whole);
  }
  const auto is_like_the_first = [&](const Observation& end) {
    return exception_name(end) == exception_name(whole_.front());
  };
  if (over_ && !cut_short_ && !whole_.empty() && std::ranges::all_of(whole_, is_like_the_first))
    ends.insert(ends.end(), static_cast<std::size_t>(missing), whole_.back());
  return ends;
}

}  // namespace mosaic
