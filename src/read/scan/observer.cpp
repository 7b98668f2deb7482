#include "read/scan/observer.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace mosaic {
namespace {

constexpr int kMostStraysInARow = 12;
// Other processes' lines can stand between an announcement and its traceback.
constexpr LineNumber kNearAnnouncement = 200;

bool is_fault(const Meaning& meaning) { return meaning.role == Role::initiating || meaning.role == Role::cascade; }

// A parent process can report its worker's end by raising.
bool can_be_an_exception(const Meaning& meaning) {
  return !meaning.general && (is_fault(meaning) || meaning.role == Role::benign ||
                              (meaning.kind == Kind::ended && meaning.speaker == Speaker::launcher));
}

Writer without_rank(Writer stream) {
  stream.rank = kUnknown;
  return stream;
}

// Gives the observation the meaning of the signature that `text` matched.
void reclassify(Observation& observation, const Match<Signature>& match, std::string_view text) {
  add_captures(match.captures, text, observation.fields);
  observation.meaning = &match.entry->meaning_for(observation.fields.text(Field::code));
}

// A heuristic. Plain words lead up to the match, and no log level says that it is an error:
// `If you see RuntimeError: CUDA out of memory, lower the batch size`.
bool is_in_prose(const LinePart& part, Extent match) {
  constexpr std::ptrdiff_t kFewestWords = 2;
  const std::uint32_t start = part.reading->body.begin;
  if (match.begin <= start || (!part.level().empty() && contains("EFCW", part.level().substr(0, 1)))) return false;
  const auto is_plain = [](std::string_view word) {
    return std::ranges::all_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
  };
  return std::ranges::count_if(split_words(part.text.substr(start, match.begin - start)), is_plain) >= kFewestWords;
}

// A general signature gives no meaning to a line that has one, but it can say that the line reads like a victim's.
void take_hint(const Match<Signature>& match, Observation& observation) {
  if (match && match.entry->meaning.general && match.entry->meaning.role == Role::cascade)
    observation.hint = &match.entry->meaning;
}

void append_captures(const Captures& captures, std::string_view text, Fields& fields) {
  constexpr std::size_t kLongestList = 2048;
  for (const Capture& capture : captures) {
    const std::string_view list = fields.text(capture.field);
    if (list.size() + capture.size < kLongestList)
      fields.set(capture.field, std::string(list).append(",").append(capture.in(text)));
  }
}

// Streams in the order in which they began to wait, since a hash table's own order must not reach the report.
template <typename Map, typename LineOf>
std::vector<Writer> waiting_before(const Map& waiting, LineNumber line, LineOf line_of) {
  std::vector<std::pair<LineNumber, Writer>> old;
  for (const auto& [stream, item] : waiting) {
    if (line_of(item) < line) old.emplace_back(line_of(item), stream);
  }
  std::ranges::sort(old, {},
                    [](const auto& pair) { return std::tie(pair.first, pair.second.rank, pair.second.local_rank); });
  std::vector<Writer> streams(old.size());
  std::ranges::transform(old, streams.begin(), [](const auto& pair) { return pair.second; });
  return streams;
}

}  // namespace

Observation Observer::observe(const LinePart& part, const Trigger& trigger, Extent extent, const Captures& captures) {
  Observation observation{.writer = keeper_->intern(part.writer()),
                          .line = part.line,
                          .first_line = part.line,
                          .time = part.time(captures)};
  add_captures(captures, part.text, observation.fields);
  observation.meaning = &trigger.meaning_for(observation.fields.text(Field::code));
  // Lines that only link names are half of what a wide job keeps, and are never quoted.
  if (observation.meaning->role != Role::identity || observation.meaning->transition)
    observation.text = part.quote(extent.begin);
  if (!is_fault(*observation.meaning)) return observation;
  for (const Capture& capture : part.reading->logger) {
    const bool telling = capture.field == Field::group || capture.field == Field::group_rank ||
                         capture.field == Field::adjacent || capture.field == Field::level;
    if (telling && !observation.fields.has(capture.field)) observation.fields.set(capture.field, capture.in(part.text));
  }
  return observation;
}

bool Observer::take(const LinePart& part, const LinePart* lead) {
  const ParsedLine& reading = *part.reading;
  if (!held_.empty() && continue_held(part)) return true;
  if (!records_.empty() && continue_record(part)) return true;

  std::optional<Observation> intro;
  if (!intros_.empty() && !trim(part.body()).empty()) {
    if (auto found = intros_.extract(part.stream)) intro = std::move(found.mapped());
  }
  if (reading.record) {
    open(part, lead, std::move(intro));
    return true;
  }
  if (!reading.signature || reading.signature.entry->meaning.kind == Kind::call ||
      reading.signature.entry->meaning.general)
    return false;
  const Signature& signature = *reading.signature.entry;
  Observation observation = observe(part, signature, reading.signature.extent, reading.signature.captures);
  const bool fault = is_fault(*observation.meaning);
  observation.in_prose = fault && is_in_prose(part, reading.signature.extent);
  if (fault && reading.step) {
    const auto step = std::ranges::find(reading.step.captures, Field::step, &Capture::field);
    if (step != reading.step.captures.end()) observation.fields.set(Field::step, step->in(part.text));
  }
  pass_on(part.stream, signature, std::move(observation));
  return fault;
}

void Observer::open(const LinePart& part, const LinePart* lead, std::optional<Observation> intro) {
  const Match<Record>& match = part.reading->record;
  Observation observation = observe(part, *match.entry, match.extent, match.captures);
  observation.record = &match.entry->meaning;
  if (auto unfinished = records_.extract(part.stream)) {
    // A remote traceback stands where the caller's own exception would, and is uncaught if that is.
    const OpenRecord& outer = unfinished.mapped();
    if (outer.record != match.entry && outer.last_line == part.line && observation.fields.has(Field::pid) &&
        outer.observation.fields.has(Field::top_level))
      observation.fields.set(Field::top_level, "inherited");
    finish(part.stream, std::move(unfinished.mapped()));
  }

  if (was_announced_harmless(part)) {
    observation.fields.set(Field::level, "ignored");
  } else if (const auto fatal = uncaught_.find(part.stream); !intro && fatal != uncaught_.end() &&
                                                             part.line - fatal->second <= kNearAnnouncement &&
                                                             observation.meaning->role == Role::initiating) {
    observation.fields.set(Field::top_level, "announced");
  } else if (intro) {
    for (const Field field : {Field::rank, Field::local_rank, Field::pid, Field::host}) {
      if (intro->fields.has(field)) observation.fields.set(field, intro->fields.text(field));
    }
    observation.time = intro->time;
    observation.reprinted = true;
  } else if (lead != nullptr && lead->stream == part.stream && !part.has_logger_prefix() &&
             is_fault(*observation.meaning) && !lead->level().empty() && !contains("ID", lead->level().substr(0, 1))) {
    // logging.exception() puts the rank and the time on the line before the traceback.
    const Writer logger = lead->writer();
    if (logger.launcher_pid == kUnknown && part.stream.rank == kUnknown) {
      observation.writer = keeper_->intern(logger);
      observation.time = lead->time();
    }
  }

  OpenRecord record{.record = match.entry,
                    .observation = std::move(observation),
                    .last_line = part.line,
                    .logged = part.has_logger_prefix()};
  records_.emplace(part.stream, std::move(record));
}

bool Observer::was_announced_harmless(const LinePart& part) {
  const auto found = harmless_.find(part.stream);
  if (found == harmless_.end()) return false;
  const bool near = part.line - found->second.second <= kNearAnnouncement;
  if (!near || --found->second.first == 0) harmless_.erase(found);
  return near;
}

bool Observer::continue_record(const LinePart& part) {
  const auto found = records_.find(part.stream);
  if (found == records_.end()) return false;
  OpenRecord& open = found->second;
  const Record& record = *open.record;
  const std::string_view body = part.body();

  const RecordLine& line = record_reader_->read(record, body);
  // Amid tracebacks, another process can log `Warning: …`.
  const bool ends = line.ends && (open.logged || !open.interleaved || !part.has_logger_prefix());
  const bool again = !ends && part.reading->record.entry == &record;
  if (again && open.ends.over()) {
    finish(part.stream, std::move(records_.extract(found).mapped()));
    return false;
  }
  open.ends.note(part);
  const bool belongs = ends || (again ? record.needs_end : line.is_of_the_body);
  if (again && belongs) {
    ++open.depth;
    open.interleaved = true;
    // Interleaved records each have their own allowance.
    open.lines -= record.max_lines;
    was_announced_harmless(part);
  }
  open.strays = belongs ? 0 : open.strays + 1;
  open.last_line = part.line;

  for (const auto& [index, captures] : line.fields) {
    const RecordField& field = record.fields[index];
    const std::uint64_t bit = std::uint64_t{1} << (index % 64);
    if (!belongs || (field.keep == Keep::first && (open.fields_seen & bit) != 0)) continue;
    if (field.keep == Keep::all && (open.fields_seen & bit) != 0) {
      append_captures(captures, body, open.observation.fields);
    } else {
      add_captures(captures, body, open.observation.fields);
    }
    open.fields_seen |= bit;
    for (const auto [name, value] : field.sets) open.observation.fields.set(name, value);
    if (field.quote) {
      open.observation.line = part.line;
      open.observation.text = part.quote();
    }
  }

  const bool overrun = ++open.lines > record.max_lines || open.strays > (record.needs_end ? kMostStraysInARow : 0);
  if (ends) --open.depth;
  if (ends && (!open.interleaved || open.ends.take(open.observation))) close(part.stream, record, open.observation);
  if (open.depth == 0 || overrun) finish(part.stream, std::move(records_.extract(found).mapped()));
  return belongs;
}

void Observer::finish(const Writer& stream, OpenRecord open) {
  if (open.depth > 0 && !open.record->needs_end) close(stream, *open.record, std::move(open.observation));
  for (Observation& end : open.ends.stand_ins(open.depth)) close(stream, *open.record, std::move(end));
}

void Observer::close(const Writer& stream, const Record& record, Observation observation) {
  observation.meaning = &record.meaning_for(observation.fields.text(Field::code));
  const std::string message(observation.fields.text(Field::message));
  const auto reading = message.empty() ? nullptr : reader_->read(message, Prefixes::none);
  if (reading) take_hint(reading->signature, observation);
  if (reading && reading->signature && can_be_an_exception(reading->signature.entry->meaning)) {
    reclassify(observation, reading->signature, message);
    pass_on(stream, *reading->signature.entry, std::move(observation), message);
  } else {
    pass_on(stream, record, std::move(observation), message);
  }
}

void Observer::pass_on(const Writer& stream, const Trigger& trigger, Observation&& observation, std::string_view cut) {
  if (trigger.introduces && observation.meaning->role == Role::cascade) {
    auto& [count, line] = harmless_[stream];
    ++count;
    line = observation.line;
    return;
  }
  if (trigger.introduces && observation.fields.has(Field::top_level)) {
    uncaught_[stream] = observation.line;
    return;
  }
  if (trigger.introduces) intros_[stream] = observation;
  const bool may_be_cut = !cut.empty() && stream.task != kUnknown && observation.meaning->priority < 0;
  // rich wraps a long message, and puts all of it below the exception's name.
  constexpr int kMostWrappedLines = 4;
  const bool wrapped = observation.meaning->priority < 0 && trigger.trail == 0 && trim(cut).ends_with(':');
  if (trigger.trail == 0 && !may_be_cut && !wrapped) {
    keep(std::move(observation));
    return;
  }
  // Two processes' first lines can come before either's rest, and one of them then stands for both.
  if (const auto twin = held_.find(stream); twin != held_.end() && observation.record == nullptr &&
                                            observation.meaning->kind == Kind::symptom &&
                                            twin->second.observation.text == observation.text)
    held_.erase(twin);
  release(stream);
  last_held_rank_[without_rank(stream)] = stream.rank;
  held_.emplace(stream, Held{.observation = std::move(observation),
                             .lines_left = wrapped ? kMostWrappedLines : std::max(trigger.trail, 1),
                             .cut = std::string(may_be_cut || wrapped ? cut : ""),
                             .wrapped = wrapped});
}

bool Observer::continue_held(const LinePart& part) {
  Writer stream = part.stream;
  if (const auto rank = last_held_rank_.find(stream); rank != last_held_rank_.end() && !held_.contains(stream)) {
    stream.rank = rank->second;
  }
  const auto found = held_.find(stream);
  if (found == held_.end()) return false;
  Held& held = found->second;
  const auto improves = [&](const Match<Signature>& match) {
    return match && is_fault(match.entry->meaning) && match.entry->meaning.speaker == Speaker::rank &&
           match.entry->meaning.priority > held.observation.meaning->priority;
  };

  const ParsedLine& reading = *part.reading;
  bool used = false;
  if (part.has_logger_prefix() || reading.record) {
    held.lines_left = 0;
  } else if (held.wrapped) {
    const auto joined = reader_->read(held.cut.append(part.body()), Prefixes::none);
    used = improves(joined->signature);
    take_hint(joined->signature, held.observation);
    if (used) reclassify(held.observation, joined->signature, held.cut);
    if (used || (reading.signature && !reading.signature.entry->meaning.general) || trim(part.body()).empty())
      held.lines_left = 0;
  } else if (const std::string whole = std::exchange(held.cut, {}).append(part.body());
             whole.size() > part.body().size() && part.stream.rank == kUnknown) {
    const auto joined = reader_->read(whole, Prefixes::none);
    const std::size_t seam = whole.size() - part.body().size();
    used = improves(joined->signature) &&
           (!reading.signature || (joined->signature.extent.begin < seam && joined->signature.extent.end > seam));
    if (used) reclassify(held.observation, joined->signature, whole);
  } else if (improves(reading.signature)) {
    used = true;
    reclassify(held.observation, reading.signature, part.text);
    held.observation.line = part.line;
    held.observation.text = part.quote(reading.signature.extent.begin);
  } else {
    // Its further lines may say the same again, without the rank.
    used = stream.rank != part.stream.rank && reading.signature &&
           &reading.signature.entry->meaning == held.observation.meaning;
    take_hint(reading.signature, held.observation);
  }
  if (--held.lines_left <= 0) release(stream);
  return used;
}

void Observer::release(const Writer& stream) {
  auto held = held_.extract(stream);
  if (!held) return;
  keep(std::move(held.mapped().observation));
  if (held_.empty()) last_held_rank_.clear();
}

void Observer::keep(Observation&& observation) {
  if (observation.meaning->kind == Kind::section) {
    ++sections_;
    section_ = observation.fields.text(Field::host);
  } else if (observation.meaning->role != Role::benign) {
    keeper_->add(std::move(observation));
  }
}

void Observer::expire(LineNumber line) {
  for (const Writer& stream : waiting_before(records_, line, [](const OpenRecord& open) { return open.last_line; })) {
    finish(stream, std::move(records_.extract(stream).mapped()));
  }
  for (const Writer& stream : waiting_before(held_, line, [](const Held& held) { return held.observation.line; })) {
    release(stream);
  }
  std::erase_if(intros_, [&](const auto& intro) { return intro.second.line < line; });
}

}  // namespace mosaic
