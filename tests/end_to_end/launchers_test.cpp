// How jobs end under MPI's launchers, Ray, JAX and Paddle, each in a few lines of the forms that those print.
#include <fmt/format.h>

#include <algorithm>

#include "support/catch.h"
#include "support/diagnose.h"
#include "support/log_text.h"

namespace mosaic::test {
namespace {

std::string ending_of(const Files& files) { return answer(diagnose_files(files)); }
std::string ending_of_log(const std::string& log) { return ending_of({{"job.log", log}}); }

bool has_in_evidence(const Report& report, std::string_view text) {
  return std::ranges::any_of(report.verdict.evidence,
                             [&](const Evidence& item) { return item.text.find(text) != std::string::npos; });
}

constexpr auto kSweeps = "iter 1 residual 0.9\niter 2 residual 0.5\niter 3 residual 0.2\n";
constexpr auto kAbortOnRank2 = "MPI_ABORT was invoked on rank 2 in communicator MPI_COMM_WORLD\nwith errorcode 1.\n";

std::string bad_termination(int code) {
  return fmt::format(
      "=   BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES\n=   PID 811 RUNNING AT n2\n=   EXIT CODE: {}\n", code);
}

std::string mpi_error(std::string_view where, int rank, std::string_view what) {
  return prefixed(
      "[n2:00000] *** ",
      fmt::format("An error occurred in {}\nreported by process [77,{}]\non communicator "
                  "MPI_COMM_WORLD\n{}\nMPI_ERRORS_ARE_FATAL (processes in this communicator will now abort,\n",
                  where, rank, what));
}

TEST_CASE("launchers: MPI_Abort on any communicator is an error of the world's rank") {
  const Report report =
      diagnose_files({{"job.log", std::string(kSweeps) + "the tide table ends early\n"
                                                         "Abort(3) on node 5 (rank 1 in comm 496): application called "
                                                         "MPI_Abort(comm=0x84000001, 3) - process 1\n"}});
  CHECK(answer(report) == "rank 5: app.exception");
  CHECK(has_in_evidence(report, "tide table"));
}

TEST_CASE("launchers: a grid that doesn't fit the world is the job's fault, whichever rank says so") {
  CHECK(ending_of_log("Abort(6045) on node 3 (rank 3 in comm 0): Fatal error in PMPI_Cart_create: Invalid argument, "
                      "error stack:\n") == "job: app.config");
}

TEST_CASE("launchers: an abort that more processes made is the job's") {
  CHECK(ending_of_log(kAbortOnRank2) == "rank 2: app.exception");
  CHECK(ending_of_log(std::string(kAbortOnRank2) +
                      "[n1:40] 7 more processes have sent help message help-mpi-api.txt / mpi-abort\n") ==
        "job: app.exception");
  CHECK(ending_of_log(repeated("FATAL: the deck has no grid\n", 8) + kAbortOnRank2) == "job: app.exception");
}

TEST_CASE("launchers: a fatal line counts however long the backtrace after it") {
  const Report report =
      diagnose_files({{"job.log", std::string(kSweeps) + "FATAL from rank 2: depth is negative\n" +
                                      repeated("solver  00000000004A  Unknown  Unknown\n", 400) + kAbortOnRank2 +
                                      repeated("forrtl: error (78): process killed (SIGTERM)\n", 3)}});
  CHECK(answer(report) == "rank 2: app.exception");
  CHECK(has_in_evidence(report, "depth is negative"));
}

TEST_CASE("launchers: a bad argument is the caller's fault, and a closed socket isn't") {
  const std::string closed = mpi_error("Socket closed", 0, "Unknown error");
  CHECK(ending_of_log(mpi_error("MPI_Send", 3, "MPI_ERR_COUNT: invalid count argument") + closed) ==
        "rank 3 on n2: app.exception");
  CHECK(ending_of_log(mpi_error("Socket closed", 3, "Unknown error") +
                      "prterun has exited due to process rank 3 with PID 811 on node n2 calling\n") == "undetermined");
}

TEST_CASE("launchers: Hydra's reports") {
  CHECK(ending_of_log(kSweeps + bad_termination(11)) == "rank on n2: app.crash");
  CHECK(ending_of_log(kSweeps + bad_termination(9)) == "rank on n2: host.killed");
  CHECK(ending_of_log("[mpiexec@n1] Sending Ctrl-C to processes as requested\n" + bad_termination(2)) ==
        "job: scheduler.cancelled");
  CHECK(ending_of_log(std::string(kSweeps) + "[mpiexec@n1] control_cb (cb.c:1): assert (!closed) failed\n") ==
        "undetermined");
  CHECK(ending_of_log("[mpiexec@n1] match_arg (args.c:1): unrecognized argument pin\n") == "job: app.config");
}

TEST_CASE("launchers: a report between the rows of a program that logs in CSV is read") {
  CHECK(ending_of_log("rank, time, msg\n0, 4.5, read the mesh\n1, 4.6, read the mesh\n\n" + bad_termination(11)) ==
        "rank on n2: app.crash");
}

TEST_CASE("launchers: each traceback that Hydra announces is a death") {
  const std::string raised =
      "Traceback (most recent call last):\n  File \"main.py\", line 4, in fit\n    go()\nKeyError: 'lr'\n";
  CHECK(ending_of_log(identity_line(0, 0, "n1") + identity_line(1, 1, "n1") +
                      repeated("Error executing job with overrides: []\n", 2) +
                      repeated(raised + "\nSet HYDRA_FULL_ERROR=1.\n", 2)) == "job: app.exception");
}

TEST_CASE("launchers: a time limit that follows a lost peer is not sure") {
  const std::string limit =
      "slurmstepd: error: *** JOB 71 ON n1 CANCELLED AT 2026-02-03T14:00:00 DUE TO TIME LIMIT ***\n";
  const std::string start = identity_line(0, 0, "n1") + step_lines(1, 3);
  CHECK(diagnose_files({{"job.log", start + limit}}).verdict.confidence == Confidence::high);
  CHECK(diagnose_files(
            {{"job.log",
              start + "n1:40:41 [0] net_ib.cc:1 NCCL WARN NET/IB : Got completion with error 12, opcode 1\n" + limit}})
            .verdict.confidence != Confidence::high);
}

TEST_CASE("launchers: the SIGTERM that clears up after a death is no cause") {
  CHECK(ending_of_log(std::string(kSweeps) + "n2: rank 3 died from signal 11\nn1: rank 0 died from signal 15\n") ==
        "rank 3 on n2: app.crash");
}

TEST_CASE("launchers: a last line that says what could not be done is no healthy end") {
  CHECK(ending_of_log("reading the deck\nsolver: unable to parse the deck\n") == "job: app.exception");
  CHECK(ending_of_log(std::string(kSweeps) + "plot: unable to open a display\n") == "none");
}

TEST_CASE("launchers: Ray's controller is no rank, and a worker's SIGTERM after the finish no failure") {
  const auto raised_in = [](std::string_view actor) {
    return ending_of_log(
        fmt::format("ray.exceptions.RayTaskError(KeyError): ray::{}.run() (pid=811, ip=10.0.0.2, actor_id=0a)\n  File "
                    "\"main.py\", line 4, in run\n    go()\nKeyError: 'lr'\n",
                    actor));
  };
  CHECK(ending_of_log(repeated("loading the shards\n", 50) +
                      "\x1b[36mray::Learner.run()\x1b[39m (pid=811, ip=10.0.0.2, actor_id=0a)\n  File \"main.py\", "
                      "line 4, in run\n    go()\nKeyError: 'lr'\n") == "rank on 10.0.0.2: app.exception");
  CHECK(raised_in("TaskRunner") == "job: app.exception");
  CHECK(raised_in("Learner") == "rank on 10.0.0.2: app.exception");
  const std::string died =
      "(raylet) A worker died. Worker IP address: 10.0.0.2 Worker port: 9 Worker PID: 811 Worker exit type: "
      "SYSTEM_ERROR Exit code: 1. The process receives a SIGTERM.\n";
  CHECK(ending_of_log(kSweeps + died) == "rank on 10.0.0.2: host.killed");
  CHECK(ending_of_log(std::string(kSweeps) + "Final validation metrics: None\n" + died) == "none");
}

TEST_CASE("launchers: a new Ray begins a new run") {
  const std::string start = "INFO worker.py:1 -- Started a local Ray instance.\n";
  CHECK(ending_of_log(start + traceback("ImportError: no optimizer", "load") + start +
                      traceback("KeyError: 'lr'", "fit")) == "job: app.exception");
}

TEST_CASE("launchers: JAX processes that never all register") {
  const std::string log = "RPC: /xla.coordination.CoordinationService/RegisterTask\n";
  CHECK(ending_of({{"a.log", log}, {"b.log", log}}) == "job: network.bootstrap");
}

TEST_CASE("launchers: Paddle's files hold every run, and those of a larger one stay") {
  const auto start = [](int rank, int size) {
    return fmt::format("init nccl context nranks: {1} local rank: {0} gpu id: {0} ring id: 0\n", rank, size);
  };
  const std::string old_error = traceback("ImportError: no optimizer", "load");
  Files files{{"workerlog.0", start(0, 3) + old_error + start(0, 2)},
              {"workerlog.1", start(1, 3) + start(1, 2) + traceback("KeyError: 'lr'", "fit")},
              {"workerlog.2", start(2, 3) + old_error}};
  CHECK(ending_of(files) == "rank 1: app.exception");
  files["workerlog.1"] += "FatalError: `Segmentation fault` is detected by the operating system.\n";
  CHECK(ending_of(files) == "rank 1: app.exception");
}

TEST_CASE("launchers: an earlier job's cancellation hides nothing of the next job") {
  CHECK(diagnose_files(
            {{"job.err",
              "slurmstepd: error: *** JOB 70 ON n1 CANCELLED AT 2026-02-03T10:00:00 ***\n" +
                  traceback("MemoryError", "load") +
                  "slurmstepd: error: *** JOB 71 ON n1 CANCELLED AT 2026-02-03T14:00:00 DUE TO TIME LIMIT ***\n"}})
            .verdict.cause == "host.oom");
}

TEST_CASE("launchers: mp.spawn's parent reports a worker's signal by raising") {
  CHECK(
      ending_of_log(std::string(kSweeps) +
                    "Traceback (most recent call last):\n  File \"/srv/go.py\", line 9, in <module>\n"
                    "torch.multiprocessing.spawn.ProcessExitedException: process 2 terminated with signal SIGBUS\n") ==
      "rank 2: app.crash");
}

TEST_CASE("launchers: a rank that crashed is no early exit because an old mpirun only missed its MPI_Finalize") {
  const std::string report = "mpirun has exited due to process rank 3 with PID 811 on\nnode n2 exiting improperly.\n";
  CHECK(ending_of_log(report) == "rank 3 on n2: app.exit");
  CHECK(ending_of_log("tide:811 terminated with signal 11 at PC=40 SP=7f.  Backtrace:\n" + report) ==
        "rank 3 on n2: app.crash");
}

TEST_CASE("launchers: a process that Hydra saw killed is one rank even where no host is named") {
  const Report report =
      diagnose_files({{"job.log", std::string(kSweeps) +
                                      "=   BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES\n=   EXIT CODE: 9\n"}});
  CHECK(report.verdict.scope == Scope::rank);
  CHECK(report.verdict.cause == "host.killed");
}

TEST_CASE("launchers: summaries that launchers print side by side begin no attempt") {
  const auto summary = [](int pid, std::string_view time) {
    return fmt::format(
        "Root Cause (first observed failure):\n[0]:\n  time      : 2026-03-11_{}\n  host      : n1\n"
        "  rank      : 0 (local_rank: 0)\n  exitcode  : 1 (pid: {})\n  error_file: <N/A>\n"
        "  traceback : To enable traceback see: https://pytorch.org/docs/stable/elastic/errors.html\n",
        time, pid);
  };
  CHECK(diagnose_files({{"job.log", summary(70, "02:00:05") + summary(71, "02:00:05")}}).attempts == 1);
  CHECK(diagnose_files({{"job.log", summary(70, "02:00:05") + summary(91, "02:03:40")}}).attempts == 2);
}

TEST_CASE("launchers: a truncated message is told by the rank that received it and is never sure") {
  const Report report =
      diagnose_files({{"job.log", std::string(kSweeps) +
                                      "Traceback (most recent call last):\n  File \"/srv/go.py\", line 9, in <module>\n"
                                      "mpi4py.MPI.Exception: MPI_ERR_TRUNCATE: message truncated\n" +
                                      kAbortOnRank2 + mpi_error("Socket closed", 0, "Unknown error")}});
  CHECK(answer(report) == "rank 2: collective.mismatch");
  CHECK(report.verdict.confidence != Confidence::high);
}

TEST_CASE("launchers: a TensorFlow graph's error is what follows the stack of its node") {
  CHECK(ending_of_log("Traceback (most recent call last):\n  File \"/srv/go.py\", line 9, in <module>\n"
                      "tensorflow.python.framework.errors_impl.UnknownError: Graph execution error:\n\n" +
                      repeated("    File \"/srv/go.py\", line 9, in step\n", 40) +
                      "Horovod has been shut down. This was caused by an exception on one of the ranks\n") ==
        "undetermined");
}

TEST_CASE("launchers: an exception that a job has caught and survived before is no failure at its end") {
  const std::string caught =
      "Traceback (most recent call last):\n  File \"/srv/go.py\", line 9, in upload\n"
      "urllib.error.URLError: <urlopen error [Errno 111] Connection refused>\n";
  const std::string more = "iter 4 residual 0.1\niter 5 residual 0.1\niter 6 residual 0.1\n";
  CHECK(ending_of_log(kSweeps + caught + more + caught) == "none");
  CHECK(ending_of_log(kSweeps + more + caught) != "none");
  CHECK(ending_of_log("epoch 1 loss 3.1\n" + caught + "epoch 2 loss 2.2\nepoch 3 loss 1.9\n" + caught) == "none");
}

}  // namespace
}  // namespace mosaic::test
