// Pieces of logs, in the programs' own words. Each ends with a line break.
#pragma once

#include <string>
#include <string_view>

namespace mosaic::test {

constexpr std::string_view kPeerLost =
    "RuntimeError: [../third_party/gloo/gloo/transport/tcp/pair.cc:534] Connection closed by peer [10.9.9.9]:4431";

// Puts `prefix` before every line.
std::string prefixed(std::string_view prefix, std::string_view lines);
// One line of each in turn.
std::string interleaved(std::string_view first, std::string_view second);
std::string repeated(std::string_view text, int times);

std::string identity_line(int rank, int local_rank, std::string_view host, std::string_view visible = "0,1,2,3");
std::string step_lines(int first, int last);
// An uncaught exception, in eight lines. The workload's innermost frame is /srv/train.py:77, in `function`.
std::string traceback(std::string_view exception, std::string_view function = "train");
// Without the prefixes that PyTorch puts before it.
std::string watchdog_timeout(int rank);
// With them.
std::string timed_out(int rank, std::string_view time = "02:12:05");

// An ordinary failure, for the tests of what surrounds it.
inline std::string rank_1_fails() { return prefixed("[rank1]: ", traceback("ValueError: the batch has no labels")); }

}  // namespace mosaic::test
