// What JobSet and the queues say of a job. The JobSet `ft` has the Jobs ft-node-0 and ft-node-1, each with a pod of one
// rank, on gk-0 and gk-1.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "read/sources/needed_fields.h"
#include "support/catch.h"
#include "support/diagnose.h"
#include "support/log_text.h"

namespace mosaic::test {
namespace {

constexpr std::string_view kJobOneFailed = "jobset failed (first failed job: ft-node-1)";
constexpr std::string_view kEventHeader = "LAST SEEN   TYPE   REASON   OBJECT   MESSAGE\n";

std::string jobset_pod(int rank) { return fmt::format("ft-node-{}-0-x7k2p", rank); }

std::string event_row(std::string_view age, std::string_view reason, std::string_view object,
                      std::string_view message) {
  return fmt::format("{}   Warning   {}   {}   {}\n", age, reason, object, message);
}

Files jobset_logs(const std::string& end_of_rank_0 = "", const std::string& end_of_rank_1 = "") {
  Files files;
  for (const int rank : {0, 1})
    files[jobset_pod(rank) + ".log"] =
        identity_line(rank, 0, jobset_pod(rank)) + step_lines(1, 5) + (rank == 0 ? end_of_rank_0 : end_of_rank_1);
  return files;
}

// The pods were placed 52 minutes ago.
Report with_events(const std::string& rows, Files files = jobset_logs()) {
  std::string& events = files["events.txt"] = kEventHeader;
  for (const int rank : {0, 1})
    events += event_row("52m", "Scheduled", "pod/" + jobset_pod(rank),
                        fmt::format("Successfully assigned ml/{} to gk-{}", jobset_pod(rank), rank));
  events += rows;
  return diagnose_files(files);
}

bool clears_with(const Report& report, std::string_view words) {
  return std::ranges::any_of(report.cleared, [&](const Suspect& suspect) { return contains(suspect.reason, words); });
}

TEST_CASE("jobset: a failure that the logs don't show is the first failed Job's") {
  const std::string reason = GENERATE("FailedJobs", "ReachedMaxRestarts", "FailJobSetFailurePolicyAction",
                                      "RestartJobSetFailurePolicyAction", "FailurePolicy_onError");
  CAPTURE(reason);
  const Report report = with_events(event_row("3m", reason, "jobset/ft", kJobOneFailed));
  CHECK(answer(report) == "rank 1 on gk-1: app.lost");
  CHECK(report.verdict.confidence != Confidence::high);
  CHECK(answer(with_events(event_row("3m", reason, "jobset/other", "failed (first failed job: other-node-1)"))) ==
        "none");
}

TEST_CASE("jobset: the first failed Job may be a victim's") {
  const Files logs = jobset_logs(traceback("ValueError: the batch has no labels"), traceback(kPeerLost));
  const Report report = with_events(event_row("3m", "FailedJobs", "jobset/ft", kJobOneFailed), logs);
  CHECK(answer(report) == "rank 0 on gk-0: app.exception");
  CHECK(answer_and_confidence(report) == answer_and_confidence(with_events("", logs)));
  CHECK(clears_with(report, "first failed job"));
}

TEST_CASE("jobset: a pod's own reason outranks the JobSet's") {
  const Report report = with_events(event_row("4m", "ExclusivePlacementViolation", "pod/" + jobset_pod(0), "moved") +
                                    event_row("3m", "FailedJobs", "jobset/ft", kJobOneFailed));
  CHECK(answer(report) == "rank 0 on gk-0: scheduler.evicted");
}

TEST_CASE("jobset: a restart that the pods outlived is only noted") {
  const Report report = with_events(event_row("55m", "RestartJobSetFailurePolicyAction", "jobset/ft", kJobOneFailed) +
                                    event_row("51m", "Started", "pod/" + jobset_pod(1), "Started container"));
  CHECK(answer(report) == "none");
  CHECK(clears_with(report, "started it again"));
}

TEST_CASE("jobset: its conditions are read in each form, and survive a bundle") {
  const std::string json = fmt::format(
      R"({{"apiVersion":"jobset.x-k8s.io/v1alpha2","kind":"JobSet","metadata":{{"name":"ft"}},"status":{{"conditions":)"
      R"([{{"type":"Failed","status":"True","reason":"ReachedMaxRestarts","message":"{}"}}]}}}})",
      kJobOneFailed);
  const std::string yaml = fmt::format(
      "apiVersion: jobset.x-k8s.io/v1alpha2\nkind: JobSet\nmetadata:\n  name: ft\nstatus:\n  conditions:\n"
      "  - message: '{}'\n    reason: ReachedMaxRestarts\n    status: \"True\"\n    type: Failed\n",
      kJobOneFailed);
  const std::string head = "Name:         ft\nNamespace:    ml\nKind:         JobSet\n";
  const std::string conditions = fmt::format(
      "{}Status:\n  Conditions:\n    Last Transition Time:  2025-03-11T02:10:00Z\n    Message:               {}\n"
      "    Reason:                FailedJobs\n    Status:                True\n    Type:                  Failed\n",
      head, kJobOneFailed);
  const std::string events = fmt::format(
      "{}Events:\n  Type     Reason      Age  From    Message\n  ----     ------      ---  ----    -------\n"
      "  Warning  FailedJobs  3m   jobset  {}\n",
      head, kJobOneFailed);
  for (const std::string& dump :
       {json, yaml, conditions, events, needed_fields(FileKind::kubectl_json, json).value_or("")}) {
    CAPTURE(dump);
    Files files = jobset_logs();
    files["jobset.txt"] = dump;
    CHECK(answer(diagnose_files(files)) == "rank 1 on " + jobset_pod(1) + ": app.lost");
  }
  DescriptionFilter filter;
  CHECK_FALSE(filter.withholds("Name:         ft"));
  CHECK_FALSE(filter.withholds("Kind:         JobSet"));
}

TEST_CASE("jobset: what it could not create counts only while there is no pod") {
  const std::string row =
      event_row("3m", GENERATE("JobCreationFailed", "HeadlessServiceCreationFailed", "PVCCreationFailed"), "jobset/ft",
                "exceeded quota");
  CHECK(answer(diagnose_files({{"events.txt", std::string(kEventHeader) + row}})) == "job: scheduler.launch");
  CHECK(answer(with_events(row)) == "none");
}

TEST_CASE("jobset: a pod whose ComputeDomain is never ready") {
  Files logs = jobset_logs();
  logs.erase(jobset_pod(1) + ".log");
  const std::string row = event_row("1m (x9 over 4m)", "FailedPrepareDynamicResources", "pod/" + jobset_pod(1),
                                    "Failed to prepare dynamic resources: current node not ready in ComputeDomain");
  CHECK(answer(with_events(row, logs)) == "host on gk-1: scheduler.launch");
  CHECK(answer(with_events(row)) == "none");
}

TEST_CASE("jobset: why Kueue or Volcano stopped it") {
  const auto [reason, object, message, verdict] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"Stopped", "jobset/ft", "The workload is deactivated", "job: scheduler.cancelled"},
      {"Stopped", "jobset/ft", "The workload is deactivated due to exceeding the maximum execution time",
       "job: scheduler.time_limit"},
      {"Stopped", "jobset/ft", "The ClusterQueue is stopped", "job: scheduler.evicted"},
      {"EvictedDueToDeactivatedDueToRequeuingLimitExceeded", "workload/jobset-ft-8c41e", "deactivated",
       "job: scheduler.launch"},
      {"EvictedDueToDeactivatedDueToAdmissionCheck", "workload/jobset-ft-8c41e", "deactivated",
       "job: scheduler.evicted"},
      {"Evict", "pod/" + jobset_pod(1), "Pod is evicted, because of preempt", "rank 1 on gk-1: scheduler.preempted"},
  }));
  CAPTURE(reason, message);
  CHECK(answer(with_events(event_row("3m", reason, object, message))) == verdict);
}

}  // namespace
}  // namespace mosaic::test
