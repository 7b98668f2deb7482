// Writes flight-recorder dumps as PyTorch does.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace mosaic::test {

enum class DumpFormat : std::uint8_t { pickle, json };

struct ProcessGroup {
  // The same in the whole job, unlike the position in a rank's list of groups.
  std::string name;
  std::string description;
  std::vector<int> members;
};

struct RecordedCall {
  // A position in the rank's groups.
  int group = 0;
  // Such as `all_reduce` or `recv 1<-0`.
  std::string operation = "all_reduce";
  int sequence = 0;
  int elements = 4096;
  bool completed = true;
  // The watchdog gave up on it.
  bool timed_out = false;
  // It takes up a record's number, and isn't in the dump.
  bool omitted = false;
};

// Every call is made from /srv/train.py, line 77. The ring buffer holds the last `capacity`, and the counters all.
std::string flight_dump(const std::vector<ProcessGroup>& groups, const std::vector<RecordedCall>& calls,
                        DumpFormat format, std::size_t capacity = 2000);

}  // namespace mosaic::test
