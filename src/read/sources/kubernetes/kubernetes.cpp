#include "read/sources/kubernetes/kubernetes.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"

namespace mosaic {
namespace {

const Meaning* meaning_of_reason(const Vocabulary& vocabulary, std::string_view reason, std::string_view message) {
  // JobSet appends a rule's name: `FailurePolicy_onHostMaintenance`.
  for (const std::string_view name : {reason, reason.substr(0, reason.find('_'))}) {
    if (const auto known = vocabulary.reasons.find(name); known != vocabulary.reasons.end()) return &known->second;
  }
  if (reason != "Failed" && reason != "BackOff" && reason != "Stopped") return nullptr;
  // They are sorted, so the last that fits is the longest.
  const Meaning* found = nullptr;
  for (const auto& [start, meaning] : vocabulary.reasons) {
    if (message.starts_with(start)) found = &meaning;
  }
  return found;
}

// `jobset failed due to one or more job failures (first failed job: train-workers-1)`
std::string_view first_failed_job(std::string_view message) {
  constexpr std::string_view kLead = "(first failed job: ";
  const std::size_t at = message.find(kLead);
  if (at == std::string_view::npos) return {};
  message.remove_prefix(at + kLead.size());
  return message.substr(0, message.find(')'));
}

}  // namespace

void keep_note(const Vocabulary& vocabulary, std::string_view reason, std::string_view message, ClusterNote note,
               FileFacts& facts) {
  constexpr std::size_t kLongestQuote = 400;
  for (const std::string_view lead : {"Init:", "Error: "}) {
    if (reason.starts_with(lead)) reason.remove_prefix(lead.size());
    if (message.starts_with(lead)) message.remove_prefix(lead.size());
  }
  note.meaning = meaning_of_reason(vocabulary, reason, message);
  if (note.meaning == nullptr || note.object.empty()) return;
  if (const std::string_view job = first_failed_job(message); note.of_owner && !job.empty()) note.object = job;
  note.text = excerpt(trim(note.text), kLongestQuote);
  facts.cluster.push_back(std::move(note));
}

bool set_object(std::string_view kind, std::string_view name, ClusterNote& note) {
  const std::string word = lowercase(kind.substr(0, kind.find('.')));
  note.of_node = word == "node";
  note.of_owner = word == "workload" || word == "jobset" || word == "leaderworkerset" || word.ends_with("job");
  // Kueue names a Workload KIND-NAME-HASH.
  if (word == "workload")
    name = name.substr(0, name.rfind('-')).substr(name.find('-') == name.rfind('-') ? 0 : name.find('-') + 1);
  note.object = name;
  return note.of_node || note.of_owner || word == "pod";
}

void note_assignment(std::string_view pod, std::string_view message, LineNumber line, FileFacts& facts) {
  const std::vector<std::string_view> words = split_words(message);
  if (message.starts_with("Successfully assigned ") && words.size() == 5)
    facts.pods.push_back({.line = line, .name = std::string(pod), .node = std::string(words.back())});
}

void set_pod_variable(std::string_view name, std::string_view value, Pod& pod) {
  const int number = parse_index(Field::rank, value);
  if (number == kUnknown) return;
  if (name == "PET_NODE_RANK" || name == "NODE_RANK" || (name == "RANK" && pod.rank == kUnknown)) pod.rank = number;
  if (name == "WORLD_SIZE") pod.world_size = number;
  if (name == "PET_NPROC_PER_NODE" || name == "NPROC_PER_NODE") pod.local_size = number;
}

std::optional<ClusterTime> read_cluster_time(std::string_view text) {
  static const RE2 kDescribed(R"(\w{3}, (\d+) (\w{3}) (\d{4}) (\d\d):(\d\d):(\d\d) ([-+]\d\d)(\d\d))", RE2::Latin1);
  Stamp stamp = parse_iso_stamp(text);
  std::string day;
  std::string month;
  std::string year;
  std::string hour;
  std::string minute;
  std::string second;
  int zone_hours = 0;
  int zone_minutes = 0;
  if (RE2::FullMatch(std::string(text), kDescribed, &day, &month, &year, &hour, &minute, &second, &zone_hours,
                     &zone_minutes)) {
    stamp = make_stamp({.year = year, .month = month, .day = day, .hour = hour, .minute = minute, .second = second});
    stamp.seconds -= (zone_hours * 3600) + ((zone_hours < 0 ? -60 : 60) * zone_minutes);
  }
  return stamp.known() ? std::optional(ClusterTime{.seconds = stamp.seconds}) : std::nullopt;
}

std::optional<ClusterTime> read_age(std::string_view text) {
  static const std::map<char, double> kUnits{{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}, {'y', 365 * 86400}};
  if (text.empty()) return std::nullopt;
  ClusterTime time{.age = true};
  while (!text.empty()) {
    const std::size_t digits = text.find_first_not_of("0123456789");
    const auto number = parse_integer(text.substr(0, digits));
    const auto unit = digits == std::string_view::npos ? kUnits.end() : kUnits.find(text[digits]);
    if (!number || unit == kUnits.end()) return std::nullopt;
    time.seconds -= static_cast<double>(*number) * unit->second;
    time.error = unit->second;
    text.remove_prefix(digits + 1);
  }
  // An age is rounded down, so the middle of its unit is the best guess.
  time.error /= 2;
  time.seconds -= time.error;
  return time;
}

}  // namespace mosaic
