#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <ranges>
#include <string_view>
#include <vector>

namespace kgprobe {

/// What `change` makes of each item, in order.
template <typename Range, typename Change>
auto mapped(Range&& items, Change&& change) {
  using Result = std::invoke_result_t<Change&, std::ranges::range_reference_t<Range>>;
  std::vector<std::remove_cvref_t<Result>> results;
  results.reserve(std::ranges::size(items));
  for (auto&& item : items) results.push_back(std::invoke(change, item));
  return results;
}

template <typename Range>
auto filtered(const Range& items, const auto& is_wanted) {
  std::vector<std::ranges::range_value_t<Range>> kept;
  std::ranges::copy_if(items, std::back_inserter(kept), is_wanted);
  return kept;
}

template <typename Item>
void append(std::vector<Item>& items, std::vector<Item> more) {
  std::ranges::move(more, std::back_inserter(items));
}

template <typename Range>
auto addresses_of(const Range& items) {
  return mapped(items, [](const auto& item) { return &item; });
}

/// The item's place among the `items`, to which it is added if it is new.
template <typename Item, typename Projection = std::identity>
std::size_t place_of(std::vector<Item>& items, const Item& wanted, Projection projection = {}) {
  const std::size_t place =
      std::ranges::find(items, std::invoke(projection, wanted), projection) - items.begin();
  if (place == items.size()) items.push_back(wanted);
  return place;
}

/// `names` are in the order of the enumerators.
template <typename Enum, std::size_t Count>
constexpr std::string_view name_of(Enum value, const std::array<std::string_view, Count>& names) {
  return names.at(static_cast<std::size_t>(value));
}

}  // namespace kgprobe
