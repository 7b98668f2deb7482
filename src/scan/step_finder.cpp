#include "scan/step_finder.h"

#include <algorithm>

#include "scan/window.h"

namespace mosaic {

bool StepFinder::may_be_step(std::string_view text, std::size_t begin) {
  // Starting a search costs as much as running it over several lines.
  constexpr std::size_t kSearchedAhead = 1024;
  if (begin < searched_from_) {
    searched_from_ = start_of_last_line(text.substr(0, begin - std::min(begin, kSearchedAhead)));
    hits_ = search_.find(text.substr(searched_from_));
  }
  while (!hits_.empty() && searched_from_ + hits_.back().end > text.size()) hits_ = hits_.first(hits_.size() - 1);
  return !hits_.empty() && searched_from_ + hits_.back().end > begin;
}

}  // namespace mosaic
