#include "support/flight_dump.h"

namespace mosaic::test {
namespace {

// Spells values in one of the formats. In a pickle that is protocol 2, without the memo.
class Speller {
 public:
  explicit Speller(DumpFormat format) : json_(format == DumpFormat::json) {}

  std::string text(const std::string& value) const {
    return json_ ? '"' + value + '"' : 'X' + four_bytes(value.size()) + value;
  }
  std::string number(int value) const {
    return json_ ? std::to_string(value) : 'J' + four_bytes(static_cast<std::size_t>(value));
  }
  std::string flag(bool value) const { return json_ ? (value ? "true" : "false") : (value ? "\x88" : "\x89"); }
  std::string member(const std::string& key, const std::string& value) const {
    return text(key) + (json_ ? ":" : "") + value;
  }
  std::string list(const std::vector<std::string>& items) const {
    return json_ ? joined("[", items, "]") : joined("](", items, "e");
  }
  std::string dictionary(const std::vector<std::string>& members) const {
    return json_ ? joined("{", members, "}") : joined("}(", members, "u");
  }
  std::string document(const std::string& root) const { return json_ ? root : "\x80\x02" + root + "."; }

 private:
  static std::string four_bytes(std::size_t value) {
    return {static_cast<char>(value), static_cast<char>(value >> 8U), static_cast<char>(value >> 16U),
            static_cast<char>(value >> 24U)};
  }

  std::string joined(std::string all, const std::vector<std::string>& parts, const char* end) const {
    for (const std::string& part : parts) all.append(json_ && &part != parts.data() ? "," : "").append(part);
    return all + end;
  }

  bool json_;
};

std::string entry(const Speller& s, const ProcessGroup& group, const RecordedCall& call, int record) {
  const bool p2p = call.operation.starts_with("send") || call.operation.starts_with("recv");
  const std::string frame =
      s.dictionary({s.member("name", s.text("train")), s.member("filename", s.text("/srv/train.py")),
                    s.member("line", s.number(77))});
  return s.dictionary({s.member("record_id", s.number(record)), s.member("pg_id", s.number(call.group)),
                       s.member("process_group", s.list({s.text(group.name), s.text(group.description)})),
                       s.member("collective_seq_id", s.number(p2p ? 0 : call.sequence)),
                       s.member("p2p_seq_id", s.number(p2p ? call.sequence : 0)),
                       s.member("profiling_name", s.text("nccl:" + call.operation)),
                       s.member("frames", s.list({frame})),
                       s.member("input_sizes", s.list({s.list({s.number(call.elements)})})),
                       s.member("input_dtypes", s.list({s.text("BFloat16")})),
                       s.member("state", s.text(call.completed ? "completed" : "scheduled")),
                       s.member("retired", s.flag(call.completed || call.timed_out)), s.member("is_p2p", s.flag(p2p))});
}

}  // namespace

std::string flight_dump(const std::vector<ProcessGroup>& groups, const std::vector<RecordedCall>& calls,
                        DumpFormat format, std::size_t capacity) {
  const Speller s(format);
  std::vector<std::string> configs;
  std::vector<std::string> counters;
  for (int id = 0; const ProcessGroup& group : groups) {
    std::string members;
    for (const int rank : group.members) members.append(members.empty() ? "" : ", ").append(std::to_string(rank));
    configs.push_back(s.member(
        group.name, s.dictionary({s.member("name", s.text(group.name)), s.member("desc", s.text(group.description)),
                                  s.member("ranks", s.text("[" + members + "]"))})));
    int enqueued = -1;
    int completed = -1;
    for (const RecordedCall& call : calls) {
      if (call.group == id) enqueued = call.sequence;
      if (call.group == id && call.completed) completed = call.sequence;
    }
    counters.push_back(
        s.member(std::to_string(id++), s.dictionary({s.member("last_enqueued_collective", s.number(enqueued)),
                                                     s.member("last_completed_collective", s.number(completed))})));
  }
  std::vector<std::string> entries;
  entries.reserve(calls.size());
  for (int record = 0; const RecordedCall& call : calls) {
    if (!call.omitted) entries.push_back(entry(s, groups.at(static_cast<std::size_t>(call.group)), call, record));
    ++record;
  }
  if (entries.size() > capacity) entries.erase(entries.begin(), entries.end() - static_cast<std::ptrdiff_t>(capacity));
  return s.document(
      s.dictionary({s.member("version", s.text("2.4")), s.member("pg_config", s.dictionary(configs)),
                    s.member("pg_status", s.dictionary(counters)), s.member("entries", s.list(entries))}));
}

}  // namespace mosaic::test
