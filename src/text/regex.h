#pragma once

#include <memory>
#include <string_view>
#include <vector>

struct pcre2_real_code_8;

namespace kgprobe {

/// A Unicode regular expression from a tokenizer.json.
class Regex {
 public:
  /// Throws std::invalid_argument if the pattern is wrong.
  Regex(std::string_view pattern, bool is_literal);

  struct Part {
    std::string_view text;
    bool is_match = false;
  };

  /// The matches and the gaps between them, which together are the whole text. None is empty.
  std::vector<Part> partition(std::string_view text) const;

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
};

}  // namespace kgprobe
