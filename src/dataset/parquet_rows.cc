#include <dlfcn.h>
#include <fmt/format.h>

#include <array>

#include "dataset/rows.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

// DuckDB's stable C interface. It is loaded only for a Parquet file, so a build needs nothing of
// it, and no other command pays for its 60 MB.
class DuckDb {
 public:
  explicit DuckDb(const std::string& file_name)
      : library_(dlopen("libduckdb.so", RTLD_LAZY | RTLD_LOCAL)) {
    if (library_ == nullptr) {
      throw InputError(file_name +
                       " is Parquet, which needs libduckdb.so; install conda-forge's libduckdb, or "
                       "save the file as JSONL");
    }
    if (call<int>("duckdb_open", static_cast<const char*>(nullptr), &database_) != 0 ||
        call<int>("duckdb_connect", database_, &connection_) != 0) {
      throw std::runtime_error("DuckDB failed to start");
    }
  }
  DuckDb(const DuckDb&) = delete;
  DuckDb& operator=(const DuckDb&) = delete;
  ~DuckDb() {
    call<void>("duckdb_destroy_result", result_.data());
    call<void>("duckdb_disconnect", &connection_);
    call<void>("duckdb_close", &database_);
  }

  // Call it once. Returns the error, if any.
  std::optional<std::string> query(const std::string& sql) {
    if (call<int>("duckdb_query", connection_, sql.c_str(), result_.data()) == 0)
      return std::nullopt;
    return call<const char*>("duckdb_result_error", result_.data());
  }

  std::uint64_t rows() { return call<std::uint64_t>("duckdb_row_count", result_.data()); }

  std::string text(std::uint64_t row) {
    char* value = call<char*>("duckdb_value_varchar", result_.data(), std::uint64_t{0}, row);
    std::string copy = value == nullptr ? "" : value;
    call<void>("duckdb_free", value);
    return copy;
  }

 private:
  template <typename Result, typename... Arguments>
  Result call(const char* name, Arguments... arguments) const noexcept {
    return reinterpret_cast<Result (*)(Arguments...)>(dlsym(library_, name))(arguments...);
  }

  void* library_;
  void* database_ = nullptr;
  void* connection_ = nullptr;
  std::array<std::uint64_t, 6> result_{};  // A duckdb_result.
};

class ParquetRows final : public RecordSource {
 public:
  explicit ParquetRows(const Path& path) : name_(path.string()), database_(name_) {
    // By its descriptor, since DuckDB would read a name as a pattern or a URL.
    const FileDescriptor file = open_for_reading(path);
    const auto error = database_.query(
        fmt::format("SET autoinstall_known_extensions = false; SELECT "
                    "to_json(parquet_row)::VARCHAR FROM read_parquet('/dev/fd/{}') parquet_row",
                    file.get()));
    if (!error) return;
    throw InputError(fmt::format("{} is not a whole Parquet file ({}); download it again", name_,
                                 error->substr(0, error->find('\n'))));
  }

  std::optional<Record> next() override {
    if (given_ == database_.rows()) return std::nullopt;
    Record row{.fields = {}, .origin = fmt::format("{}, row {}", name_, given_ + 1)};
    try {
      row.fields = parse_json_line(database_.text(given_++));
    } catch (const Json::exception&) {
      row.reject("it holds a NaN or an infinity; drop that column, or make the value null");
    }
    return row;
  }

 private:
  std::string name_;
  DuckDb database_;
  std::uint64_t given_ = 0;
};

}  // namespace

RecordStream read_parquet_rows(const Path& path) { return std::make_unique<ParquetRows>(path); }

}  // namespace kgprobe
