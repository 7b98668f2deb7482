#include "reason/runs/stages.h"

#include <algorithm>
#include <optional>

#include "reason/terms/causes.h"

namespace mosaic {
namespace {

struct Stage {
  // When a launcher last reported a worker's failure.
  std::optional<double> ended;
  // It made no step, and every exception that ended a process was about its input.
  bool lacked_its_input = false;
};

Stage read_stage(const Attempt& attempt) {
  Stage stage;
  bool other_news = false;
  for (const Slice& slice : attempt.slices) {
    other_news = other_news || !slice.steps.empty();
    for (const Observation& seen : slice.observations) {
      const Meaning& meaning = *seen.meaning;
      if (meaning.restarts && seen.time.known()) stage.ended = seen.time.dated_near(attempt.reference_time).seconds;
      if (meaning.role == Role::initiating && seen.fields.has(Field::top_level))
        (cause::is_bad_input(meaning.cause) ? stage.lacked_its_input : other_news) = true;
    }
  }
  stage.lacked_its_input = stage.lacked_its_input && !other_news;
  return stage;
}

}  // namespace

std::size_t find_failed_stage(std::span<const Attempt> attempts) {
  // A heuristic: too soon for a person to have mended the last failure and started again.
  constexpr double kSoon = 60;
  if (attempts.size() < 2) return attempts.size();
  std::size_t number = attempts.size();
  for (Stage stage = read_stage(attempts.back()); stage.lacked_its_input; --number) {
    if (number == 1) return attempts.size();
    const Stage before = read_stage(attempts[number - 2]);
    if (!stage.ended || !before.ended || *stage.ended < *before.ended || *stage.ended - *before.ended > kSoon)
      return attempts.size();
    stage = before;
  }
  return number;
}

}  // namespace mosaic
