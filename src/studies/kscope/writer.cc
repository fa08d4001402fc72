#include "studies/kscope/writer.h"

#include <algorithm>

namespace kgprobe {

Responder& Writer::responder() {
  const std::scoped_lock lock(mutex_);
  if (!responder_) responder_ = open_();
  return *responder_;
}

std::vector<Reply> Writer::write(const std::vector<std::string>& prompts, std::size_t first_attempt,
                                 std::size_t max_new_tokens, bool is_one_line) {
  std::vector<SampleRequest> requests;
  for (const std::string& prompt : prompts) {
    const std::size_t attempt =
        first_attempt + std::ranges::count(requests, prompt, &SampleRequest::prompt);
    requests.push_back({prompt,
                        {.temperature = temperature_,
                         .max_new_tokens = max_new_tokens,
                         .is_one_line = is_one_line},
                        Hasher().add(seed_).add(prompt).finish().low + attempt});
  }
  return ask_helper(responder(), std::move(requests));
}

std::size_t Writer::collect(const std::string& prompt, std::size_t wanted,
                            std::size_t max_new_tokens,
                            const std::function<bool(const std::string&)>& accept) {
  const std::size_t most_tries = (3 * wanted) + 6;
  std::size_t tried = 0;
  std::size_t taken = 0;
  while (taken < wanted && tried < most_tries) {
    const std::vector<std::string> prompts(std::min(wanted - taken, most_tries - tried), prompt);
    for (const Reply& reply : write(prompts, tried, max_new_tokens, /*is_one_line=*/true)) {
      const std::string line = bare_line(reply);
      if (!line.empty() && accept(line)) ++taken;
    }
    tried += prompts.size();
  }
  return tried - taken;
}

}  // namespace kgprobe
