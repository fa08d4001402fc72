#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <typeindex>
#include <vector>

#include "kgprobe/model/machine.h"

namespace kgprobe {

/// Which kernels run a model on one GPU.
struct KernelReport {
  Gpu gpu;
  bool is_tuned = false;
  std::string reason{};  ///< Why not.
};

/// Lets a run's stages share a model's weights, so that they are loaded once. Models go by the
/// folder or name that they were opened with, and must all have the same options. Thread-safe.
class LoadedModels {
 public:
  /// From now on these stay once they are loaded, and any other goes with its last user.
  void keep_only(std::set<std::string> sources) {
    const std::scoped_lock lock(mutex_);
    wanted_ = std::move(sources);
    std::erase_if(kept_, [&](const auto& entry) { return !wanted_.contains(entry.first.first); });
  }

  template <typename T>
  bool has(const std::string& source) {
    const std::scoped_lock lock(mutex_);
    return kept_.contains({source, typeid(T)});
  }

  /// What is kept of that model, or else the result of `load()`.
  template <typename T, typename Load>
  std::shared_ptr<T> get(const std::string& source, const Load& load) {
    const std::scoped_lock lock(mutex_);
    const Key key(source, typeid(T));
    if (kept_.contains(key)) return std::static_pointer_cast<T>(kept_[key]);
    std::shared_ptr<T> loaded = load();
    if (wanted_.contains(source)) kept_[key] = loaded;
    return loaded;
  }

  void set_kernels(const std::string& source, std::vector<KernelReport> reports) {
    const std::scoped_lock lock(mutex_);
    kernels_[source] = std::move(reports);
  }

  /// Empty unless the model has been loaded on a GPU.
  std::vector<KernelReport> kernels(const std::string& source) {
    const std::scoped_lock lock(mutex_);
    return kernels_[source];
  }

 private:
  using Key = std::pair<std::string, std::type_index>;

  std::mutex mutex_;
  std::set<std::string> wanted_;
  std::map<Key, std::shared_ptr<void>> kept_;
  std::map<std::string, std::vector<KernelReport>> kernels_;
};

}  // namespace kgprobe
