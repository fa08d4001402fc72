#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace kgprobe {

using Path = std::filesystem::path;

/// The variable's value, unless it is unset or empty.
std::optional<std::string> environment_variable(const char* name);

/// XDG_CACHE_HOME, else ~/.cache.
Path user_cache_folder();

/// Throws the error in `errno` as "cannot <action> <path>: <reason>".
[[noreturn]] void throw_file_error(std::string_view action, const Path& path);

/// Owns an open file descriptor.
class FileDescriptor {
 public:
  explicit FileDescriptor(int value = -1) : value_(value) {}
  FileDescriptor(FileDescriptor&& other) noexcept;
  FileDescriptor& operator=(FileDescriptor&& other) noexcept;
  ~FileDescriptor();

  int get() const { return value_; }
  bool is_open() const { return value_ >= 0; }
  int release();

 private:
  int value_;
};

/// Throws InputError if the file is missing, unreadable or a folder.
FileDescriptor open_for_reading(const Path& path);

/// A whole file, mapped read-only.
class MappedFile {
 public:
  explicit MappedFile(const Path& path);
  MappedFile(MappedFile&& other) noexcept;
  MappedFile& operator=(MappedFile&&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return {static_cast<const char*>(address_), size_}; }

  /// Takes the pages read so far out of this process's memory. They stay readable.
  void release_pages() const;

 private:
  void* address_ = nullptr;
  std::size_t size_ = 0;
};

/// Waits for, then holds, an exclusive lock between processes. It ends with its process.
class FileLock {
 public:
  /// Creates the file and its folders as needed.
  explicit FileLock(const Path& path);

 private:
  FileDescriptor file_;
};

}  // namespace kgprobe
