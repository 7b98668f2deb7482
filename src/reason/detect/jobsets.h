// JobSet says that a Job failed, and never why. Its "first failed job" is the one that Kubernetes marked first, which
// may be a victim's. So it counts only where nothing else shows a failure.
#pragma once

#include <map>

#include "reason/detect/cluster_notes.h"

namespace mosaic {

// `found` has what the pods themselves show.
void weigh_jobsets(const Notes& of_jobsets, const std::map<std::string_view, Notes>& of_pods, const ProcessTable& table,
                   const Fates& fates, Detected& found);

}  // namespace mosaic
