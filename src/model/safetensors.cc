#include "model/safetensors.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

#include "base/json_line.h"
#include "base/limits.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

[[noreturn]] void reject_file(const std::string& file, std::string_view problem) {
  throw InputError(
      fmt::format("{} is cut off or damaged ({}); delete it and download it again", file, problem));
}

}  // namespace

Safetensors::Safetensors(const std::vector<Path>& files) : folder_(files.at(0).parent_path()) {
  for (const Path& path : files) {
    try {
      add_file(path);
    } catch (const Json::exception& error) {
      reject_file(path, "its header is wrong: " + describe(error));
    }
  }
}

void Safetensors::add_file(const Path& path) {
  std::string_view rest = files_.emplace_back(path).bytes();
  if (rest.starts_with("version https://git-lfs")) {
    throw InputError(path.string() + " is only a Git LFS pointer; run `git lfs pull` there");
  }
  std::uint64_t header_size = 0;
  if (rest.size() < sizeof header_size) reject_file(path, "it has no header");
  std::memcpy(&header_size, rest.data(), sizeof header_size);
  rest.remove_prefix(sizeof header_size);
  if (header_size > rest.size()) reject_file(path, "it ends inside its header");

  if (header_size > kMaxHeaderBytes)
    reject_file(path, fmt::format("its header has over {} bytes", kMaxHeaderBytes));

  const Json header = parse_json_line(rest.substr(0, header_size));
  rest.remove_prefix(header_size);
  for (const auto& [name, tensor] : header.items()) {
    if (name == "__metadata__") continue;
    const auto [begin, end] = tensor.at("data_offsets").get<std::array<std::uint64_t, 2>>();
    if (begin > end || end > rest.size()) {
      reject_file(path, fmt::format("{} ends at byte {} of {}", name, end, rest.size()));
    }
    entries_[name] = {.file = path,
                      .dtype = tensor.at("dtype"),
                      .shape = tensor.at("shape"),
                      .bytes = rest.substr(begin, end - begin)};
  }
}

at::Tensor Safetensors::view(const std::string& name, at::IntArrayRef shape) const {
  if (!has(name)) {
    throw InputError(
        fmt::format("{}: the weights lack the tensor {}; use a whole checkpoint that "
                    "matches its config.json",
                    folder_, name));
  }
  const Entry& entry = entries_.at(name);
  static const std::map<std::string, at::ScalarType> kTypes = {
      {"F64", at::kDouble},    {"F32", at::kFloat},           {"F16", at::kHalf},
      {"BF16", at::kBFloat16}, {"F8_E5M2", at::kFloat8_e5m2}, {"F8_E4M3", at::kFloat8_e4m3fn}};
  if (!kTypes.contains(entry.dtype)) {
    throw InputError(fmt::format("{}: {} has the type {}; use weights that are stored as floats",
                                 entry.file, name, entry.dtype));
  }
  if (shape != entry.shape) {
    throw InputError(
        fmt::format("{}: {} has the shape {}, but config.json implies {}; use the "
                    "config that belongs to these weights",
                    entry.file, name, entry.shape, shape.vec()));
  }
  const at::ScalarType type = kTypes.at(entry.dtype);
  const std::size_t item_size = at::elementSize(type);
  if (entry.bytes.size() != c10::multiply_integers(shape) * item_size) {
    reject_file(entry.file, name + " has the wrong size");
  }
  if (reinterpret_cast<std::uintptr_t>(entry.bytes.data()) % item_size == 0) {
    return at::from_blob(const_cast<char*>(entry.bytes.data()), shape, type);
  }
  // Early writers did not pad the header, which leaves the data unaligned.
  at::Tensor aligned = at::empty(shape, type);
  std::memcpy(aligned.data_ptr(), entry.bytes.data(), entry.bytes.size());
  return aligned;
}

void Safetensors::release_pages() const {
  for (const MappedFile& file : files_) file.release_pages();
}

}  // namespace kgprobe
