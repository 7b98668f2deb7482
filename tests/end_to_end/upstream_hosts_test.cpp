// What a host's kernel, drivers, daemons and exporters report, in the forms that their sources give.
#include <fmt/format.h>

#include <cmath>

#include "base/text.h"
#include "support/catch.h"
#include "support/series.h"
#include "support/waiting_job.h"

namespace mosaic::test {
namespace {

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
  for (int rank = 0; rank < 4; ++rank) files[rank_log(rank)] += timed_out(rank, "02:20:02");
  files["node-1/dmesg.txt"] = at_the_stall("nvidia 0000:11:00.0: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x0021]\n");
  CHECK(verdict_on(files) == blamed(3, "gpu.pcie"));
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

}  // namespace
}  // namespace mosaic::test
