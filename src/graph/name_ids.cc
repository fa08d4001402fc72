#include "graph/name_ids.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/huge_pages.h"
#include "kgprobe/base/hash.h"

namespace kgprobe {

template <typename Predicate>
NameIds::Slot& NameIds::probe(std::uint32_t hash, Predicate is_wanted) {
  std::size_t place = wrapped(hash);
  while (slots_[place].id != kNone && !is_wanted(slots_[place])) place = wrapped(place + 1);
  return slots_[place];
}

std::vector<std::uint32_t> NameIds::ids_of(std::span<const std::string> names) {
  make_room(names.size());
  std::vector<std::uint32_t> hashes(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    hashes[i] = static_cast<std::uint32_t>(hash64(names[i]));
    __builtin_prefetch(&slots_[wrapped(hashes[i])]);
  }
  for (const std::uint32_t hash : hashes) {
    const Slot& slot = probe(hash, [&](const Slot& one) { return one.hash == hash; });
    if (slot.id != kNone) __builtin_prefetch(&names_[slot.id]);
  }
  std::vector<std::uint32_t> ids(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    Slot& slot = probe(hashes[i], [&](const Slot& one) {
      return one.hash == hashes[i] && names_[one.id] == names[i];
    });
    if (slot.id == kNone) {
      slot = {.hash = hashes[i], .id = static_cast<std::uint32_t>(names_.size())};
      names_.push_back(names[i]);
    }
    ids[i] = slot.id;
  }
  return ids;
}

void NameIds::make_room(std::size_t more_names) {
  const std::size_t needed = 2 * (names_.size() + more_names);
  if (needed <= slots_.size()) return;
  for (const Slot& slot : std::exchange(slots_, fill_huge_pages<Slot>(std::bit_ceil(needed)))) {
    if (slot.id != kNone) probe(slot.hash, [](const Slot&) { return false; }) = slot;
  }
  auto names = std::exchange(names_, reserve_in_huge_pages<std::string>(slots_.size() / 2));
  std::ranges::move(names, std::back_inserter(names_));
}

}  // namespace kgprobe
