// What work followed a line. Only work outlives a fault: a later step, the end of set-up, a new start. More printing
// doesn't. So quoted samples, banners and caught errors fall away, however fatal their wording.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <unordered_map>

#include "reason/identity/line_kinds.h"
#include "reason/order/clocks.h"

namespace mosaic {

enum class Sequel : std::uint8_t {
  nothing,
  // Steps follow it, but a dying process flushes its buffered stdout after its traceback, and a process lives on what a
  // dead thread had queued.
  steps_of_unknown_age,
  work,
  // It was printed before this run's processes began: by a site's banner, or by an earlier launch.
  the_start,
};

struct Standstill {
  // For how long no rank had logged a step, if that is far longer than steps took; else 0.
  double seconds = 0;
  // No difference of time zones accounts for it.
  bool sure = false;
};

class Work {
 public:
  Work(const ProcessTable& table, const Clocks& clocks, const CauseBook& book);

  [[nodiscard]] Sequel sequel(const Event& event) const;
  [[nodiscard]] bool outlived(const Event& event) const { return sequel(event) >= Sequel::work; }
  // The program caught it, and had caught the same earlier and worked on.
  [[nodiscard]] bool was_survived_before(const Event& event) const;
  // Steps were being logged where it was printed, and none came after it; or it is about the last thing in its file.
  [[nodiscard]] bool is_at_the_end(const Event& event) const;
  // A line that says the work is done follows it in its file.
  [[nodiscard]] bool precedes_a_finish(const Event& event) const;

  // Such a line stands above it, and no step since.
  [[nodiscard]] bool follows_the_finish(const Event& event) const;
  [[nodiscard]] bool follows_the_last_step(const Event& event) const;
  // The next thing in its file is the report of a process's end.
  [[nodiscard]] bool precedes_an_exit(const Event& event) const;

  // It reads like an uncaught exception amid training, but PyTorch labels those in this job, and it has no label.
  [[nodiscard]] bool lacks_its_label(const Event& event) const;

  // The most seconds between two steps of the writer that logged the last; 0 where they have no times.
  [[nodiscard]] double longest_step() const;
  // The surest and longest before any of these orders to end the job.
  [[nodiscard]] Standstill standstill_before(const Events& orders) const;

  // Null if the rank logged no step.
  [[nodiscard]] const StepEvent* last_step(int rank) const;

 private:
  // The lines of one file, or of one rank in it. 0 where there is none.
  struct Landmarks {
    LineNumber first_step = 0;
    LineNumber last_step = 0;
    // The end of set-up, or a rank's own introduction.
    LineNumber last_start = 0;
    LineNumber last_finish = 0;
    // A finish, a timeout or an uncaught exception.
    LineNumber last_ending = 0;
  };
  struct FileLandmarks : Landmarks {
    std::int64_t last_number = 0;
    Stamp last_step_time;
    // Two more steps follow any line before the first of these, and four any before the second. One alone may have
    // been under way when the fault came.
    LineNumber two_more_after = 0;
    LineNumber four_more_after = 0;
    // The first line in which a process introduces itself, and a launcher's banner that precedes all such lines.
    LineNumber first_start = 0;
    LineNumber banner = 0;
    LineNumber first_exit = 0;
    LineNumber first_event = 0;
  };
  using Stream = std::pair<const FileFacts*, int>;
  struct StreamHash {
    std::size_t operator()(const Stream& stream) const {
      return std::hash<const FileFacts*>()(stream.first) + static_cast<std::size_t>(stream.second);
    }
  };

  void note_steps();
  void note_event(const Event& event);
  [[nodiscard]] const FileLandmarks& in_file(const Event& event) const;
  [[nodiscard]] const Landmarks& of_its_rank(const Event& event) const;
  [[nodiscard]] bool precedes_the_start(const Event& event) const;
  [[nodiscard]] bool job_went_on_in_its_file(const Event& event) const;
  [[nodiscard]] bool job_went_on_by_the_clock(const Event& event) const;
  [[nodiscard]] bool was_only_logged(const Event& event) const;
  [[nodiscard]] Sequel sequel_of_fatal(const Event& event) const;

  const ProcessTable* table_;
  const Clocks* clocks_;
  const CauseBook* book_;
  std::unordered_map<const FileFacts*, FileLandmarks> files_;
  // By file and rank.
  std::unordered_map<Stream, Landmarks, StreamHash> ranks_;
  // By file and labelled channel.
  std::unordered_map<Stream, const Step*, StreamHash> channels_last_step_;
  std::vector<const StepEvent*> last_steps_;
  std::optional<Estimate> last_step_time_;
  bool got_past_set_up_;
  bool labels_tracebacks_ = false;
  // The wordings of the caught exceptions that work followed, by file.
  std::set<std::pair<const FileFacts*, std::string>> survived_;
};

}  // namespace mosaic
