#include "read/sources/needed_fields.h"

#include <algorithm>

#include "base/json_text.h"
#include "base/text.h"
#include "read/sources/json.h"
#include "read/sources/kubernetes/kubernetes.h"
#include "read/sources/yaml.h"

namespace mosaic {
namespace {

// A key is kept, at any depth, if it and all the keys above it are listed.
constexpr std::string_view kKubectlKeys =
    " kind items metadata name creationTimestamp ownerReferences spec nodeName containers env value status phase podIP"
    " reason message note conditions type lastTransitionTime nodeInfo kubeletVersion containerStatuses"
    " initContainerStatuses state lastState running waiting terminated startedAt finishedAt exitCode involvedObject"
    " regarding eventTime firstTimestamp lastTimestamp series lastObservedTime count source host ";
constexpr std::string_view kSacctKeys =
    " jobs job_id array task_id nodes range tres allocated requested max name count type node task state current"
    " exit_code return_code signal id signal_id time start end number steps step step_id failed_node sluid ";

bool is_among(std::string_view words, std::string_view word) {
  return !word.empty() && contains(words, " " + std::string(word) + " ");
}

bool tells_a_pods_place(std::string_view name) {
  Pod pod;
  set_pod_variable(name, "1", pod);
  return pod.rank != kUnknown || pod.world_size != kUnknown || pod.local_size != kUnknown;
}

JsonValue with_only(std::string_view keys, const Json& node) {
  if (node.is_list()) {
    JsonValue list = JsonValue::array();
    for (const Json& item : node.items()) {
      if (!item["value"] || tells_a_pods_place(item["name"].text())) list.push_back(with_only(keys, item));
    }
    return list;
  }
  if (!node.is_object()) return node ? JsonValue(node.text()) : JsonValue();
  JsonValue object = JsonValue::object();
  for (const auto& [key, value] : node.members()) {
    if (is_among(keys, key)) object[key] = with_only(keys, value);
  }
  return object;
}

}  // namespace

std::optional<std::string> needed_fields(FileKind kind, std::string_view text) {
  const bool of_kubectl = kind == FileKind::kubectl_json || kind == FileKind::kubectl_yaml;
  if (!of_kubectl && kind != FileKind::sacct_json && kind != FileKind::sacct_yaml) return std::nullopt;
  const bool yaml = kind == FileKind::kubectl_yaml || kind == FileKind::sacct_yaml;
  std::string needed;
  try {
    const std::string converted = yaml ? yaml_to_json(unwrap_document(text)) : "";
    for_each_json(yaml ? converted : unwrap_document(text), [&](const Json& root) {
      // The first keys tell the file's kind.
      JsonValue document = of_kubectl ? JsonValue{{"apiVersion", "v1"}, {"kind", "List"}} : JsonValue::object();
      if (root.is_object()) document.update(with_only(of_kubectl ? kKubectlKeys : kSacctKeys, root));
      needed += json_text(document) + "\n";
    });
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the report names the damage.
  }
  return needed;
}

bool DescriptionFilter::withholds(std::string_view line) {
  if (line.starts_with("Name:  ") || line.starts_with("Name:\t")) place_ = Place::needed;
  const std::string_view text = trim(line);
  if (place_ == Place::outside || text.empty()) return false;
  const std::string_view lead = text.substr(0, std::min(text.find("  "), text.find('\t')));
  const std::string_view key = contains(lead, ":") ? lead.substr(0, lead.find(':')) : "";
  const auto is_one_of = [&](std::string_view keys) { return contains(keys, "," + std::string(key) + ","); };
  if (is_space(line.front())) {
    if (place_ != Place::containers) return place_ == Place::unneeded;
    return !is_one_of(",State,Last State,Reason,Exit Code,Started,Finished,Restart Count,") && !tells_a_pods_place(key);
  }
  // A description's keys are followed by aligned values or by a block. Anything else is another command's output.
  if (!lead.ends_with(':') && !is_one_of(",Service Account,Priority Class Name,Runtime Class Name,Controlled By,")) {
    place_ = Place::outside;
  } else if (key.ends_with("Containers")) {
    place_ = Place::containers;
  } else {
    const bool needed =
        is_one_of(",Name,Kind,Node,IP,Controlled By,Status,Reason,Message,Roles,Taints,Conditions,Events,");
    place_ = needed ? Place::needed : Place::unneeded;
  }
  return place_ == Place::unneeded;
}

}  // namespace mosaic
