// Who was waited for, from each source that the logs can hold. The jobs have four ranks, two on each host.
#include <fmt/core.h>

#include "report/render/render.h"
#include "support/catch.h"
#include "support/diagnose.h"
#include "support/log_text.h"

namespace mosaic::test {
namespace {

std::string log_of(int rank) { return fmt::format("rank-{}.log", rank); }
std::string nccl(int rank) { return fmt::format("node{0}:{1}:{1} [{2}] NCCL INFO ", rank / 2, 7000 + rank, rank % 2); }

// Steps come every ten seconds from 02:00.
std::string step(int number, int late = 0) {
  const int time = (number * 10) + late;
  return fmt::format("2025-03-11 02:{:02}:{:02},000 INFO {}", time / 60, time % 60, step_lines(number, number));
}

std::string steps(int first, int last) {
  std::string text;
  for (int number = first; number <= last; ++number) text += step(number);
  return text;
}

// Every rank has made step 12, at 02:02.
Files running(int world = 4) {
  Files files;
  for (int rank = 0; rank < world; ++rank) {
    files[log_of(rank)] = fmt::format(
        "{0}Bootstrap : Using ib0:10.0.0.{1}<0>\n{0}comm 0x55d1 rank {2} nranks {3} cudaDev {4} busId {5}000 - Init "
        "COMPLETE\n{6}",
        nccl(rank), 10 + (rank / 2), rank, world, rank % 2, 19 + (rank % 2), steps(1, 12));
  }
  return files;
}

Files timed_out_without(int absent, Files files = running()) {
  for (int rank = 0; rank < 4; ++rank) files[log_of(rank)] += rank == absent ? "" : timed_out(rank);
  return files;
}

Files at_time_limit(Files files, const std::string& time = "03:45:00") {
  files["slurm-77.out"] =
      "slurmstepd: error: *** JOB 77 ON node0 CANCELLED AT 2025-03-11T" + time + " DUE TO TIME LIMIT ***\n";
  return files;
}

std::string ras_report(const std::string& findings) {
  return R"(NCCL version 2.26.2 compiled with CUDA 12.2

Job summary
===========

  Nodes  Processes         GPUs  Processes     GPUs
(total)   per node  per process    (total)  (total)
      2          2            1          4        4

Errors
======

)" + findings;
}

std::string ras_counts(int most, int of_rank_3) {
  return ras_report(fmt::format(R"(Warnings
========

#0-0 (671f70cb90575012) MISMATCH
  Communicator ranks have different AllReduce operation counts
  3 ranks have launched up to operation {}
  Rank 3 has launched up to operation {} -- GPU 1 managed by process 7003 on node 10.0.0.11
)",
                                most, of_rank_3));
}

std::string py_spy(int rank, const std::string& frame) {
  return fmt::format(R"(Process {0}: python train.py
Python v3.11.9 (/opt/conda/bin/python3.11)

Thread {0} (idle): "MainThread"
    {1}
    train (train.py:77)
Thread {2} (idle): "QueueFeederThread"
    wait (threading.py:320)
    _feed (multiprocessing/queues.py:231)

)",
                     7000 + rank, frame, 8000 + rank);
}

// The main thread comes last.
std::string faulthandler(const std::string& file, const std::string& function) {
  return fmt::format(R"(Timeout (0:05:00)!
Thread 0x00007fa4c1ffb640 (most recent call first):
  File "/opt/conda/lib/python3.11/queue.py", line 180 in get
  File "/opt/conda/lib/python3.11/site-packages/torch/utils/data/_utils/pin_memory.py", line 54 in _pin_memory_loop
  File "/opt/conda/lib/python3.11/threading.py", line 1002 in _bootstrap

Thread 0x00007fa50fd73500 (most recent call first):
  File "/opt/conda/lib/python3.11/site-packages/{}", line 701 in {}
  File "/srv/train.py", line 77 in train
  File "/srv/train.py", line 126 in <module>
)",
                     file, function);
}

std::string retries_exceeded(int rank, int peer_host) {
  return fmt::format(
      "node{0}:{1}:{2} [{3}] transport/net_ib.cc:1909 NCCL WARN NET/IB : Got completion from peer "
      "10.0.0.{4}<55043> with status=12 opcode=0 len=0 vendor err 129 (Recv)\n",
      rank / 2, 7000 + rank, 7100 + rank, rank % 2, 10 + peer_host);
}

std::string leads(const Report& report) {
  std::string text;
  for (const Suspect& lead : report.leads)
    text += fmt::format("{}: {}\n", lead.ranks.at(0), lead.evidence.value().text);
  return text;
}

}  // namespace

TEST_CASE("hangs: the one rank that did not time out") {
  CHECK(answer(diagnose_files(timed_out_without(2))) == "rank 2 on node1: collective.hang");
}

TEST_CASE("hangs: a rank whose log is missing is not surely silent") {
  Files files = timed_out_without(2);
  files.erase(log_of(2));
  const Report report = diagnose_files(files);
  CHECK_FALSE((report.verdict.scope == Scope::rank && report.verdict.confidence == Confidence::high));
  CHECK_THAT(render_json(report), has("No output of rank 2"));
}

TEST_CASE("hangs: where every rank timed out in one call none is blamed") {
  CHECK(answer(diagnose_files(timed_out_without(-1))) == "job: collective.stall");
}

TEST_CASE("hangs: a mismatch in the watchdogs' lines shows both calls") {
  const auto [usual, odd] = GENERATE(table<std::string, std::string>(
      {{"ALLREDUCE", "BROADCAST"}, {"NumelIn=1024, NumelOut=1024", "NumelIn=1000, NumelOut=1000"}}));
  Files files = timed_out_without(-1);
  files[log_of(1)].replace(files[log_of(1)].find(usual), usual.size(), odd);
  const Report report = diagnose_files(files);
  REQUIRE(answer(report) == "rank 1 on node0: collective.mismatch");
  CHECK_THAT(report.verdict.evidence.at(0).text, has(odd));
  CHECK_THAT(report.verdict.evidence.at(1).text, has(usual));
}

TEST_CASE("hangs: of two quiet ranks the one whose last step is behind") {
  Files files = running();
  for (const int rank : {0, 1, 2}) files[log_of(rank)] += step(13);
  for (const int rank : {0, 1}) files[log_of(rank)] += timed_out(rank);
  CHECK(answer(diagnose_files(files)) == "rank 3 on node1: collective.hang");
}

TEST_CASE("hangs: of two quiet ranks the one that NCCL counted fewer collectives for") {
  Files files = running();
  for (int rank = 0; rank < 4; ++rank) {
    // The count is hexadecimal, and the last one is 10.
    for (int count = 13; count <= (rank == 2 ? 15 : 16); ++count) {
      files[log_of(rank)] += fmt::format(
          "{}AllReduce: opCount {:x} sendbuff 0x7f10 recvbuff 0x7f10 count 1024 datatype 7 op 0 root 0 "
          "comm 0x55d1 [nranks=4] stream 0x55d2\n",
          nccl(rank), count);
    }
  }
  for (const int rank : {0, 1}) files[log_of(rank)] += timed_out(rank);
  const Report report = diagnose_files(files);
  CHECK(answer(report) == "rank 2 on node1: collective.hang");
  CHECK_THAT(render_json(report), has("opCount f "));
}

TEST_CASE("hangs: a rank that still made steps while the others waited was slow") {
  Files files = timed_out_without(1);
  files[log_of(1)] += step(13, 500);
  CHECK(answer(diagnose_files(files)) == "rank 1 on node0: collective.straggler");
}

TEST_CASE("hangs: a checkpoint that one rank began and never finished") {
  Files files = running();
  for (int rank = 0; rank < 4; ++rank) {
    files[log_of(rank)] += "2025-03-11 02:02:01,000 INFO Saving checkpoint to /ckpt/step_12\n";
    if (rank != 3) files[log_of(rank)] += "2025-03-11 02:02:04,000 INFO Saved checkpoint to /ckpt/step_12\n";
  }
  CHECK(answer(diagnose_files(timed_out_without(3, files))) == "rank 3 on node1: storage.checkpoint");
}

TEST_CASE("hangs: one that ran into the time limit is reported as the hang") {
  CHECK(answer(diagnose_files(at_time_limit(timed_out_without(2)))) == "rank 2 on node1: collective.hang");

  Files no_timeouts = running();
  for (const int rank : {0, 1, 3}) no_timeouts[log_of(rank)] += step(13);
  CHECK(answer(diagnose_files(at_time_limit(no_timeouts))) == "rank 2 on node1: collective.hang");
  // The same steps, but the limit came before the next was due.
  CHECK(answer(diagnose_files(at_time_limit(no_timeouts, "02:02:11"))) == "job: scheduler.time_limit");
}

TEST_CASE("hangs: a standstill that could be a time zone leaves the time limit in doubt") {
  Files files = running();
  for (const int rank : {0, 1, 3}) files[log_of(rank)] += step(13);
  CHECK(answer_and_confidence(diagnose_files(at_time_limit(files, "04:00:00"))) != "job: scheduler.time_limit (high)");
}

TEST_CASE("hangs: InfiniBand retries blame the host that they name") {
  Files files = running(6);
  files[log_of(0)] += retries_exceeded(0, 1);
  files[log_of(5)] += retries_exceeded(5, 1);
  files[log_of(2)] += retries_exceeded(2, 0);
  CHECK(answer(diagnose_files(files)) == "host 2,3 on node1: network.transport");
}

TEST_CASE("ras: counts that differ but move are healthy") {
  Files files = running();
  files["ras-1.txt"] = ras_counts(900, 899);
  CHECK(answer(diagnose_files(files)) == "none");
  files["ras-2.txt"] = ras_counts(1400, 1399);
  CHECK(answer(diagnose_files(files)) == "none");
}

TEST_CASE("ras: two equal reports name the laggard") {
  Files files = running();
  files["ras-1.txt"] = files["ras-2.txt"] = ras_counts(900, 899);
  const Report report = diagnose_files(files);
  REQUIRE(answer(report) == "rank 3 on node1: collective.hang");
  CHECK_THAT(report.verdict.evidence.at(0).text, has("process 7003 on node 10.0.0.11"));
}

TEST_CASE("ras: a listed rank that is ahead is no laggard") {
  Files files = running();
  files["ras-1.txt"] = files["ras-2.txt"] = ras_counts(900, 901);
  CHECK(diagnose_files(files).verdict.ranks != std::vector{3});
}

TEST_CASE("ras: a process that does not answer") {
  Files files = running();
  files["ras.txt"] = ras_report(R"(INCOMPLETE
  Missing communicator data from 1 job process
  Process 7002 on node 10.0.0.11 managing GPU 0

#0-0 (671f70cb90575012) INCOMPLETE
  Missing communicator data from 1 rank
  Rank 2 -- GPU 0 managed by process 7002 on node 10.0.0.11
)");
  CHECK(answer(diagnose_files(files)) == "rank 2 on node1: collective.hang");
}

TEST_CASE("stacks: py-spy's odd one out and what it is doing") {
  const auto [frame, cause] = GENERATE(table<std::string, std::string>({
      {"_next_data (torch/utils/data/dataloader.py:1448)", "data.hang"},
      {"_save (torch/serialization.py:886)", "storage.checkpoint"},
      {"acquire (filelock/_api.py:344)", "collective.hang"},
  }));
  Files files = running();
  for (int rank = 0; rank < 4; ++rank)
    files[fmt::format("node{}/py-spy.txt", rank / 2)] +=
        py_spy(rank, rank == 1 ? frame : "synchronize (torch/cuda/__init__.py:954)");
  const Report report = diagnose_files(files);
  CHECK(answer(report) == "rank 1 on node0: " + cause);
  CHECK_THAT(render_json(report), has(frame));
}

TEST_CASE("stacks: faulthandler's main threads are compared and no others") {
  Files files = running();
  for (int rank = 0; rank < 4; ++rank) {
    files[log_of(rank)] += rank == 2 ? faulthandler("torch/utils/data/dataloader.py", "__next__")
                                     : faulthandler("torch/autograd/graph.py", "_engine_run_backward");
  }
  CHECK(answer(diagnose_files(files)) == "rank 2 on node1: data.hang");
}

TEST_CASE("leads: what one rank alone printed last unless a healthy run prints it too") {
  Files files = running();
  for (int rank = 0; rank < 4; ++rank) files[log_of(rank)] += fmt::format("cache holds {} shards\n", 40 + rank);
  files[log_of(2)] += "rotating lease 17 of the shard cache\nlease keeper gave no answer\n";
  files = timed_out_without(2, files);
  CHECK(leads(diagnose_files(files)) == "2: lease keeper gave no answer\n2: rotating lease 17 of the shard cache\n");

  Files healthy = running();
  healthy[log_of(1)] += "rotating lease 4 of the shard cache\n" + steps(13, 20);
  const Folder baseline(healthy);
  CHECK(leads(diagnose_files(files, {.baseline = {baseline.path()}})) == "2: lease keeper gave no answer\n");
}

TEST_CASE("leads: a caught error that a healthy run prints too is no fault") {
  const std::string noise =
      "Traceback (most recent call last):\n  File \"/srv/train.py\", line 40, in flush_metrics\n"
      "    tracker.flush()\nConnectionError: the tracker did not answer\n";
  Files files = running();
  files[log_of(1)] += noise;
  Files healthy = running();
  healthy[log_of(3)] += noise + steps(13, 20);
  const Folder baseline(healthy);
  CHECK(diagnose_files(files).verdict.ranks == std::vector{1});
  CHECK(answer(diagnose_files(files, {.baseline = {baseline.path()}})) == "none");
}

}  // namespace mosaic::test
