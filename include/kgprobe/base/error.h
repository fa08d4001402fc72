#pragma once

#include <stdexcept>

namespace kgprobe {

/// A fault that the user can mend: a flag, a config, an input file or a checkpoint. The message
/// gives the place, the cause and the remedy. The program exits with 2 for these, and with 1 for
/// any other exception.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace kgprobe
