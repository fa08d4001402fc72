#include "kgprobe/base/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "kgprobe/base/error.h"

namespace kgprobe {

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

Path user_cache_folder() {
  if (const auto folder = environment_variable("XDG_CACHE_HOME")) return *folder;
  return Path(environment_variable("HOME").value_or(".")) / ".cache";
}

void throw_file_error(std::string_view action, const Path& path) {
  const int code = errno;
  throw std::system_error(code, std::generic_category(),
                          fmt::format("cannot {} {}", action, path.string()));
}

FileDescriptor::FileDescriptor(FileDescriptor&& other) noexcept : value_(other.release()) {}

FileDescriptor& FileDescriptor::operator=(FileDescriptor&& other) noexcept {
  std::swap(value_, other.value_);
  return *this;
}

FileDescriptor::~FileDescriptor() {
  if (is_open()) close(value_);
}

int FileDescriptor::release() { return std::exchange(value_, -1); }

FileDescriptor open_for_reading(const Path& path) {
  FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) {
    const std::string reason = std::generic_category().message(errno);
    throw InputError(fmt::format("cannot read {}: {}; check the path", path.string(), reason));
  }
  if (std::filesystem::is_directory(path)) {
    throw InputError(fmt::format("{} is a folder; name a file", path.string()));
  }
  return file;
}

MappedFile::MappedFile(const Path& path) {
  const FileDescriptor file = open_for_reading(path);
  struct stat status{};
  if (fstat(file.get(), &status) != 0) throw_file_error("read", path);
  size_ = status.st_size;
  if (size_ == 0) return;
  address_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address_ == MAP_FAILED) throw_file_error("map", path);
}

MappedFile::MappedFile(MappedFile&& other) noexcept
    : address_(std::exchange(other.address_, nullptr)), size_(std::exchange(other.size_, 0)) {}

MappedFile::~MappedFile() {
  if (size_ > 0) munmap(address_, size_);
}

void MappedFile::release_pages() const {
  if (size_ > 0) madvise(address_, size_, MADV_DONTNEED);
}

FileLock::FileLock(const Path& path) {
  std::filesystem::create_directories(path.parent_path());
  file_ = FileDescriptor(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file_.is_open()) throw_file_error("create", path);
  while (flock(file_.get(), LOCK_EX) != 0) {
    // Some cluster file systems have no locks. Every file that they guard is also renamed into
    // place whole.
    if (errno == ENOLCK || errno == ENOSYS || errno == EOPNOTSUPP) return;
    if (errno != EINTR) throw_file_error("lock", path);
  }
}

}  // namespace kgprobe
