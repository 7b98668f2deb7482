// The one place where the reasoning knows a cause by its name. What else it knows of one is in signatures/causes.toml.
#pragma once

#include <string_view>

#include "model/meaning.h"

namespace mosaic::cause {

// Those that a detector concludes, where no signature states them.
constexpr std::string_view kExit = "app.exit";
constexpr std::string_view kLost = "app.lost";
constexpr std::string_view kKilled = "host.killed";
constexpr std::string_view kHostDown = "host.down";
constexpr std::string_view kHang = "collective.hang";
constexpr std::string_view kStall = "collective.stall";
constexpr std::string_view kMismatch = "collective.mismatch";
constexpr std::string_view kStraggler = "collective.straggler";
constexpr std::string_view kDataHang = "data.hang";
constexpr std::string_view kCheckpoint = "storage.checkpoint";
constexpr std::string_view kBootstrap = "network.bootstrap";
constexpr std::string_view kNetworkLink = "network.link";
constexpr std::string_view kNetworkDegraded = "network.degraded";
constexpr std::string_view kCollectorDown = "monitoring.collector_down";
constexpr std::string_view kThrottle = "gpu.throttle";
constexpr std::string_view kEcc = "gpu.ecc";
constexpr std::string_view kNvlink = "gpu.nvlink";
constexpr std::string_view kPcie = "gpu.pcie";
constexpr std::string_view kCorruption = "gpu.sdc";

// One of the optional keys of its [[cause]].
inline bool has(const CauseBook& book, std::string_view name, bool Cause::* trait) {
  const auto found = book.causes.find(name);
  return found != book.causes.end() && found->second.*trait;
}

// The host stays at fault whichever of its ranks died of it.
inline bool breaks_a_host(const CauseBook& book, std::string_view name) {
  const auto found = book.causes.find(name);
  return found != book.causes.end() && found->second.retry == Retry::without_hosts;
}

// How a process ended.
// An exit has this cause where the program said that it had failed, as by MPI_Abort.
constexpr bool is_reported_error(std::string_view name) { return name == "app.exception"; }
constexpr bool is_plain_exit(std::string_view name) { return name == kExit || is_reported_error(name); }
constexpr bool is_unexplained_loss(std::string_view name) { return name == kLost; }
constexpr bool is_departure(std::string_view name) { return name == kExit || name == kLost; }
constexpr bool is_crash(std::string_view name) { return name == "app.crash"; }
constexpr bool is_out_of_host_memory(std::string_view name) { return name == "host.oom"; }
constexpr bool is_sigkill(std::string_view name) { return name == kKilled; }
constexpr bool is_kill(std::string_view name) { return is_sigkill(name) || is_out_of_host_memory(name); }

// What ranks waited for.
constexpr bool is_plain_hang(std::string_view name) { return name == kHang; }
constexpr bool is_mismatch(std::string_view name) { return name == kMismatch; }
constexpr bool is_of_set_up(std::string_view name) { return name == kBootstrap; }
constexpr bool is_of_one_connection(std::string_view name) { return name == "network.transport"; }

// Who ended the job.
constexpr bool is_the_schedulers(std::string_view name) { return name.starts_with("scheduler."); }
constexpr bool is_time_limit(std::string_view name) { return name == "scheduler.time_limit"; }
constexpr bool is_eviction(std::string_view name) { return name == "scheduler.evicted"; }
// People cancel a slow job, and a slow job runs out of time.
constexpr bool can_end_a_slow_job(std::string_view name) {
  return name == "scheduler.cancelled" || is_time_limit(name);
}

// What is at fault.
constexpr bool is_of_a_host(std::string_view name) { return name.starts_with("host."); }
constexpr bool lies_outside_the_host(std::string_view name) {
  return name == "network.external" || name == kCheckpoint || name.starts_with("monitoring.");
}
// Moving the job to other hosts leaves the storage and the services that it uses as they were.
constexpr bool is_shared_by_hosts(std::string_view name) {
  return name.starts_with("storage.") || lies_outside_the_host(name);
}
constexpr bool is_of_a_gpu(std::string_view name) { return name.starts_with("gpu."); }
constexpr bool involves_a_gpu(std::string_view name) { return is_of_a_gpu(name) || name.starts_with("cuda."); }
constexpr bool can_come_of_a_broken_gpu(std::string_view name) {
  return is_of_a_gpu(name) || name == "cuda.illegal_access" || name == "cuda.runtime";
}
constexpr bool is_bad_input(std::string_view name) { return name == "data.input"; }
constexpr bool is_out_of_gpu_memory(std::string_view name) { return name == "cuda.oom"; }
constexpr bool is_bad_loss(std::string_view name) { return name == "app.nan"; }
constexpr bool shows_in_the_loss(std::string_view name) { return is_bad_loss(name) || name == kCorruption; }
constexpr bool is_a_bug(std::string_view name) { return name.starts_with("app.") || name.starts_with("data."); }
constexpr bool is_at_a_call(std::string_view name) { return name == kHang || name == kMismatch; }

// What only slows a job, or hides it.
constexpr bool can_come_of_slowness(std::string_view name) { return name != "cuda.oom" && name != "app.exception"; }
constexpr bool is_only_the_view(std::string_view name) { return name == kCollectorDown; }
constexpr bool is_slow_gpu(std::string_view name) { return name == kThrottle; }
constexpr bool is_slow_network(std::string_view name) { return name == kNetworkDegraded; }

}  // namespace mosaic::cause
