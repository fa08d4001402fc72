#pragma once

#include <sys/mman.h>

#include <memory>
#include <vector>

namespace kgprobe {

/// An empty vector with that capacity, in huge pages where the system grants them. With small
/// pages, a jump within a table of millions costs more in finding the page than in reading it.
template <typename T>
std::vector<T> reserve_in_huge_pages(std::size_t capacity) {
  constexpr std::size_t kPageBytes = std::size_t{2} << 20U;
  std::vector<T> items;
  items.reserve(capacity);
  void* start = items.data();
  std::size_t bytes = capacity * sizeof(T);
  if (std::align(kPageBytes, kPageBytes, start, bytes) != nullptr)
    madvise(start, bytes / kPageBytes * kPageBytes, MADV_HUGEPAGE);
  return items;
}

template <typename T>
std::vector<T> fill_huge_pages(std::size_t size) {
  std::vector<T> items = reserve_in_huge_pages<T>(size);
  items.resize(size);
  return items;
}

}  // namespace kgprobe
