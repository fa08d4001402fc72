#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <string>
#include <vector>

#include "kgprobe/base/files.h"

namespace kgprobe {

/// The tensors of a checkpoint's safetensors files, mapped and read in place.
class Safetensors {
 public:
  /// Checks each tensor's extent against its file. Throws InputError for a cut-off or damaged one.
  explicit Safetensors(const std::vector<Path>& files);

  bool has(const std::string& name) const { return entries_.contains(name); }

  /// A read-only view in the stored type, valid while this object lives. Throws InputError unless
  /// the tensor is there, has this shape and is of a float type.
  at::Tensor view(const std::string& name, at::IntArrayRef shape) const;

  /// Call after copying tensors, so that they do not count twice towards this process's memory.
  void release_pages() const;

 private:
  struct Entry {
    std::string file;
    std::string dtype;
    std::vector<std::int64_t> shape;
    std::string_view bytes;
  };

  void add_file(const Path& path);

  std::string folder_;
  std::vector<MappedFile> files_;
  std::map<std::string, Entry> entries_;
};

}  // namespace kgprobe
