#include "kgprobe/model/hub.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <fstream>

#include "base/download.h"
#include "base/line_reader.h"
#include "base/log.h"
#include "base/output_file.h"
#include "base/strings.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kGitIdDigits = 40;
constexpr std::size_t kSha256Digits = 64;
constexpr int kMaxRedirects = 5;

bool is_hex(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

// Each segment becomes part of a path in the cache, so none may be "..".
bool is_safe_path(std::string_view path) {
  return std::ranges::all_of(split(path, '/'), [](std::string_view segment) {
    return !segment.empty() && segment.front() != '.' &&
           std::ranges::all_of(segment, [](unsigned char letter) {
             return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
           });
  });
}

bool is_found(const HttpResponse& response) { return response.status / 100 <= 3; }

// The Hub's entity tag is a large file's SHA-256, or a small one's git id.
std::string announced_checksum(const HttpResponse& response) {
  const std::string linked = response.header("x-linked-etag");
  return replace_all(replace_all(linked.empty() ? response.header("etag") : linked, "W/", ""), "\"",
                     "");
}

std::string first_line_in(const Path& file) {
  return fs::exists(file) ? std::string(trim(read_text_file(file))) : "";
}

Path path_in(const char* variable, const Path& otherwise) {
  const std::string path = environment_variable(variable).value_or(otherwise);
  const auto home = environment_variable("HOME");
  return home && (path == "~" || path.starts_with("~/")) ? *home + path.substr(1) : path;
}

// A proxy or a mirror in trouble also says 404, but without these.
bool confirms_absence(const HttpResponse& response) {
  return response.status == 404 && response.header("x-error-code") == "EntryNotFound" &&
         !response.header("x-repo-commit").empty();
}

// The cache may be read-only, and a marker only saves a request.
void set_marker(const Path& marker, bool is_absent) {
  std::error_code ignored;
  if (!is_absent) {
    fs::remove(marker, ignored);
    return;
  }
  fs::create_directories(marker.parent_path(), ignored);
  const std::ofstream file(marker);
}

}  // namespace

HubSettings HubSettings::from_environment() {
  const Path home = path_in("HF_HOME", user_cache_folder() / "huggingface");
  const std::string offline = ascii_lower(environment_variable("HF_HUB_OFFLINE").value_or("0"));
  HubSettings settings{
      .cache_folder = path_in("HF_HUB_CACHE", path_in("HUGGINGFACE_HUB_CACHE", home / "hub")),
      .token = std::string(trim(environment_variable("HF_TOKEN").value_or(""))),
      .offline = offline == "1" || offline == "true" || offline == "yes" || offline == "on"};
  if (settings.token.empty())
    settings.token = first_line_in(path_in("HF_TOKEN_PATH", home / "token"));
  if (const auto other = environment_variable("HF_ENDPOINT")) {
    settings.endpoint = trim_end(*other, "/");
  }
  return settings;
}

bool is_hub_name(std::string_view text) {
  const auto parts = split(text, '@');
  return parts.size() <= 2 && std::ranges::count(parts.front(), '/') <= 1 &&
         std::ranges::all_of(parts, is_safe_path);
}

HubRepository::HubRepository(const std::string& name, HubSettings settings)
    : settings_(std::move(settings)), repository_(name.substr(0, name.find('@'))) {
  if (!is_hub_name(name)) {
    throw InputError(name + " is neither a folder nor a Hugging Face name; check the path");
  }
  if (contains(name, "@")) revision_ = name.substr(name.find('@') + 1);
  folder_ = settings_.cache_folder / ("models--" + replace_all(repository_, "/", "--"));
  resolve_revision();
}

void HubRepository::resolve_revision() {
  const Path reference = folder_ / "refs" / revision_;
  const bool is_pinned = is_hex(revision_, kGitIdDigits);
  commit_ = is_pinned ? revision_ : first_line_in(reference);
  const bool is_cached = !commit_.empty() && fs::exists(snapshot_folder() / "config.json");
  if (is_cached && (is_pinned || settings_.offline)) return;
  if (settings_.offline) {
    throw InputError(fmt::format("{} is not in {}; unset HF_HUB_OFFLINE to download it",
                                 repository_, settings_.cache_folder.string()));
  }

  try {
    const HttpResponse response = describe_file(revision_, "config.json");
    const std::string latest = response.header("x-repo-commit");
    if (!is_found(response) || !is_hex(latest, kGitIdDigits)) reject_response(response);
    if (latest != commit_) write_file(reference, latest);
    commit_ = latest;
  } catch (const std::runtime_error& error) {
    if (!is_cached) throw;
    log_warning(fmt::format("using the cached {}, since {}", repository_, error.what()));
    settings_.offline = true;
  }
}

std::string HubRepository::url_of(const std::string& revision, const std::string& file) const {
  return fmt::format("{}/{}/resolve/{}/{}", settings_.endpoint, repository_,
                     replace_all(revision, "/", "%2F"), file);
}

// Follows redirects within the Hub, as for a renamed model. The one to its file store already
// carries the headers that are wanted.
HttpResponse HubRepository::describe_file(const std::string& revision,
                                          const std::string& file) const {
  HttpRequest request{.url = url_of(revision, file), .bearer_token = settings_.token};
  const std::string origin = request.url.substr(0, request.url.find('/', sizeof "https://"));
  try {
    for (int redirects = 0;; ++redirects) {
      HttpResponse response = within_rate_limit([&] { return http_head(request); });
      const std::string location = response.header("location");
      if (!location.starts_with('/') || response.headers.contains("x-linked-etag") ||
          redirects == kMaxRedirects) {
        return response;
      }
      request.url = origin + location;
    }
  } catch (const NetworkError& error) {
    throw NetworkError(
        fmt::format("{} cannot be reached for {} ({}); check the connection, or "
                    "name a folder that holds the model",
                    settings_.endpoint, repository_, error.what()));
  }
}

void HubRepository::reject_response(const HttpResponse& response) const {
  if (response.status == 401 || response.status == 403) {
    throw InputError(fmt::format(
        "{} is gated or private, or does not exist (HTTP {}); check the name, accept its licence "
        "at {}/{}, and {}",
        repository_, response.status, settings_.endpoint, repository_,
        settings_.token.empty() ? "set HF_TOKEN to your access token"
                                : "check that HF_TOKEN is valid and is that account's"));
  }
  if (response.status == 404) {
    throw InputError(
        fmt::format("{} is not a folder here, and {} has no such model at revision "
                    "{}; check the name",
                    repository_, settings_.endpoint, revision_));
  }
  throw NetworkError(fmt::format("{} gave no usable answer about {} (HTTP {}); try again later",
                                 settings_.endpoint, repository_, response.status));
}

// Nothing if the repository has no such file.
std::optional<HttpResponse> HubRepository::locate(const std::string& file, Absence absence) const {
  const Path marker = folder_ / ".no_exist" / commit_ / file;
  const bool is_marked = fs::exists(marker);
  const bool must_be_sure = absence == Absence::kMustBeConfirmed;
  if (settings_.offline && must_be_sure && !is_marked) {
    throw InputError(
        fmt::format("the cached {} lacks {}; run once with the Hub in reach", repository_, file));
  }
  // Other programs mark a file for any 404, so where it matters the Hub is asked again.
  if (settings_.offline || (is_marked && !must_be_sure)) return std::nullopt;
  HttpResponse response;
  try {
    response = describe_file(commit_, file);
  } catch (const NetworkError&) {
    // A pinned revision that is cached needs no Hub.
    const bool has_run = revision_ == commit_ && fs::exists(snapshot_folder() / "config.json");
    if (is_marked || (has_run && !must_be_sure)) return std::nullopt;
    throw;
  }
  if (response.status == 404 && !confirms_absence(response))
    response = describe_file(commit_, file);
  if (confirms_absence(response) || is_found(response)) set_marker(marker, !is_found(response));
  if (response.status != 404) return response;
  if (must_be_sure && !confirms_absence(response)) {
    throw NetworkError(fmt::format(
        "{} gave no {} for {}, without confirming that there is none, and the model's prompts "
        "depend on it; try again, or name a folder that holds the model",
        settings_.endpoint, file, repository_));
  }
  return std::nullopt;
}

std::optional<Path> HubRepository::fetch(const std::string& file, Absence absence) const {
  Path link = snapshot_folder() / file;
  if (fs::exists(link)) return link;
  const std::optional<HttpResponse> located = locate(file, absence);
  if (!located) return std::nullopt;
  const HttpResponse& response = *located;
  const std::string checksum = announced_checksum(response);
  if (!is_found(response) || !(is_hex(checksum, kSha256Digits) || is_hex(checksum, kGitIdDigits))) {
    reject_response(response);
  }
  const Download download{
      .url = url_of(commit_, file),
      .bearer_token = settings_.token,
      .label = repository_ + "/" + file,
      .checksum = checksum,
      .destination = folder_ / "blobs" / checksum,
      .lock_file = settings_.cache_folder / ".locks" / folder_.filename() / (checksum + ".lock")};
  download_once(download);

  const FileLock lock(download.lock_file);
  if (fs::exists(link)) return link;
  fs::create_directories(link.parent_path());
  fs::remove(link);  // A link to a blob that was deleted.
  fs::create_symlink(download.destination.lexically_relative(link.parent_path()), link);
  return link;
}

}  // namespace kgprobe
