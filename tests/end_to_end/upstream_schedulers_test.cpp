// What Slurm and the queues report, and how they end a job, in the forms that their sources give.
#include <fmt/format.h>

#include "support/catch.h"
#include "support/waiting_job.h"

namespace mosaic::test {
namespace {

TEST_CASE("upstream: a signal that follows the peers' timeout didn't cause it") {
  const auto signalled_at = [](std::string_view time) {
    return cause_of(waiting_job(
        {0, 1},
        {{"node-1/launcher.log", fmt::format("W0311 {}.413000 875 torch/distributed/elastic/agent/server/api.py:723] "
                                             "Received 15 death signal, shutting down workers\n",
                                             time)}}));
  };
  CHECK(signalled_at("02:10:03") == "host.killed");
  CHECK(signalled_at("02:21:08") != "host.killed");
}

TEST_CASE("upstream: Slurm's records") {
  CHECK(verdict_on({{"sacct.txt", "JobID|NodeList|State|ExitCode|FailedNode\n7310|n[1-4]|NODE_FAIL|1:0|n3\n"}}) ==
        "host on n3: host.down");
  CHECK(
      verdict_on(
          {{"sacct.json",
            R"({"jobs":[{"job_id":7310,"nodes":"n[1-4]","failed_node":"n3","state":{"current":["NODE_FAIL"]}}]})"}}) ==
      "host on n3: host.down");
  CHECK(verdict_on({{"scontrol.txt", "JobId=7310\n   JobState=SPECIAL_EXIT ExitCode=11:0\n"}}) == "undetermined");
  CHECK(verdict_on({{"scontrol.txt", "JobId=7310\n   JobState=STAGE_OUT ExitCode=0:0\n"}}) == "none");
}

TEST_CASE("upstream: a cgroup that is named by its SLUID") {
  const auto killed_in = [](std::string_view sluid) {
    return cause_of(waiting_job(
        {0, 1, 3}, {{"scontrol.txt", "JobId=7310 SLUID=s5K1KKYAYG5D00\n   JobState=FAILED ExitCode=1:0\n"},
                    {"node-1/dmesg.txt",
                     at_the_stall(fmt::format(
                         "oom-kill:constraint=CONSTRAINT_MEMCG,task_memcg=/system.slice/slurmstepd.scope/{}/"
                         "step_0,task=python,pid=88,uid=7\nMemory cgroup out of memory: Killed process 88 (python)\n",
                         sluid))}}));
  };
  CHECK(killed_in("s5K1KKYAYG5D00") == "host.oom");
  CHECK(killed_in("s5K1KKYAYG9Z00") == "collective.hang");
}

TEST_CASE("upstream: jobs that were ended from outside in good order") {
  CHECK(verdict_on({{"train.log", step_lines(1, 5) +
                                      "[exiting program after receiving SIGTERM.] datetime: 2025-03-11 02:10:00\n"}}) ==
        "job: scheduler.cancelled");
  CHECK(verdict_on({{"slurm-7310.out",
                     "0: " + identity_line(0, 0, "n1") + "1: " + identity_line(1, 1, "n1") +
                         "srun: First task exited 60s ago\nsrun: StepId=7310.0 task 0: running\nsrun: StepId=7310.0 "
                         "task 1: exited\nsrun: Terminating StepId=7310.0\nsrun: error: n1: task 0: Killed\n"}}) ==
        "job: scheduler.cancelled");
}

TEST_CASE("upstream: a queue's event counts for the pods that are named after its object") {
  const auto with_event = [](std::string_view reason, std::string_view object) {
    return verdict_on(
        {{"ft-big-node-0-0-x7k2p.log", identity_line(0, 0, "ft-big-node-0-0-x7k2p") + step_lines(1, 5)},
         {"events.txt", fmt::format("LAST SEEN   TYPE   REASON   OBJECT   MESSAGE\n52m   Normal   Scheduled   "
                                    "pod/ft-big-node-0-0-x7k2p   Successfully assigned ml/ft-big-node-0-0-x7k2p to "
                                    "gk-31\n3m   Normal   {}   {}   Preempted to accommodate a workload\n",
                                    reason, object)}});
  };
  CHECK(with_event("Preempted", "workload/jobset-ft-big-8c41e") == "job: scheduler.preempted");
  CHECK(with_event("Stopped", "jobset/ft-big") == "job: scheduler.preempted");
  CHECK(with_event("DeadlineExceeded", "job/ft-big-node-0") == "job: scheduler.time_limit");
  CHECK(with_event("Preempted", "workload/jobset-ft-8c41e") == "none");
}

}  // namespace
}  // namespace mosaic::test
