// Usage: kgprobe_coverage SHIPPED_RESULTS STUDIES

#include <iostream>

#include "coverage/simulations.h"

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  const kgprobe::Populations populations(argv[1]);
  const std::size_t studies = std::stoul(argv[2]);
  const bool covers = intervals_cover(populations, studies);
  return false_findings_are_rare(populations, studies) && covers ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
