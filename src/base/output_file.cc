#include "base/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <mutex>
#include <random>
#include <set>

#include "kgprobe/base/error.h"
#include "kgprobe/base/hash.h"

namespace kgprobe {
namespace {

namespace fs = std::filesystem;

Path temporary_name_in(const Path& folder) {
  std::random_device random;
  return folder / fmt::format(".kgprobe-{:08x}{:08x}.tmp", random(), random());
}

Path name_of_descriptor(const FileDescriptor& file) {
  return fmt::format("/proc/self/fd/{}", file.get());
}

using FileIdentity = std::pair<dev_t, ino_t>;

std::optional<FileIdentity> identity_of(const Path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileIdentity(status.st_dev, status.st_ino);
}

struct ProtectedInputs {
  std::mutex mutex;
  std::set<FileIdentity> files;
};

ProtectedInputs& protected_inputs() {
  static ProtectedInputs instance;
  return instance;
}

}  // namespace

void protect_input(const Path& path) {
  const std::scoped_lock lock(protected_inputs().mutex);
  if (const auto identity = identity_of(path)) protected_inputs().files.insert(*identity);
}

bool is_input(const Path& path) {
  const std::scoped_lock lock(protected_inputs().mutex);
  const auto identity = identity_of(path);
  return identity && protected_inputs().files.contains(*identity);
}

void refuse_if_input(const Path& path) {
  if (is_input(path))
    throw InputError(path.string() + " is an input, and would be replaced; name another output");
}

OutputFile::OutputFile(const Path& path) : path_(path), stream_(nullptr, gzclose) {
  if (path == "-" || path == "/dev/stdout") {
    path_ = "standard output";
    is_direct_ = true;
    file_ = FileDescriptor(dup(STDOUT_FILENO));
  } else if (fs::is_directory(path) || !path.has_filename()) {
    throw InputError(fmt::format("{} is a folder; name a file to write", path.string()));
  } else if (fs::exists(path) && !fs::is_regular_file(path)) {
    is_direct_ = true;
    file_ = FileDescriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    refuse_if_input(path);
    path_ = fs::weakly_canonical(fs::absolute(path));
    open_temporary();
  }
  if (!file_.is_open()) throw_file_error("write", path_);
  // "T" passes the bytes through uncompressed.
  stream_.reset(gzdopen(dup(file_.get()), path.extension() == ".gz" ? "wb" : "wbT"));
  if (!stream_) throw_file_error("write", path_);
}

void OutputFile::open_temporary() {
  Path folder = path_.parent_path();
  while (!fs::exists(folder)) folder = folder.parent_path();
  if (!fs::is_directory(folder)) {
    throw InputError(fmt::format("cannot write {}: {} is a file, not a folder; choose another path",
                                 path_.string(), folder.string()));
  }
  // A file without a name vanishes even after kill -9, but not every file system has them.
  file_ = FileDescriptor(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
  if (file_.is_open() && fs::exists(name_of_descriptor(file_))) return;
  temporary_name_ = temporary_name_in(folder);
  file_ =
      FileDescriptor(open(temporary_name_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
}

OutputFile::~OutputFile() {
  if (!temporary_name_.empty()) unlink(temporary_name_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (bytes.empty()) return;
  const bool failed = gzfwrite(bytes.data(), 1, bytes.size(), stream_.get()) != bytes.size() ||
                      (is_direct_ && gzflush(stream_.get(), Z_SYNC_FLUSH) != Z_OK);
  if (failed) throw_file_error("write", path_);
}

void OutputFile::close() {
  if (!stream_) return;
  if (gzclose(stream_.release()) != Z_OK || (!is_direct_ && fsync(file_.get()) != 0)) {
    throw_file_error("write", path_);
  }
}

std::string OutputFile::sha256() {
  close();
  if (is_direct_) return "";
  return file_sha256(temporary_name_.empty() ? name_of_descriptor(file_) : temporary_name_);
}

void OutputFile::commit() {
  close();
  if (is_direct_) return;
  refuse_if_input(path_);
  fs::create_directories(path_.parent_path());
  if (temporary_name_.empty()) {
    temporary_name_ = temporary_name_in(path_.parent_path());
    if (linkat(AT_FDCWD, name_of_descriptor(file_).c_str(), AT_FDCWD, temporary_name_.c_str(),
               AT_SYMLINK_FOLLOW) != 0) {
      throw_file_error("write", path_);
    }
  }
  fs::rename(temporary_name_, path_);
  temporary_name_.clear();
}

OutputFile& OutputSet::add(const Path& path) {
  return *by_path_.emplace_back(path, &files_.emplace_back(path)).second;
}

void OutputSet::add(const Path& path, std::string_view bytes) {
  OutputFile& file = add(path);
  file.write(bytes);
  file.close();
}

void OutputSet::close() {
  for (OutputFile& file : files_) file.close();
}

void OutputSet::commit() {
  close();
  for (OutputFile& file : files_) file.commit();
}

void write_file(const Path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace kgprobe
