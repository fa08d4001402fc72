#include "text/sentences.h"

#include "base/strings.h"
#include "text/regex.h"

namespace kgprobe {

std::vector<std::string_view> split_sentences(std::string_view text) {
  static const Regex kEnding(R"re((?x)
      (?<![\p{L}\p{N}]) (?: \p{Lu} | Mrs? | Ms | Dr | Prof | S[tr] | Jr | Mt | Nos? | vs? | ca? | approx | e\.g | i\.e
          | Inc | Ltd | Co | Gen | Col | Lt | Sgt | Capt | Rev | Gov | Sen | Vol | Fig
          | Jan | Feb | Aug | Sept? | Oct | Nov | Dec ) \. (*SKIP)(*FAIL)
    | (?m:^) [0-9]{1,2} \. (*SKIP)(*FAIL)
    | [.!?\x{2026}]++ ["')\]\x{2019}\x{201D}]*+ \s++ (?=["'(\[\x{2018}\x{201C}]* [\p{Lu}\p{Lo}\p{N}])
    | [\x{3002}\x{FF01}\x{FF1F}]++ [\x{300D}\x{201D}]*+ \s*+
    | \n \s*+ )re",
                             /*is_literal=*/false);
  std::vector<std::string_view> sentences;
  std::size_t begin = 0;
  for (const Regex::Part& part : kEnding.partition(text)) {
    const std::size_t end = part.text.data() - text.data() + part.text.size();
    const std::string_view sentence = text.substr(begin, end - begin);
    if ((!part.is_match && end < text.size()) || trim_white_space(sentence).empty()) continue;
    sentences.push_back(sentence);
    begin = end;
  }
  if (!sentences.empty()) sentences.back() = text.substr(sentences.back().data() - text.data());
  return sentences;
}

}  // namespace kgprobe
