#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/output_file.h"

namespace kgprobe {

/// The hidden list of the files that one command has written in a folder, with their checksums. It
/// tells them from the user's own files of the same names, and from those that the user has edited.
class FileList {
 public:
  FileList(Path folder, std::string_view command);

  const Path& file() const { return file_; }
  /// Those that are still there.
  std::vector<std::string> names() const;
  bool is_edited(const std::string& name) const;

  /// Throws InputError if any of these is there, and not on the list.
  void refuse_unlisted(const std::vector<std::string>& names) const;
  /// The same for the outputs in its folder, but for those that would change nothing.
  void refuse_unlisted(OutputSet& outputs) const;

  /// Commits the outputs, and deletes the unedited files that they no longer include. Throws
  /// InputError, and writes nothing, if they would replace a file that is unlisted or edited.
  void commit(OutputSet& outputs) const;

 private:
  using Checksums = std::map<std::string, std::set<std::string>>;

  Checksums checksums_of(OutputSet& outputs) const;
  std::vector<std::string> replaced_by(const Checksums& outputs) const;
  void write(const Checksums& checksums) const;

  Path folder_;
  Path file_;
  Checksums checksums_;  ///< Two for a file whose replacement was cut short.
};

}  // namespace kgprobe
