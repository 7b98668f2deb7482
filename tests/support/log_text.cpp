#include "support/log_text.h"

#include <fmt/core.h>

#include <algorithm>

namespace mosaic::test {
namespace {

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

}  // namespace

std::string prefixed(std::string_view prefix, std::string_view lines) {
  std::string text;
  while (!lines.empty()) text.append(prefix).append(take_line(lines));
  return text;
}

std::string interleaved(std::string_view first, std::string_view second) {
  std::string text;
  while (!first.empty() || !second.empty()) text.append(take_line(first)).append(take_line(second));
  return text;
}

std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int time = 0; time < times; ++time) all += text;
  return all;
}

std::string identity_line(int rank, int local_rank, std::string_view host, std::string_view visible) {
  return fmt::format("rank={} local_rank={} host={} visible={}\n", rank, local_rank, host, visible);
}

std::string step_lines(int first, int last) {
  std::string text;
  for (int step = first; step <= last; ++step)
    text += fmt::format("step {} loss 2.{:04}\n", step, std::int64_t{step} * step % 9973);
  return text;
}

std::string traceback(std::string_view exception, std::string_view function) {
  return fmt::format(R"(Traceback (most recent call last):
  File "/srv/train.py", line 126, in <module>
    main()
  File "/srv/train.py", line 77, in {}
    loss = model(batch)
  File "/opt/conda/lib/python3.11/site-packages/torch/nn/modules/module.py", line 1553, in _wrapped_call_impl
    return self._call_impl(*args, **kwargs)
{}
)",
                     function, exception);
}

std::string watchdog_timeout(int rank) {
  return fmt::format(
      "[Rank {}] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=35252, OpType=ALLREDUCE, NumelIn=1024, "
      "NumelOut=1024, Timeout(ms)=600000) ran for 600007 milliseconds before timing out.\n",
      rank);
}

std::string timed_out(int rank, std::string_view time) {
  return fmt::format("[rank{}]:[E311 {}.018502228 ProcessGroupNCCL.cpp:616] {}", rank, time, watchdog_timeout(rank));
}

}  // namespace mosaic::test
