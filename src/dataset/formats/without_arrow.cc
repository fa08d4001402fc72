#include "dataset/formats/rows.h"
#include "kgprobe/base/error.h"

namespace kgprobe {

RecordStream read_arrow_rows(const Path& path, ArrowFormat /*format*/) {
  throw InputError(path.string() +
                   " is Parquet or Arrow, and this kgprobe was built without libparquet; build it "
                   "with that library, or save the file as JSONL");
}

}  // namespace kgprobe
