#pragma once

#include <map>
#include <mutex>

#include "dataset/record_stream.h"

namespace kgprobe {

struct TrecFiles {
  std::vector<std::string> runs;
  std::string corpus;  ///< As BEIR's: a line of JSON for each passage.
  std::string qrels;   ///< Marks the gold passages; may be empty.
};

/// Retrievers' rankings in TREC's format, with the texts of the passages in them. The files are
/// read once, at the first use. Thread-safe.
class TrecRuns {
 public:
  /// It keeps each query's first `depth` passages.
  TrecRuns(TrecFiles files, std::size_t depth) : files_(std::move(files)), depth_(depth) {}

  /// Gives each row its `passages`, and leaves out those that no run has. A stage's records pass
  /// unchanged. This object must outlive the stream.
  RecordStream join(RecordStream rows);

 private:
  struct Hit {
    double score = 0;
    std::string id;
  };
  using Ranking = std::map<std::string, std::vector<Hit>>;  ///< By query.

  void load();
  void read_run(const std::string& file);
  void read_corpus();
  void read_qrels();
  bool add_passages(Record& row) const;

  TrecFiles files_;
  std::size_t depth_;
  std::once_flag loaded_;
  std::map<std::string, Ranking> rankings_;  ///< By the run's tag.
  std::map<std::string, Json> passages_;
  std::map<std::pair<std::string, std::string>, bool> judged_;  ///< By query and passage.
};

}  // namespace kgprobe
