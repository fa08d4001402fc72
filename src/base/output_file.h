#pragma once

#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include "kgprobe/base/files.h"

struct gzFile_s;

namespace kgprobe {

/// From now on no OutputFile may replace this plain file, by whatever name.
void protect_input(const Path& path);
bool is_input(const Path& path);
/// Throws InputError if it is one.
void refuse_if_input(const Path& path);

/// A file that appears, with any missing folders, only on `commit`. Until then an older file of
/// that name stays whole, and a failure leaves nothing behind.
///
/// "-" is the standard output. It, pipes and devices are written directly. A name that ends in
/// ".gz" is compressed.
class OutputFile {
 public:
  explicit OutputFile(const Path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  /// Puts all that was written on the disk. After this, `commit` needs no more space.
  void close();
  /// Closes it, and hashes what `commit` would put in place.
  std::string sha256();
  void commit();

 private:
  void open_temporary();

  Path path_;
  Path temporary_name_;  // Empty while the file has no name.
  bool is_direct_ = false;
  FileDescriptor file_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> stream_;
};

/// Files that appear together, once all of them have been written.
class OutputSet {
 public:
  OutputFile& add(const Path& path);
  void add(const Path& path, std::string_view bytes);
  /// By the paths that they were added with.
  const std::vector<std::pair<Path, OutputFile*>>& files() { return by_path_; }
  void close();
  void commit();

 private:
  std::deque<OutputFile> files_;
  std::vector<std::pair<Path, OutputFile*>> by_path_;
};

void write_file(const Path& path, std::string_view bytes);

}  // namespace kgprobe
