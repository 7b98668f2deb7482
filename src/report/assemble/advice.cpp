// What is known of the fault, put to the advice tables.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "report/assemble/aftermath.h"
#include "report/assemble/plan.h"

namespace mosaic {
namespace {

// Victims' lines are among the evidence too, and must not choose the remedy.
void add_lines(const Analysis& facts, const Report& report, Situation& situation) {
  const Candidate& culprit = *facts.decision.culprit;
  situation.text = report.error.text + "\n" + report.error.related;
  const auto add = [&](const Event& event) {
    situation.text.append("\n").append(event.seen->text);
    if (event.meaning().cause != culprit.cause && &event != culprit.event) return;
    situation.meanings.push_back(&event.meaning());
    situation.codes.emplace_back(event.fields().text(Field::code));
  };
  if (culprit.event != nullptr) add(*culprit.event);
  for (const Evidence& item : culprit.evidence) {
    const Event* event = event_at(facts.table, item);
    if (event == nullptr || &item == culprit.evidence.data()) situation.text.append("\n").append(item.text);
    if (event != nullptr && event->meaning().cause == culprit.cause) add(*event);
  }
  for (const Event* link : chain_around(facts.table, culprit.event))
    situation.text.append("\n").append(link->seen->text);
  for (const Evidence& xid : report.xids) situation.text.append("\n").append(xid.text);
}

Situation describe_situation(const Analysis& facts, const Report& report) {
  const Candidate& culprit = *facts.decision.culprit;
  const Verdict& verdict = report.verdict;
  Situation situation{.cause = verdict.cause, .ranks = verdict.ranks};
  if (report.rerun) situation.follows = report.rerun->follows;
  add_lines(facts, report, situation);
  for (const Chore& chore : facts.book->advice.activities) {
    if (chore.doing == report.activity) situation.activity = chore.id;
  }
  // A kernel log of no known host lends its fault to no host.
  if (!culprit.is_the_kernels() || culprit.event->who.host != kUnknown ||
      !facts.decision.doubts.has(Doubt::assumed_join))
    situation.hosts = verdict.hosts;
  for (const auto& [holds, circumstance] :
       {std::pair(verdict.scope == Scope::rank, Circumstance::rank),
        {verdict.scope == Scope::host, Circumstance::host},
        {verdict.scope == Scope::job, Circumstance::job},
        {facts.fates.standstill().sure, Circumstance::stalled},
        {unused_mebibytes_that_would_serve(culprit) > 0, Circumstance::fragmented}}) {
    if (holds) situation.circumstances.push_back(circumstance);
  }
  return situation;
}

// Xid 94 lets its GPU go on working, but often comes with one that doesn't, such as 48, or 154 with a call for a reset.
// So the host stays in only if each of that GPU's Xids allows it. Otherwise the first that doesn't chooses the advice.
void heed_graver_xids(const Analysis& facts, const Platform& platform, Situation& situation) {
  const Candidate& culprit = *facts.decision.culprit;
  if (!culprit.is_the_kernels() || !culprit.bus) return;
  // With no host to leave out, every plan is to retry as is.
  Situation trial = situation;
  trial.hosts = {"any"};
  trial.follows.reset();
  const auto keeps_the_host = [&] { return make_plan(trial, platform, *facts.book).retry == Retry::as_is; };
  if (!keeps_the_host()) return;
  for (const Event& event : facts.table.events) {
    const Meaning& meaning = event.meaning();
    if (meaning.speaker != Speaker::kernel || meaning.role != Role::initiating || meaning.kind == Kind::symptom ||
        event.who.host != culprit.event->who.host || BusId::parse(event.fields().text(Field::bus_id)) != culprit.bus)
      continue;
    trial.meanings = {&meaning};
    trial.codes = {std::string(event.fields().text(Field::code))};
    if (keeps_the_host()) continue;
    situation.meanings = trial.meanings;
    situation.codes = trial.codes;
    return;
  }
}

// Nothing says that it ended or that it works, and nobody has taken its stacks.
bool may_be_hanging(const Analysis& facts, const Report& report) {
  if (report.state == JobState::finished || report.state == JobState::failed || facts.liveness.sampled) return false;
  return facts.liveness.alive ||
         (!facts.outcome.measured_work && (!facts.table.steps.empty() || !facts.table.members.empty()));
}

}  // namespace

void advise(const Analysis& facts, Report& report) {
  if (report.verdict.scope == Scope::undetermined) {
    report.experiment =
        "Collect what is missing. If it is gone, set NCCL_DEBUG=INFO and save every rank's output from the next run.";
  }
  const Platform& platform = platform_named(*facts.book, report.details.platform);
  if (may_be_hanging(facts, report)) {
    const std::vector<std::string>& ids = facts.attempt->job_ids;
    report.experiment = fmt::format("{} the rank that the others wait for: {}",
                                    report.state == JobState::stalled ? "Before you end it, find" : "If it hangs, find",
                                    fill_in(platform.get_stacks, "{job}", ids.empty() ? "ID" : ids.front()));
  }
  const auto cause = facts.book->causes.find(report.verdict.cause);
  if (cause == facts.book->causes.end()) return;
  Situation situation = describe_situation(facts, report);
  heed_graver_xids(facts, platform, situation);
  Plan plan = make_plan(situation, platform, *facts.book);
  report.title = cause->second.title;
  report.owner = plan.owner;
  report.retry.retry = plan.retry;
  if (plan.retry == Retry::without_hosts) report.retry.exclude_hosts = report.verdict.hosts;
  report.experiment = std::move(plan.next);
  report.repair = std::move(plan.repair);
  if (!plan.says.empty()) report.error = {.text = std::move(plan.says), .stands_alone = true};
}

}  // namespace mosaic
