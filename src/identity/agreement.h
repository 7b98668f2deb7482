// A table of numbers that answers only where everyone who spoke agrees.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>

#include "model/names.h"

namespace mosaic {

class Agreement {
 public:
  // Ignored if a key or the value is unknown.
  void state(int scope, int key, int value) {
    if (scope == kUnknown || key == kUnknown || value == kUnknown) return;
    // A file's lines say the same over and over.
    if (const std::pair statement(pack(scope, key), value); std::exchange(last_, statement) == statement) return;
    const auto [entry, added] = values_.try_emplace(pack(scope, key), value);
    if (entry->second != value) entry->second = kDisputed;
  }
  void state(int key, int value) { state(0, key, value); }

  // kUnknown if nobody spoke, or they disagree.
  [[nodiscard]] int get(int scope, int key) const {
    const int value = find(scope, key);
    return value == kDisputed ? kUnknown : value;
  }
  [[nodiscard]] int get(int key) const { return get(0, key); }
  [[nodiscard]] bool disputed(int key) const { return find(0, key) == kDisputed; }

 private:
  static constexpr int kDisputed = -2;
  static std::uint64_t pack(int scope, int key) {
    return (static_cast<std::uint64_t>(static_cast<std::uint32_t>(scope)) << 32U) | static_cast<std::uint32_t>(key);
  }
  [[nodiscard]] int find(int scope, int key) const {
    if (scope == kUnknown || key == kUnknown) return kUnknown;
    const auto found = values_.find(pack(scope, key));
    return found == values_.end() ? kUnknown : found->second;
  }

  std::unordered_map<std::uint64_t, int> values_;
  std::pair<std::uint64_t, int> last_{0, kUnknown};
};

}  // namespace mosaic
