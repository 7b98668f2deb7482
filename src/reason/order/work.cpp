#include "reason/order/work.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "reason/terms/causes.h"

namespace mosaic {
namespace {

constexpr double kStampMargin = 2;

bool names_a_process(const Event& exit) { return exit.fields().present().has_any_up_to(Field::hosts); }

bool is_a_caught_exception(const Event& event) {
  return event.meaning().role == Role::initiating && event.seen->record != nullptr && !is_fatal(event);
}

}  // namespace

Work::Work(const ProcessTable& table, const Clocks& clocks, const CauseBook& book)
    : table_(&table),
      clocks_(&clocks),
      book_(&book),
      last_steps_(table.members.size()),
      got_past_set_up_(!table.steps.empty()) {
  files_.reserve(table.channels.size());
  ranks_.reserve(table.channels.size());
  note_steps();
  for (const Event& event : table.events) {
    if (event.output) note_event(event);
  }
  for (const Event& event : table.events) {
    if (is_a_caught_exception(event) && sequel(event) == Sequel::work) survived_.emplace(event.file, wording_of(event));
  }
}

bool Work::was_survived_before(const Event& event) const {
  return is_a_caught_exception(event) && survived_.contains({event.file, wording_of(event)});
}

void Work::note_steps() {
  std::vector<std::int64_t> numbers;
  const FileFacts* file = nullptr;
  FileLandmarks* marks = nullptr;
  for (const StepEvent& logged : table_->steps | std::views::reverse) {
    const Step& step = *logged.step;
    if (std::exchange(file, logged.file) != logged.file) {
      numbers.clear();
      marks = &files_[file];
      marks->last_step = step.line;
      marks->last_number = step.number;
      marks->last_step_time = logged.time;
    }
    marks->first_step = step.line;
    if (logged.who.channel != kUnknown && table_->channel(logged.who.channel).labelled)
      channels_last_step_.try_emplace({file, logged.who.channel}, &step);
    if (numbers.size() <= 4 && std::ranges::count(numbers, step.number) == 0) numbers.push_back(step.number);
    if (numbers.size() == 2) marks->two_more_after = step.line;
    if (numbers.size() == 4) marks->four_more_after = step.line;

    const auto time = clocks_->corrected(logged.who, logged.time);
    if (time && (!last_step_time_ || time->seconds > last_step_time_->seconds)) last_step_time_ = time;
    if (logged.who.rank == kUnknown) continue;
    Landmarks& own = ranks_[{file, logged.who.rank}];
    own.first_step = step.line;
    if (own.last_step != 0) continue;
    own.last_step = step.line;
    const StepEvent*& last = last_steps_[static_cast<std::size_t>(logged.who.rank)];
    if (last == nullptr || step.number >= last->step->number) last = &logged;
  }
}

void Work::note_event(const Event& event) {
  const Meaning& meaning = event.meaning();
  const LineNumber line = event.seen->line;
  if (meaning.general || meaning.speaker == Speaker::kernel || meaning.speaker == Speaker::daemon) return;
  FileLandmarks& file = files_[event.file];
  const auto keep_first = [&](LineNumber& first) { first = first == 0 ? line : first; };
  const bool starts = meaning.kind == Kind::announce || meaning.kind == Kind::ready;
  if (meaning.kind == Kind::launch && file.first_start == 0 && file.first_exit == 0) file.banner = line;
  if (starts || meaning.kind == Kind::launch || event.fields().has(Field::comm_size)) keep_first(file.first_start);
  if (meaning.role == Role::exit && names_a_process(event)) keep_first(file.first_exit);
  keep_first(file.first_event);
  // PyTorch 2.3 began both to label uncaught exceptions and to name the group in its watchdog's lines.
  labels_tracebacks_ =
      labels_tracebacks_ || (event.writer().rank != kUnknown &&
                             (event.fields().has(Field::group) || (is_uncaught(event) && !event.seen->reprinted)));

  const bool waited = meaning.kind == Kind::timeout || meaning.kind == Kind::peer_lost;
  got_past_set_up_ = got_past_set_up_ || meaning.role == Role::progress ||
                     (waited && event.by_rank() && !is_warning(event) && !cause::is_of_set_up(meaning.cause));
  const bool ends =
      !event.seen->reprinted &&
      (meaning.kind == Kind::finished || (event.by_rank() && (meaning.kind == Kind::timeout || is_uncaught(event))));
  if (!starts && !ends) return;
  const auto note = [&](Landmarks& marks) {
    (starts ? marks.last_start : marks.last_ending) = line;
    if (meaning.kind == Kind::finished) marks.last_finish = line;
  };
  note(file);
  if (event.who.rank != kUnknown) note(ranks_[{event.file, event.who.rank}]);
}

const Work::FileLandmarks& Work::in_file(const Event& event) const {
  static const FileLandmarks kNone;
  const auto found = files_.find(event.file);
  return found == files_.end() ? kNone : found->second;
}

const Work::Landmarks& Work::of_its_rank(const Event& event) const {
  static const Landmarks kNone;
  const auto found = ranks_.find({event.file, event.who.rank});
  return found == ranks_.end() ? kNone : found->second;
}

const StepEvent* Work::last_step(int rank) const {
  return rank == kUnknown ? nullptr : last_steps_[static_cast<std::size_t>(rank)];
}

bool Work::precedes_the_start(const Event& event) const {
  const FileLandmarks& file = in_file(event);
  const LineNumber line = event.seen->line;
  if (line == 0 || (file.first_step != 0 && file.first_step < line)) return false;
  const Writer& writer = event.writer();
  if (writer.rank != kUnknown || writer.local_rank != kUnknown || event.seen->reprinted) return false;
  const bool labelled = table_->channel(event.who.channel).labelled;
  if (line < file.banner && !labelled) return true;
  if (line < of_its_rank(event).last_start && line < file.first_start) return true;
  // One rank can die at once, while the others go on to introduce themselves.
  if (!is_fatal(event) && event.seen->record == nullptr) {
    // A site's banner is a few lines at the top of the file.
    constexpr LineNumber kBanner = 10;
    const bool at_the_top = line <= kBanner && std::cmp_less_equal(event.seen->count, kBanner) &&
                            event.file->lines > line + kBanner && event.by_rank() && writer.pid == kUnknown &&
                            !event.time.known() && (file.first_exit == 0 || file.first_exit > line + kBanner);
    return !labelled && (line < file.first_start || line < file.first_step || at_the_top);
  }
  // A program that refused to start can't go on to raise an exception.
  if (event.seen->record == nullptr && line < of_its_rank(event).last_ending &&
      cause::has(*book_, event.meaning().cause, &Cause::at_start) &&
      event.file->path.present().has_any_up_to(Field::task))
    return true;
  // `import einops` at the top of the script can't have failed in a run that did work.
  return got_past_set_up_ && line == file.first_event && cause::has(*book_, event.meaning().cause, &Cause::at_start) &&
         event.fields().text(Field::frame).ends_with("<module>") && writer.task == kUnknown;
}

bool Work::job_went_on_in_its_file(const Event& event) const {
  const LineNumber line = event.seen->line;
  const FileLandmarks& file = in_file(event);
  if (file.two_more_after <= line) return false;
  // Where one host's log follows another's, the steps further down are those that this host had made already.
  const auto own = channels_last_step_.find({event.file, event.who.channel});
  return own == channels_last_step_.end() || own->second->line > line || file.last_number > own->second->number + 1;
}

// stdout and stderr are often two files.
bool Work::job_went_on_by_the_clock(const Event& event) const {
  constexpr double kLongestStep = 60;
  const StepEvent* own = last_step(event.who.rank);
  if (own != nullptr && event.time.form == Stamp::Form::wall && own->time.form == Stamp::Form::wall)
    return own->time.seconds > event.time.seconds + kStampMargin;
  const auto time = clocks_->corrected(event.who, event.time);
  return time && last_step_time_ &&
         last_step_time_->seconds - last_step_time_->error > time->seconds + time->error + kLongestStep;
}

// logging.exception() at a script's top level prints what an uncaught exception does. But it has a time, steps on the
// same clock come later, and the launcher that shares the file reports no death.
bool Work::was_only_logged(const Event& event) const {
  const FileLandmarks& file = in_file(event);
  const Stamp& last = file.last_step_time;
  return event.seen->record != nullptr && file.banner != 0 && file.first_exit == 0 && table_->job_hosts.size() <= 1 &&
         event.time.form == Stamp::Form::wall && last.form == Stamp::Form::wall &&
         last.seconds > event.time.seconds + kStampMargin;
}

Sequel Work::sequel_of_fatal(const Event& event) const {
  const LineNumber line = event.seen->line;
  const FileLandmarks& file = in_file(event);
  const Landmarks& own = of_its_rank(event);
  const LineNumber resumed = std::max(own.last_step, own.last_start);
  if (line < resumed && resumed < own.last_ending) return Sequel::work;
  const bool job_went_on = job_went_on_in_its_file(event);
  if ((job_went_on || line < own.last_step) && line < file.last_finish && file.two_more_after <= file.last_finish &&
      file.first_exit == 0)
    return Sequel::work;
  if (job_went_on && was_only_logged(event)) return Sequel::work;
  if (event.who.rank == kUnknown)
    return job_went_on || job_went_on_by_the_clock(event) ? Sequel::steps_of_unknown_age : Sequel::nothing;
  if (own.last_step < line || event.seen->reprinted) return Sequel::nothing;
  // What aborts a process flushes nothing.
  if (event.seen->record == nullptr && job_went_on) return Sequel::work;
  // A log whose steps all come after the traceback was one buffer.
  return line < own.first_step ? Sequel::nothing : Sequel::steps_of_unknown_age;
}

Sequel Work::sequel(const Event& event) const {
  const LineNumber line = event.seen->line;
  const Role role = event.meaning().role;
  if (role == Role::initiating && precedes_the_start(event)) return Sequel::the_start;
  const FileLandmarks& file = in_file(event);
  // A shell's `Segmentation fault` names no process, and a sample may quote it.
  if (role == Role::exit)
    return !names_a_process(event) && line < file.last_step && line < file.last_finish &&
                   file.two_more_after <= file.last_finish
               ? Sequel::work
               : Sequel::nothing;
  if (event.meaning().kind == Kind::finished)
    return line < (event.who.rank == kUnknown ? file.two_more_after : of_its_rank(event).last_step) ? Sequel::work
                                                                                                    : Sequel::nothing;
  if (is_fatal(event) && (role == Role::initiating || event.who.rank != kUnknown)) return sequel_of_fatal(event);
  const Landmarks& own = of_its_rank(event);
  if (line >= std::max(own.last_step, own.last_start) && !job_went_on_in_its_file(event) &&
      !job_went_on_by_the_clock(event))
    return Sequel::nothing;
  const bool ran_dry = event.fields().has(Field::thread) && file.four_more_after <= line && line < file.last_step &&
                       file.last_finish < line;
  return ran_dry ? Sequel::steps_of_unknown_age : Sequel::work;
}

bool Work::is_at_the_end(const Event& event) const {
  // An exception's message may go on for many lines, and a tracker says goodbye.
  constexpr LineNumber kAfterARecord = 150;
  constexpr LineNumber kAfterALine = 2;
  constexpr LineNumber kBeforeItsEnd = 20;
  const LineNumber line = event.seen->line;
  const FileLandmarks& file = in_file(event);
  const bool last = line + (event.seen->record == nullptr ? kAfterALine : kAfterARecord) >= event.file->lines - 1;
  if (event.meaning().general) return last && file.last_step <= line;
  if (of_its_rank(event).last_step != 0) return true;
  if (file.last_step != 0) return file.last_step <= line;
  if (const LineNumber ending = of_its_rank(event).last_ending; line < ending && ending - line <= kBeforeItsEnd)
    return true;
  if (last && (table_->steps.empty() || event.who.rank != kUnknown || event.seen->record != nullptr)) return true;
  return event.who.rank != kUnknown && event.time.known() && !table_->steps.empty();
}

bool Work::lacks_its_label(const Event& event) const {
  const LineNumber first_step = in_file(event).first_step;
  return labels_tracebacks_ && event.seen->record != nullptr && is_uncaught(event) && !event.seen->reprinted &&
         event.writer().rank == kUnknown && !event.time.known() && first_step != 0 && first_step < event.seen->line;
}

bool Work::precedes_a_finish(const Event& event) const { return event.seen->line < in_file(event).last_finish; }

bool Work::follows_the_finish(const Event& event) const {
  const FileLandmarks& file = in_file(event);
  return file.two_more_after < file.last_finish && file.last_finish < event.seen->line;
}

bool Work::follows_the_last_step(const Event& event) const {
  const LineNumber last_step = in_file(event).last_step;
  return last_step != 0 && last_step + 1 == event.seen->line;
}

bool Work::precedes_an_exit(const Event& event) const {
  const FileLandmarks& file = in_file(event);
  return file.last_step <= event.seen->line && event.seen->line < file.first_exit;
}

double Work::longest_step() const {
  if (table_->steps.empty()) return 0;
  const StepEvent& last = table_->steps.back();
  double longest = 0;
  const StepEvent* later = nullptr;
  for (const StepEvent& logged : table_->steps | std::views::reverse) {
    if (logged.file != last.file || logged.step->writer != last.step->writer || logged.time.form != Stamp::Form::wall)
      continue;
    if (later != nullptr) longest = std::max(longest, later->time.seconds - logged.time.seconds);
    later = &logged;
  }
  return longest;
}

Standstill Work::standstill_before(const Events& orders) const {
  if (table_->steps.empty() || orders.empty()) return {};
  const StepEvent& last = table_->steps.back();
  const double longest = longest_step();
  // The scheduler's zone may not be the job's, so a gap near a whole number of half hours proves nothing.
  constexpr double kZoneStep = 1800;
  constexpr double kSkew = 300;
  const double usual = kSkew + (2 * longest);
  if (last.time.form != Stamp::Form::wall || longest <= 0) return {};
  Standstill found;
  for (const Event* order : orders) {
    const double gap = order->time.seconds - last.time.seconds;
    if (order->time.form != Stamp::Form::wall || gap <= usual) continue;
    const double beyond_zones = gap - (std::floor(gap / kZoneStep) * kZoneStep);
    const bool sure = beyond_zones > usual && beyond_zones < kZoneStep - kSkew;
    if (std::pair(sure, gap) > std::pair(found.sure, found.seconds)) found = {.seconds = gap, .sure = sure};
  }
  return found;
}

}  // namespace mosaic
