#include "read/scan/line_part.h"

#include <algorithm>

#include "base/text.h"
#include "privacy/secrets.h"
#include "read/input/list_limit.h"
#include "read/scan/window.h"

namespace mosaic {
namespace {

constexpr std::size_t kLongestQuote = 400;
constexpr std::size_t kShortestQuote = 16;

void name_writer(const Captures& captures, std::string_view text, std::string Writer::* host, Writer& writer) {
  for (const Capture& capture : captures) {
    const auto set = [&](int& slot) { slot = parse_index(capture.field, capture.in(text)); };
    switch (capture.field) {
      case Field::task:
        set(writer.task);
        break;
      case Field::rank:
        // The prefix that torch puts on is surer than a number in the workload's own format.
        if (writer.rank == kUnknown || host == &Writer::label) set(writer.rank);
        writer.beyond_limit = writer.rank == kUnknown;
        break;
      case Field::local_rank:
        set(writer.local_rank);
        writer.doubled = text.substr(0, capture.begin).ends_with("rank");
        break;
      case Field::pid:
        set(writer.pid);
        break;
      case Field::launcher_pid:
        set(writer.launcher_pid);
        break;
      case Field::device:
        set(writer.device);
        break;
      case Field::host:
        writer.*host = capture.in(text);
        break;
      default:
        break;
    }
  }
}

// What the same stream last wrote before the part, less the stream's prefix.
std::string_view previous_piece(const LinePart& part) {
  const std::string_view prefix = part.text.substr(0, part.reading->stream_end);
  if (const std::size_t at = part.before_in_line.rfind(prefix); !prefix.empty() && at != std::string_view::npos)
    return part.before_in_line.substr(at + prefix.size());
  std::string_view before = part.before.substr(part.before.size() - std::min(part.before.size(), kCutReach));
  // A container runtime's prefix has the time, and so differs on every line.
  const bool stamped = stamp_from(part.reading->stream, part.text).known();
  while (before.ends_with('\n')) {
    before.remove_suffix(1);
    std::string_view line = before.substr(start_of_last_line(before));
    before.remove_suffix(line.size());
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (stamped || line.starts_with(prefix)) return line.substr(std::min(line.size(), prefix.size()));
  }
  return {};
}

}  // namespace

void add_captures(const Captures& captures, std::string_view text, Fields& fields) {
  const auto kept = [&](const Capture& capture) {
    constexpr std::size_t kLongestValue = 4096;
    const bool list = capture.field == Field::hosts || capture.field == Field::ranks || capture.field == Field::tasks;
    return capture.in(text).substr(0, list ? kLongestCapturedList : kLongestValue);
  };
  std::size_t bytes = 0;
  for (const Capture& capture : captures) bytes += kept(capture).size();
  fields.reserve(captures.size(), bytes);
  for (const Capture& capture : captures) {
    if (!is_time(capture.field)) fields.set(capture.field, kept(capture));
  }
}

Stamp stamp_from(const Captures& captures, std::string_view text) {
  static constexpr std::array kParts{&TimeParts::year,   &TimeParts::month,    &TimeParts::day,      &TimeParts::hour,
                                     &TimeParts::minute, &TimeParts::second,   &TimeParts::fraction, &TimeParts::epoch,
                                     &TimeParts::uptime, &TimeParts::uptime_us};
  if (std::ranges::none_of(captures, is_time, &Capture::field)) return {};
  TimeParts parts;
  for (const Capture& capture : captures) {
    if (!is_time(capture.field)) continue;
    std::string_view& part =
        parts.*kParts.at(static_cast<std::size_t>(capture.field) - static_cast<std::size_t>(Field::year));
    if (part.empty()) part = capture.in(text);
  }
  return make_stamp(parts);
}

Writer LinePart::writer() const {
  Writer result = stream;
  name_writer(reading->logger, text, &Writer::host, result);
  return result;
}

std::string_view LinePart::level() const { return captured_text(reading->logger, Field::level, text); }

Stamp LinePart::time(const Captures& captures) const {
  for (const Captures* source : {&reading->stream, &reading->logger, &captures}) {
    if (const Stamp stamp = stamp_from(*source, text); stamp.known()) return stamp;
  }
  return {};
}

std::string LinePart::quote(std::size_t focus) const {
  const std::string_view message = trim(body());
  // The report masks what it quotes, but can't know a secret once its name has been cut off.
  if (const std::size_t carried = carried_secret(); carried > 0 || focus >= kLongestQuote / 2) {
    const std::size_t lead = std::max<std::size_t>(focus, reading->body.begin + carried) - reading->body.begin;
    const std::string clean =
        carried > 0 ? std::string(kMask) + mask_secrets(body().substr(carried)) : mask_secrets(message);
    return excerpt(clean, kLongestQuote, mask_secrets(body().substr(0, lead)).size());
  }
  if (message.size() < kShortestQuote) return excerpt(trim(text.substr(0, reading->body.end)), kLongestQuote, focus);
  const auto lead = static_cast<std::size_t>(message.data() - text.data());
  return excerpt(message, kLongestQuote, focus > lead ? focus - lead : 0);
}

std::size_t LinePart::carried_secret() const {
  const std::string_view message = body();
  if (!reading->signature && !reading->step && is_lone_value(message)) {
    const std::string name = std::string(trim(previous_piece(*this))) + " ";
    if (const std::size_t value = secret_carried_over(name, message)) return value;
  }
  // torch puts its prefix on whole lines only.
  if (reading->stream_end == 0 || has_logger_prefix() || reading->record ||
      contains(text.substr(0, reading->stream_end), "[rank") || trim(message.substr(0, 1)).empty())
    return 0;
  // A line that merely follows a secret's starts as lines do: with a name and a colon, a setting, or a known message.
  const std::string_view word = message.substr(0, message.find(' '));
  const auto starts_here = [&](const Match<Signature>& match) {
    return match && match.extent.begin <= reading->body.begin;
  };
  const std::size_t equals = word.find('=');
  const bool setting = equals > 0 && equals != std::string_view::npos &&
                       word.find_first_not_of('=', equals) != std::string_view::npos &&
                       word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == equals;
  const std::string_view piece =
      word.ends_with(':') || starts_here(reading->signature) || starts_here(reading->step) ? "" : previous_piece(*this);
  const std::size_t carried = piece.empty() ? 0 : secret_carried_over(piece, message);
  // The cut may have fallen in the secret's name, and then the value is all on this line.
  return setting && secret_carried_over(piece, "x") > 0 ? 0 : carried;
}

std::string LinePart::masked() const {
  const std::size_t carried = carried_secret();
  if (carried == 0) return mask_secrets(text.substr(0, reading->body.end));
  return std::string(text.substr(0, reading->body.begin)).append(kMask) + mask_secrets(body().substr(carried));
}

const std::vector<LinePart>& LineSplitter::split(std::string_view line, LineNumber number, Prefixes prefixes,
                                                 const std::string& label, std::string_view before) {
  parts_.clear();
  if (contains(line, "\x1b") || line.find('\0') != std::string_view::npos) {
    plain_ = strip_escapes(line);
    std::erase(plain_, '\0');
    line = plain_;
  }
  const std::string_view whole = line;
  while (!line.empty() || parts_.empty()) {
    std::string_view rest = line.substr(0, line.find('\r'));
    line.remove_prefix(std::min(line.size(), rest.size() + 1));
    if (rest.empty() && !line.empty()) continue;
    for (bool first = true; first || !rest.empty(); first = false) {
      LinePart& part = parts_.emplace_back();
      part.text = rest;
      part.line = number;
      part.reading = reader_->read(rest, prefixes);
      // A launcher labels a line once, whatever it holds, so later parts inherit its label.
      const bool inherits = parts_.size() > 1;
      part.stream.task = inherits ? parts_.front().stream.task : kUnknown;
      part.stream.label = inherits ? parts_.front().stream.label : label;
      part.before = before;
      part.before_in_line = {whole.begin(), rest.begin()};
      name_writer(part.reading->stream, rest, &Writer::label, part.stream);
      rest.remove_prefix(part.reading->body.end);
    }
  }
  return parts_;
}

}  // namespace mosaic
