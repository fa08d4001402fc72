#pragma once

#include <string>
#include <vector>

#include "plot/figure.h"

namespace kgprobe {

/// A few of one study's measures, with the models side by side.
struct Overview {
  struct System {
    std::vector<std::string> heading;  ///< Its model, and whatever else tells it from the others.
    std::size_t questions = 0;
  };
  struct Measure {
    std::string title;
    std::vector<Estimate> shares;  ///< One for each system; NaN if it has none.
    std::string key{};             ///< The same in every system, whatever its labels.
  };

  std::string study;
  std::string subject{};  ///< What all the systems share: "on CommonsenseQA dev".
  std::vector<System> systems{};
  std::vector<Measure> measures{};
  std::size_t digits = 1;

  std::string caption() const;
};

/// It leaves out the intervals, and then the last systems, until it fits.
std::string to_terminal(const Overview& overview, std::size_t width);
std::string to_markdown(const Overview& overview);
std::string to_latex(const Overview& overview);
std::string to_html(const Overview& overview);
plot::Figure to_figure(const Overview& overview, std::string name);

}  // namespace kgprobe
