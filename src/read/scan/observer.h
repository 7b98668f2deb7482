// Turns parts into observations, and follows whatever spans several lines for each stream apart:
//
//   a record      from its start to its end, gathering fields; its `message` is then classified like a line of its own
//   a wrapper     "NCCL error: unhandled system error", held back until the next lines have said what it holds
//   a cut line    an exception that no signature knows, held back in case `srun --label` cut it and the rest follows
//   an intro      "-- Process 2 terminated with the following error:", which says whose the next record is
#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "read/scan/fact_keeper.h"
#include "read/scan/interleaving.h"
#include "read/scan/line_part.h"
#include "read/scan/record_reader.h"

namespace mosaic {

class Observer {
 public:
  Observer(LineReader& reader, RecordReader& record_reader, FactKeeper& keeper)
      : reader_(&reader), record_reader_(&record_reader), keeper_(&keeper) {}

  // While this holds, every line must be given to take(), not only those with a literal.
  [[nodiscard]] bool following() const { return !records_.empty() || !held_.empty() || !intros_.empty(); }
  // The host of the file's current section, as in the output of `clush -b`.
  [[nodiscard]] const std::string& section() const { return section_; }

  // How many have begun.
  [[nodiscard]] std::size_t sections() const { return sections_; }

  // `lead` is the part before one that starts a record, else null. Returns whether the part told of a fault.
  bool take(const LinePart& part, const LinePart* lead);
  // Lets go of what has been waiting since before `line`.
  void expire(LineNumber line);

 private:
  struct OpenRecord {
    const Record* record = nullptr;
    Observation observation;
    // Writers that share a stream interleave their records, and each start then needs an end.
    int depth = 1;
    std::int64_t lines = 0;
    int strays = 0;
    std::uint64_t fields_seen = 0;
    LineNumber last_line = 0;
    // Its first line had a logger's prefix.
    bool logged = false;
    bool interleaved = false;
    InterleavedEnds ends;
  };
  struct Held {
    Observation observation;
    int lines_left = 0;
    // The message so far, where the rest may follow.
    std::string cut;
    // The rest may take several lines.
    bool wrapped = false;
  };

  Observation observe(const LinePart& part, const Trigger& trigger, Extent extent, const Captures& captures);
  void open(const LinePart& part, const LinePart* lead, std::optional<Observation> intro);
  bool was_announced_harmless(const LinePart& part);
  bool continue_record(const LinePart& part);
  bool continue_held(const LinePart& part);
  void finish(const Writer& stream, OpenRecord open);
  void close(const Writer& stream, const Record& record, Observation observation);
  void pass_on(const Writer& stream, const Trigger& trigger, Observation&& observation, std::string_view cut = {});
  void release(const Writer& stream);
  void keep(Observation&& observation);

  LineReader* reader_;
  RecordReader* record_reader_;
  FactKeeper* keeper_;
  std::unordered_map<Writer, OpenRecord, WriterHash> records_;
  std::unordered_map<Writer, Held, WriterHash> held_;
  std::unordered_map<Writer, Observation, WriterHash> intros_;
  // torch labels only a message's first line with the rank. This finds that rank again from the rest of the prefix.
  std::unordered_map<Writer, int, WriterHash> last_held_rank_;
  // How many records each stream has announced that stopped nothing, and on which line it last did.
  std::unordered_map<Writer, std::pair<int, LineNumber>, WriterHash> harmless_;
  // The last line that said that the next exception ends its process.
  std::unordered_map<Writer, LineNumber, WriterHash> uncaught_;
  std::string section_;
  std::size_t sections_ = 0;
};

}  // namespace mosaic
