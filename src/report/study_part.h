#pragma once

#include "kgprobe/report/report.h"
#include "report/report_folder.h"

namespace kgprobe {

/// One study's share of a report.
class StudyPart {
 public:
  virtual ~StudyPart() = default;

  virtual void add(const Record& record) = 0;
  /// Adds what it found to `content`. Unless `files` is null, it also draws its figures and writes
  /// its own further files.
  virtual void finish(PageContent& content, ReportFolder* files) = 0;
};

/// `finish` leaves its units in `units`.
std::unique_ptr<StudyPart> make_acceptance_part(const ReportOptions& options,
                                                std::vector<Unit>& units);
/// `finish` crosses its statuses with whatever `scored` holds by then.
std::unique_ptr<StudyPart> make_kscope_part(const ReportOptions& options,
                                            const std::vector<Unit>& scored);

}  // namespace kgprobe
