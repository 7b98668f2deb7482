// Launchers or ranks that were signalled while all was well, with no word from the scheduler.
#include <algorithm>
#include <ranges>

#include "reason/detect/detectors.h"

namespace mosaic {
namespace {

// The ranks that a launcher started.
std::vector<int> ranks_of(const Fate& launcher, const ProcessTable& table) {
  std::vector<int> ranks;
  const ProcessRef& who = launcher.process->who;
  for (int rank = 0; rank < table.world_size(); ++rank) {
    const RankInfo& info = table.member(rank);
    if (who.host != kUnknown ? info.host_id() == who.host : info.channel == who.channel) ranks.push_back(rank);
  }
  return ranks;
}

// A signal that is stamped just after a long timeout came too late to cause it, however the two clocks differ.
bool came_after(const Event& signal, const Event* timeout) {
  constexpr double kMostSkew = 300;
  if (timeout == nullptr || signal.time.form != Stamp::Form::wall || timeout->time.form != Stamp::Form::wall)
    return false;
  const double later = signal.time.seconds - timeout->time.seconds;
  return later >= 0 && later <= kMostSkew && seconds_waited(*timeout) > kMostSkew;
}

// One launcher got a signal, and other hosts' ranks lost their peers or waited for them: the fault is that host's.
std::optional<Candidate> from_one_launcher(const Fate& launcher, const ProcessTable& table, const Fates& fates) {
  const std::vector<int> ranks = ranks_of(launcher, table);
  const auto is_victim_elsewhere = [&](const Fate& fate) {
    return fate.is_plain_victim() && !is_shutdown_warning(*fate.victim()) &&
           !std::ranges::binary_search(ranks, fate.rank());
  };
  const auto had_failed = [&](int rank) {
    return fates.of(rank).end != End::stopped && fates.of(rank).end <= End::lost_peer;
  };
  if (ranks.empty() || std::ranges::none_of(fates.ranks(), is_victim_elsewhere) ||
      std::ranges::any_of(ranks, had_failed) || came_after(*launcher.signalled, fates.first_timeout()))
    return std::nullopt;
  Candidate candidate = candidate_from(*launcher.signalled, Finding::end, {Doubt::unknown_sender});
  candidate.cause = cause::kKilled;
  candidate.reason =
      "This host's launcher was signalled before anything had failed, and no other was. It ended its ranks.";
  candidate.fates = {&launcher};
  aim_at_ranks(candidate, ranks, table);
  if (ranks.size() > 1 && !candidate.hosts.empty()) candidate.scope = Scope::host;
  return candidate;
}

// srun was told to end its step before any process had ended or complained. The scheduler's own reason says more.
Detected from_aborted_step(const Fates& fates) {
  const Events& orders = fates.job().stop_alls;
  if (!fates.job().scheduler_faults.empty() || fates.any_victim()) return {};
  const auto aborted = std::ranges::find_if(orders, [](const Event* order) { return !order->meaning().cause.empty(); });
  if (aborted == orders.end() || std::ranges::any_of(fates.all(), [&](const Fate& fate) {
        return fate.end <= End::crashed || (fate.exit != nullptr && !stands_above(**aborted, *fate.exit));
      }))
    return {};
  Candidate candidate = candidate_from(**aborted, Finding::order, {Doubt::unknown_sender, Doubt::symptom});
  for (const Event* order : orders | std::views::take(3)) add_evidence(candidate.evidence, cite(*order));
  candidate.reason = "The step was ended from outside, and nothing had failed before. The files don't say by whom.";
  aim_at_job(candidate);
  return {.candidates = {std::move(candidate)}};
}

}  // namespace

Detected detect_outside_signals(const ProcessTable& table, const Fates& fates) {
  std::vector<const Fate*> signalled;
  for (const Fate& fate : fates.all()) {
    if (fate.signalled != nullptr && !fate.signalled->meaning().cause.empty()) signalled.push_back(&fate);
  }
  const auto is_launcher = [](const Fate* fate) { return fate->has_role(ProcessRole::launcher); };
  std::ranges::stable_partition(signalled, is_launcher);
  if (signalled.empty()) return from_aborted_step(fates);
  // srun ends the other launchers once one has failed.
  const bool by_srun = std::ranges::any_of(fates.job().stop_alls,
                                           [](const Event* order) { return order->meaning().role == Role::exit; });
  if (std::ranges::count_if(signalled, is_launcher) == 1 && fates.job().stop_alls.empty()) {
    if (auto candidate = from_one_launcher(*signalled.front(), table, fates))
      return {.candidates = {std::move(*candidate)}};
  }
  const auto failed = [](const Fate& fate) {
    return fate.exit != nullptr && fate.stopped == nullptr && fate.signalled == nullptr &&
           fate.exit->meaning().reach != Reach::job;
  };
  if (fates.first_timeout() != nullptr || std::ranges::any_of(fates.ranks(), failed)) return {};
  Candidate candidate = candidate_from(*signalled.front()->signalled, Finding::order, {Doubt::unknown_sender});
  candidate.doubts.add(Doubt::symptom, by_srun || fates.any_lost_a_peer());
  // A launcher that ends all but one rank has seen that one end.
  const auto is_signalled = [](const Fate& fate) { return fate.signalled != nullptr; };
  const auto was_spared = [&](int rank) { return table.member(rank).has_file && !is_signalled(fates.of(rank)); };
  candidate.doubts.add(Doubt::ambiguous,
                       !is_launcher(signalled.front()) && std::ranges::count_if(fates.ranks(), is_signalled) > 1 &&
                           std::ranges::count_if(std::views::iota(0, table.world_size()), was_spared) == 1);
  for (const Fate* fate : signalled | std::views::take(2)) add_evidence(candidate.evidence, cite(*fate->signalled));
  candidate.reason =
      "The job was signalled from outside, and nothing had failed before. The files don't say who sent the signal.";
  aim_at_job(candidate);
  return {.candidates = {std::move(candidate)}};
}

}  // namespace mosaic
