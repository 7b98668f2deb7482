// When a verdict that no line states outright is sure, each beside the nearest input in which it is not.
#include <fmt/core.h>

#include "support/catch.h"
#include "support/diagnose.h"
#include "support/log_text.h"

namespace mosaic::test {
namespace {

std::string certainty_of(const Files& files) { return answer_and_confidence(diagnose_files(files)); }
std::string certainty_of_log(const std::string& log) { return certainty_of({{"job.log", log}}); }

std::string started(int rank, int ranks, int on_each_host = 4) {
  return fmt::format(
      "n{0}:{1}:{1} [{2}] NCCL INFO comm 0x55d1 rank {3} nranks {4} cudaDev {2} busId {5}000 - Init COMPLETE\n",
      rank / on_each_host, 7000 + rank, rank % on_each_host, rank, ranks, 19 + (rank % on_each_host));
}

std::string all_started(int ranks) {
  std::string log;
  for (int rank = 0; rank < ranks; ++rank) log += started(rank, ranks);
  return log;
}

std::string launcher(std::string_view line) {
  return fmt::format("W0311 02:13:06.100000 6900 torch/distributed/elastic/multiprocessing/api.py:897] {}\n", line);
}

std::string abort_on(int rank) {
  return fmt::format(
      "the tide table ends early\nMPI_ABORT was invoked on rank {} in communicator MPI_COMM_WORLD\nwith errorcode 1.\n",
      rank);
}

TEST_CASE("confidence: MPI_Abort vouches for an error in unknown words, but rank 0 may speak for all") {
  CHECK(certainty_of_log(abort_on(2)) == "rank 2: app.exception (high)");
  CHECK(certainty_of_log(abort_on(0)) == "rank 0: app.exception (medium)");
}

TEST_CASE("confidence: the one rank with no timeout may have been ended just before it") {
  CHECK(certainty_of_log(all_started(4) + timed_out(1) + timed_out(2) + timed_out(3) +
                         launcher("Sending process 7000 closing signal SIGTERM"))
            .ends_with("collective.hang (medium)"));
}

TEST_CASE("confidence: a stall is sure where every watchdog names the same call") {
  CHECK(certainty_of_log(all_started(2) + timed_out(0) + timed_out(1)) == "job: collective.stall (high)");
  const std::string in_some_call = traceback("RuntimeError: Timed out waiting 30000ms for recv operation to complete");
  CHECK(certainty_of_log(prefixed("[rank0]: ", in_some_call) + prefixed("[rank1]: ", in_some_call)) ==
        "job: collective.stall (medium)");
}

TEST_CASE("confidence: a fault of all of one host's ranks is the host's for sure once the others waited for them") {
  Files files;
  for (int rank = 0; rank < 6; ++rank) files[fmt::format("rank-{}.log", rank)] = started(rank, 6, 2);
  for (const char* name : {"rank-2.log", "rank-3.log"})
    files[name] += traceback("OSError: [Errno 28] No space left on device");
  CHECK(certainty_of(files) == "host 2,3 on n1: storage.full (medium)");
  for (const int rank : {0, 1, 4, 5}) files[fmt::format("rank-{}.log", rank)] += timed_out(rank);
  CHECK(certainty_of(files) == "host 2,3 on n1: storage.full (high)");
}

TEST_CASE("confidence: NCCL's own line needs no launcher's word, but a bare traceback may be a sample") {
  const std::string error =
      "n0:7001:7101 [1] enqueue.cc:90 NCCL WARN Cuda failure 'uncorrectable ECC error encountered'\n";
  CHECK(certainty_of_log(all_started(2) + error).ends_with("gpu.ecc (high)"));
  const std::string failed = step_lines(1, 3) + traceback("KeyError: 'labels'");
  CHECK(certainty_of({{"workerlog.0", step_lines(1, 3)}, {"workerlog.1", failed}}) == "rank 1: app.exception (medium)");
}

}  // namespace
}  // namespace mosaic::test
