#include "dataset/named_data.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/download.h"
#include "base/strings.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

constexpr std::string_view kHost = "https://s3.amazonaws.com";

struct NamedData {
  std::string_view name;
  std::string_view address;
  std::string_view sha256{};
};

// The CommonsenseQA bucket really is spelt so.
constexpr auto kNamedData = std::to_array<NamedData>({
    {.name = "commonsenseqa/dev",
     .address = "/commensenseqa/dev_rand_split.jsonl",
     .sha256 = "3210497fdaae614ac085d9eb873dd7f4d49b6f965a93adadc803e1229fd8a02a"},
    {.name = "commonsenseqa/train", .address = "/commensenseqa/train_rand_split.jsonl"},
    {.name = "conceptnet/5.6",
     .address = "/conceptnet/downloads/2018/edges/conceptnet-assertions-5.6.0.csv.gz"},
});

}  // namespace

bool is_data_name(std::string_view name) {
  return std::ranges::count(kNamedData, name, &NamedData::name) > 0;
}

Path fetch_named_data(std::string_view name, const Path& cache_folder, std::string_view mirror) {
  const auto* const data = std::ranges::find(kNamedData, name, &NamedData::name);
  if (data == kNamedData.end()) {
    throw InputError(
        fmt::format("no data is named \"{}\"; use one of {}", name,
                    fmt::join(kNamedData | std::views::transform(&NamedData::name), ", ")));
  }
  const Path folder = cache_folder / "data" / name;
  const Download download{
      .url = fmt::format("{}{}", mirror.empty() ? kHost : trim_end(mirror, "/"), data->address),
      .label = std::string(name),
      .checksum = std::string(data->sha256),
      .destination = folder / Path(data->address).filename(),
      .lock_file = folder / ".lock"};
  download_once(download);
  return download.destination;
}

}  // namespace kgprobe
