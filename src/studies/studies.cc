#include "studies/acceptance/study.h"
#include "studies/kscope/stages.h"
#include "studies/rag/study.h"

namespace kgprobe {

std::span<const Study> all_studies() {
  static const std::vector<Study> kStudies = {acceptance_study(), kscope_study(), rag::study()};
  return kStudies;
}

}  // namespace kgprobe
