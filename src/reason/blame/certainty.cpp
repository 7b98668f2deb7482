#include "reason/blame/certainty.h"

#include <algorithm>

namespace mosaic {
namespace {

// No label, exit or victim bears out that a rank died of it.
bool is_unconfirmed(const Candidate& told, const Fates& fates) {
  if (!told.is_last_words() || told.breadth > 1 || told.scope != Scope::rank || told.ranks.empty()) return false;
  const Event& error = *told.event;
  // A library's own line with a pid is as good as a label. A traceback may be a model's sample.
  const bool its_own =
      error.who.rank != kUnknown && !error.who.inferred && error.who.pid != kUnknown && error.seen->record == nullptr;
  return error.writer().rank == kUnknown && !error.seen->reprinted && told.fates.front()->exit == nullptr &&
         !fates.any_victim() && !(its_own && is_fatal(error));
}

// The ranks that weren't heard may all have had the same error.
bool may_hide_in_the_unheard(const Candidate& told, const Decision& decision, const Fates& fates) {
  if (!told.is_last_words() || told.scope != Scope::rank || fates.any_victim()) return false;
  std::size_t ranks = 0;
  std::size_t unheard = 0;
  for (const FateGroup& group : decision.fates) {
    ranks += group.ranks.size();
    unheard += group.end == End::unheard ? group.ranks.size() : 0;
  }
  return unheard * 2 >= ranks && unheard > 0;
}

Doubts doubts_from_the_rest(const Candidate& told, const Decision& decision, const Fates& fates,
                            const Outcome& outcome) {
  Doubts doubts;
  doubts.add(Doubt::rival, !decision.rivals.empty());
  doubts.add(Doubt::unexplained_process, !std::ranges::all_of(decision.fates, &FateGroup::explained));
  doubts.add(Doubt::several_ranks, told.scope == Scope::rank && told.ranks.size() > 1);
  // The scheduler can say that a node failed or ran out of memory, and not say which.
  const bool of_some_host = told.scope == Scope::job && cause::is_of_a_host(told.cause) && !told.is_last_words();
  doubts.add(Doubt::unknown_place,
             of_some_host ||
                 (told.scope == Scope::host ? told.hosts.empty() : told.scope == Scope::rank && told.ranks.empty()));
  doubts.add(Doubt::unknown_reason, cause::is_unexplained_loss(told.cause));
  // What was lost could hold the fault that such a verdict takes to be absent.
  doubts.add(Doubt::damaged_file,
             outcome.damaged && !told.is_last_words() && !told.is_the_kernels() && told.device == nullptr);
  doubts.add(Doubt::other_reading,
             told.finding == Finding::slowdown && outcome.exited_with_an_error && fates.first_timeout() == nullptr);
  doubts.add(Doubt::other_reading, is_unconfirmed(told, fates));
  doubts.add(Doubt::unheard_ranks, may_hide_in_the_unheard(told, decision, fates));
  return doubts;
}

// No scheduler or launcher sends SIGINT or SIGHUP. Victims are then those of other hosts' launchers, or there are none.
bool came_from_a_terminal(const Candidate& told, const Fates& fates) {
  return told.event != nullptr && told.event->by_launcher() && is_from_a_terminal(*told.event) &&
         (told.finding == Finding::end || (told.finding == Finding::order && !fates.any_victim()));
}

// MPI_Abort says that the program met an error, whatever its words for it. Rank 0 often aborts on behalf of all.
bool aborted_the_job(const Account& account) {
  const Candidate& told = account.told;
  const auto aborted = [](const Fate* fate) {
    return fate->unrequested && cause::is_reported_error(fate->exit->meaning().cause);
  };
  const bool placed = told.scope == Scope::job ? told.breadth > 1 : told.ranks.size() == 1 && told.ranks.front() > 0;
  return placed && cause::is_reported_error(told.cause) &&
         std::ranges::any_of(account.members,
                             [&](const Candidate* member) { return std::ranges::any_of(member->fates, aborted); });
}

// Each rank's watchdog names one and the same collective.
bool all_entered_one_call(const Candidate& told, const Positions& positions) {
  if (told.cause != cause::kStall || positions.ranks.empty()) return false;
  const Call* first = positions.of(0).call;
  return first != nullptr && first->sequence >= 0 && !first->point_to_point &&
         std::ranges::all_of(positions.ranks, [&](const RankPosition& position) {
           const Call* call = position.call;
           return call != nullptr && std::tie(call->sequence, call->operation, call->size) ==
                                         std::tie(first->sequence, first->operation, first->size);
         });
}

}  // namespace

Doubts doubts_about_the_verdict(const Account& best, const Decision& decision, const Fates& fates,
                                const Positions& positions, const Outcome& outcome) {
  const Candidate& told = best.told;
  Doubts doubts = told.doubts;
  doubts.add(doubts_from_the_rest(told, decision, fates, outcome));
  if (!decision.rivals.empty()) return doubts;

  if (came_from_a_terminal(told, fates)) doubts.remove(Doubt::unknown_sender);
  if (aborted_the_job(best)) {
    doubts.remove(Doubt::unknown_wording);
    doubts.remove(Doubt::unknown_last_words);
  }
  // A kernel's complaint that couldn't be tied to the job may still be why it stalled.
  if (all_entered_one_call(told, positions) && fates.job().kernel_faults.empty())
    doubts.remove(Doubt::nobody_stands_out);
  return doubts;
}

}  // namespace mosaic
