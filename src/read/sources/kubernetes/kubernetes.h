// What the readers of kubectl's JSON and of its text share.
#pragma once

#include <optional>
#include <string_view>

#include "model/facts.h"

namespace mosaic {

// Keeps the note if the vocabulary knows its reason, or how its message starts. A JobSet's note that names the Job that
// failed first becomes that Job's.
void keep_note(const Vocabulary& vocabulary, std::string_view reason, std::string_view message, ClusterNote note,
               FileFacts& facts);

// The scheduler's event is often all that tells a pod's node.
void note_assignment(std::string_view pod, std::string_view message, LineNumber line, FileFacts& facts);

// Takes the variables by which operators tell a pod its place in the job.
void set_pod_variable(std::string_view name, std::string_view value, Pod& pod);

// `2025-03-06T11:52:47Z`, or `Thu, 06 Mar 2025 11:52:47 +0100`.
std::optional<ClusterTime> read_cluster_time(std::string_view text);

// `9m40s`, `31m`, `2d3h`.
std::optional<ClusterTime> read_age(std::string_view text);

// What an event is about. Returns false if that is no pod, node or owner of pods.
bool set_object(std::string_view kind, std::string_view name, ClusterNote& note);

}  // namespace mosaic
