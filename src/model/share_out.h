// Spreads a list's items over threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <span>
#include <vector>

namespace mosaic {

// Each thread, this one among them, calls `work(next)` once. `next()` gives an item that no other thread has had, or
// null at the end, or soon after a thread has thrown.
template <typename Item, typename Work>
void share_out(std::span<Item> items, std::size_t threads, Work work) {
  std::atomic<std::size_t> turn = 0;
  // Neighbours share folders and cache lines, so among thousands of items a thread takes several in a row.
  const std::size_t in_a_row = std::clamp<std::size_t>(items.size() / threads / 256, 1, 32);
  const auto run = [&] {
    std::size_t index = 0;
    std::size_t end = 0;
    try {
      work([&]() -> Item* {
        if (index == end) end = (index = turn.fetch_add(in_a_row)) + in_a_row;
        return index < items.size() ? &items[index++] : nullptr;
      });
    } catch (...) {
      turn = items.size();
      throw;
    }
  };
  std::vector<std::future<void>> others(std::clamp<std::size_t>(items.size(), 1, threads) - 1);
  // Where the system allows no more threads, the work is deferred, and is done by then.
  for (std::future<void>& other : others) other = std::async(run);
  run();
  for (std::future<void>& other : others) other.get();
}

}  // namespace mosaic
