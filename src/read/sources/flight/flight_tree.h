// The tree of a flight-recorder dump, which the pickle and the JSON forms share. `Node` is Pickled or Json.
//
//   pg_config   each group's members, by name. Gloo leaves the name empty, and its members are then no use.
//   entries     the ring buffer, oldest first. It may have wrapped, or hold only the calls that are pending.
//   pg_status   counters by the process's own id for a group, which only an entry ties to the name.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/text.h"
#include "model/fields.h"
#include "model/positions.h"
#include "read/input/byte_source.h"

namespace mosaic::flight_tree {

constexpr std::size_t kCallsKept = 6;
constexpr std::size_t kMostGroups = 4096;
constexpr std::size_t kLongestName = 200;

inline void check_groups(std::size_t count) {
  if (count > kMostGroups) throw InputError("it has more than the limit of 4,096 process groups");
}

template <typename Node>
std::int64_t integer(const Node& node) {
  return parse_integer(node.text()).value_or(-1);
}

template <typename Node>
std::string group_of(const Node& entry) {
  const auto names = entry["process_group"].items();
  if (!names.empty()) return names.front().text().substr(0, kLongestName);
  return (entry["process_group"] ? entry["process_group"] : entry["pg_id"]).text().substr(0, kLongestName);
}

template <typename Node>
std::string innermost_own_frame(const Node& entry) {
  for (const Node& frame : entry["frames"].items()) {
    const std::string file = frame["filename"].text();
    if (!file.ends_with(".py") || contains(file, "-packages/") || contains(file, "/lib/python")) continue;
    return excerpt("\"" + file + "\", line " + frame["line"].text() + ", in " + frame["name"].text(), 2 * kLongestName);
  }
  return {};
}

// `profiling_name` is like `nccl:all_reduce`, `nccl:send 0->3` or `nccl:recv 0<-1`, with the rank's own number first.
template <typename Node>
Call read_call(const Node& entry) {
  const std::string name = entry["profiling_name"].text().substr(0, kLongestName);
  Call call{
      .group = group_of(entry), .operation = name.substr(name.find(':') + 1), .frame = innermost_own_frame(entry)};
  call.point_to_point =
      integer(entry["is_p2p"]) == 1 || call.operation.starts_with("send") || call.operation.starts_with("recv");
  call.sequence = integer(entry[call.point_to_point ? "p2p_seq_id" : "collective_seq_id"]);
  if (call.sequence < 0) call.sequence = integer(entry["seq_id"]);
  if (const std::size_t arrow = std::min(call.operation.find("->"), call.operation.find("<-"));
      arrow != std::string::npos) {
    call.peer = parse_index(Field::rank, std::string_view(call.operation).substr(arrow + 2));
  }
  const auto tensors = has_uniform_size(call.operation) ? entry["input_sizes"].items() : std::vector<Node>();
  if (tensors.size() != 1) return call;
  // Shapes may differ where the number of elements doesn't.
  std::uint64_t elements = 1;
  for (const Node& extent : tensors.front().items()) elements *= static_cast<std::uint64_t>(integer(extent));
  const auto types = entry["input_dtypes"].items();
  call.size = std::to_string(elements) + (types.empty() ? "" : " " + types.front().text().substr(0, kLongestName));
  return call;
}

template <typename Node>
void read_members(const Node& root, std::map<std::string, FlightGroup>& groups, FlightDump& dump) {
  for (const auto& [name, config] : root["pg_config"].members()) {
    if (name.empty()) continue;
    check_groups(groups.size());
    std::string list = config["ranks"].text();
    std::erase_if(list, [](char c) { return c == '[' || c == ']'; });
    for (const Node& rank : config["ranks"].items()) list += (list.empty() ? "" : ",") + rank.text().substr(0, 8);
    for (const int rank : expand_numbers(list)) {
      groups[name].members.push_back(rank);
      dump.world_size = std::max(dump.world_size, rank + 1);
    }
  }
}

template <typename Node>
bool closes_batch(const Node& entry) {
  return entry["profiling_name"].text().ends_with(":coalesced");
}

// A dump of only the active calls (TORCH_INCLUDE_ONLY_ACTIVE) keeps the calls of a finished batch, and drops the entry
// that closed it. Returns true for each entry after which that one is missing. It is a heuristic, because a lone send
// may come before a gap too: it counts only in a group that is seen to batch.
template <typename Node>
std::vector<bool> find_dropped_batch_ends(const std::vector<Node>& entries) {
  const auto is_p2p = [&](std::size_t at) { return integer(entries[at]["is_p2p"]) == 1 && !closes_batch(entries[at]); };
  const auto precedes_gap = [&](std::size_t at) {
    return integer(entries[at + 1]["record_id"]) > integer(entries[at]["record_id"]) + 1;
  };
  std::vector<bool> dropped(entries.size());
  bool has_gaps = false;
  for (std::size_t at = 0; at + 1 < entries.size() && !has_gaps; ++at) has_gaps = precedes_gap(at);
  if (!has_gaps) return dropped;

  std::set<std::string> batching;
  for (std::size_t at = 1; at < entries.size(); ++at) {
    // The calls of a batch share their number.
    const bool same_batch = is_p2p(at - 1) && is_p2p(at) && group_of(entries[at - 1]) == group_of(entries[at]) &&
                            integer(entries[at - 1]["p2p_seq_id"]) == integer(entries[at]["p2p_seq_id"]);
    if (same_batch || closes_batch(entries[at])) batching.insert(group_of(entries[at]));
  }
  for (std::size_t at = 0; at < entries.size(); ++at)
    dropped[at] =
        is_p2p(at) && (at + 1 == entries.size() || precedes_gap(at)) && batching.contains(group_of(entries[at]));
  return dropped;
}

// A call is `retired` once nothing watches it. Where the backend reports no states, as with Gloo, only that tells that
// it is over. In a group whose calls do get "completed", one that was retired short of that has timed out.
//
// The calls of a batch get neither: they are over when the `nccl:coalesced` entry that follows them is.
template <typename Node>
std::vector<bool> find_pending(const std::vector<Node>& entries) {
  const auto is_completed = [](const Node& entry) { return entry["state"].text() == "completed"; };
  std::set<std::string> with_states;
  for (const Node& entry : entries) {
    if (is_completed(entry)) with_states.insert(group_of(entry));
  }
  const std::vector<bool> ends_finished_batch = find_dropped_batch_ends(entries);
  std::vector<bool> pending(entries.size());
  std::set<std::string> in_finished_batch;
  for (std::size_t at = entries.size(); at-- > 0;) {
    const Node& entry = entries[at];
    const std::string group = group_of(entry);
    const bool over = is_completed(entry) || (integer(entry["retired"]) == 1 && !with_states.contains(group));
    if ((over && closes_batch(entry)) || ends_finished_batch[at]) {
      in_finished_batch.insert(group);
    } else if (over || closes_batch(entry)) {
      in_finished_batch.erase(group);
    }
    pending[at] = !over && !in_finished_batch.contains(group);
  }
  return pending;
}

template <typename Node>
FlightDump read(const Node& root) {
  FlightDump dump;
  std::map<std::string, FlightGroup> groups;
  read_members(root, groups, dump);

  struct Lane {
    std::vector<Node> collectives;
    std::size_t first_pending = SIZE_MAX;
  };
  std::map<std::string, Lane> lanes;
  const std::vector<Node> entries = root["entries"].items();
  const std::vector<bool> are_pending = find_pending(entries);
  for (std::size_t at = 0; at < entries.size(); ++at) {
    const Node& entry = entries[at];
    const bool pending = are_pending[at];
    if (pending && !dump.pending) dump.pending = read_call(entry);
    if (integer(entry["is_p2p"]) == 1) continue;
    check_groups(lanes.size());
    Lane& lane = lanes[group_of(entry)];
    if (pending) lane.first_pending = std::min(lane.first_pending, lane.collectives.size());
    lane.collectives.push_back(entry);
  }
  if (!entries.empty()) {
    dump.last = read_call(entries.back());
    dump.completion_reliable = !entries.back()["profiling_name"].text().starts_with("gloo");
  }

  for (const auto& [name, lane] : lanes) {
    FlightGroup& group = groups[name];
    for (std::size_t at = 0; at < lane.collectives.size(); ++at) {
      const bool early_pending = at >= lane.first_pending && at - lane.first_pending < kCallsKept;
      if (!early_pending && at + kCallsKept < lane.collectives.size()) continue;
      Call call = read_call(lane.collectives[at]);
      if (call.point_to_point) continue;
      group.enqueued = group.completed = call.sequence;
      group.calls.push_back(std::move(call));
    }
    if (lane.first_pending != SIZE_MAX) group.completed = read_call(lane.collectives[lane.first_pending]).sequence - 1;
  }
  // The default group is number 0 in every process, so its counters tell even where the buffer has lost its calls.
  if (const auto world = groups.find("0"); world != groups.end() && !lanes.contains("0")) {
    world->second.enqueued = integer(root["pg_status"]["0"]["last_enqueued_collective"]);
    world->second.completed = integer(root["pg_status"]["0"]["last_completed_collective"]);
  }
  dump.wrapped = !entries.empty() && integer(entries.front()["record_id"]) > 0;
  for (auto& [name, group] : groups) {
    group.name = name;
    dump.groups.push_back(std::move(group));
  }
  return dump;
}

}  // namespace mosaic::flight_tree
