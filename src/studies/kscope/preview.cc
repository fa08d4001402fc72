#include "base/log.h"
#include "studies/kscope/response_sampler.h"
#include "studies/kscope/sample.h"

namespace kgprobe {
namespace {

void print_distinct(const Record& record, const std::string& context,
                    const QuestionPrompts& prompts, std::size_t responses,
                    const RequestEncoder* encoder, const Preview& preview) {
  std::set<std::string> seen;
  for (std::size_t response = 0; response < responses; ++response) {
    const std::string text = prompts.prompt(response);
    if (!seen.insert(text).second) continue;
    Json fields = {{"context", context}};
    fields.update(Preview::describe(text, encoder, prompts.examples()));
    preview.print(record, fields);
  }
}

}  // namespace

RecordStream preview_sampling(RecordStream records, Runtime& runtime, const PromptOptions& prompt,
                              const SampleOptions& options, Preview& preview) {
  const PromptSetup setup(prompt, suited_to(runtime.model(), options));
  const std::shared_ptr<ResponseSampler> sampler = make_response_sampler(runtime, setup);
  return transform_records(std::move(records), [setup, sampler, &preview,
                                                notices = Notices()](Record& record) mutable {
    const SampleOptions& sampling = setup.sampling;
    if (!is_open(record, sampling) && !record.has("choices") &&
        preview.pending().contains("distract"))
      return;
    check_for_sampling(record, sampling);
    for (const Context& context : contexts_to_sample(record, sampling)) {
      if (!context.unusable.empty() && !sampling.contexts.empty())
        notices.give_once(record.origin, '`' + context.name + "` is left out: " + context.unusable);
      if (!context.unusable.empty() || (!is_open(record, sampling) && !record.has("choices")))
        continue;
      const QuestionPrompts prompts(record, context, setup);
      if (preview.prints()) {
        print_distinct(record, context.name, prompts, sampling.samples,
                       sampler->encoder(prompts).get(), preview);
      } else {
        sampler->add_to_preview(record, prompts, preview);
      }
    }
  });
}

}  // namespace kgprobe
