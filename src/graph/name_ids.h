#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace kgprobe {

/// Numbers names in the order in which they first come.
///
/// A large graph's names outgrow the processor's cache, and the standard hash table then waits for
/// memory several times a name. This one takes many names at once, so that the waits overlap.
class NameIds {
 public:
  std::vector<std::uint32_t> ids_of(std::span<const std::string> names);

  /// By id.
  std::vector<std::string> take_names() && { return std::move(names_); }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t id = kNone;
  };
  static constexpr std::uint32_t kNone = UINT32_MAX;

  std::size_t wrapped(std::size_t place) const { return place & (slots_.size() - 1); }
  void make_room(std::size_t more_names);
  /// The first slot for the hash that is wanted or free.
  template <typename Predicate>
  Slot& probe(std::uint32_t hash, Predicate is_wanted);

  std::vector<std::string> names_;
  std::vector<Slot> slots_;  // A power of two, at most half full, and probed in order.
};

}  // namespace kgprobe
