// Kubernetes's events and conditions, as the detectors of pods and of JobSets share them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reason/detect/candidate.h"

namespace mosaic {

struct Noted {
  const FileFacts* file = nullptr;
  const ClusterNote* note = nullptr;

  [[nodiscard]] const Meaning& meaning() const { return *note->meaning; }
  [[nodiscard]] Evidence cite() const {
    return {.file = file->name, .line = note->line, .text = note->text, .note = meaning().text};
  }
};

using Notes = std::vector<Noted>;

// How much later `b` was. Ages compare only with ages, which are taken to have been saved at one moment.
std::optional<Estimate> gap(const Noted& a, const Noted& b);
bool is_before(const Noted& a, const Noted& b);

// A heuristic. Pods are named OWNER-ROLE-NUMBERS-RANDOM, or by a part of that, so `ft` owns `ft-node-0-1-m4q9d` and not
// `ft-big-node-0-1-x7k2p`.
bool is_owned_by(std::string_view pod, const std::string& owner);

}  // namespace mosaic
