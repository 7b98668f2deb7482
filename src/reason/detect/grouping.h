// One fault on several processes: is it the job's, one host's, or did one rank have it first?
#pragma once

#include "reason/detect/candidate.h"

namespace mosaic {

class Grouping {
 public:
  Grouping(const ProcessTable& table, const Timeline& timeline, const Fates& fates, const CauseBook& book);

  // Adds one candidate for all of these, which are one fault, and clears those that had it later.
  void settle(std::vector<Candidate> alike, Detected& found) const;

 private:
  [[nodiscard]] Candidate merge(const std::vector<Candidate>& alike) const;
  [[nodiscard]] bool is_everyones(const Candidate& merged) const;
  [[nodiscard]] bool is_messenger(const Candidate& merged) const;
  [[nodiscard]] std::vector<Candidate> earliest(const std::vector<Candidate>& alike, bool by_step,
                                                std::vector<Suspect>& later) const;
  void make_the_jobs(Candidate& merged) const;

  const ProcessTable* table_;
  const Timeline* timeline_;
  const CauseBook* book_;
  // Some rank only waited or lost a peer, so the fault wasn't its own.
  bool has_victims_;
  std::size_t heard_;
  // Ranks that exited with an error, and whose lines a rank filter has hidden.
  std::size_t failed_unheard_;
  std::size_t more_aborted_;
};

}  // namespace mosaic
