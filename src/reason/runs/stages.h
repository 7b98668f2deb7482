// A script that goes on after a failed stage starts the next, which then misses the files that the first should have
// made.
#pragma once

#include <span>

#include "reason/runs/attempts.h"

namespace mosaic {

// The attempt to diagnose, counted from 1: the last, or the failed stage that all after it depended on.
std::size_t find_failed_stage(std::span<const Attempt> attempts);

}  // namespace mosaic
