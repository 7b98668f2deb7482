// What NCCL, PyTorch and the other libraries of a rank print or dump, in the forms that their sources give.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "support/catch.h"
#include "support/flight_dump.h"
#include "support/waiting_job.h"

namespace mosaic::test {
namespace {

// The others fail in the way that `message` says, and rank 2 is silent.
Files all_but_rank_2_raise(std::string_view message) {
  return waiting_job(
      {}, {{rank_log(0), traceback(message)}, {rank_log(1), traceback(message)}, {rank_log(3), traceback(message)}});
}

TEST_CASE("upstream: the rank that NCCL puts in brackets is a communicator's") {
  std::string log;
  for (int rank = 0; rank < 4; ++rank) {
    for (const int size : {4, 2})
      log += fmt::format(
          "n{0}:70{1}:70{1} [{2}] NCCL INFO [Rank {3}] ncclCommInitRankConfig comm 0x5{4} rank {3} nranks {4} cudaDev "
          "{2} nvmlDev {2} busId 1{2}000 commId 0x{4}1 - Init START\n",
          rank / 2, rank, rank % 2, rank % size, size);
  }
  log +=
      "n1:702:711 [0] enqueue.cc:1700 (ncclLaunchKernel) NCCL WARN Cuda failure 'uncorrectable ECC error "
      "encountered'\n";
  CHECK(verdict_on({{"train.log", log}}) == "rank 2 on n1: gpu.ecc");
}

TEST_CASE("upstream: a CUDA error that NCCL ignores is no failure") {
  CHECK(verdict_on(waiting_job(
            {}, {{rank_log(1),
                  "node-0:71:71 [1] NCCL INFO init.cc:174 (commFree) Cuda failure 'invalid argument'\n"}})) == "none");
}

TEST_CASE("upstream: a completion with a local status is the printer's fault") {
  const auto completed_with = [](std::string_view status) {
    return diagnose_files(waiting_job(
        {0, 1, 2},
        {{rank_log(3),
          fmt::format("NET/IB: Got completion from peer node-0<5002> with status={} opcode=0 vendor_err=81\n",
                      status)}}));
  };
  CHECK(answer(completed_with("IBV_WC_LOC_PROT_ERR(4)")) == blamed(3, "network.transport"));
  CHECK(answer(completed_with("4")) == blamed(3, "network.transport"));
  CHECK(completed_with("IBV_WC_RETRY_EXC_ERR(12)").verdict.ranks != Ranks{3});
}

TEST_CASE("upstream: the libraries' timeouts are waits") {
  const std::string message = GENERATE(
      "RuntimeError: NCCL timeout when waiting for nonblocking call to become successful.",
      "RuntimeError: [1] is setting up NCCL communicators and retrieving ncclUniqueId from roots via TCPStore by key "
      "'0'",
      "RuntimeError: DeepEP error: CPU recv timeout", "RuntimeError: ACL stream synchronize failed, error code:507048");
  CAPTURE(message);
  CHECK(diagnose_files(all_but_rank_2_raise(message)).verdict.ranks == Ranks{2});
}

TEST_CASE("upstream: the launch failure after DeepEP's timeout is its trap") {
  Files extra;
  for (const int rank : {0, 1, 3})
    extra[rank_log(rank)] = fmt::format("DeepEP timeout check failed: rank = {}, thread = 0, value = 1024)\n{}",
                                        rank % 2, launch_failure());
  CHECK(verdict_on(waiting_job({}, extra)) == blamed(2, "collective.hang"));
}

TEST_CASE("upstream: a library's own fault names its rank and its cause") {
  const auto [words, cause] = GENERATE(table<std::string, std::string>({
      {"libfabric:71:1741659003::cxi:core:cxip_ux_onload_cb():2657<warn> LE resources not recovered during flow "
       "control.\nFatal Python error: Aborted\n",
       "network.transport"},
      {traceback("RuntimeError: NPU out of memory. Tried to allocate 2.00 GiB (NPU 1; 60.97 GiB total capacity)"),
       "cuda.oom"},
      {traceback("RuntimeError: ACL stream synchronize failed, error code:507035"), "cuda.illegal_access"},
      {"NanCheck.cu:52: check: block: [3,0,0], thread: [9,0,0] Assertion `!isnan(data[i])` failed.\n", "app.nan"},
  }));
  CHECK(verdict_on(waiting_job({0, 1, 2}, {{rank_log(3), words}})) == blamed(3, cause));
}

TEST_CASE("upstream: a dump of only the active calls keeps those of finished batches") {
  const auto with_batch_of_rank_2 = [](bool finished) {
    Files files;
    for (int rank = 0; rank < 4; ++rank) {
      std::vector<RecordedCall> calls;
      for (const int batch : {1, 2}) {
        for (const char* call : {"send {}->{}", "recv {}<-{}"})
          calls.push_back(
              {.operation = fmt::format(fmt::runtime(call), rank, rank ^ 1), .sequence = batch, .completed = false});
        const bool over = finished || rank != 2 || batch == 1;
        calls.push_back({.operation = "coalesced", .sequence = 0, .completed = over, .omitted = over});
      }
      if (rank < 2 || rank == (finished ? 3 : -1)) calls.push_back({.sequence = 1, .completed = false});
      files[fmt::format("trace_{}", rank)] =
          flight_dump({{.name = "0", .description = "default_pg", .members = {0, 1, 2, 3}}}, calls, DumpFormat::pickle);
    }
    return verdict_on(files);
  };
  CHECK(with_batch_of_rank_2(true) == "rank 2: collective.hang");
  CHECK(with_batch_of_rank_2(false) == "rank 3: collective.hang");
}

TEST_CASE("upstream: a call that was retired and never completed has timed out") {
  Files files;
  for (int rank = 0; rank < 4; ++rank) {
    std::vector<RecordedCall> calls{{.sequence = 1}};
    if (rank != 2) calls.push_back({.sequence = 2, .completed = false, .timed_out = true});
    files[fmt::format("trace_{}", rank)] =
        flight_dump({{.name = "0", .description = "default_pg", .members = {0, 1, 2, 3}}}, calls, DumpFormat::pickle);
  }
  CHECK(verdict_on(files) == "rank 2: collective.hang");
}

TEST_CASE("upstream: the calls of a batch are over when the batch is") {
  Files files;
  for (int rank = 0; rank < 4; ++rank) {
    std::vector<RecordedCall> calls{
        {.sequence = 1},
        {.operation = fmt::format("send {}->{}", rank, rank ^ 1), .sequence = 1, .completed = false},
        {.operation = "coalesced", .sequence = 1}};
    if (rank != 2) calls.push_back({.sequence = 2, .completed = false});
    files[fmt::format("trace_{}", rank)] =
        flight_dump({{.name = "0", .description = "default_pg", .members = {0, 1, 2, 3}}}, calls, DumpFormat::pickle);
  }
  CHECK(verdict_on(files) == "rank 2: collective.hang");
}

TEST_CASE("upstream: a RAS report in JSON") {
  const auto with_report = [](int count_of_rank_2, std::string_view missing) {
    Files extra;
    std::vector<std::string> ranks;
    for (int rank = 0; rank < 4; ++rank) {
      extra[rank_log(rank)] = fmt::format("node-{0}:70{1}:70{1} [{2}] NCCL INFO Bootstrap: Using eth0:10.0.0.{0}<0>\n",
                                          rank / 2, rank, rank % 2);
      ranks.push_back(
          fmt::format(R"({{"rank":{0},"host":"10.0.0.{1}","pid":70{0},"collective_counts":{{"AllReduce":{2}}}}})", rank,
                      rank / 2, rank == 2 ? count_of_rank_2 : 5));
    }
    extra["ras.json"] = fmt::format(
        R"({{"communicators_count":1,"communicators":[{{"hash":"0x6f","ranks":[{}],"missing_ranks":[{}]}}]}})",
        fmt::join(ranks, ","), missing);
    return verdict_on(waiting_job({0}, extra));
  };
  CHECK(with_report(4, "") == blamed(2, "collective.hang"));
  CHECK(with_report(5, R"({"rank":1,"host":"10.0.0.0","pid":701,"status":{"unresponsive":true}})") ==
        blamed(1, "collective.hang"));
  CHECK(with_report(5, "") == "undetermined");
}

}  // namespace
}  // namespace mosaic::test
