#include <fmt/core.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <set>

#include "base/text.h"
#include "cli/reading_flags.h"
#include "cli/subcommands.h"
#include "read/input/decode.h"
#include "report/excerpt/lines.h"
#include "report/render/meanings.h"

namespace mosaic {
namespace {

constexpr int kNothingMatches = 1;

struct ExplainArguments {
  std::vector<std::string> words;
  SiteFlags site;
};

// Empty unless `name` is that of an Xid, a cause or an entry.
std::string explain_name(const std::string& name, const Entries& entries) {
  const CauseBook& book = entries.book;
  if (const std::string small = lowercase(name); small.starts_with("xid")) {
    const std::string_view number =
        trim(std::string_view(small).substr(std::min(small.find_first_not_of("xid:=-"), small.size())));
    if (const auto xid = book.xids.find(number); xid != book.xids.end()) {
      Meaning meaning = xid->second;
      meaning.id = fmt::format("Xid {}", number);
      return explain_meaning(meaning, book);
    }
  }
  if (book.causes.contains(name)) return explain_cause(name, book);
  std::string text;
  const auto look_in = [&](const auto& triggers) {
    const auto found = std::ranges::find(triggers, name, &Entry::id);
    if (found == triggers.end()) return;
    text = explain_meaning(found->meaning, book) + labelled("Defined in", found->origin);
    if (!found->matches.empty()) text += labelled("Example", found->matches.front());
  };
  look_in(entries.signatures);
  look_in(entries.records);
  return text;
}

// Empty unless `asked` is such as `exit code 137`, `exited with status -11`, `signal 9` or `SIGBUS`.
std::string explain_exit(const std::string& asked, const Entries& entries) {
  static const RE2 kStatus(R"((?i)(?:^|\b(?:exit|return|rc\b|status|code)[a-z _]*[=: (]*)(-?\d{1,3})\W*$)",
                           RE2::Latin1);
  static const RE2 kSignal(R"((?i)\bsignal[=: ]*(\d\d?)\b|\b(SIG[A-Z]+\d?)\b)", RE2::Latin1);
  std::string number;
  std::string name;
  if (RE2::PartialMatch(asked, kSignal, &number, &name)) {
    std::ranges::transform(name, name.begin(), [](char c) { return c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c; });
    number = name.empty() ? "-" + number : name;
  } else if (!RE2::PartialMatch(asked, kStatus, &number)) {
    return {};
  }
  Meaning meaning{.role = Role::exit, .text = "a status of the program's own"};
  for (const Code& code : entries.codes) {
    if (code.table == "exit" && std::ranges::count(code.values, number) > 0) meaning = code.meaning;
  }
  if (meaning.role == Role::exit) meaning.text = fmt::format("{} stands for {}.", number, meaning.text);
  return explain_meaning(meaning, entries.book);
}

// Null if no entry claims the segment.
const Meaning* meaning_of(const LinePart& part) {
  const ParsedLine& reading = *part.reading;
  if (reading.signature)
    return &reading.signature.entry->meaning_for(captured_text(reading.signature.captures, Field::code, part.text));
  if (reading.record) return &reading.record.entry->meaning;
  return reading.step ? &reading.step.entry->meaning : nullptr;
}

// Each kind of line once.
std::string explain_lines(std::unique_ptr<ByteSource> source, const Database& database) {
  const std::unique_ptr<PeekableSource> content = open_decoded(std::move(source));
  LineReader reader(database);
  LineTeller teller(reader, *content);
  std::set<const Meaning*> told;
  std::string text;
  for_each_line(*content, [&](const LogLine& line) {
    for (const LinePart& part : teller.split(line)) {
      const Meaning* meaning = meaning_of(part);
      if (meaning == nullptr || !told.insert(meaning).second) continue;
      text += (text.empty() ? "" : "\n") + labelled(fmt::format("Line {}", line.number), excerpt(part.masked(), 300)) +
              explain_meaning(*meaning, database.entries().book);
    }
    return true;
  });
  return text;
}

int explain(const ExplainArguments& arguments) {
  const Database database = load_database(arguments.site.read());
  std::string asked;
  for (const std::string& word : arguments.words) asked.append(asked.empty() ? "" : " ").append(word);
  if (asked.empty() && ::isatty(STDIN_FILENO) != 0)
    throw std::runtime_error("give a line, an id or `xid N`, or lines on standard input");
  std::string text = explain_name(asked, database.entries());
  if (text.empty()) text = explain_lines(asked.empty() || asked == "-" ? open_file("-") : open_text(asked), database);
  if (text.empty()) text = explain_exit(asked, database.entries());
  write_output(text.empty()
                   ? "No signature matches. `signatures list` shows them all, and --signatures adds a site's own.\n"
                   : text);
  return text.empty() ? kNothingMatches : 0;
}

}  // namespace

Command explain_command() {
  const auto arguments = std::make_shared<ExplainArguments>();
  return {
      .name = "explain",
      .summary = "Say what a log line means, whether it starts a failure or follows one, and what to do",
      .flags =
          {{.name = "line",
            .help =
                "A line, the id of a signature or a cause, xid N or exit code N (default: the lines of standard input)",
            .target = &arguments->words,
            .value = "LINE"},
           arguments->site.signatures_flag(),
           arguments->site.no_site_flag()},
      .run = [arguments] { return explain(*arguments); }};
}

}  // namespace mosaic
