// `kubectl get -o json` and `-o yaml` of pods, events, nodes and JobSets, alone or in a list.
#include <fmt/format.h>

#include "base/text.h"
#include "read/sources/dump.h"
#include "read/sources/json.h"
#include "read/sources/kubernetes/kubernetes.h"
#include "read/sources/sniff.h"
#include "read/sources/yaml.h"

namespace mosaic {
namespace {

class ObjectReader {
 public:
  ObjectReader(const Vocabulary& vocabulary, FileFacts& facts) : vocabulary_(&vocabulary), facts_(&facts) {}

  // The API's own lists give no kind for their items, so the shapes decide.
  void read(const Json& object) {
    for (const Json& item : object["items"].items()) read(item);
    if (object["involvedObject"] || object["regarding"]) {
      read_event(object);
    } else if (object["spec"]["containers"]) {
      read_pod(object);
    } else if (object["kind"].text() == "Node" || object["status"]["nodeInfo"]) {
      read_conditions(object, {.of_node = true});
    } else if (object["kind"].text() == "JobSet") {
      read_conditions(object, {.of_owner = true});
    }
  }

 private:
  void keep(const Json& source, ClusterNote note) {
    const std::string reason = source["reason"].text();
    const std::string message = source[source["note"] ? "note" : "message"].text();
    note.text = fmt::format("{} {}: {}{}{}",
                            note.of_node    ? "node"
                            : note.of_owner ? "job"
                                            : "pod",
                            note.object, reason, message.empty() ? "" : ": ", message);
    if (source["exitCode"]) note.text += ", exit code " + source["exitCode"].text();
    note.line = static_cast<LineNumber>(std::max<std::int64_t>(parse_integer(source["line"].text()).value_or(0), 0));
    keep_note(*vocabulary_, reason, message, std::move(note), *facts_);
  }

  void read_event(const Json& event) {
    const Json object = event[event["regarding"] ? "regarding" : "involvedObject"];
    ClusterNote note;
    if (!set_object(object["kind"].text(), object["name"].text(), note)) return;
    std::optional<ClusterTime> first;
    for (const Json& stamp : {event["metadata"]["creationTimestamp"], event["eventTime"], event["firstTimestamp"],
                              event["series"]["lastObservedTime"], event["lastTimestamp"]}) {
      const auto time = read_cluster_time(stamp.text());
      if (!time) continue;
      note.time = time;
      if (!first || time->seconds < first->seconds) first = time;
      note.span = time->seconds - first->seconds;
    }
    note.count = std::max({1, parse_index(Field::code, event["count"].text()),
                           parse_index(Field::code, event["series"]["count"].text())});
    if (!note.of_node && !note.of_owner) {
      note_assignment(note.object, event[event["note"] ? "note" : "message"].text(), 0, *facts_);
      if (event["source"]["host"])
        facts_->pods.push_back({.name = note.object, .node = event["source"]["host"].text()});
    }
    keep(event, std::move(note));
  }

  void read_conditions(const Json& object, ClusterNote note) {
    note.form = ClusterNote::Form::state;
    note.object = object["metadata"]["name"].text();
    for (const Json& condition : object["status"]["conditions"].items()) {
      note.time = read_cluster_time(condition["lastTransitionTime"].text());
      keep(condition, note);
    }
  }

  void read_pod(const Json& object) {
    const Json status = object["status"];
    Pod pod{.name = object["metadata"]["name"].text(),
            .node = object["spec"]["nodeName"].text(),
            .address = status["podIP"].text()};
    for (const Json& owner : object["metadata"]["ownerReferences"].items())
      pod.owner = owner["kind"].text() + "/" + owner["name"].text();
    for (const Json& container : object["spec"]["containers"].items()) {
      for (const Json& variable : container["env"].items())
        set_pod_variable(variable["name"].text(), variable["value"].text(), pod);
    }
    std::optional<ClusterTime> ended;
    for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
      pod.running = pod.started = false;
      for (const Json& container : status[list].items()) {
        const Json state = container["state"];
        pod.running = pod.running || state["running"];
        pod.started = pod.started || state["running"] || state["terminated"];
        if (state["terminated"]) ended = read_cluster_time(state["terminated"]["finishedAt"].text());
        keep(state[state["waiting"] ? "waiting" : "terminated"],
             {.form = ClusterNote::Form::state, .object = pod.name, .time = state["waiting"] ? std::nullopt : ended});
        const Json earlier = container["lastState"]["terminated"];
        keep(earlier, {.form = ClusterNote::Form::earlier_state,
                       .object = pod.name,
                       .time = read_cluster_time(earlier["finishedAt"].text())});
      }
    }
    keep(status, {.form = ClusterNote::Form::state, .object = pod.name, .time = ended});
    read_conditions(object, {});
    if (!pod.name.empty()) facts_->pods.push_back(std::move(pod));
  }

  const Vocabulary* vocabulary_;
  FileFacts* facts_;
};

}  // namespace

void read_kubectl_json(std::string_view text, const Vocabulary& vocabulary, FileFacts& facts) {
  for_each_json(text, [&](const Json& object) { ObjectReader(vocabulary, facts).read(object); });
}

void read_kubectl_yaml(std::string_view text, const Vocabulary& vocabulary, FileFacts& facts) {
  constexpr std::size_t kLongestLine = 400;
  const std::string_view document = unwrap_document(text);
  const std::size_t lines_before = count_newlines({text.begin(), document.begin()});
  read_kubectl_json(yaml_to_json(document, "reason"), vocabulary, facts);
  // A document with lines is cited by them.
  const std::vector<std::string_view> lines = split(document, '\n');
  for (ClusterNote& note : facts.cluster) {
    if (note.line == 0 || note.line > lines.size()) continue;
    note.text = excerpt(trim(lines[note.line - 1]), kLongestLine);
    note.line += lines_before;
  }
}

}  // namespace mosaic
