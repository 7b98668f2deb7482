// The ends of records that several writers printed into one stream at once. Interleaving can garble an end or hide it,
// and those that it left whole stand for the others.
#pragma once

#include <vector>

#include "model/facts.h"
#include "read/scan/line_part.h"

namespace mosaic {

class InterleavedEnds {
 public:
  // Returns whether it is whole.
  bool take(const Observation& end);
  // Any line that comes while records are open.
  void note(const LinePart& part);

  // A launcher has reported an exit since the first end, so the missing ones won't come.
  [[nodiscard]] bool over() const { return over_; }
  // One for each garbled end and, where nothing speaks against it, for each of those that are `missing`.
  [[nodiscard]] std::vector<Observation> stand_ins(int missing) const;

 private:
  std::vector<Observation> whole_;
  std::vector<Observation> garbled_;
  bool over_ = false;
  // One of the exits was a kill or a crash, so a missing end may never have been printed.
  bool cut_short_ = false;
};

}  // namespace mosaic
