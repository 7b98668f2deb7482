// Spreads a list's items over threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <span>
#include <vector>

namespace mosaic {

// Each thread, this one among them, calls `work(next)` once. `next()` gives an item that no other thread has had, or
// null at the end, or once a thread has thrown.
template <typename Item, typename Work>
void share_out(std::span<Item> items, std::size_t threads, Work work) {
  std::atomic<std::size_t> turn = 0;
  const auto run = [&] {
    try {
      work([&]() -> Item* {
        const std::size_t index = turn++;
        return index < items.size() ? &items[index] : nullptr;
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
