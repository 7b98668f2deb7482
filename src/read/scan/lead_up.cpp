#include "read/scan/lead_up.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "read/scan/step_values.h"

namespace mosaic {
namespace {

// Its words are the message by which two such lines compare.
void describe_general_line(const LinePart& part, Observation& seen) {
  seen.fields.set(Field::message, trim(part.body()));
  if (!part.level().empty()) seen.fields.set(Field::level, part.level());
}

}  // namespace

Step LeadUp::step_of(const LinePart& part, bool quoted) {
  const Match<Signature>& match = part.reading->step;
  const auto captured = [&](Field field) { return captured_text(match.captures, field, part.text); };
  return {.writer = keeper_->intern(part.writer()),
          .line = part.line,
          .number = parse_integer(captured(Field::step)).value_or(0),
          .time = part.time(),
          .loss = value_at(part.body(), part.reading->loss),
          .data_time = value_at(part.body(), part.reading->data_time),
          .text = quoted ? part.quote() : std::string(),
          .meaning = &match.entry->meaning,
          .total = parse_integer(captured(Field::total)).value_or(0),
          .elapsed = seconds_on_a_bar(captured(Field::elapsed)),
          .pass = static_cast<std::int32_t>(parse_integer(captured(Field::pass)).value_or(0))};
}

void LeadUp::keep_last_line(const LinePart& part, bool after_its_steps, std::vector<Observation>& words) {
  // A longer line is a dump of data, in which any word may occur.
  constexpr std::size_t kLongestMessage = 600;
  const Match<Signature>& match = part.reading->signature;
  if (part.reading->record || (!match && std::ranges::none_of(part.body(), is_letter))) return;
  const Meaning* meaning = match ? &match.entry->meaning : nullptr;
  if (meaning == nullptr || meaning->general) {
    const Meaning* by_level = database_->meaning_of_level(part.level(), part.body());
    if (by_level != nullptr && (meaning == nullptr || by_level->priority > meaning->priority)) meaning = by_level;
  }
  const std::uint32_t writer = keeper_->intern(part.writer());
  if (after_its_steps && options_->last_lines && (meaning == nullptr || meaning->general) &&
      keeper_->would_keep(writer, part.line))
    keeper_->add(UnmatchedLine{.writer = writer, .line = part.line, .time = part.time(), .text = part.quote()});
  if (meaning == nullptr) return;
  if (meaning->general ? part.reading->kernel || part.body().size() > kLongestMessage
                       : meaning->kind != Kind::call || !after_its_steps || !options_->last_lines)
    return;
  Observation seen{.meaning = meaning,
                   .writer = writer,
                   .line = part.line,
                   .first_line = part.line,
                   .time = part.time(),
                   .text = part.quote()};
  add_captures(match.captures, part.text, seen.fields);
  if (meaning->general) {
    describe_general_line(part, seen);
    words.push_back(std::move(seen));
  } else {
    keeper_->keep_if_last(std::move(seen));
  }
}

void LeadUp::keep_interrupted_line(const LinePart& part, const LinePart& next) {
  const ParsedLine& reading = *part.reading;
  const Match<Signature>& cut_by = next.reading->signature;
  if (!cut_by || cut_by.entry->meaning.kind != Kind::timeout || reading.signature || reading.record || reading.step ||
      trim(part.body()).empty())
    return;
  keeper_->add(UnmatchedLine{.writer = keeper_->intern(part.writer()), .line = part.line, .text = part.quote()});
}

void LeadUp::keep_general_line(const LinePart& part) {
  const Match<Signature>& match = part.reading->signature;
  if (!(match ? match.entry->meaning.general : part.calls_itself_fatal()) || !options_->last_lines) return;
  std::vector<Observation> words;
  keep_last_line(part, true, words);
  for (Observation& seen : words) keeper_->add(std::move(seen));
}

void LeadUp::take_from_behind(const LinePart& part, bool among_last, Behind& behind) {
  if (among_last && !part.reading->step) {
    // A progress bar is drawn once more after the error that ends it.
    const auto later = behind.last_and_count.find(keeper_->intern(part.writer()));
    if (later == behind.last_and_count.end() || later->second.second == 1)
      keep_last_line(part, later == behind.last_and_count.end(), behind.words);
  }
  if (!part.reading->step) return;
  Step& step = behind.steps.emplace_back(step_of(part, false));
  auto& [last, count] = behind.last_and_count[step.writer];
  if (count == 0) step.text = part.quote();
  count += count == 0 || last != step.number ? 1 : 0;
  last = step.number;
  behind.enough = behind.enough || count >= options_->steps_looked_back;
}

void LeadUp::keep(Behind behind) {
  for (Step& step : behind.steps | std::views::reverse) keeper_->add(std::move(step));
  for (Observation& seen : behind.words | std::views::reverse) keeper_->add(std::move(seen));
}

}  // namespace mosaic
