#pragma once

#include <fstream>
#include <memory>

#include "dataset/record_stream.h"

namespace kgprobe {

/// Records kept on disk in a file with no name, to be read any number of times. It lets one stage
/// end, and free its model, before the next begins.
class Spool {
 public:
  /// Reads the stream to its end, and destroys it. The folder is made if need be.
  Spool(RecordStream records, const Path& folder);

  RecordStream read() const;

 private:
  std::shared_ptr<std::fstream> file_;
};

}  // namespace kgprobe
