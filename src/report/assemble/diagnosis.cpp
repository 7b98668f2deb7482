#include "report/assemble/diagnosis.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "reason/metrics/alerts.h"
#include "reason/runs/stages.h"
#include "report/assemble/aftermath.h"
#include "report/assemble/reruns.h"

namespace mosaic {
namespace {

MapRow draw_row(const Analysis& facts, int rank) {
  const ProcessTable& table = facts.table;
  const auto draw = [](const auto& link, auto span) -> std::optional<MapLink> {
    if (!link) return std::nullopt;
    return MapLink{
        .value = span(link->value), .basis = link->basis, .file = link->place.file->name, .line = link->place.line};
  };
  const auto number = [](int value) { return std::to_string(value); };
  const RankInfo& member = table.member(rank);
  const Gpu& gpu = facts.gpus.of(rank);
  return {.rank = rank,
          .host = draw(member.host, [&](HostId host) { return table.hosts.name(host); }),
          .local_rank = draw(member.local_rank, number),
          .pid = draw(member.pid, number),
          .gpu_index = draw(gpu.index, number),
          .bus_id = draw(gpu.bus, [](BusId bus) { return bus.text(); }),
          .gpu_uuid = draw(gpu.uuid, [](const std::string& uuid) { return uuid; })};
}

std::vector<MapRow> draw_map(const Analysis& facts) {
  std::vector<MapRow> rows;
  rows.reserve(facts.table.members.size());
  for (int rank = 0; rank < facts.table.world_size(); ++rank) rows.push_back(draw_row(facts, rank));
  return rows;
}

// As much of another run as a comparison needs.
Report tell_briefly(const Analysis& facts) {
  Report report = tell_verdict(facts);
  if (facts.decision.culprit) find_last_step(facts, report);
  return report;
}

Report tell_all(const Analysis& facts, const Question& question, const Job& job, std::string name,
                std::span<const Trial> others) {
  const ProcessTable& table = facts.table;
  if (question.rank >= table.world_size()) {
    throw NoSuchRun(fmt::format(
        "no rank {} in the input; {}", question.rank,
        table.members.empty() ? "no line names its rank" : fmt::format("the last is {}", table.world_size() - 1)));
  }
  Report report = tell_verdict(facts);
  report.job = job.name;
  for (const auto part : {describe_job, fold_cascade, list_false_suspects, find_leads, find_last_lines, find_last_step,
                          find_leading_error, add_vendor_details})
    part(facts, report);
  if (const std::optional<Trial> own = describe_trial(facts, report, std::move(name)))
    report.rerun = compare_runs(*own, others);
  for (const auto part : {advise, measure_coverage, take_fingerprint}) part(facts, report);
  report.conflicts = table.conflicts;
  report.monitoring = evaluate_alerts(facts.metrics, question.thresholds);
  if (question.with_map || question.with_overview) report.map = draw_map(facts);
  if (question.with_overview) report.overview = take_overview(facts, report);
  if (question.with_triage_record) report.profile = make_triage_record(facts, report);
  if (question.rank != kUnknown) report.rank = account_for_rank(facts, report, draw_row(facts, question.rank));
  return report;
}

const Job& choose(const std::vector<Job>& jobs, const std::string& wanted) {
  if (wanted.empty()) return jobs.back();
  std::vector<std::string_view> names;
  for (const Job& job : jobs) {
    if (job.name == wanted) return job;
    if (!job.name.empty()) names.push_back(job.name);
  }
  for (const Job& job : jobs) {
    if (std::ranges::count(job.ids, wanted) > 0) return job;
  }
  throw NoSuchRun(fmt::format("no job {} in the input; {}", wanted,
                              names.empty() ? "it names no job" : fmt::format("it has {}", fmt::join(names, ", "))));
}

}  // namespace

Report diagnose(std::span<const FileFacts> files, const CauseBook& book, const Question& question,
                std::span<const Detector> detectors) {
  const std::vector<Job> jobs = split_jobs(files);
  const Job& job = choose(jobs, question.job);
  std::vector<Attempt> attempts = split_attempts(job);
  if (question.attempt > attempts.size())
    throw NoSuchRun(fmt::format("no attempt {} in the input; the last is {}", question.attempt, attempts.size()));
  const std::size_t number = question.attempt == 0 ? find_failed_stage(attempts) : question.attempt;

  const auto analyse = [&](const Job& of, Attempt& attempt) {
    add_surroundings(of, attempt);
    return Analysis(attempt, book, question.thresholds, question.baseline, detectors);
  };
  std::vector<Trial> trials;
  const auto try_other = [&](const Job& of, Attempt& attempt, std::string name) {
    const Analysis facts = analyse(of, attempt);
    Report brief = tell_briefly(facts);
    if (std::optional<Trial> trial = describe_trial(facts, brief, std::move(name))) trials.push_back(std::move(*trial));
    return std::move(brief.verdict);
  };

  constexpr std::size_t kMostCompared = 20;
  std::vector<OtherRun> earlier;
  for (std::size_t other = number - 1; other > 0 && earlier.size() < kMostCompared; --other) {
    earlier.push_back({.name = std::to_string(other),
                       .verdict = try_other(job, attempts[other - 1], fmt::format("attempt {}", other))});
  }
  const auto is_a_rerun = [&](const Job& other) {
    return &other != &job && !other.outputs.empty() && !are_of_one_array(job, other);
  };
  for (const Job& other : jobs | std::views::reverse | std::views::filter(is_a_rerun) | std::views::take(kMostCompared))
    try_other(other, split_attempts(other).back(), "job " + other.name);

  const std::string name = attempts.size() > 1 ? fmt::format("attempt {}", number) : "job " + job.name;
  Report report = tell_all(analyse(job, attempts[number - 1]), question, job, name, trials);
  report.launch = describe_launch(files);
  if (question.attempt == 0 && number < attempts.size())
    report.reason += " The runs that followed within a minute each failed only for want of an input.";
  report.attempt = number;
  report.attempts = attempts.size();
  report.earlier_attempts.assign(earlier.rbegin(), earlier.rend());
  for (const Job& other : jobs) {
    if (&other != &job) report.other_jobs.push_back(other.name);
  }
  account_for_files(files, report);
  return report;
}

}  // namespace mosaic
