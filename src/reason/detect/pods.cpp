// What Kubernetes says of the job's pods and of their nodes.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/lists.h"
#include "base/text.h"
#include "reason/detect/cluster_notes.h"
#include "reason/detect/detectors.h"
#include "reason/detect/jobsets.h"

namespace mosaic {
namespace {

template <typename Test>
Notes select(const Notes& notes, Test test) {
  Notes selected;
  std::ranges::copy_if(notes, std::back_inserter(selected), test);
  return selected;
}

class PodJudge {
 public:
  PodJudge(const ProcessTable& table, const Clocks& clocks, const Fates& fates, const Thresholds& thresholds,
           const JobPod& pod, const Notes& own, const Notes& of_node)
      : table_(&table),
        clocks_(&clocks),
        fates_(&fates),
        thresholds_(&thresholds),
        pod_(&pod),
        starts_(select(own, [](const Noted& noted) { return noted.meaning().role == Role::progress; })) {
    // What came before its last start is of an earlier life.
    const auto current = [&](const Noted& noted) {
      return noted.meaning().role == Role::initiating &&
             std::ranges::none_of(starts_, [&](const Noted& start) { return is_before(noted, start); });
    };
    own_ = select(own, current);
    of_node_ = select(of_node, current);
  }

  void weigh(Detected& found) const {
    const Notes ends = select(own_, [](const Noted& noted) { return noted.meaning().kind == Kind::fatal; });
    const Notes losses = select(of_node_, [](const Noted& noted) { return noted.meaning().kind == Kind::fatal; });
    const bool ended_first = std::ranges::any_of(ends, [&](const Noted& end) {
      return std::ranges::any_of(losses, [&](const Noted& loss) { return is_before(end, loss); });
    });
    if (!losses.empty() && !ended_first) {
      weigh_loss(losses, ends, found);
    } else if (!ends.empty()) {
      weigh_end(ends, found);
    }
    weigh_failures(select(own_, [](const Noted& noted) { return noted.meaning().kind != Kind::fatal; }), found);
  }

 private:
  [[nodiscard]] Candidate suspect_pod(const Notes& notes, Doubts doubts) const {
    doubts.add(Doubt::assumed_owner, pod_->guessed);
    const Meaning& meaning = notes.front().meaning();
    Candidate candidate{.scope = pod_->ranks.size() == 1 ? Scope::rank : Scope::host,
                        .ranks = pod_->ranks,
                        .hosts = {pod_->host},
                        .cause = meaning.cause,
                        .reason = fmt::format("Pod {}: {}", pod_->facts.name, meaning.text),
                        .doubts = doubts};
    for (const Noted& noted : std::span(notes).first(std::min<std::size_t>(notes.size(), 3)))
      add_evidence(candidate.evidence, noted.cite());
    if (meaning.reach == Reach::job || notes.front().note->of_owner) aim_at_job(candidate);
    if (notes.front().note->of_owner) candidate.reason = meaning.text;
    return candidate;
  }

  // Kubernetes evicts the pods of a node that it has lost, minutes later.
  void weigh_loss(const Notes& losses, const Notes& ends, Detected& found) const {
    const bool lived = fates_->are_victims(pod_->ranks) || (pod_->facts.running && !fates_->any_victim());
    Candidate candidate = suspect_pod(losses, Doubts::when(lived && ends.empty(), Doubt::maybe_unrelated));
    aim_at_host(candidate, pod_->host, *table_);
    candidate.reason =
        ends.empty() ? losses.front().meaning().text : "Kubernetes lost this node first, and then ended its pod.";
    if (!ends.empty()) add_evidence(candidate.evidence, ends.front().cite());
    found.candidates.push_back(std::move(candidate));
  }

  void weigh_end(const Notes& ends, Detected& found) const {
    const bool survived = pod_->facts.running && std::ranges::all_of(ends, [](const Noted& end) {
                            return end.note->form == ClusterNote::Form::earlier_state || end.note->of_owner;
                          });
    const bool from_outside = cause::is_the_schedulers(ends.front().meaning().cause);
    Candidate candidate = suspect_pod(ends, {});
    if (from_outside) candidate.finding = Finding::order;
    // Its container was started again. That is the failure only if the logs end in one.
    candidate.doubts.add(fates_->any_victim() ? Doubt::unknown_time : Doubt::faint_sign, survived);
    // Its ranks had already given up on another's.
    candidate.doubts.add(Doubt::maybe_unrelated,
                         from_outside && fates_->are_victims(pod_->ranks) && fates_->first_timeout() != nullptr);
    const auto joined = std::ranges::find_if(of_node_, [&](const Noted& change) {
      return std::ranges::any_of(ends, [&](const Noted& end) {
        const auto apart = gap(change, end);
        return apart && std::abs(apart->seconds) <= thresholds_->eviction_window + apart->error;
      });
    });
    if (joined != of_node_.end() && cause::is_eviction(candidate.cause)) {
      candidate.reason += " Its node's condition changed at that time.";
      add_evidence(candidate.evidence, joined->cite());
    }
    found.candidates.push_back(std::move(candidate));
  }

  void weigh_failures(const Notes& failures, Detected& found) const {
    if (failures.empty()) return;
    const bool waiting =
        std::ranges::any_of(failures, [](const Noted& noted) { return noted.note->form == ClusterNote::Form::state; });
    const bool heard = std::ranges::any_of(pod_->ranks, [&](int rank) { return table_->member(rank).heard; });
    const bool restarted =
        std::ranges::any_of(starts_, [&](const Noted& start) { return is_before(start, failures.back()); });
    const Notes mounts = select(failures, [](const Noted& noted) { return noted.meaning().kind == Kind::symptom; });
    if (waiting || (!heard && !pod_->facts.started && starts_.empty())) {
      found.candidates.push_back(
          suspect_pod(failures, Doubts::when(!waiting && !is_repeated(failures), Doubt::faint_sign)));
    } else if (!mounts.empty() && (restarted || starts_.empty()) && precedes_the_stall(mounts.front())) {
      Candidate candidate =
          suspect_pod(mounts, {Doubt::other_reading, restarted ? Doubt::one_sign : Doubt::faint_sign});
      candidate.cause = cause::kDataHang;
      candidate.reason += " The job stalled after that.";
      found.candidates.push_back(std::move(candidate));
    } else {
      found.cleared.push_back(
          as_suspect(suspect_pod(failures, {}), *table_, "had trouble with its pod, but its container ran."));
    }
  }

  [[nodiscard]] bool is_repeated(const Notes& failures) const {
    const double window = thresholds_->launch_window;
    return std::ranges::any_of(failures, [&](const Noted& last) {
      double count = 0;
      for (const Noted& other : failures) {
        // `describe` and `get events` show the same events.
        const auto apart = gap(other, last);
        if (other.file != last.file || (apart && std::abs(apart->seconds) > window + apart->error)) continue;
        count += other.note->span <= window ? other.note->count
                                            : 1 + std::floor((other.note->count - 1) * window / other.note->span);
      }
      return count >= thresholds_->launch_failures;
    });
  }

  // A container's log is nearly always in UTC, as Kubernetes's times are. An age can't be placed, and gets the benefit.
  [[nodiscard]] bool precedes_the_stall(const Noted& noted) const {
    const Event* timeout = fates_->first_timeout();
    if (timeout == nullptr || fates_->are_victims(pod_->ranks)) return false;
    const auto& time = noted.note->time;
    if (!time || time->age || timeout->time.form != Stamp::Form::wall) return true;
    const auto clock = clocks_->offset(timeout->who);
    const double error = time->error + (clock ? std::abs(clock->seconds) + clock->error : 0);
    return time->seconds - noted.note->span <= timeout->time.seconds - seconds_waited(*timeout) + error;
  }

  const ProcessTable* table_;
  const Clocks* clocks_;
  const Fates* fates_;
  const Thresholds* thresholds_;
  const JobPod* pod_;
  Notes starts_;
  Notes own_;
  Notes of_node_;
};

// One cause in several pods is their node's or, across nodes in most of them, the job's.
void merge_alike(const ProcessTable& table, std::vector<Candidate> alike, Detected& found) {
  const Weight surest = std::ranges::min(alike, {}, &Candidate::weight).weight();
  std::erase_if(alike, [&](const Candidate& pod) { return pod.weight() > surest; });
  Candidate merged = alike.front();
  if (merged.scope == Scope::job) {
    found.candidates.push_back(std::move(merged));
    return;
  }
  for (const Candidate& other : std::span(alike).subspan(1)) {
    merged.hosts.insert(merged.hosts.end(), other.hosts.begin(), other.hosts.end());
    if (merged.evidence.size() < 6) add_evidence(merged.evidence, other.evidence.front());
  }
  sort_unique(merged.hosts);
  if (alike.size() > 1 && merged.hosts.size() == 1) {
    aim_at_host(merged, merged.hosts.front(), table);
  } else if (alike.size() > 1 && alike.size() * 2 > table.pods.size()) {
    merged.reason += fmt::format(" So it went with {} of the job's {} pods.", alike.size(), table.pods.size());
    aim_at_job(merged);
  } else {
    std::ranges::move(alike, std::back_inserter(found.candidates));
    return;
  }
  found.candidates.push_back(std::move(merged));
}

}  // namespace

Detected detect_pod_failures(const Attempt& attempt, const ProcessTable& table, const Clocks& clocks,
                             const Fates& fates, const Thresholds& thresholds) {
  if (!attempt.latest) return {};
  std::map<std::string_view, Notes> of_pods;
  std::map<HostId, Notes> of_nodes;
  Notes of_owners;
  Notes of_jobsets;
  for (const Slice& slice : attempt.slices) {
    for (const ClusterNote& note : slice.file->cluster) {
      const Noted noted{.file = slice.file, .note = &note};
      if (!note.of_owner) {
        (note.of_node ? of_nodes[table.hosts.find(note.object)] : of_pods[note.object]).push_back(noted);
      } else if (note.meaning->kind == Kind::fatal) {
        of_owners.push_back(noted);
      } else if (note.meaning->role != Role::progress &&
                 (note.meaning->role != Role::initiating || note.meaning->reach == Reach::job)) {
        of_jobsets.push_back(noted);
      }
    }
  }
  Detected weighed;
  for (const JobPod& pod : table.pods) {
    // A queue ends a job through its owner, and the pods' own events then say only that they were stopped.
    Notes& own = of_pods[pod.facts.name];
    std::ranges::copy_if(of_owners, std::back_inserter(own),
                         [&](const Noted& noted) { return is_owned_by(pod.facts.name, noted.note->object); });
    PodJudge(table, clocks, fates, thresholds, pod, own, of_nodes[pod.host]).weigh(weighed);
  }
  std::map<std::string, std::vector<Candidate>> by_cause;
  for (Candidate& candidate : weighed.candidates) by_cause[candidate.cause].push_back(std::move(candidate));
  Detected found{.cleared = std::move(weighed.cleared)};
  for (auto& [cause, alike] : by_cause) merge_alike(table, std::move(alike), found);
  if (!of_jobsets.empty()) weigh_jobsets(of_jobsets, of_pods, table, fates, found);
  return found;
}

}  // namespace mosaic
