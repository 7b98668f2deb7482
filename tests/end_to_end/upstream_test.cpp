// What NCCL, the drivers, DCGM, Slurm and the queues print, in the forms that their sources give. Unless a test says
// otherwise, the job has ranks 0 and 1 on node-0, and 2 and 3 on node-1.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "base/text.h"
#include "support/catch.h"
#include "support/diagnose.h"
#include "support/flight_dump.h"
#include "support/generator.h"
#include "support/log_text.h"
#include "support/series.h"

namespace mosaic::test {
namespace {

using Ranks = std::vector<int>;

std::string rank_log(int rank) { return fmt::format("rank-{}.log", rank); }

// All make a step at 02:10:00, and those that wait time out ten minutes later.
Files waiting_job(const Ranks& waiting, const Files& extra = {}) {
  Files files = mapped_job();
  for (int rank = 0; rank < 4; ++rank)
    files[rank_log(rank)] += "2025-03-11 02:09:50,000 INFO step 59\n2025-03-11 02:10:00,000 INFO step 60\n";
  for (const auto& [name, text] : extra) files[name] += text;
  for (const int rank : waiting)
    files[rank_log(rank)] +=
        fmt::format("[rank{}]:[E311 02:20:05.018502228 ProcessGroupNCCL.cpp:616] {}", rank, watchdog_timeout(rank));
  return files;
}

std::string verdict_on(const Files& files) { return answer(diagnose_files(files)); }
std::string cause_of(const Files& files) { return diagnose_files(files).verdict.cause; }

std::string at_the_stall(std::string_view lines) { return prefixed("[Tue Mar 11 02:10:03 2025] ", lines); }
std::string xid_on(int rank, std::string_view text) {
  return at_the_stall(fmt::format("NVRM: Xid (PCI:0000:1{}:00): {}\n", rank % 2, text));
}
std::string launch_failure() { return traceback("RuntimeError: CUDA error: unspecified launch failure"); }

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

TEST_CASE("upstream: a host that lacks its IMEX channel") {
  Files files = mapped_job();
  for (const int rank : {2, 3})
    files[rank_log(rank)] += "MNNVL (cliqueSize 4) is available but not working on this system.\n" +
                             traceback("RuntimeError: NCCL error in: NCCLUtils.cpp:77, unhandled system error");
  for (const int rank : {0, 1}) files[rank_log(rank)] += watchdog_timeout(rank);
  CHECK(verdict_on(files) == "host 2,3 on node-1: gpu.unavailable");
}

TEST_CASE("upstream: a host whose IMEX daemon fails") {
  const auto logged = [](std::string_view level, std::string_view message) {
    return fmt::format("[Mar 11 2025 02:10:03] [{}] [tid 40] {}\n", level, message);
  };
  const std::string disconnected =
      logged("ERROR", "Node disconnect event detected for node 1 with address 10.0.0.1, attempting to reconnect");
  const auto [file, line, repair] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {"node-1/nvidia-imex.log",
       logged("ERROR", "No matching network interface found for any IP addresses in the node configuration file n.cfg"),
       "nodes_config.cfg"},
      {"node-1/syslog", "Mar 11 02:10:03 node-1 systemd[1]: nvidia-imex.service: Failed with result 'signal'.\n",
       "nvidia-imex runs"},
  }));
  const Files daemons{{file, line}, {"node-0/nvidia-imex.log", disconnected}};
  const Report report = diagnose_files(waiting_job({0, 1, 2, 3}, daemons));
  CHECK(answer(report) == "host 2,3 on node-1: gpu.unavailable");
  CHECK(report.retry.exclude_hosts == std::vector<std::string>{"node-1"});
  CHECK(contains(report.repair, repair));
  CHECK(verdict_on(waiting_job({}, {{"node-0/nvidia-imex.log", disconnected}})) == "none");
  CHECK(verdict_on(waiting_job({0, 1, 2, 3}, {{"node-0/nvidia-imex.log", disconnected}})) ==
        verdict_on(waiting_job({0, 1, 2, 3})));
}

TEST_CASE("upstream: CUDA's errors where IMEX doesn't work") {
  const auto [error, retry, next] = GENERATE(table<std::string, Retry, std::string>({
      {"RuntimeError: cuMemCreate failed: operation not permitted", Retry::no, "nvidia-caps-imex-channels"},
      {"RuntimeError: CUDA error in cuMemImportFromShareableHandle: invalid resource handle", Retry::as_is,
       "nvidia-imex-ctl"},
  }));
  const Report report = diagnose_files(waiting_job({0, 1, 2}, {{rank_log(3), traceback(error)}}));
  CHECK(answer(report) == blamed(3, "gpu.unavailable"));
  CHECK(report.retry.retry == retry);
  CHECK(contains(report.experiment, next));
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

TEST_CASE("upstream: a node that boots just before its job did not go down") {
  const auto booted_at = [](std::string_view time) {
    return fmt::format("[Tue Mar 11 {} 2025] Linux version 6.8.0-31-generic (buildd@builder)\n", time);
  };
  const auto on_node_1 = [&](std::string_view time) {
    return cause_of(waiting_job({0, 1}, {{"node-1/dmesg.txt", booted_at(time)}}));
  };
  CHECK(on_node_1("02:07:00") != "host.down");
  CHECK(on_node_1("02:13:00") == "host.down");

  // Only Slurm tells when this one began.
  const auto killed = [&](std::string_view time) {
    return cause_of({{"slurm-5.out", "0: step 1\n1: step 1\nsrun: error: node-1: task 1: Killed\n"},
                     {"node-1/dmesg.txt", booted_at(time)},
                     {"sacct.txt",
                      "JobID|NodeList|State|ExitCode|Start|End\n"
                      "5|node-[0-1]|FAILED|9:0|2025-03-11T02:09:00|2025-03-11T02:15:00\n"}});
  };
  CHECK(killed("02:07:00") == "host.killed");
  CHECK(killed("02:13:00") == "host.down");
}

TEST_CASE("upstream: Xids that report a fault at second hand") {
  const auto with_xids = [](const std::string& lines) {
    return verdict_on(waiting_job({0, 1, 2}, {{rank_log(3), launch_failure()}, {"node-1/dmesg.txt", lines}}));
  };
  const std::string torn_down = "45, Ch 00000004 caused by previous Xid 145";
  const std::string reset = "154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)";
  CHECK(with_xids(xid_on(3, torn_down) + xid_on(3, reset)) == blamed(3, "gpu.nvlink"));
  CHECK(with_xids(xid_on(3, reset)) == blamed(3, "gpu.driver"));
  CHECK(with_xids(xid_on(3, "48, DBE") + xid_on(3, reset)) == blamed(3, "gpu.ecc"));
  CHECK(with_xids(xid_on(2, "149, NETIR Fatal XC0 i0 Link 07") + xid_on(3, torn_down)) == blamed(2, "gpu.nvlink"));
  CHECK(with_xids(xid_on(2, torn_down) + xid_on(3, torn_down)) == "host 2,3 on node-1: gpu.nvlink");
  CHECK(with_xids(xid_on(3, "45, Ch 00000004")) == blamed(3, "cuda.illegal_access"));
  CHECK(with_xids(xid_on(3, "38, firmware")) == blamed(3, "cuda.illegal_access"));
}

TEST_CASE("upstream: a contained memory error keeps its host in, unless another Xid forbids that") {
  const auto with_xids = [](const std::string& lines) {
    const Report report = diagnose_files(waiting_job(
        {0, 1, 2}, {{rank_log(3), traceback("RuntimeError: CUDA error: uncorrectable ECC error encountered")},
                    {"node-1/dmesg.txt", lines}}));
    CHECK(answer(report) == blamed(3, "gpu.ecc"));
    return report;
  };
  const std::string contained = repeated(xid_on(3, "94, Contained: SM (0x1). RST: No, D-RST: No"), 4);
  const Report alone = with_xids(contained + xid_on(3, "45, Ch 00000004 caused by previous Xid 94"));
  CHECK(alone.retry.retry == Retry::as_is);
  CHECK(alone.retry.exclude_hosts.empty());
  CHECK(alone.experiment.starts_with("Rerun unchanged"));
  CHECK(contains(alone.repair, "next idle"));

  const std::string other = xid_on(
      3, GENERATE("48, DBE", "64, Row Remapper: failed", "95, Uncontained: FBHUB. RST: Yes", "119, Timeout waiting",
                  "154, GPU recovery action changed from 0x0 (None) to 0x4 (Drain and Reset)"));
  CAPTURE(other);
  for (const std::string& lines : {other + contained, contained + other}) {
    const Report report = with_xids(lines);
    CHECK(report.retry.exclude_hosts == std::vector<std::string>{"node-1"});
    CHECK_FALSE(contains(report.repair, "next idle"));
  }
}

TEST_CASE("upstream: faults of a whole host") {
  const auto with_lines = [](const Ranks& waiting, std::string_view lines) {
    return verdict_on(waiting_job(waiting, {{"node-1/dmesg.txt", at_the_stall(lines)}}));
  };
  CHECK(
      with_lines({0, 1, 2, 3},
                 "nvidia-nvswitch0: SXid (PCI:0000:d1:00.0): 10006, TSENSE OVERT Threshold reached. Shutting Down\n") ==
      "host 2,3 on node-1: gpu.nvlink");
  CHECK(with_lines({0, 1, 2, 3},
                   "DMAR: [DMA Write NO_PASID] Request device [10:00.0] fault addr 0xc000 [fault reason 0x05]\n"
                   "DMAR: [DMA Write NO_PASID] Request device [11:00.0] fault addr 0xd000 [fault reason 0x05]\n") ==
        "host 2,3 on node-1: gpu.pcie");
  CHECK(with_lines({0, 1, 2, 3},
                   "arm-smmu-v3 arm-smmu-v3.2.auto: event: F_TRANSLATION client: 0000:11:00.0 sid: 0x100\n") ==
        blamed(3, "gpu.pcie"));
  CHECK(with_lines({0, 1}, "run.scope: systemd-oomd killed 9 process(es) in this unit.\n") ==
        "host 2,3 on node-1: host.oom");
}

TEST_CASE("upstream: a job with no steps was running while its ranks waited") {
  Files files = mapped_job();
  for (int rank = 0; rank < 4; ++rank)
    files[rank_log(rank)] +=
        fmt::format("[rank{}]:[E311 02:20:02.018502228 ProcessGroupNCCL.cpp:616] {}", rank, watchdog_timeout(rank));
  files["node-1/dmesg.txt"] = at_the_stall("nvidia 0000:11:00.0: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x0021]\n");
  CHECK(verdict_on(files) == blamed(3, "gpu.pcie"));
}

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

TEST_CASE("upstream: an Xid's GPU is named though the job's lines name no host") {
  const Files files{{"node-1/train.log", prefixed("[rank0]: ", launch_failure())},
                    {"node-1/gpus.csv", mapped_job().at("node-1/gpus.csv")},
                    {"node-1/dmesg.txt", xid_on(3, "48, DBE")}};
  CHECK(diagnose_files(files).verdict.gpu_uuids == std::vector{gpu_uuid(3)});
}

TEST_CASE("upstream: Talos's kernel log") {
  CHECK(verdict_on(waiting_job({0, 1, 2}, {{"node-1/dmesg.txt",
                                            "10.3.0.5: kern: warning: [2025-03-11T02:10:03.29Z]: NVRM: Xid "
                                            "(PCI:0000:11:00): 120, GSP task exception\n"}})) ==
        blamed(3, "gpu.driver"));
}

TEST_CASE("upstream: DCGM's units, new names and series that begin late") {
  const auto with_series = [](const std::string& name, const Waveform& shape) {
    return verdict_on(waiting_job({0, 1, 3}, {{"heat.json", reply("DCGM_FI_DEV_GPU_TEMP_CELSIUS", steady(60))},
                                              {"series.json", reply(name, shape)}}));
  };
  CHECK(with_series("DCGM_FI_DEV_THERMAL_VIOLATION", changed(0, 1e8, 600, 1)) == blamed(2, "collective.hang"));
  CHECK(with_series("DCGM_FI_DEV_XID_ERROR", changed(0, 79, 600, 2)) == blamed(2, "gpu.off_bus"));
  CHECK(with_series("DCGM_FI_DEV_XID_ERRORS", changed(NAN, 79, 600, 2)) == blamed(2, "gpu.off_bus"));
  CHECK(with_series("DCGM_FI_DEV_XID_ERRORS", changed(NAN, 79, 0, 2)) == blamed(2, "collective.hang"));
  CHECK(with_series("DCGM_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_FAILED_EVENTS", changed(0, 900, 600, 2)) ==
        blamed(2, "gpu.nvlink"));
}

TEST_CASE("upstream: the exporter gives each Xid a series of its own") {
  const auto of_xid = [](int xid, const Waveform& shape) {
    return reply("DCGM_FI_DEV_XID_ERRORS", shape,
                 R"("Hostname":"{1}","gpu":"{2}","UUID":"{3}","err_code":")" + std::to_string(xid) + '"');
  };
  CHECK(verdict_on(waiting_job({0, 1, 3}, {{"a.json", of_xid(79, changed(NAN, 79, 600, 2))},
                                           {"b.json", of_xid(43, changed(NAN, 43, 0, 2, 600))}})) ==
        blamed(2, "gpu.off_bus"));
}

TEST_CASE("upstream: DCGM's counters with a label for the link") {
  const std::string errors = reply("DCGM_FI_DEV_NVLINK_REPLAY_ERROR_PER_LINK_TOTAL", changed(0, 900, 600, 2),
                                   R"("nvlink":"20","hostname":"{1}","gpu":"{2}","gpu_uuid":"{3}")");
  CHECK(verdict_on(waiting_job({0, 1, 3}, {{"errors.json", errors}})) == blamed(2, "gpu.nvlink"));
}

TEST_CASE("upstream: nvidia-smi on Blackwell and driver 610") {
  const auto counters = [](int failed) {
    return fmt::format("GPU 0: NVIDIA B200 (UUID: {})\n\t Link 0: Link recovery failed events: {}\n", gpu_uuid(2),
                       failed);
  };
  CHECK(verdict_on(waiting_job({0, 1, 3}, {{"node-1/nvlink-before.txt", counters(0)},
                                           {"node-1/nvlink-after.txt", counters(900)}})) == blamed(2, "gpu.nvlink"));
  const Folder folder(Files{{"q.txt",
                             "==============NVSMI LOG==============\nDriver Version : 610.57.04 [Deprecated; use KMD "
                             "Version]\nGPU 00000000:10:00.0\n"}});
  CHECK(facts_of(folder.path()).gpus.at(0).driver == "610.57.04");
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
