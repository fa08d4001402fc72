#include "kgprobe/pipeline/commands.h"
#include "pipeline/inputs.h"
#include "pipeline/kscope_stages.h"
#include "pipeline/prompt_survey.h"

namespace kgprobe {
namespace {

Json describe_prompt(const Model& model, const Record& record, const PreviewedPrompt& previewed) {
  Json fields = {{"model", model.name()},
                 {"dataset", record.text("dataset")},
                 {"id", record.id()},
                 {"kind", previewed.statement ? previewed.statement->kind : "base"},
                 {"prompt", Prompter::full_text(previewed.prompt)},
                 {"targets", previewed.prompt.targets},
                 {"prompt_ids", previewed.prompt.request.prompt},
                 {"target_ids", previewed.prompt.request.targets}};
  if (record.has("variant")) fields["variant"] = record.text("variant");
  if (!previewed.is_certain) fields["depends_on_rank"] = true;
  if (!previewed.is_drawn) fields["depends_on_scores"] = true;
  return fields;
}

}  // namespace

void prompts_command(const Settings& settings) {
  if (settings.study == Study::kKscope) {
    print_sampling_prompts(settings);
    return;
  }
  const std::vector<Model> models = open_models(settings);
  const std::optional<Graph> graph = open_graph_if_named(settings);
  OutputFile file(settings.output.empty() ? "-" : settings.output);
  for (const Model& model : models) {
    visit_prompts(
        settings, model, graph, [&](const Record& record, const PreviewedPrompt& previewed, bool) {
          file.write(to_line({.fields = describe_prompt(model, record, previewed), .origin = ""}));
        });
  }
  file.commit();
}

}  // namespace kgprobe
