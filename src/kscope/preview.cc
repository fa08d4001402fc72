#include "kgprobe/kscope/preview.h"

#include <set>

#include "kscope/asking.h"

namespace kgprobe {

std::vector<SamplingPrompt> sampling_prompts(const Record& record, const SampleOptions& options) {
  check_for_sampling(record, options);
  std::vector<SamplingPrompt> prompts;
  const bool open = is_open(record, options);
  for (const Context& context : contexts_to_sample(record, options)) {
    if (!context.unusable.empty() || (!open && !record.has("choices"))) continue;
    const Asking asking(record, open ? std::vector<std::string>() : record.choices(), context,
                        options);
    std::set<std::string> seen;
    for (std::size_t response = 0; response < options.samples; ++response) {
      if (seen.insert(asking.prompt(response)).second)
        prompts.push_back({context.name, asking.prompt(response)});
    }
  }
  return prompts;
}

}  // namespace kgprobe
