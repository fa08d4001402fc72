#include "dataset/known_layouts.h"

#include <array>

namespace kgprobe {

constexpr UsualNames kUsualNames = {
    .id = "id qid questionid queryid recordid",
    .question = "question questions questionstem stem questiontext prompt query input",
    .choice_list = "choices options answerchoices answeroptions endings candidates",
    .choice_stems = "choice option answer ans opt op ending sol alternative",
    .wrong_list = "incorrectanswers",
    .wrong_stems = "incorrectanswer wronganswer incorrect wrong distractor",
    .key =
        "answer answerkey answeridx answerindex answerletter answerlabel correctanswer "
        "correctoption correctchoice correctindex correctidx rightanswer goldanswer goldlabel "
        "gtanswer groundtruth cop",
    .loose_key = "correct gold label key target solution",
    .answers = "answers goldenanswers goldanswers possibleanswers acceptedanswers",
    .context = "context passage article paragraph story evidence",
    .passages =
        "passages positivectxs ctxs documents retrievedcontext retrievedcontexts retrievalresult",
};

namespace {

using enum KeyStyle;

// clang-format off
constexpr auto kKnownLayouts = std::to_array<KnownLayout>({
    {.name = "MMLU-Pro", .marks = "options answerindex cotcontent", .keys = kLetter, .filler = "N/A"},
    {.name = "MedQA", .marks = "question options answeridx", .key = "answeridx", .keys = kLetter},
    {.name = "SWAG", .marks = "startphrase ending0", .question = "startphrase"},
    {.name = "MedQA", .marks = "sent1 sent2 ending0", .question = "sent1"},
    // Its authors count from 1 and Hugging Face from 0, so only the file can tell.
    {.name = "MedMCQA", .marks = "question opa opb opc opd"},
    {.name = "SciQ", .marks = "distractor1 correctanswer support", .contexts = "gold=support"},
    {.name = "TruthfulQA", .marks = "question mc1targets", .choices = "mc1targets"},
    {.name = "TruthfulQA", .marks = "bestanswer incorrectanswers", .wrong = "incorrectanswers",
     .key = "bestanswer", .separator = "; "},
    {.name = "AGIEval", .marks = "passage question options label", .keys = kLetter},
    {.name = "HellaSwag", .marks = "ctx endings", .question = "ctx", .keys = kFromZero},
    {.name = "PIQA", .marks = "goal sol1 sol2", .question = "goal", .keys = kFromZero},
    {.name = "SIQA", .marks = "context question answera answerb answerc", .keys = kFromOne},
    {.name = "WinoGrande", .marks = "sentence option1 option2", .question = "sentence", .keys = kFromOne},
    {.name = "RACE", .marks = "article options", .keys = kLetter},
    {.name = "BoolQ", .marks = "question passage idx label", .yes_no = "1 0"},
    {.name = "BoolQ", .marks = "question passage answer", .yes_no = "true false"},
    {.name = "PubMedQA", .marks = "contexts labels meshes", .lift = lift_pubmedqa},
    {.name = "PubMedQA", .marks = "contexts finaldecision", .lift = lift_pubmedqa},
    {.name = "PubMedQA", .marks = "pubid context", .lift = lift_pubmedqa},
    {.name = "HotpotQA", .marks = "supportingfacts context", .lift = lift_hotpotqa,
     .lift_passages = lift_hotpotqa_passages},
    {.name = "Hemonc", .marks = "question1 question20 evidence option3",
     .contexts = "gold=evidence noisy=retrieved", .role = "physician", .lift = lift_hemonc},
    {.name = "FlashRAG", .marks = "goldenanswers output", .lift = lift_flashrag,
     .lift_passages = lift_flashrag_passages},
    {.name = "RAGAS", .marks = "userinput retrievedcontexts", .question = "userinput",
     .key = "reference", .lift_passages = lift_ragas_passages},
    {.name = "RAGAS", .marks = "question contexts answer groundtruth", .key = "groundtruth",
     .lift_passages = lift_old_ragas_passages},
    {.name = "RAGAS", .marks = "question contexts answer groundtruths",
     .lift_passages = lift_old_ragas_passages},
    {.name = "ConflictQA", .marks = "groundtruth countermemory",
     .contexts = "memory=parametricmemory counter=countermemory", .lift_passages = lift_conflictqa_passages},
    {.name = "ConflictNQ", .marks = "realshortanswer fakepassages", .key = "realshortanswer",
     .contexts = "gold=realpassages fake=fakepassages", .lift_passages = lift_conflictnq_passages},
    {.name = "Competition of Mechanisms", .marks = "baseprompt targettrue targetnew",
     .question = "baseprompt", .wrong = "targetnew", .key = "targettrue", .contexts = "redefined=prompt",
     .lift_passages = lift_redefinition},
});
// clang-format on

}  // namespace

std::span<const KnownLayout> known_layouts() { return kKnownLayouts; }

}  // namespace kgprobe
