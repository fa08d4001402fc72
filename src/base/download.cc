#include "kgprobe/base/download.h"

#include <fmt/format.h>

#include <chrono>
#include <fstream>
#include <thread>

#include "kgprobe/base/hash.h"
#include "kgprobe/base/http.h"
#include "kgprobe/base/log.h"
#include "kgprobe/base/progress.h"
#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxFruitlessAttempts = 3;
constexpr long kWhole = 200;
constexpr long kPartial = 206;
constexpr long kRangePastEnd = 416;

std::size_t size_or_zero(const Path& path) { return fs::exists(path) ? fs::file_size(path) : 0; }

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
  const long status =
      http_get({.url = download.url, .bearer_token = download.bearer_token, .first_byte = offset},
               receive)
          .status;

  if (status == kRangePastEnd && offset > 0) return;  // The last attempt got it all.
  const std::string answer = fmt::format("HTTP status {}", status);
  if (status >= 500 || status == 408 || status == 429) throw NetworkError(answer);
  if (!file.is_open()) {
    throw std::runtime_error(
        fmt::format("cannot download {}: {} and no file from {}; fetch it "
                    "another way and give its path",
                    download.label, answer, download.url));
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
                                       download.label, download.url, error.what()));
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

}  // namespace

void download_once(const Download& download) {
  if (fs::exists(download.destination)) return;
  const FileLock lock(download.lock_file);
  if (fs::exists(download.destination)) return;

  fs::create_directories(download.destination.parent_path());
  const Path partial = download.destination.string() + ".incomplete";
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
                  download.label, download.url, download.checksum));
}

}  // namespace kgprobe
