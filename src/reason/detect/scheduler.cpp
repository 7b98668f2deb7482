// What the scheduler says, in the job's output or in its accounting.
#include <fmt/core.h>

#include <algorithm>

#include "reason/detect/detectors.h"

namespace mosaic {
namespace {

class SchedulerReader {
 public:
  SchedulerReader(const Attempt& attempt, const ProcessTable& table, const Fates& fates)
      : attempt_(&attempt), table_(&table), fates_(&fates) {}

  void read_line(const Event& event) {
    const Meaning& meaning = event.meaning();
    if (!event.output && !event.fields().has(Field::job)) return;
    Candidate candidate = candidate_from(event, meaning.reach == Reach::job ? Finding::order : Finding::fault,
                                         Doubts::when(meaning.kind == Kind::error, Doubt::faint_sign));
    if (meaning.reach == Reach::job) {
      aim_at_job(candidate);
    } else if (meaning.reach == Reach::host || event.who.rank == kUnknown) {
      aim_at_host(candidate, event.who.host, *table_);
    }
    offer(std::move(candidate));
  }

  void read_state(const SlurmLine& line, const Meaning& meaning) {
    if (!line.record->step.empty() && meaning.reach == Reach::job) return;
    Candidate candidate{.finding = Finding::order,
                        .scope = Scope::job,
                        .cause = meaning.cause,
                        .reason = fmt::format("Slurm's state for the job is {}.", line.record->state),
                        .evidence = {cite(line, "Slurm's accounting.")},
                        .doubts = Doubts::when(meaning.kind == Kind::symptom, Doubt::other_reading)};
    if (const HostId host = table_->hosts.find(line.record->failed_host);
        host != kUnknown && meaning.kind == Kind::fatal) {
      candidate.finding = Finding::fault;
      candidate.reason += " It names this node as the one that failed.";
      aim_at_host(candidate, host, *table_);
    }
    offer(std::move(candidate));
  }

  Detected take() { return std::move(found_); }

 private:
  // A job that had stopped working didn't fail of the time limit, however long it then sat.
  [[nodiscard]] bool had_failed_before(const Event* order) const {
    if (fates_->first_timeout() != nullptr) return true;
    const auto died_in_set_up = [&](const Fate& fate) {
      const Event* lost = fate.peer_lost;
      return lost != nullptr && lost->seen->record != nullptr && cause::is_of_set_up(lost->meaning().cause);
    };
    if (order != nullptr && cause::is_time_limit(order->meaning().cause) && table_->steps.empty() &&
        std::ranges::any_of(fates_->all(), died_in_set_up))
      return true;
    return order != nullptr && std::ranges::any_of(fates_->ranks(), [&](const Fate& fate) {
             return fate.exit != nullptr && stands_above(*fate.exit, *order) &&
                    fate.exit->meaning().reach != Reach::job && fate.signalled == nullptr && fate.stopped == nullptr;
           });
  }

  // The task with the largest peak, if the accounting names it and it is on that host.
  void narrow_to_largest_task(Candidate& candidate) const {
    for (const SlurmLine& line : attempt_->slurm) {
      const SlurmRecord& step = *line.record;
      const HostId host = table_->hosts.find(step.largest_host);
      if (!step.failed() || step.step.empty() || step.step == "batch" || host == kUnknown) continue;
      if (!candidate.hosts.empty() && candidate.hosts.front() != host) continue;
      candidate.doubts.add(Doubt::inferred_rank, candidate.hosts.empty());
      aim_at_host(candidate, host, *table_);
      if (table_->tasks_are_ranks && step.largest_task != kUnknown && step.largest_task < table_->world_size())
        aim_at_ranks(candidate, {step.largest_task}, *table_);
      add_evidence(candidate.evidence, cite(line, "The task that used most memory."));
    }
  }

  void offer(Candidate candidate) {
    if (cause::is_out_of_host_memory(candidate.cause)) narrow_to_largest_task(candidate);
    const bool merely_ended_it = candidate.scope == Scope::job && cause::is_the_schedulers(candidate.cause);
    if (merely_ended_it && had_failed_before(candidate.event)) {
      if (found_.cleared.empty() || found_.cleared.back().cause != candidate.cause)
        found_.cleared.push_back(
            as_suspect(candidate, *table_, "was ended by the scheduler, but had failed before that."));
      return;
    }
    // A job that hung or crashed runs into its limit too, and only its output tells the two apart.
    candidate.doubts.add(Doubt::may_have_hung, cause::is_time_limit(candidate.cause) && table_->steps.empty() &&
                                                   std::ranges::none_of(table_->events, &Event::output));
    for (const Fate& fate : fates_->all()) {
      const Event* waited = fate.victim();
      if (merely_ended_it && waited != nullptr && candidate.event != nullptr && !fate.victim_by_guess &&
          !is_shutdown_warning(*waited) && stands_above(*waited, *candidate.event) &&
          !candidate.doubts.has(Doubt::may_have_hung)) {
        candidate.doubts.add(Doubt::may_have_hung);
        add_evidence(candidate.evidence, cite(*waited));
      }
    }
    if (const Standstill& standstill = fates_->standstill(); merely_ended_it && standstill.seconds > 0) {
      candidate.doubts.add(Doubt::may_have_hung);
      candidate.doubts.add(Doubt::symptom, standstill.sure);
      candidate.reason += fmt::format(" But its last step was {} earlier, so it may have hung{}.",
                                      describe_duration(standstill.seconds),
                                      standstill.sure ? "" : ", unless the two clocks are in different zones");
    }
    found_.candidates.push_back(std::move(candidate));
  }

  const Attempt* attempt_;
  const ProcessTable* table_;
  const Fates* fates_;
  Detected found_;
};

}  // namespace

Detected detect_scheduler_reasons(const Attempt& attempt, const ProcessTable& table, const Fates& fates,
                                  const CauseBook& book) {
  SchedulerReader reader(attempt, table, fates);
  for (const Event* event : fates.job().scheduler_faults) reader.read_line(*event);
  for (const SlurmLine& line : attempt.slurm) {
    if (const auto state = book.slurm_states.find(line.record->state); state != book.slurm_states.end())
      reader.read_state(line, state->second);
  }
  return reader.take();
}

}  // namespace mosaic
