// A job whose ranks wait, for the tests of what other programs print. It has ranks 0 and 1 on node-0, and 2 and 3 on
// node-1.
#pragma once

#include <fmt/format.h>

#include "support/diagnose.h"
#include "support/generator.h"
#include "support/log_text.h"
#include "support/series.h"

namespace mosaic::test {

using Ranks = std::vector<int>;

inline std::string rank_log(int rank) { return fmt::format("rank-{}.log", rank); }

// All make a step at 02:10:00, and those that wait time out ten minutes later.
inline Files waiting_job(const Ranks& waiting, const Files& extra = {}) {
  Files files = mapped_job();
  for (int rank = 0; rank < 4; ++rank)
    files[rank_log(rank)] += "2025-03-11 02:09:50,000 INFO step 59\n2025-03-11 02:10:00,000 INFO step 60\n";
  for (const auto& [name, text] : extra) files[name] += text;
  for (const int rank : waiting) files[rank_log(rank)] += timed_out(rank, "02:20:05");
  return files;
}

inline std::string verdict_on(const Files& files) { return answer(diagnose_files(files)); }
inline std::string cause_of(const Files& files) { return diagnose_files(files).verdict.cause; }

inline std::string at_the_stall(std::string_view lines) { return prefixed("[Tue Mar 11 02:10:03 2025] ", lines); }
inline std::string xid_on(int rank, std::string_view text) {
  return at_the_stall(fmt::format("NVRM: Xid (PCI:0000:1{}:00): {}\n", rank % 2, text));
}
inline std::string launch_failure() { return traceback("RuntimeError: CUDA error: unspecified launch failure"); }

}  // namespace mosaic::test
