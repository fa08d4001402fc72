#include "knowledge/ground.h"

#include "base/lists.h"
#include "base/strings.h"
#include "graph/cloze.h"
#include "knowledge/evidence.h"

namespace kgprobe {
namespace {

bool appends_choice(const Record& record, Cloze cloze) {
  if (cloze != Cloze::kAuto) return cloze == Cloze::kAppend;
  const std::string dataset = ascii_lower(record.text("dataset"));
  return contains(dataset, "openbookqa") || contains(dataset, "obqa");
}

}  // namespace

RecordStream ground(RecordStream input, const Graph& graph, const GroundOptions& options) {
  const Json settings = {
      {"graph", graph.fingerprint()},
      {"answer_concepts", name_of(options.answer_concepts, kAnswerConceptsNames)},
      {"cloze", name_of(options.cloze, kClozeNames)}};
  return transform_records(
      std::move(input), [grounder = Grounder(graph), options, settings](Record& record) {
        const bool appends = appends_choice(record, options.cloze);
        const std::string stem = appends ? record.question() + ' ' : make_cloze(record.question());
        std::vector<ChoiceConcepts> concepts;
        for (const std::string& choice : record.choices()) {
          const Grounding found = grounder.ground(
              appends ? stem + choice : fill_cloze(stem, choice), choice, options.answer_concepts);
          concepts.push_back({found.question, found.answer});
        }
        record.set(kConcepts, std::move(concepts));
        record.set(kGrounding, settings);
      });
}

}  // namespace kgprobe
