#include "reason/detect/jobsets.h"

#include <algorithm>

#include "base/lists.h"

namespace mosaic {
namespace {

class JobSetJudge {
 public:
  JobSetJudge(const ProcessTable& table, const Fates& fates, const std::map<std::string_view, Notes>& of_pods)
      : table_(&table), fates_(&fates), of_pods_(&of_pods), pods_(table.pods) {
    // Where no pod was saved, the ranks' hosts are named like their pods.
    if (!pods_.empty()) return;
    for (const auto& [host, ranks] : table.job_hosts)
      pods_.push_back({.facts = {.name = table.hosts.name(host)}, .host = host, .ranks = ranks});
  }

  void weigh(const Notes& of_owners, Detected& found) const {
    const Noted* last = nullptr;
    for (const Noted& noted : of_owners) {
      if (is_ours(noted) && (last == nullptr || supersedes(noted, *last))) last = &noted;
    }
    if (last == nullptr) return;
    Candidate candidate = suspect_job(*last);
    if (!candidate.ranks.empty() && fates_->are_victims(candidate.ranks)) {
      found.cleared.push_back(as_suspect(
          candidate, *table_, "named as the first failed job by its JobSet, but only lost or awaited others."));
    } else if (was_restarted(*last)) {
      aim_at_job(candidate);
      if (last->meaning().kind == Kind::restart)
        found.cleared.push_back(as_suspect(candidate, *table_, "failed earlier, and its JobSet started it again."));
    } else if (!shows_a_failure(found)) {
      found.candidates.push_back(std::move(candidate));
    }
  }

 private:
  [[nodiscard]] bool is_heard(const JobPod& pod) const {
    return std::ranges::any_of(pod.ranks, [&](int rank) { return table_->member(rank).heard; });
  }

  // The controller retries what it could not create, so that counts only while there is no pod.
  [[nodiscard]] bool is_ours(const Noted& noted) const {
    if (pods_.empty()) return table_->members.empty() && table_->steps.empty();
    return noted.meaning().role != Role::initiating && std::ranges::any_of(pods_, [&](const JobPod& pod) {
             return is_owned_by(pod.facts.name, noted.note->object);
           });
  }

  static bool supersedes(const Noted& noted, const Noted& other) {
    return is_before(other, noted) || (!is_before(noted, other) && other.meaning().role != Role::exit);
  }

  [[nodiscard]] bool outlived(const JobPod& pod, const Noted& failure) const {
    const auto own = of_pods_->find(pod.facts.name);
    return pod.facts.running || (own != of_pods_->end() && std::ranges::any_of(own->second, [&](const Noted& noted) {
                                   return noted.meaning().role == Role::progress && is_before(failure, noted);
                                 }));
  }

  // The Job has later pods, and the logs are not those of the pods that failed.
  [[nodiscard]] bool was_restarted(const Noted& failure) const {
    // With no pod saved, take the logs for the latest pods', which are all that `kubectl logs` can give.
    if (table_->pods.empty()) return failure.meaning().kind == Kind::restart;
    bool restarted = false;
    for (const JobPod& pod : pods_) {
      if (!is_owned_by(pod.facts.name, failure.note->object)) continue;
      if (outlived(pod, failure)) {
        restarted = true;
      } else if (is_heard(pod)) {
        return false;
      }
    }
    return restarted;
  }

  [[nodiscard]] bool shows_a_failure(const Detected& found) const {
    const auto failed = [](const Fate& fate) { return !fate.last_words.empty() || fate.exit != nullptr; };
    return fates_->any_victim() || std::ranges::any_of(fates_->all(), failed) ||
           std::ranges::any_of(found.candidates,
                               [](const Candidate& pod) { return pod.weight() <= Weight::inference; });
  }

  [[nodiscard]] Candidate suspect_job(const Noted& noted) const {
    const bool gives_a_cause = noted.meaning().role == Role::initiating;
    Candidate candidate{.cause = gives_a_cause ? noted.meaning().cause : std::string(cause::kLost),
                        .reason = noted.meaning().text,
                        .evidence = {noted.cite()},
                        .doubts = {gives_a_cause ? Doubt::one_sign : Doubt::no_last_words}};
    std::size_t pods = 0;
    for (const JobPod& pod : pods_) {
      if (!is_owned_by(pod.facts.name, noted.note->object) || outlived(pod, noted)) continue;
      ++pods;
      candidate.ranks.insert(candidate.ranks.end(), pod.ranks.begin(), pod.ranks.end());
      candidate.hosts.push_back(pod.host);
      candidate.doubts.add(Doubt::assumed_owner, pod.guessed);
    }
    sort_unique(candidate.ranks);
    // A Job of several pods doesn't tell which of them failed.
    if (pods != 1) {
      aim_at_job(candidate);
    } else if (candidate.ranks.size() != 1) {
      candidate.scope = Scope::host;
    }
    return candidate;
  }

  const ProcessTable* table_;
  const Fates* fates_;
  const std::map<std::string_view, Notes>* of_pods_;
  std::vector<JobPod> pods_;
};

}  // namespace

void weigh_jobsets(const Notes& of_jobsets, const std::map<std::string_view, Notes>& of_pods, const ProcessTable& table,
                   const Fates& fates, Detected& found) {
  JobSetJudge(table, fates, of_pods).weigh(of_jobsets, found);
}

}  // namespace mosaic
