#include "graph/name_ids.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/huge_pages.h"
#include "kgprobe/base/hash.h"

namespace kgprobe {

std::vector<std::uint32_t> NameIds::ids_of(std::span<const std::string> names) {
  make_room(names.size());
  std::vector<std::uint32_t> hashes(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    hashes[i] = static_cast<std::uint32_t>(hash64(names[i]));
    __builtin_prefetch(&slots_[wrapped(hashes[i])]);
  }
  for (const std::uint32_t hash : hashes) {
    std::size_t place = wrapped(hash);
    while (slots_[place].id != kNone && slots_[place].hash != hash) place = wrapped(place + 1);
    if (slots_[place].id != kNone) __builtin_prefetch(&names_[slots_[place].id]);
  }
  std::vector<std::uint32_t> ids(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) ids[i] = find_or_add(names[i], hashes[i]);
  return ids;
}

void NameIds::make_room(std::size_t more_names) {
  const std::size_t needed = 2 * (names_.size() + more_names);
  if (needed <= slots_.size()) return;
  for (const Slot& slot : std::exchange(slots_, fill_huge_pages<Slot>(std::bit_ceil(needed)))) {
    if (slot.id == kNone) continue;
    std::size_t place = wrapped(slot.hash);
    while (slots_[place].id != kNone) place = wrapped(place + 1);
    slots_[place] = slot;
  }
  auto names = std::exchange(names_, reserve_in_huge_pages<std::string>(slots_.size() / 2));
  std::ranges::move(names, std::back_inserter(names_));
}

std::uint32_t NameIds::find_or_add(std::string_view name, std::uint32_t hash) {
  for (std::size_t place = wrapped(hash);; place = wrapped(place + 1)) {
    Slot& slot = slots_[place];
    if (slot.id == kNone) {
      slot = {.hash = hash, .id = static_cast<std::uint32_t>(names_.size())};
      names_.emplace_back(name);
    }
    if (slot.hash == hash && names_[slot.id] == name) return slot.id;
  }
}

}  // namespace kgprobe
