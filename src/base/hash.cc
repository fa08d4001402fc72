#include "kgprobe/base/hash.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <array>
#include <bit>
#include <ctime>
#include <memory>
#include <system_error>
#include <vector>

#include "base/output_file.h"

namespace kgprobe {
namespace {

static_assert(std::endian::native == std::endian::little, "stored hashes and files assume this");

constexpr std::size_t kSha256Digits = 64;

std::string digest_file(const Path& path, const EVP_MD* algorithm, const std::string& prefix) {
  const FileDescriptor file = open_for_reading(path);
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  if (EVP_DigestInit_ex(context.get(), algorithm, nullptr) != 1) {
    throw std::runtime_error("OpenSSL refuses to compute a checksum of " + path.string());
  }
  EVP_DigestUpdate(context.get(), prefix.data(), prefix.size());
  std::vector<char> chunk(1 << 18);
  while (const ssize_t count = read(file.get(), chunk.data(), chunk.size())) {
    if (count < 0) throw_file_error("read", path);
    EVP_DigestUpdate(context.get(), chunk.data(), count);
  }
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  EVP_DigestFinal_ex(context.get(), digest.data(), &size);
  return fmt::format("{:02x}", fmt::join(std::span(digest).first(size), ""));
}

// Names one state of one file. The change time moves on every write and cannot be set back; but
// it ticks coarsely, so a file that changed just now has no trustworthy stamp.
std::optional<std::string> change_stamp(const Path& path) {
  constexpr std::time_t kSettleSeconds = 2;
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  if (std::time(nullptr) - status.st_ctim.tv_sec <= kSettleSeconds) return std::nullopt;
  Hasher hasher;
  hasher.add(std::filesystem::canonical(path).string()).add(status.st_ino).add(status.st_size);
  for (const timespec& time : {status.st_mtim, status.st_ctim}) {
    hasher.add(time.tv_sec).add(time.tv_nsec);
  }
  return hasher.finish().hex();
}

}  // namespace

std::string Hash128::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

Hasher& Hasher::add(std::string_view text) {
  add(text.size());
  bytes_.append(text);
  return *this;
}

Hasher& Hasher::add(std::uint64_t number) {
  bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
  return *this;
}

Hasher& Hasher::add(std::span<const std::int32_t> numbers) {
  return add(std::string_view(reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()));
}

Hash128 Hasher::finish() const {
  const XXH128_hash_t hash = XXH3_128bits(bytes_.data(), bytes_.size());
  return {.high = hash.high64, .low = hash.low64};
}

std::uint64_t hash64(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

std::uint64_t hash64_joined(std::span<const std::string_view> parts) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(),
                                                                       XXH3_freeState);
  if (XXH3_64bits_reset(state.get()) != XXH_OK) throw std::bad_alloc();
  for (const std::string_view part : parts)
    XXH3_64bits_update(state.get(), part.data(), part.size());
  return XXH3_64bits_digest(state.get());
}

std::string file_sha256(const Path& path, const std::optional<Path>& cache_folder) {
  const auto stamp = cache_folder ? change_stamp(path) : std::nullopt;
  if (!cache_folder || !stamp) return digest_file(path, EVP_sha256(), "");

  const Path memo = *cache_folder / "checksums" / *stamp;
  if (access(memo.c_str(), R_OK) == 0) {
    const MappedFile file(memo);
    if (file.bytes().size() == kSha256Digits) return std::string(file.bytes());
  }
  std::string digest = digest_file(path, EVP_sha256(), "");
  try {
    write_file(memo, digest);
  } catch (const std::system_error&) {
    return digest;  // The memo only saves time, and the cache may be read-only.
  }
  return digest;
}

std::string file_git_id(const Path& path) {
  const std::string header = fmt::format("blob {}", std::filesystem::file_size(path)) + '\0';
  return digest_file(path, EVP_sha1(), header);
}

}  // namespace kgprobe
