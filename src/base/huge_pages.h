#pragma once

#include <sys/mman.h>

#include <memory>
#include <vector>

namespace kgprobe {

constexpr std::size_t kHugePageBytes = std::size_t{2} << 20U;

/// Asks that the whole pages of this untouched memory be huge ones. With small pages, a jump within
/// a table of millions costs more in finding the page than in reading it.
inline void prefer_huge_pages(void* start, std::size_t bytes) {
  if (std::align(kHugePageBytes, kHugePageBytes, start, bytes) != nullptr)
    madvise(start, bytes / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
}

/// An empty vector with that capacity.
template <typename T>
std::vector<T> reserve_in_huge_pages(std::size_t capacity) {
  std::vector<T> items;
  items.reserve(capacity);
  prefer_huge_pages(items.data(), capacity * sizeof(T));
  return items;
}

template <typename T>
std::vector<T> fill_huge_pages(std::size_t size) {
  std::vector<T> items = reserve_in_huge_pages<T>(size);
  items.resize(size);
  return items;
}

}  // namespace kgprobe
