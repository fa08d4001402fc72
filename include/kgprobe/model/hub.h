#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kgprobe/base/files.h"
#include "kgprobe/base/http.h"

namespace kgprobe {

struct HubSettings {
  std::string endpoint = "https://huggingface.co";
  Path cache_folder;
  std::string token{};
  bool offline = false;

  /// From HF_ENDPOINT, HF_HUB_CACHE, HF_HOME, HF_TOKEN (or the login saved at HF_TOKEN_PATH) and
  /// HF_HUB_OFFLINE.
  static HubSettings from_environment();
};

/// Whether the text has the form "name", "owner/name" or "owner/name@revision".
bool is_hub_name(std::string_view text);

/// Whether a file counts as absent only on the Hub's own word, which some mirrors never give.
enum class Absence { kMayBeAssumed, kMustBeConfirmed };

/// One commit of a model on the Hugging Face Hub. Files are kept in Hugging Face's own cache
/// layout, so kgprobe and transformers each use what the other has downloaded.
class HubRepository {
 public:
  /// Asks the Hub which commit the name stands for; if it cannot answer, the cache does.
  HubRepository(const std::string& name, HubSettings settings);

  /// Downloads the file if need be. Returns nothing if the repository has no such file.
  std::optional<Path> fetch(const std::string& file,
                            Absence absence = Absence::kMayBeAssumed) const;
  /// Where the files downloaded so far are.
  Path snapshot_folder() const { return folder_ / "snapshots" / commit_; }

 private:
  void resolve_revision();
  std::optional<HttpResponse> locate(const std::string& file, Absence absence) const;
  std::string url_of(const std::string& revision, const std::string& file) const;
  HttpResponse describe_file(const std::string& revision, const std::string& file) const;
  [[noreturn]] void reject_response(const HttpResponse& response) const;

  HubSettings settings_;
  std::string repository_;
  std::string revision_ = "main";
  std::string commit_;
  Path folder_;
};

}  // namespace kgprobe
