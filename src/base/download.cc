#include "base/download.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <random>
#include <thread>

#include "base/log.h"
#include "base/progress.h"
#include "base/strings.h"
#include "kgprobe/base/hash.h"
#include "kgprobe/base/http.h"

namespace kgprobe {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxFruitlessAttempts = 3;
constexpr std::string_view kPartialEnding = ".incomplete";
constexpr std::chrono::minutes kAbandonedAfter{1};
constexpr long kWhole = 200;
constexpr long kPartial = 206;
constexpr long kRangePastEnd = 416;

std::size_t size_or_zero(const Path& path) {
  std::error_code error;
  const std::size_t size = fs::file_size(path, error);
  return error ? 0 : size;
}

void fetch_rest(const Download& download, const Path& partial) {
  const std::size_t offset = size_or_zero(partial);
  Progress progress(download.label, ProgressUnit::kBytes);
  std::ofstream file;
  const auto receive = [&](const HttpResponse& response, std::string_view bytes) {
    if (response.status != kWhole && response.status != kPartial) return;
    if (!file.is_open()) {
      const bool resumed = response.status == kPartial;
      file.open(partial, std::ios::binary | (resumed ? std::ios::app : std::ios::trunc));
      const auto kept = static_cast<std::int64_t>(resumed ? offset : 0);
      if (const auto length = parse_number(response.header("content-length"))) {
        progress.add_to_total(kept + static_cast<std::int64_t>(*length));
      }
      progress.skip(kept);
    }
    if (!(file << bytes).flush()) throw_file_error("write", partial);
    progress.advance(std::ssize(bytes));
  };
  const HttpRequest request{
      .url = download.url, .bearer_token = download.bearer_token, .first_byte = offset};
  const long status = within_rate_limit([&] { return http_get(request, receive); }).status;

  if (status == kRangePastEnd && offset > 0) return;  // The last attempt got it all.
  const std::string answer = fmt::format("HTTP status {}", status);
  if (status >= 500 || status == 408 || status == 429) throw NetworkError(answer);
  if (!file.is_open()) {
    throw std::runtime_error(
        fmt::format("cannot download {}: {} and no file from {}; fetch it "
                    "another way and give its path",
                    download.label, answer, without_login(download.url)));
  }
}

void fetch_with_retries(const Download& download, const Path& partial) {
  std::size_t furthest = size_or_zero(partial);
  for (int fruitless = 1;; ++fruitless) {
    try {
      fetch_rest(download, partial);
      return;
    } catch (const NetworkError& error) {
      if (size_or_zero(partial) > furthest) {
        furthest = size_or_zero(partial);
        fruitless = 0;
      }
      if (fruitless == kMaxFruitlessAttempts) {
        throw NetworkError(fmt::format("cannot download {} from {}: {}; run again to resume",
                                       download.label, without_login(download.url), error.what()));
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(500) * fruitless);
    }
  }
}

bool checksum_holds(const Path& path, const std::string& expected) {
  constexpr std::size_t kGitIdDigits = 40;
  if (expected.empty()) return true;
  return expected == (expected.size() == kGitIdDigits ? file_git_id(path) : file_sha256(path));
}

// Those of every process, the dead ones included.
std::vector<Path> partial_files(const Path& destination) {
  std::vector<Path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(destination.parent_path())) {
    const std::string name = entry.path().filename();
    if (name.starts_with(destination.filename().string() + '.') && name.ends_with(kPartialEnding))
      files.push_back(entry.path());
  }
  return files;
}

// Locks may not reach across a cluster's nodes, so no two processes write to one file. This one
// starts from the longest that there is, and leaves it in place if it may still be growing.
Path own_partial_file(const Path& destination) {
  std::random_device random;
  Path own = fmt::format("{}.{:08x}{}", destination.string(), random(), kPartialEnding);
  const std::vector<Path> others = partial_files(destination);
  if (others.empty()) return own;
  const Path longest = std::ranges::max(others, {}, size_or_zero);
  std::error_code ignored;  // Its owner may just have finished with it.
  if (fs::last_write_time(longest, ignored) < fs::file_time_type::clock::now() - kAbandonedAfter) {
    fs::rename(longest, own, ignored);
  } else {
    fs::copy_file(longest, own, ignored);
  }
  return own;
}

void fetch_and_check(const Download& download, const Path& partial) {
  // Bytes from an earlier run may be what spoils the checksum, so those earn a second try.
  for (int tries = size_or_zero(partial) > 0 ? 2 : 1; tries > 0; --tries) {
    log_info("downloading " + download.label);
    fetch_with_retries(download, partial);
    if (checksum_holds(partial, download.checksum)) {
      fs::rename(partial, download.destination);
      return;
    }
    fs::remove(partial);
  }
  throw std::runtime_error(
      fmt::format("{} from {} does not have the checksum {}, so it was discarded; try again",
                  download.label, without_login(download.url), download.checksum));
}

}  // namespace

void download_once(const Download& download) {
  if (fs::exists(download.destination)) return;
  const FileLock lock(download.lock_file);
  if (fs::exists(download.destination)) return;

  fs::create_directories(download.destination.parent_path());
  try {
    fetch_and_check(download, own_partial_file(download.destination));
  } catch (const std::runtime_error&) {
    if (!fs::exists(download.destination)) throw;  // Or another process finished first.
  }
  std::error_code ignored;
  for (const Path& file : partial_files(download.destination)) fs::remove(file, ignored);
}

std::string without_login(std::string address) {
  const std::size_t host = contains(address, "://") ? address.find("://") + 3 : 0;
  // The last one, since a password may be typed with "/" or "@" unescaped.
  if (const auto mark = address.rfind('@'); mark != std::string::npos && mark >= host)
    address.erase(host, mark + 1 - host);
  return address;
}

}  // namespace kgprobe
