#include "reason/blame/decision.h"

#include <fmt/core.h>

#include <algorithm>

#include "reason/blame/accounting.h"
#include "reason/blame/certainty.h"
#include "reason/blame/slowdowns.h"

namespace mosaic {
namespace {

// Every pair is compared. The more doubtful ones beyond this many are left as processes that nothing explains.
constexpr std::size_t kMostCompared = 256;

// By what they are, so that the order of the detectors changes nothing.
std::vector<Candidate> gather(std::vector<Detected> found, std::vector<Suspect>& cleared) {
  std::vector<Candidate> candidates;
  std::ranges::sort(found, {}, [](const Detected& one) {
    return one.cleared.empty()
               ? std::pair<std::string_view, std::string_view>()
               : std::pair<std::string_view, std::string_view>(one.cleared.front().cause, one.cleared.front().reason);
  });
  for (Detected& one : found) {
    std::ranges::move(one.candidates, std::back_inserter(candidates));
    std::ranges::move(one.cleared, std::back_inserter(cleared));
  }
  std::ranges::stable_sort(candidates, {}, [](const Candidate& one) {
    return std::tuple(one.weight(), one.finding, -static_cast<std::ptrdiff_t>(one.breadth), -one.priority,
                      one.event == nullptr, one.event, std::string_view(one.cause), std::string_view(one.reason));
  });
  candidates.resize(std::min(candidates.size(), kMostCompared));
  return candidates;
}

void adopt(std::span<const Account> accounts, const ProcessTable& table, const Fates& fates, Decision& decision) {
  const Account& best = accounts.front();
  std::vector<Suspect> cleared;
  for (const Account& other : accounts.subspan(1)) {
    const Candidate& told = other.told;
    if (is_rival(best, other)) {
      decision.rivals.push_back(as_suspect(told, table, told.reason));
    } else if (told.finding == Finding::order && told.scope == Scope::job) {
      cleared.push_back(as_suspect(told, table, "was ended from outside, but had failed before that."));
    } else if (told.finding != Finding::wait && other.footing < Weight::lead) {
      cleared.push_back(
          as_suspect(told, table, fmt::format("shows {}, but nothing ties that to the failure.", told.cause)));
    }
  }
  for (const auto& [later, proof] : best.later)
    cleared.push_back(
        as_suspect(*later, table, fmt::format("failed too ({}), but {}.", later->cause, describe(proof))));
  decision.cleared.insert(decision.cleared.begin(), cleared.begin(), cleared.end());

  Candidate& culprit = decision.culprit.emplace(best.told);
  // Where nothing shows other processes to have been spared, an error with no rank is the job's.
  const bool alone = culprit.scope == Scope::rank && culprit.ranks.empty() && culprit.is_last_words() &&
                     !fates.any_victim() &&
                     std::ranges::none_of(fates.all(), [](const Fate& fate) { return fate.stopped != nullptr; });
  if (alone && culprit.hosts.empty()) aim_at_job(culprit);
  if (culprit.scope == Scope::host && culprit.hosts.empty() && culprit.ranks.empty()) culprit.scope = Scope::job;
}

// A site's script prints its warnings in every job, so one of them alone says nothing of a job whose ranks ran.
bool can_be_the_verdict(const Account& account, const ProcessTable& table) {
  const bool only_a_bystanders =
      account.told.doubts.has(Doubt::bystander) && account.members.size() == 1 && !is_fatal(*account.told.event);
  return account.footing < Weight::lead && (!only_a_bystanders || table.members.empty());
}

}  // namespace

Decision decide(std::vector<Detected> found, const ProcessTable& table, const GpuMap& gpus, const Timeline& timeline,
                const Fates& fates, const WaitGraph& waits, const Outcome& outcome, const CauseBook& book) {
  Decision decision;
  const std::vector<Candidate> candidates = gather(std::move(found), decision.cleared);
  const std::vector<Account> all =
      find_accounts(candidates, link_candidates(candidates, book, timeline), fates, gpus, book);
  std::vector<Account> accounts;
  for (const Account& account : all) {
    const std::string_view objection = objection_to_slowdown(account, all, fates, outcome);
    if (objection.empty()) {
      accounts.push_back(account);
    } else {
      decision.cleared.push_back(as_suspect(account.told, table, std::string(objection)));
    }
  }
  std::ranges::stable_partition(accounts, [&](const Account& account) { return can_be_the_verdict(account, table); });

  const Account* best = !accounts.empty() && can_be_the_verdict(accounts.front(), table) ? &accounts.front() : nullptr;
  // A job that was slowed may well have finished.
  const bool slowed = best != nullptr && best->footing == Weight::caveat && best->told.finding == Finding::slowdown;
  const bool troubled =
      outcome.troubled || outcome.error_at_the_end || (best != nullptr && best->footing <= Weight::inference);
  decision.failed = outcome.failed || slowed || (!outcome.finished && troubled);
  decision.fates = account_for_fates(decision.failed ? best : nullptr, decision.failed, outcome, table, fates, waits);

  if (!decision.failed) {
    decision.doubts.add(Doubt::no_finish, !outcome.finished_for_sure);
    decision.doubts.add(Doubt::no_work_seen, !outcome.finished && table.steps.empty() && !outcome.measured_work);
    decision.doubts.add(Doubt::unexplained_error, outcome.error_at_the_end);
    decision.doubts.add(Doubt::damaged_file, outcome.damaged);
    for (const Account& other : accounts) {
      if (other.told.finding != Finding::wait && !other.told.doubts.has(Doubt::unknown_last_words))
        decision.cleared.push_back(
            as_suspect(other.told, table, fmt::format("shows {}, but no process failed.", other.told.cause)));
    }
  } else if (best == nullptr) {
    decision.doubts.add(accounts.empty() ? Doubt::nobody_stands_out : Doubt::ambiguous);
    for (const Account& lead : accounts) decision.rivals.push_back(as_suspect(lead.told, table, lead.told.reason));
  } else {
    adopt(accounts, table, fates, decision);
    decision.doubts = doubts_about_the_verdict(*best, decision, fates, waits.positions, outcome);
  }
  return decision;
}

}  // namespace mosaic
