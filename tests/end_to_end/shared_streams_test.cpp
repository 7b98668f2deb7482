// One stream that several ranks, stages or programs wrote to, with little to say whose a line is.
#include <fmt/core.h>

#include "support/catch.h"
#include "support/diagnose.h"
#include "support/log_text.h"

namespace mosaic::test {
namespace {

std::string verdict_on_stream(const std::string& log) { return answer(diagnose_files({{"job.log", log}})); }

// torchrun's report on some ranks, of which the first `failed` exited by themselves.
std::string torchrun_ends(int ranks, int failed, std::string_view time = "10:00:00") {
  const std::string logger =
      fmt::format("0311 {}.000000 500 torch/distributed/elastic/multiprocessing/api.py:874] ", time);
  std::string text;
  for (int rank = failed; rank < ranks; ++rank)
    text += fmt::format("W{}Sending process {} closing signal SIGTERM\n", logger, 600 + rank);
  text += fmt::format("E{}failed (exitcode: 1) local_rank: 0 (pid: 600) of binary: /usr/bin/python\n", logger);
  text +=
      "Traceback (most recent call last):\n  File \"/env/site-packages/torch/distributed/run.py\", line 9, in run\n"
      "torch.distributed.elastic.multiprocessing.errors.ChildFailedError: \n======\ntrain.py "
      "FAILED\n------\nFailures:\n";
  for (int rank = failed; rank-- > 0;) {
    text += fmt::format(
        "{0}[{1}]:\n  time      : 2025-03-11_{2}\n  host      : n1\n  rank      : {1} (local_rank: {1})\n  exitcode  : "
        "1 "
        "(pid: {3})\n  error_file: <N/A>\n  traceback : To enable traceback see: a page\n",
        rank == 0 ? "------\nRoot Cause (first observed failure):\n" : "", rank, time, 600 + rank);
  }
  return text + "======\n";
}

std::string tracebacks_begin(int count) {
  return repeated("Traceback (most recent call last):\n", count) +
         repeated("  File \"/srv/train.py\", line 3, in <module>\n", count);
}

TEST_CASE("streams: exceptions that interleaving garbled or hid are like the one that it left whole") {
  const std::string garbled = tracebacks_begin(4) +
                              "ImportErrorImportError: : no such kernelno such kernel\n"
                              "[W311 10:00:00.000000000 Config.cpp:28] Warning: this option is going away\n"
                              "ImportError: cannot import name 'fuse' from 'kernels'\n";
  CHECK(answer_and_confidence(diagnose_files({{"job.log", garbled + torchrun_ends(4, 1)}})) ==
        "job: app.config (high)");
  const std::string hidden = tracebacks_begin(4) + "  ^^KeyError^: 'lr'\nKeyError: 'lr'\n";
  CHECK(answer_and_confidence(diagnose_files({{"job.log", hidden + torchrun_ends(4, 4)}})) ==
        "job: app.exception (high)");
}

TEST_CASE("streams: a rank that was killed amid its traceback is not taken to have raised") {
  std::string ends = torchrun_ends(2, 1);
  for (const std::string_view status : {"exitcode: ", "exitcode  : "})
    ends.replace(ends.find(status) + status.size(), 1, "-9");
  const std::string log = tracebacks_begin(2) + "OSError: [Errno 14] Bad address\n" + ends +
                          "slurmstepd: error: Detected 3 oom_kill events in StepId=77.batch. Some of the step tasks "
                          "have been OOM Killed.\n";
  CHECK(verdict_on_stream(log) == "rank 0 on n1: host.oom");
}

TEST_CASE("streams: a traceback that a script logged at its top level, and then trained on, is no failure") {
  const auto log_with = [](std::string_view trained_at) {
    std::string log =
        "W0311 10:00:00.000000 500 torch/distributed/run.py:874] Setting OMP_NUM_THREADS environment variable for each "
        "process to be 1 in default\n" +
        prefixed("[default1]:",
                 "2025-03-11 10:00:05,000 | ERROR | rank 1 | no cache\n" + traceback("KeyError: 'cache'"));
    for (int epoch = 0; epoch < 3; ++epoch)
      log += fmt::format("[default0]:2025-03-11 {},000 | INFO | rank 0 | epoch {} | loss 1.5\n", trained_at, epoch);
    return log;
  };
  CHECK(verdict_on_stream(log_with("10:00:30")) == "none");
  CHECK(verdict_on_stream(log_with("10:00:04")) == "rank 1: app.exception");
}

TEST_CASE("streams: ranks that share one chain of exceptions have one fault") {
  const std::string inner = "Traceback (most recent call last):\n  File \"/srv/hub.py\", line 3, in fetch\n";
  const std::string log = repeated(inner, 4) +
                          repeated("huggingface_hub.errors.GatedRepoError: 401 Client Error.\n", 4) +
                          repeated("a line of the settings\n", 200) + repeated(inner, 4) +
                          repeated("OSError: We couldn't connect to 'https://hub.example' to load the files\n", 4);
  CHECK(verdict_on_stream(log + torchrun_ends(4, 1)) == "job: app.config");
}

TEST_CASE("streams: behind a rank filter, an error is the job's if every other rank failed too") {
  const std::string shown = prefixed("[rank0]: ", traceback("KeyError: 'lr'"));
  CHECK(answer_and_confidence(diagnose_files({{"job.log", shown + torchrun_ends(2, 2)}})) ==
        "job: app.exception (medium)");
  CHECK(verdict_on_stream(shown + torchrun_ends(2, 1)) == "rank 0 on n1: app.exception");
}

TEST_CASE("streams: stages that only missed what a failed one should have made are not the failure") {
  const auto stage = [](std::string_view exception, std::string_view time) {
    return prefixed("[rank0]: ", traceback(exception)) + torchrun_ends(2, 1, time);
  };
  const std::string first = stage("OSError: Not enough disk space. Needed: 3 GiB", "10:00:00");
  constexpr auto kMissing = "FileNotFoundError: [Errno 2] No such file or directory: 'out/model'";
  const Report report =
      diagnose_files({{"job.log", first + stage(kMissing, "10:00:20") + stage(kMissing, "10:00:40")}});
  CHECK(report.verdict.cause == "storage.full");
  CHECK(report.attempt == 1);
  CHECK(report.attempts == 3);
  CHECK(verdict_on_stream(first + stage(kMissing, "10:30:00")).ends_with("data.input"));
  CHECK(diagnose_files({{"job.log", stage(kMissing, "10:00:00") + stage(kMissing, "10:00:20")}}).attempt == 2);
}

TEST_CASE("streams: a model's numbered steps don't outlive the exceptions of Ray's other workers") {
  const auto raised_in = [](int pid) {
    return fmt::format(
        "ray::Worker.generate() (pid={}, ip=10.0.4.7, actor_id=2c3d)\n  File \"/srv/roll.py\", line 9, in generate\n"
        "KeyError: 'mask'\n",
        pid);
  };
  std::string log;
  for (const int pid : {701, 702, 703})
    log += "Unhandled error (suppress with 'RAY_IGNORE_UNHANDLED_ERRORS=1'): " + raised_in(pid);
  log += repeated("## Step 1: Read the question\n## Step 2: Solve for x\n## Step 3: Check the result\n", 60);
  log += tracebacks_begin(1) + "ray.exceptions.RayTaskError(KeyError): " + raised_in(704);
  CHECK(verdict_on_stream(log) == "job: app.exception");
}

TEST_CASE("streams: a broken connection is the cause if mpirun saw a victim end first") {
  std::string log;
  for (const int rank : {2, 3}) {
    log += fmt::format(
        "[rank{0}]:[E ProcessGroupNCCL.cpp:1182] [Rank {0}] NCCL watchdog thread terminated with exception: NCCL "
        "error: "
        "remote process exited or there was a network error, NCCL version 2.19.1\nncclRemoteError: A call failed.\n"
        "Last error:\nNET/IB : Got completion from peer 10.0.0.9<4306> with error 12, opcode 0, len 0, vendor err "
        "129\n",
        rank);
  }
  log += repeated("terminate called after throwing an instance of 'c10::DistBackendError'\n", 2) +
         repeated("  what():  NCCL error: remote process exited or there was a network error\n", 2);
  CHECK(verdict_on_stream(log) == "undetermined");
  CHECK(verdict_on_stream(
            log + "mpirun noticed that process rank 2 with PID 82 on node n2 exited on signal 6 (Aborted).\n") ==
        "job: network.transport");
}

TEST_CASE("streams: a job whose set-up had failed didn't fail of its time limit") {
  const std::string refused =
      traceback("RuntimeError: [../gloo/transport/tcp/pair.cc:799] connect [127.0.1.1]:4431: Connection refused");
  const std::string limit =
      "slurmstepd: error: *** JOB 35 ON n1 CANCELLED AT 2025-03-11T16:00:00 DUE TO TIME LIMIT ***\n";
  CHECK(verdict_on_stream(repeated(refused, 3) + limit) == "job: network.bootstrap");
}

TEST_CASE("streams: a step that srun aborted while all was well was cancelled") {
  const std::string aborted =
      "srun: Job step aborted: Waiting up to 32 seconds for job step to finish.\n"
      "slurmstepd: error: *** STEP 26.0 ON n1 CANCELLED AT 2025-03-11T09:46:31 ***\n";
  CHECK(verdict_on_stream(step_lines(1, 5) + aborted + "srun: error: n1: task 0: Killed\n") ==
        "job: scheduler.cancelled");
  CHECK(verdict_on_stream(step_lines(1, 5) + rank_1_fails() + aborted) == "rank 1: app.exception");
}

}  // namespace
}  // namespace mosaic::test
