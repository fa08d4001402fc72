#include <mutex>
#include <set>

#include "base/strings.h"
#include "kgprobe/model/server_client.h"

namespace kgprobe {
namespace {

constexpr const char* kCommonKeyVariable = "KGPROBE_API_KEY";

// Of the whole process, as the variable is.
struct CommonKeyClaims {
  std::mutex mutex;
  std::set<std::string> urls;
};

CommonKeyClaims& common_key_claims() {
  static CommonKeyClaims claims;
  return claims;
}

}  // namespace

std::string base_url_of(const ServerSpec& server) {
  std::string url(trim_end(server.url, "/"));
  const auto parts = split(url, '/');
  if (parts.size() < 3 || (!url.starts_with("http://") && !url.starts_with("https://"))) {
    throw InputError(
        "a served model's `url` must start with http:// or https://, as in "
        "http://localhost:8000/v1");
  }
  // The URL is written into messages and the manifest.
  if (contains(parts[2], "@") || url.find_first_of("?#") != std::string::npos) {
    throw InputError(
        "a served model's `url` must hold no password or query; put the key in KGPROBE_API_KEY");
  }
  if (parts.size() == 3) return url + "/v1";
  for (const std::string_view route : {"/chat/completions", "/completions", "/embeddings"}) {
    if (url.ends_with(route)) return url.substr(0, url.size() - route.size());
  }
  return url;
}

void declare_server(const ServerSpec& server) {
  if (!server.api_key_env.empty() && server.api_key_env != kCommonKeyVariable) return;
  CommonKeyClaims& claims = common_key_claims();
  const std::scoped_lock lock(claims.mutex);
  claims.urls.insert(base_url_of(server));
}

std::string key_variable_of(const ServerSpec& server) {
  if (!server.api_key_env.empty()) return server.api_key_env;
  CommonKeyClaims& claims = common_key_claims();
  const std::scoped_lock lock(claims.mutex);
  return claims.urls.size() > claims.urls.count(base_url_of(server)) ? "" : kCommonKeyVariable;
}

}  // namespace kgprobe
