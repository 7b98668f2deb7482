// Lines that name whom they waited for: by rank, by host or address, or by pid in NCCL's RAS report.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "base/lists.h"
#include "reason/fates/cite.h"
#include "reason/waits/sources.h"

namespace mosaic {
namespace {

struct Laggard {
  std::size_t times = 0;
  const RasProcess* process = nullptr;
};

int rank_of(const ProcessTable& table, const RasProcess& process) {
  const HostId host = table.hosts.find(process.address);
  int found = kUnknown;
  for (int rank = 0; rank < table.world_size(); ++rank) {
    const RankInfo& member = table.member(rank);
    if (!member.pid || member.pid->value != process.pid || (host != kUnknown && member.host_id() != host)) continue;
    if (std::exchange(found, rank) != kUnknown) return kUnknown;
  }
  return found;
}

}  // namespace

Waits waits_for_named_ranks(const Positions& positions, const Fates& fates) {
  Waits waits;
  std::set<std::string_view> lists;
  for (const Fate& fate : fates.all()) {
    for (const Event* line : fate.cascade) {
      // Numbers within a smaller group would name the wrong ranks.
      const int group_rank = line->fields().index(Field::group_rank);
      if (!line->fields().has(Field::peer_ranks) ||
          (group_rank != kUnknown && line->who.rank != kUnknown && group_rank != line->who.rank) ||
          !lists.insert(line->fields().text(Field::peer_ranks)).second)
        continue;
      std::vector<int> ranks = expand_numbers(line->fields().text(Field::peer_ranks));
      std::erase_if(ranks, [&](int rank) { return rank >= positions.world_size(); });
      sort_unique(ranks);
      waits.push_back({.source = WaitSource::names,
                       .awaited = std::move(ranks),
                       .cause = line->meaning().kind == Kind::peer_lost ? cause::kLost : cause::kHang,
                       .reason = "Its peers name it as the one that they waited for.",
                       .evidence = {cite(*line)}});
    }
  }
  return waits;
}

// A transport error is about the peer that it names. Where several hosts name one, and it is party to every failed
// connection, it or its link is at fault.
Waits waits_for_named_hosts(const ProcessTable& table, const Fates& fates) {
  std::map<std::pair<HostId, HostId>, const Event*> failed;
  for (const Fate& fate : fates.all()) {
    for (const Event* line : fate.cascade) {
      const HostId peer = line->meaning().cause.empty() ? kUnknown : table.hosts.find(line->fields().text(Field::peer));
      if (peer != kUnknown && line->who.host != kUnknown && peer != line->who.host)
        failed.try_emplace({line->who.host, peer}, line);
    }
  }
  std::map<HostId, Events> accusers;
  for (const auto& [pair, line] : failed) accusers[pair.second].push_back(line);
  const auto most = std::ranges::max_element(accusers, {}, [](const auto& entry) { return entry.second.size(); });
  if (most == accusers.end() || (most->second.size() == 1 && accusers.size() > 1)) return {};
  const HostId host = most->first;
  const Events& lines = most->second;
  if (std::ranges::any_of(failed,
                          [&](const auto& entry) { return entry.first.first != host && entry.first.second != host; }))
    return {};

  const std::span<const int> ranks = table.ranks_on(host);
  Wait wait{.source = WaitSource::addresses,
            .awaited = {ranks.begin(), ranks.end()},
            .astray = true,
            .host = host,
            .cause = lines.front()->meaning().cause,
            .reason = fmt::format("It is party to every connection that failed, and {} it.",
                                  lines.size() == 1 ? "one host names" : fmt::format("{} hosts name", lines.size())),
            .doubts = {lines.size() > 1 ? Doubt::one_sign : Doubt::faint_sign}};
  for (const Event* line : lines | std::views::take(3)) add_evidence(wait.evidence, cite(*line));
  return {wait};
}

// A rank that waits in one communicator lags in the next. The one that lags in most waits in none.
Waits waits_in_ras_reports(const Attempt& attempt, const ProcessTable& table, const Positions& positions,
                           const Fates& fates, const Liveness& liveness) {
  std::vector<std::pair<const FileFacts*, const RasReport*>> reports;
  for (const Slice& slice : attempt.slices) {
    for (const RasReport& report : slice.file->ras) reports.emplace_back(slice.file, &report);
  }
  if (reports.empty()) return {};
  // Counts differ in any running job, so they mean something only if they stand still or if ranks timed out.
  const auto [file, report] = reports.back();
  const bool still =
      liveness.stalled || (reports.size() > 1 && reports[reports.size() - 2].second->counts == report->counts);
  const bool silent = std::ranges::any_of(report->laggards, &RasProcess::unresponsive);
  if (!still && !silent && !positions.timed_out && (reports.size() > 1 || fates.job().stop_alls.empty())) return {};

  std::map<std::pair<std::string_view, int>, Laggard> laggards;
  for (const RasProcess& process : report->laggards) {
    if (process.unresponsive != silent) continue;
    Laggard& laggard = laggards[{process.address, process.pid}];
    laggard = {.times = laggard.times + 1, .process = &process};
  }
  const auto times = [](const auto& entry) { return entry.second.times; };
  const auto worst = std::ranges::max_element(laggards, {}, times);
  if (worst == laggards.end() || std::ranges::count(laggards, worst->second.times, times) > 1) return {};
  const RasProcess& process = *worst->second.process;
  const int rank = rank_of(table, process);
  if (rank == kUnknown || fates.of(rank).timeout != nullptr) return {};
  // The report speaks of every process, so the others have answered or are ahead.
  std::vector<int> others;
  std::ranges::copy_if(positions.quiet, std::back_inserter(others), [&](int other) { return other != rank; });
  return {{.source = WaitSource::ras,
           .waiters = std::move(others),
           .awaited = {rank},
           .astray = true,
           .reason = silent ? "NCCL's RAS report gets no answer from it."
                            : "NCCL's RAS report shows it behind its peers in more communicators than any other rank.",
           .evidence = {{.file = file->name, .line = process.line, .text = process.text, .note = "NCCL's RAS report."}},
           .doubts = Doubts::when(!still && !positions.timed_out, Doubt::one_sign)}};
}

}  // namespace mosaic
