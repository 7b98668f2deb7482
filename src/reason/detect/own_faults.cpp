// The last words of each process: an error that it printed before it noticed anyone else's, and didn't outlive.
#include <algorithm>
#include <map>
#include <set>

#include "reason/detect/detectors.h"
#include "reason/detect/grouping.h"

namespace mosaic {
namespace {

Candidate from_last_words(const Fate& fate, const ProcessTable& table, const Timeline& timeline) {
  constexpr std::size_t kMostQuoted = 4;
  const Event& best = *fate.last_words.front();
  const ProcessRef& who = fate.rank() == kUnknown || best.who.rank != kUnknown ? best.who : fate.process->who;
  Candidate candidate = candidate_from(best, Finding::fault, fate.fault_doubts);
  candidate.fates = {&fate};
  candidate.breadth = fate.process->count;
  candidate.moment = timeline.moment_of(best, who);
  std::set<std::string_view> told{best.seen->text};
  for (const Event* line : fate.last_words) {
    if (told.size() < kMostQuoted && told.insert(line->seen->text).second)
      add_evidence(candidate.evidence, cite(*line));
    // A traceback has no time of its own, but the launcher's reprint of it does.
    if (candidate.moment.time.form != Stamp::Form::wall && line->time.known()) candidate.moment.time = line->time;
  }
  if (fate.exit != nullptr && fate.stopped == nullptr) add_evidence(candidate.evidence, cite(*fate.exit, "Its exit."));

  if (fate.rank() != kUnknown) aim_at_ranks(candidate, {fate.rank()}, table);
  if (best.meaning().reach == Reach::job) {
    aim_at_job(candidate);
    // One side of a mismatch is wrong, and its line doesn't say which.
    candidate.doubts.add(Doubt::unknown_place, cause::is_mismatch(candidate.cause));
  }
  if (best.meaning().reach == Reach::host && who.host != kUnknown && !best.by_launcher())
    aim_at_host(candidate, who.host, table);
  return candidate;
}

// A launcher, a driver and a batch script are no ranks, so their faults are the job's.
Candidate from_no_rank(const Fate& fate, const ProcessTable& table, const Timeline& timeline, bool ranks_ran) {
  Candidate candidate = from_last_words(fate, table, timeline);
  const Event& error = *candidate.event;
  if (error.meaning().speaker == Speaker::launcher && error.fields().has(Field::host)) {
    aim_at_host(candidate, error.who.host, table);
    return candidate;
  }
  // A launcher stumbles easily while it clears up after its workers.
  candidate.doubts.add(Doubt::symptom, ranks_ran && fate.has_role(ProcessRole::launcher));
  aim_at_job(candidate);
  return candidate;
}

}  // namespace

Detected detect_own_faults(const ProcessTable& table, const Timeline& timeline, const Fates& fates,
                           const CauseBook& book) {
  const bool ranks_ran = std::ranges::any_of(table.members, &RankInfo::heard) || !table.steps.empty();
  Detected found;
  std::map<std::string, std::vector<Candidate>> groups;
  // An exception's message may quote a rank's own data, so one class from one line of code is one fault too.
  std::map<std::pair<std::string_view, std::string_view>, std::string> by_place;
  // Ranks that were given the same unlabelled lines had one fault, whichever link of its chain each is known by.
  std::map<const Event*, std::string> by_shared_line;
  for (const Fate& fate : fates.all()) {
    if (fate.last_words.empty()) continue;
    const Event& error = *fate.last_words.front();
    std::string wording = wording_of(error);
    if (is_generic(error) && error.fields().has(Field::frame)) {
      const std::string_view message = error.fields().text(Field::message);
      wording = by_place.try_emplace({message.substr(0, message.find(':')), error.fields().text(Field::frame)}, wording)
                    .first->second;
    }
    if (error.who.rank != fate.rank()) wording = by_shared_line.try_emplace(fate.faults.front(), wording).first->second;
    if (fate.has_role(ProcessRole::rank)) {
      groups[wording].push_back(from_last_words(fate, table, timeline));
    } else {
      groups["no rank's " + wording].push_back(from_no_rank(fate, table, timeline, ranks_ran));
    }
  }
  const Grouping grouping(table, timeline, fates, book);
  for (auto& [wording, alike] : groups) grouping.settle(std::move(alike), found);
  return found;
}

}  // namespace mosaic
