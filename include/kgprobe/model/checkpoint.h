#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kgprobe/model/hub.h"

namespace kgprobe {

/// The files of a Hugging Face checkpoint, in a folder or on the Hub. Each is downloaded when it is
/// first asked for.
class Checkpoint {
 public:
  explicit Checkpoint(const std::string& folder_or_name);

  /// The Hub's name, or the folder's own name without its path.
  const std::string& name() const { return name_; }

  std::optional<Path> find(const std::string& file, Absence absence = Absence::kMayBeAssumed) const;
  /// Throws InputError if there is no such file.
  Path require(const std::string& file) const;

  /// model.safetensors, or else the shards that its index names; never any other file.
  std::vector<Path> weight_files() const;
  /// False if `weight_files` would have to download.
  bool has_weights_at_hand() const;

 private:
  std::string name_;
  std::optional<HubRepository> hub_;
  Path folder_;
};

}  // namespace kgprobe
