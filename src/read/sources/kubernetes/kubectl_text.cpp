// `kubectl describe` of pods, nodes and JobSets, and the tables of `kubectl get` for events, pods and nodes.
#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "read/sources/dump.h"
#include "read/sources/kubernetes/kubernetes.h"

namespace mosaic {
namespace {

// Columns are two spaces or a tab apart. A message, which comes last, may hold anything.
std::vector<std::string_view> columns_of(std::string_view row, std::size_t most = SIZE_MAX) {
  std::vector<std::string_view> cells;
  for (row = trim(row); !row.empty();) {
    const std::size_t end =
        cells.size() + 1 == most ? row.size() : std::min({row.find("  "), row.find('\t'), row.size()});
    cells.push_back(trim(row.substr(0, end)));
    row = trim(row.substr(end));
  }
  return cells;
}

// `18s (x2 over 34s)`
void read_event_age(std::string_view text, ClusterNote& note) {
  static const RE2 kRepeats(R"(\(x(\d{1,6}) over (\w+)\))", RE2::Latin1);
  const std::string_view when = text.substr(0, text.find(' '));
  note.time = contains(when, "T") ? read_cluster_time(when) : read_age(when);
  std::string first;
  if (!RE2::PartialMatch(std::string(text), kRepeats, &note.count, &first) || !note.time) return;
  if (const auto began = read_age(first)) note.span = note.time->seconds - began->seconds;
}

class TextReader {
 public:
  TextReader(const Vocabulary& vocabulary, FileFacts& facts) : vocabulary_(&vocabulary), facts_(&facts) {}

  void read(const DumpLine& line) {
    const std::string_view text = trim(line.text);
    if (text.empty() || read_header(text)) return;
    if (line.text.starts_with("Name:")) {
      finish();
      header_.clear();
      pod_ = {.line = line.number, .name = std::string(trim(text.substr(5)))};
    } else if (!line.text.starts_with(' ') && contains(text.substr(0, text.find("  ")), ":") && !pod_.name.empty()) {
      header_.clear();
      section_ = text.substr(0, text.find(':'));
      read_field(line, section_, trim(text.substr(section_.size() + 1)));
    } else if (!header_.empty()) {
      read_row(line);
    } else if (const std::size_t colon = text.find(':');
               colon != std::string_view::npos && contains(section_, "Containers")) {
      read_container_field(line, text.substr(0, colon), trim(text.substr(colon + 1)));
    } else if (colon != std::string_view::npos && kind_ == "JobSet" && section_ == "Status") {
      read_condition_field(line, text.substr(0, colon), trim(text.substr(colon + 1)));
    }
  }

  void finish() {
    // A pod's own reason has no time, but its container's end has.
    for (ClusterNote& note : std::span(facts_->cluster).subspan(first_note_)) {
      if (!note.time && note.form == ClusterNote::Form::state && note.object == pod_.name) note.time = ended_;
    }
    if (is_pod_) facts_->pods.push_back(std::move(pod_));
    *this = TextReader(*vocabulary_, *facts_);
    first_note_ = facts_->cluster.size();
  }

 private:
  bool read_header(std::string_view text) {
    const auto has = [&](std::string_view word) { return contains(text, word); };
    const bool listing = (text.starts_with("NAME") || text.starts_with("LAST SEEN")) &&
                         (has("REASON") || (has("STATUS") && (has("READY") || has("ROLES"))));
    const bool described = text.starts_with("Type ") && has("Reason") && !pod_.name.empty();
    if (!listing && !described) return false;
    if (listing) finish();
    header_.clear();
    for (const std::string_view name : columns_of(text)) header_.push_back(lowercase(name));
    return true;
  }

  void keep(const DumpLine& line, std::string_view reason, std::string_view message, ClusterNote note) {
    note.line = line.number;
    note.text = line.text;
    keep_note(*vocabulary_, reason, message, std::move(note), *facts_);
  }

  void read_field(const DumpLine& line, std::string_view key, std::string_view value) {
    is_pod_ = is_pod_ || key == "Node";
    is_node_ = is_node_ || key == "Roles" || key == "Taints";
    if (key == "Node" && !value.starts_with('<')) pod_.node = value.substr(0, value.find('/'));
    if (key == "Kind") kind_ = value;
    if (key == "IP") pod_.address = value;
    if (key == "Controlled By") pod_.owner = value;
    if (key == "Reason" && is_pod_) keep(line, value, {}, {.form = ClusterNote::Form::state, .object = pod_.name});
  }

  void read_container_field(const DumpLine& line, std::string_view key, std::string_view value) {
    if (key == "State" || key == "Last State") {
      form_ = key == "State" ? ClusterNote::Form::state : ClusterNote::Form::earlier_state;
      state_note_ = facts_->cluster.size();
    }
    if (key == "State" && section_ == "Containers") {
      pod_.running = pod_.running || value == "Running";
      pod_.started = pod_.started || value != "Waiting";
    }
    if (key == "Reason") keep(line, value, {}, {.form = form_, .object = pod_.name});
    if (key == "Finished") {
      if (state_note_ < facts_->cluster.size()) facts_->cluster[state_note_].time = read_cluster_time(value);
      if (form_ == ClusterNote::Form::state) ended_ = read_cluster_time(value);
    }
    set_pod_variable(key, value, pod_);
  }

  // A custom resource's keys are in alphabetical order, so a condition's time and message come before its reason.
  void read_condition_field(const DumpLine& line, std::string_view key, std::string_view value) {
    if (key == "Last Transition Time") condition_time_ = read_cluster_time(value);
    if (key == "Message") condition_message_ = value;
    if (key != "Reason") return;
    keep(line, value, condition_message_,
         {.form = ClusterNote::Form::state, .of_owner = true, .object = pod_.name, .time = condition_time_});
  }

  void read_row(const DumpLine& line) {
    // With -o wide an event has columns that may be empty, between its object and its message.
    const std::vector<std::string_view> cells =
        columns_of(line.text, header_.back() == "message" ? header_.size() : SIZE_MAX);
    const auto cell = [&](std::string_view name) {
      const auto column = static_cast<std::size_t>(std::ranges::find(header_, name) - header_.begin());
      return column < std::min(cells.size(), header_.size()) ? cells[column] : std::string_view();
    };
    if (cell("reason").empty()) {
      read_listed(line, cell);
      return;
    }
    ClusterNote note{.of_node = is_node_, .object = pod_.name};
    if (const std::string object = lowercase(cell("object")); !object.empty()) {
      const std::size_t slash = object.find('/');
      if (!set_object(object.substr(0, slash), object.substr(slash + 1), note)) return;
    } else if (!kind_.empty() && !set_object(kind_, pod_.name, note)) {
      return;
    }
    if (!cell("lasttransitiontime").empty()) {
      note.form = ClusterNote::Form::state;
      note.time = read_cluster_time(cell("lasttransitiontime"));
    } else {
      read_event_age(cell("age").empty() ? cell("last seen") : cell("age"), note);
    }
    for (const std::string_view message : cells) note_assignment(note.object, message, line.number, *facts_);
    const auto longest = std::ranges::max_element(cells, {}, &std::string_view::size);
    keep(line, cell("reason"), header_.back() == "message" ? cells.back() : *longest, std::move(note));
  }

  template <typename Cell>
  void read_listed(const DumpLine& line, Cell cell) {
    const std::string name(cell("name"));
    const std::string_view status = cell("status");
    if (name.empty() || status.empty()) return;
    const bool of_node = !cell("roles").empty();
    keep(line, status.substr(0, status.find(',')), {},
         {.form = ClusterNote::Form::state, .of_node = of_node, .object = name});
    if (of_node) return;
    const auto known = [](std::string_view text) { return std::string(text.starts_with('<') ? "" : text); };
    facts_->pods.push_back({.line = line.number,
                            .name = name,
                            .node = known(cell("node")),
                            .address = known(cell("ip")),
                            .running = status == "Running",
                            .started = status == "Running" || status == "Error" || status == "Completed"});
  }

  const Vocabulary* vocabulary_;
  FileFacts* facts_;
  // The table that is being read, in lower case.
  std::vector<std::string> header_;
  // The object that is being described. Of a node it holds the name alone.
  Pod pod_;
  bool is_pod_ = false;
  bool is_node_ = false;
  // Only a custom resource's description gives it.
  std::string kind_;
  std::optional<ClusterTime> condition_time_;
  std::string condition_message_;
  std::string section_;
  ClusterNote::Form form_ = ClusterNote::Form::state;
  std::optional<ClusterTime> ended_;
  // Positions among the file's notes.
  std::size_t first_note_ = 0;
  std::size_t state_note_ = SIZE_MAX;
};

}  // namespace

void read_kubectl_text(DumpLines lines, const Vocabulary& vocabulary, FileFacts& facts) {
  TextReader reader(vocabulary, facts);
  for (const DumpLine& line : lines) reader.read(line);
  reader.finish();
}

}  // namespace mosaic
