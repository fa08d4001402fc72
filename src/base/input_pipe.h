#pragma once

namespace kgprobe {

/// Whether some input of this process is a pipe or a terminal whose writer is not well ahead. A
/// stage should then pass on what it can before it reads more, since the read may take any time.
bool may_wait_for_input();

/// Makes `may_wait_for_input` watch a descriptor, unless it is a file's, while this object lasts.
class InputPipe {
 public:
  explicit InputPipe(int descriptor);
  InputPipe(const InputPipe&) = delete;
  InputPipe& operator=(const InputPipe&) = delete;
  ~InputPipe();

 private:
  int descriptor_;
};

}  // namespace kgprobe
