#include "studies/acceptance/study.h"
#include "studies/kscope/stages.h"

namespace kgprobe {

std::span<const Study> all_studies() {
  static const std::vector<Study> kStudies = {acceptance_study(), kscope_study()};
  return kStudies;
}

}  // namespace kgprobe
