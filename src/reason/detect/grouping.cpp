#include "reason/detect/grouping.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

namespace mosaic {
namespace {

std::size_t count_failed_unheard(const ProcessTable& table, const Fates& fates) {
  return static_cast<std::size_t>(std::ranges::count_if(fates.ranks(), [&](const Fate& fate) {
    return fate.end == End::exited && fate.exit->meaning().kind == Kind::failed && fate.faults.empty() &&
           !table.member(fate.rank()).heard;
  }));
}

}  // namespace

Grouping::Grouping(const ProcessTable& table, const Timeline& timeline, const Fates& fates, const CauseBook& book)
    : table_(&table),
      timeline_(&timeline),
      book_(&book),
      has_victims_(std::ranges::any_of(fates.all(),
                                       [](const Fate& fate) {
                                         return fate.has_role(ProcessRole::rank) && fate.is_plain_victim() &&
                                                (fate.rank() != kUnknown || fate.victim() != fate.aftermath);
                                       })),
      heard_(static_cast<std::size_t>(std::ranges::count_if(table.members, &RankInfo::heard))),
      failed_unheard_(count_failed_unheard(table, fates)),
      more_aborted_(fates.job().more_aborted) {}

Candidate Grouping::merge(const std::vector<Candidate>& alike) const {
  constexpr std::size_t kMostQuoted = 4;
  Candidate merged =
      std::ranges::min(alike, {}, [](const Candidate& one) { return std::pair(one.weight(), one.ranks.empty()); });
  merged.fates.clear();
  std::vector<int> ranks;
  // Two files may be copies of one log, unless they are known to be two hosts' or two tasks'.
  std::map<std::tuple<HostId, int, int>, std::size_t> unnamed;
  for (const Candidate& one : alike) {
    ranks.insert(ranks.end(), one.ranks.begin(), one.ranks.end());
    merged.fates.insert(merged.fates.end(), one.fates.begin(), one.fates.end());
    if (const ProcessRef& who = one.moment.who; one.ranks.empty() && who.channel != kUnknown) {
      std::size_t& count = unnamed[{who.host, table_->channel(who.channel).labelled ? who.channel : kUnknown, who.pid}];
      count = std::max(count, one.breadth);
    }
    if (merged.evidence.size() < kMostQuoted) add_evidence(merged.evidence, one.evidence.front());
  }
  if (merged.scope == Scope::rank) aim_at_ranks(merged, std::move(ranks), *table_);
  std::size_t processes = 0;
  for (const auto& [source, count] : unnamed) processes += count;
  merged.breadth = std::max(merged.ranks.size(), processes);
  return merged;
}

bool Grouping::is_everyones(const Candidate& merged) const {
  // Fewer could be a coincidence, and victims beside them speak against it.
  constexpr std::size_t kCrowd = 4;
  constexpr double kNearlyAll = 0.75;
  constexpr double kWidespread = 0.5;
  const std::size_t count = merged.breadth;
  const double share = static_cast<double>(count) / std::max(table_->world_size(), 1);
  const bool on_one_host = merged.hosts.size() == 1;
  // A launcher ends the slower ranks before they get as far as the fault.
  const bool at_start = cause::has(*book_, merged.cause, &Cause::at_start) && table_->steps.empty();
  if (at_start && !has_victims_ && (count > 1 || merged.ranks.empty())) return true;
  if (count < 2) return false;
  if (share >= 1 || (count >= std::max(heard_, kCrowd) && !has_victims_ && !on_one_host)) return true;
  const bool on_every_host = merged.hosts.size() > 1 && merged.hosts.size() >= table_->job_hosts.size();
  return (count >= kCrowd || !has_victims_) &&
         (share >= kNearlyAll || on_every_host || (share >= kWidespread && !on_one_host));
}

// A loss is averaged over all ranks, so the one rank that logs it is only the messenger.
bool Grouping::is_messenger(const Candidate& merged) const {
  if (!cause::has(*book_, merged.cause, &Cause::contagious) || merged.scope != Scope::rank ||
      table_->world_size() == 1 || is_fatal(*merged.event))
    return false;
  const auto left_by_itself = [](const Fate* fate) { return fate->unrequested.has_value(); };
  if (has_victims_ && std::ranges::all_of(merged.fates, left_by_itself)) return false;
  return std::ranges::all_of(table_->steps, [&](const StepEvent& logged) {
    return logged.who.rank == kUnknown || std::ranges::binary_search(merged.ranks, logged.who.rank);
  });
}

// Those that nothing is known to precede. `by_step` leaves the clocks out of it.
std::vector<Candidate> Grouping::earliest(const std::vector<Candidate>& alike, bool by_step,
                                          std::vector<Suspect>& later) const {
  // Beyond this, none is taken to be first.
  constexpr std::size_t kMostCompared = 512;
  if (alike.size() > kMostCompared && !by_step) return alike;
  const auto step_of = [](const Candidate& one) { return one.moment.step.value_or(INT64_MAX); };
  const auto lowest = std::ranges::min_element(alike, {}, step_of);
  std::vector<Candidate> first;
  for (const Candidate& one : alike) {
    Proof proof;
    for (const Candidate& other : by_step ? std::span(lowest, 1) : std::span(alike)) {
      if (proof.empty() && (!by_step || (one.moment.step && step_of(other) < step_of(one))))
        proof = timeline_->before(other.moment, one.moment);
    }
    if (proof.empty()) {
      first.push_back(one);
    } else {
      later.push_back(as_suspect(one, *table_, fmt::format("had the same fault, but {}.", describe(proof))));
    }
  }
  return first.empty() ? alike : first;
}

void Grouping::make_the_jobs(Candidate& merged) const {
  const bool named = merged.ranks.size() == merged.breadth;
  if (merged.breadth > 1)
    merged.reason += fmt::format(" {} ranks{} hit it by themselves.", merged.breadth,
                                 named ? " (" + fold_numbers(merged.ranks) + ")" : "");
  // A rank whose output is missing may have had it first.
  merged.doubts.add(Doubt::may_spread, cause::has(*book_, merged.cause, &Cause::contagious) && named &&
                                           merged.ranks.size() < table_->members.size());
  merged.doubts.add(Doubt::unknown_place, merged.breadth == 1 || (!named && has_victims_));
  merged.doubts.remove(Doubt::inferred_rank);
  aim_at_job(merged);
}

void Grouping::settle(std::vector<Candidate> alike, Detected& found) const {
  // A rank that shrugged the fault off doesn't widen it.
  const Weight surest = std::ranges::min(alike, {}, &Candidate::weight).weight();
  std::erase_if(alike, [&](const Candidate& one) {
    // Ray prints its other workers' exceptions to the stream that the driver's samples fill too.
    const bool raised_too = one.is_last_words() && one.doubts.has(Doubt::maybe_unrelated) &&
                            one.event->seen->record != nullptr && one.event->fields().has(Field::pid);
    return !raised_too && one.weight() > (one.finding == Finding::end ? surest : std::max(surest, Weight::secondary));
  });
  const auto has_a_step = [](const Candidate& one) { return one.moment.step.has_value(); };
  Candidate merged = merge(alike);
  const std::vector<const Fate*> all = merged.fates;
  const bool is_whole_host = merged.hosts.size() == 1 && merged.ranks.size() > 1 && table_->job_hosts.size() > 1 &&
                             std::ranges::equal(table_->ranks_on(merged.hosts.front()), merged.ranks);

  // Ranks move in lockstep, so a step's number orders them better than any clock.
  std::vector<Suspect> later;
  const std::vector<Candidate> first =
      std::ranges::any_of(alike, has_a_step) ? earliest(alike, true, later) : std::vector<Candidate>();
  if (!first.empty() && first.size() * 2 <= alike.size()) {
    merged = merge(first);
    merged.reason += " The others showed it only at a later step.";
    if (merged.weight() > Weight::inference) merged.doubts = {Doubt::maybe_caught};
    std::ranges::move(later, std::back_inserter(found.cleared));
  } else if (merged.scope == Scope::job) {
    // Its signature says so.
  } else if (more_aborted_ > 0 && (merged.is_last_words() || cause::is_reported_error(merged.cause))) {
    merged.breadth = std::max(merged.breadth, more_aborted_ + 1);
    make_the_jobs(merged);
  } else if (merged.finding == Finding::end && merged.event->meaning().kind == Kind::failed && merged.breadth > 1) {
    merged.doubts.add(Doubt::ambiguous);
  } else if (is_everyones(merged)) {
    make_the_jobs(merged);
  } else if (merged.is_last_words() && is_uncaught(*merged.event) && !has_victims_ && failed_unheard_ > 0 &&
             std::cmp_equal(merged.ranks.size() + failed_unheard_, table_->world_size())) {
    merged.reason += " Every other rank exited with an error too, and its output is missing.";
    merged.doubts.add(Doubt::unheard_ranks);
    merged.breadth += failed_unheard_;
    aim_at_job(merged);
  } else if (is_whole_host) {
    merged.scope = Scope::host;
    merged.reason += " Every rank of this host hit it, and no other.";
    // Other hosts' ranks may only have been slower to reach it, unless they went on to wait for these.
    merged.doubts.add(Doubt::other_reading, !has_victims_);
  } else if (merged.ranks.size() > 1 && merged.scope == Scope::rank) {
    merged = merge(earliest(alike, false, found.cleared));
    merged.doubts.add(Doubt::several_ranks);
  }
  merged.fates = all;
  if (is_messenger(merged)) aim_at_job(merged);
  found.candidates.push_back(std::move(merged));
}

}  // namespace mosaic
