// Where the waits end, and what that rank was doing instead.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "base/text.h"
#include "reason/detect/detectors.h"

namespace mosaic {
namespace {

// The last that is known of the rank.
void add_its_last_signs(Candidate& candidate, int rank, const Fate& fate, const Positions& positions,
                        const Work& work) {
  std::vector<Evidence>& evidence = candidate.evidence;
  if (positions.of(rank).idle && positions.of(rank).line != nullptr)
    add_evidence(evidence, cite(*positions.of(rank).line, "It had nothing pending."));
  if (fate.finished != nullptr) add_evidence(evidence, cite(*fate.finished, "It took its work for done."));
  if (fate.lingering != nullptr) add_evidence(evidence, cite(*fate.lingering));
  if (const StepEvent* logged = work.last_step(rank))
    add_evidence(evidence, cite(*logged, fmt::format("Rank {}'s last step.", rank)));
  if (fate.last_call != nullptr) add_evidence(evidence, cite(*fate.last_call, "Its last collective."));
  if (fate.stopped != nullptr) add_evidence(evidence, cite(*fate.stopped));
}

// What it last said of its own accord often tells why it went another way.
void add_its_last_line(Candidate& candidate, int rank, const ProcessTable& table) {
  const auto lines = table.unmatched | std::views::reverse;
  const int channel = table.member(rank).channel;
  const bool alone = channel != kUnknown && table.channel(channel).ranks_heard == 1;
  const auto last = std::ranges::find_if(lines, [&](const UnmatchedEvent& printed) {
    return printed.who.rank == rank || (alone && printed.who.channel == channel);
  });
  if (last != lines.end()) add_evidence(candidate.evidence, cite(*last, "Its last line that no signature knows."));
}

void add_their_dumps(Candidate& candidate, const Positions& positions) {
  constexpr std::size_t kMostShown = 4;
  for (const int rank : candidate.ranks | std::views::take(kMostShown) | std::views::reverse) {
    const FlightDump* dump = positions.dump(rank);
    if (dump == nullptr) continue;
    if (dump->completion_reliable && dump->pending) {
      add_evidence(candidate.evidence,
                   cite_dump(positions, rank, "is still in " + describe_call(*dump->pending), &*dump->pending));
    } else {
      lead_with(candidate.evidence,
                cite_dump(positions, rank,
                          dump->last ? "issued nothing after " + describe_call(*dump->last) : "has no call pending",
                          dump->last ? &*dump->last : nullptr));
    }
  }
}

// The stall began between the rank's last logged step and the one that should have followed. A save in the background
// lets a few steps pass.
bool is_at_the_stall(const Event& save, const ProcessTable& table, const Work& work, const Thresholds& thresholds) {
  const StepEvent* last = work.last_step(save.who.rank);
  if (last == nullptr || save.time.form != Stamp::Form::wall || last->time.form != Stamp::Form::wall)
    return !work.outlived(save) && (save.who.rank == kUnknown || work.is_at_the_end(save));
  // With one step alone, the time between two is unknown.
  double pace = INFINITY;
  for (const StepEvent& logged : table.steps) {
    if (logged.who.rank == save.who.rank && logged.time.form == Stamp::Form::wall &&
        logged.time.seconds < last->time.seconds)
      pace = std::min(pace, last->time.seconds - logged.time.seconds);
  }
  const double later = save.time.seconds - last->time.seconds;
  return later >= -thresholds.checkpoint_before && later <= pace + thresholds.checkpoint_after;
}

// Many stack dumps bear no rank. One that is busy outside any collective is this rank's, if the other ranks that it
// could be of were all waiting.
const Event* stack_of(int rank, const ProcessTable& table, const Fates& fates, const Positions& positions) {
  if (fates.of(rank).stack != nullptr) return fates.of(rank).stack;
  const auto could_be_of = [&](const Event& stack, int other) {
    const RankInfo& info = table.member(other);
    if (table.channel(stack.who.channel).ranks_heard > 0 || table.channel(stack.who.channel).launchers > 0)
      return stack.who.channel == info.channel;
    return stack.who.host == kUnknown || stack.who.host == info.host_id();
  };
  for (const Event* stack : fates.job().stray_stacks | std::views::reverse) {
    if (!stack->fields().has(Field::cause) || !could_be_of(*stack, rank)) continue;
    const bool alone =
        std::ranges::none_of(positions.quiet, [&](int other) { return other != rank && could_be_of(*stack, other); });
    return alone ? stack : nullptr;
  }
  return nullptr;
}

// Where only rank 0 logs, a save that bears no rank is its own.
const Event* unfinished_save(int rank, const ProcessTable& table, const Fates& fates) {
  if (fates.of(rank).saving != nullptr || rank != 0) return fates.of(rank).saving;
  const Event* save = nullptr;
  for (const Event& event : table.events) {
    const Kind kind = event.meaning().kind;
    if (event.who.rank == kUnknown && (kind == Kind::checkpoint_begun || kind == Kind::checkpoint))
      save = kind == Kind::checkpoint ? nullptr : &event;
  }
  return save;
}

// mpirun sees every rank and names the first to end. If that was a victim, the peer that it lost was alive.
bool a_victim_ended_first(const Fates& fates) {
  const auto ended = [](const Fate& fate) { return fate.exit != nullptr && fate.has_role(ProcessRole::rank); };
  const auto first = std::ranges::find_if(fates.all(), ended);
  return std::ranges::count_if(fates.all(), ended) == 1 && first->rank() != kUnknown && first->is_plain_victim() &&
         first->exit->meaning().speaker == Speaker::scheduler;
}

// Nobody stands out, but the victims' lines say what kind of failure it was.
std::optional<Candidate> from_victims_lines(const ProcessTable& table, const Fates& fates, const Positions& positions) {
  Events lines = positions.victims;
  for (const Fate& fate : fates.others()) {
    if (fate.has_role(ProcessRole::launcher) && fate.peer_lost != nullptr) lines.push_back(fate.peer_lost);
  }
  const Event* telling = line_with_a_cause(lines, table);
  if (telling == nullptr || (cause::is_of_one_connection(telling->meaning().cause) && !a_victim_ended_first(fates)))
    return std::nullopt;
  Candidate candidate = candidate_from(*telling, Finding::wait, {Doubt::nobody_stands_out});
  // One of each other kind, since a warning before the timeout may be the one that says why.
  constexpr std::size_t kMostQuoted = 4;
  std::set<std::size_t> told{form_of(telling->seen->text)};
  for (const Fate& fate : fates.all()) {
    for (const Event* line : fate.cascade | std::views::take(2 * kMostQuoted)) {
      if (line->meaning().cause == candidate.cause && told.size() < kMostQuoted &&
          told.insert(form_of(line->seen->text)).second)
        add_evidence(candidate.evidence, cite(*line));
    }
  }
  candidate.priority = 1;
  aim_at_job(candidate);
  return candidate;
}

}  // namespace

Detected detect_awaited_ranks(const ProcessTable& table, const Work& work, const Fates& fates, const WaitGraph& graph,
                              const CauseBook& book, const Thresholds& thresholds) {
  const Positions& positions = graph.positions;
  Detected found;
  if (auto candidate = from_victims_lines(table, fates, positions)) found.candidates.push_back(std::move(*candidate));
  for (Sink& sink : find_sinks(graph, table, fates)) {
    Candidate& candidate = found.candidates.emplace_back(Candidate{.finding = Finding::wait,
                                                                   .cause = std::string(sink.cause),
                                                                   .reason = std::move(sink.reason),
                                                                   .evidence = std::move(sink.evidence),
                                                                   .doubts = sink.doubts,
                                                                   .priority = -static_cast<int>(sink.source)});
    if (sink.host != kUnknown) candidate.hosts = {sink.host};
    aim_at_ranks(candidate, std::move(sink.ranks), table);
    candidate.scope = sink.scope;
    if (sink.source == WaitSource::dumps) add_their_dumps(candidate, positions);
    if (!candidate.ranks.empty() && sink.source != WaitSource::calls_compared && sink.source != WaitSource::addresses)
      add_its_last_signs(candidate, candidate.ranks.front(), fates.of(candidate.ranks.front()), positions, work);
    if (sink.source == WaitSource::tracebacks && !candidate.ranks.empty())
      add_its_last_line(candidate, candidate.ranks.front(), table);
    if (candidate.scope != Scope::job) {
      for (const Event* line : positions.victims | std::views::take(2)) add_evidence(candidate.evidence, cite(*line));
    }

    if (!cause::is_plain_hang(candidate.cause) || candidate.scope != Scope::rank || candidate.ranks.empty() ||
        candidate.weight() == Weight::lead)
      continue;
    const int rank = candidate.ranks.front();
    if (const Event* stack = stack_of(rank, table, fates, positions)) {
      if (book.causes.contains(stack->fields().text(Field::cause)))
        candidate.cause = stack->fields().text(Field::cause);
      lead_with(candidate.evidence, cite(*stack));
    } else if (const Event* save = unfinished_save(rank, table, fates);
               save != nullptr && is_at_the_stall(*save, table, work, thresholds)) {
      candidate.cause = cause::kCheckpoint;
      candidate.doubts.add(Doubt::other_reading);
      lead_with(candidate.evidence, cite(*save, "It began a checkpoint, and never finished it."));
    }
  }
  return found;
}

}  // namespace mosaic
