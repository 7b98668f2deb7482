#include "reason/blame/accounting.h"

#include <algorithm>
#include <map>
#include <unordered_set>

namespace mosaic {
namespace {

class Accountant {
 public:
  Accountant(const Account& verdict, const WaitGraph& waits)
      : verdict_(&verdict), named_(waits.positions.ranks.size()), waiting_(waits.positions.ranks.size()) {
    for (const Candidate* member : verdict.members) note(*member);
    for (const auto& [later, proof] : verdict.later) note(*later);
    note(verdict.told);
    for (std::size_t rank = 0; rank < waiting_.size(); ++rank) waiting_[rank] = waits.positions.ranks[rank].waiting;
    for (const Wait& wait : waits.edges) {
      for (const int rank : wait.waiters) waiting_[static_cast<std::size_t>(rank)] = true;
    }
  }

  [[nodiscard]] bool explains(const Fate& fate, int rank, End end) const {
    if (fates_.contains(&fate) || (rank != kUnknown && named_[static_cast<std::size_t>(rank)])) return true;
    const Candidate& told = verdict_->told;
    if (fate.last_words.empty() &&
        std::ranges::any_of(fate.cascade, [&](const Event* line) { return blames_it(*line); }))
      return true;
    // An abort or an exit that victims show too needs no cause of its own.
    if (end <= End::exited)
      return (fate.last_words.empty() ? *fate.unrequested : fate.fault_doubts).weight() > Weight::inference;
    if (end != End::silent && end != End::unheard) return true;
    // A rank that says nothing waits for one that failed. But it may be the one that all the others waited for.
    if (told.finding == Finding::wait) return waiting_[static_cast<std::size_t>(rank)];
    return end == End::unheard || told.scope != Scope::job || !told.doubts.has(Doubt::unknown_wording);
  }

 private:
  // Every rank raises when a distributed save has failed, and names those on which it did.
  [[nodiscard]] bool blames_it(const Event& line) const {
    return verdict_->told.is_last_words() && line.fields().has(Field::peer_ranks) &&
           expand_numbers(line.fields().text(Field::peer_ranks)) == verdict_->told.ranks;
  }

  void note(const Candidate& candidate) {
    fates_.insert(candidate.fates.begin(), candidate.fates.end());
    for (const int rank : candidate.weight() == Weight::lead ? std::span<const int>() : candidate.ranks)
      named_[static_cast<std::size_t>(rank)] = true;
  }

  const Account* verdict_;
  std::unordered_set<const Fate*> fates_;
  std::vector<bool> named_;
  std::vector<bool> waiting_;
};

}  // namespace

std::vector<FateGroup> account_for_fates(const Account* verdict, bool failed, const Outcome& outcome,
                                         const ProcessTable& table, const Fates& fates, const WaitGraph& waits) {
  const std::optional<Accountant> accountant =
      verdict == nullptr ? std::nullopt : std::optional(Accountant(*verdict, waits));
  std::map<std::pair<End, bool>, FateGroup> groups;
  const auto group_of = [&](const Fate& fate, int rank, End end) -> FateGroup& {
    const bool explained =
        accountant ? accountant->explains(fate, rank, end) : !failed || end == End::finished || end == End::stopped;
    return groups.try_emplace({end, explained}, FateGroup{.end = end, .explained = explained}).first->second;
  };
  for (int rank = 0; rank < table.world_size(); ++rank) {
    End end = fates.end_of(rank);
    if (!failed && end != End::unheard && end != End::finished) end = outcome.finished ? End::finished : End::running;
    group_of(fates.of(rank), rank, end).ranks.push_back(rank);
  }
  // One process's lines can be in several entries, and in several files.
  std::map<std::pair<FateGroup*, HostId>, std::size_t> unnamed;
  for (const Fate& fate : failed ? fates.others() : std::span<const Fate>()) {
    if (!fate.has_role(ProcessRole::rank) || fate.end > End::lost_peer) continue;
    std::size_t& count = unnamed[{&group_of(fate, kUnknown, fate.end), fate.process->who.host}];
    count = std::max(count, fate.process->count);
  }
  for (const auto& [key, count] : unnamed) key.first->unnamed += count;
  std::vector<FateGroup> listed;
  listed.reserve(groups.size());
  for (auto& [key, group] : groups) listed.push_back(std::move(group));
  return listed;
}

}  // namespace mosaic
