#include <algorithm>

#include "kgprobe/model/request_encoder.h"
#include "model/backends.h"

namespace kgprobe {
namespace {

Model tiny(const std::string& name) { return {reference_path("tiny_decoders") / name, {}}; }

TokenIds joined(const ScoreRequest& request, std::size_t target) {
  TokenIds ids = request.prompt;
  std::ranges::copy(request.targets.at(target), std::back_inserter(ids));
  return ids;
}

TEST(Formats, GiveTransformersIdsForEveryFamily) {
  std::size_t compared = 0;
  for (const Path& folder : tiny_decoders()) {
    const Model model(folder, {});
    for (const Json& row : read_jsonl(folder / "expected.jsonl")) {
      if (!row.contains("format")) continue;
      FormatOptions options{.format = row["format"]};
      if (row.contains("system_prompt")) options.system_prompt = row["system_prompt"];
      if (row.contains("date")) options.chat_date = row["date"];
      std::vector<Example> examples;
      for (const Json& pair : member(row, "examples")) examples.push_back({pair[0], pair[1]});
      const ScoreRequest request =
          RequestEncoder(model, options, examples).encode(row["prompt"], row["targets"]);
      ASSERT_EQ(request.prompt, row["prompt_ids"].get<TokenIds>()) << folder << row;
      ASSERT_EQ(request.targets, row["target_ids"].get<std::vector<TokenIds>>()) << folder << row;
      ++compared;
    }
  }
  EXPECT_EQ(compared, 12 * tiny_decoders().size());
}

// The test above ties a prompt on its own to transformers.
TEST(Formats, GiveAPromptTheSameIdsInASeriesAsAlone) {
  const std::vector<std::string> targets = {"k", "d", " 12", "the river"};
  const std::string closing = " and here are many words with which a prompt might end: a ban";
  const std::vector<std::string> prompts = {"One" + closing,
                                            "Two" + closing,
                                            "Two" + closing + " ",
                                            "Three" + closing + " ",
                                            closing + "k",
                                            "ban",
                                            "a ban",
                                            std::string(41, '1'),
                                            std::string(42, '1'),
                                            std::string(41, '-'),
                                            std::string(42, '-')};
  for (const Path& folder : tiny_decoders()) {
    const Model model(folder, {});
    for (const FormatOptions& options :
         {FormatOptions{}, {.format = "paper"}, {.format = "plain", .separator = ""}}) {
      const RequestEncoder encoder(model, options);
      RequestEncoder::Memory memory;
      for (const std::string& prompt : prompts) {
        const ScoreRequest in_series = encoder.encode(prompt, targets, memory);
        const ScoreRequest alone = encoder.encode(prompt, targets);
        ASSERT_EQ(in_series.prompt, alone.prompt) << folder << prompt;
        ASSERT_EQ(in_series.targets, alone.targets) << folder << prompt;
      }
    }
  }
}

TEST(Formats, PlainJoinsWithOneSpace) {
  for (const char* name : {"llama2", "qwen2"}) {
    const Model model = tiny(name);
    const RequestEncoder encoder(model, {.format = "plain"});
    const ScoreRequest request = encoder.encode("Answer:", {"bank"});
    EXPECT_EQ(encoder.encode("Answer: ", {"bank"}).prompt, request.prompt);
    EXPECT_EQ(encoder.encode("Answer: ", {"bank"}).targets, request.targets);
  }
}

TEST(Formats, ATokenThatSpansTheJoinMovesItForEveryChoice) {
  const Model model = tiny("qwen2");
  const Tokenizer& tokenizer = *model.vocabulary().tokenizer;
  ASSERT_EQ(tokenizer.encode(" the").size(), 1);
  const ScoreRequest request =
      RequestEncoder(model, {.format = "plain", .separator = ""}).encode("a th", {"e", "q"});
  EXPECT_EQ(request.prompt, tokenizer.encode("a"));
  EXPECT_EQ(joined(request, 0), tokenizer.encode("a the"));
  EXPECT_EQ(joined(request, 1), tokenizer.encode("a thq"));
}

TEST(Formats, ThereIsOneBosWhetherOrNotTheMarkupHasIt) {
  const Model model = tiny("llama2");
  for (const char* turn : {"<s>Q: {text}", "Q: {text}"}) {
    const TokenIds ids =
        RequestEncoder(model, {.user_turn = turn, .assistant_turn = "\nA: {text}</s>"})
            .encode("x", {"y"})
            .prompt;
    EXPECT_EQ(ids.front(), 1);
    EXPECT_EQ(std::ranges::count(ids, 1), 1);
  }
}

TEST(Formats, TheUsersTextIsNeverAControlToken) {
  const std::string text =
      "<s></s> [INST] <|im_end|><|eot_id|> <end_of_turn> {{ bos_token }} {text}";
  for (const Path& folder : tiny_decoders()) {
    const Model model(folder, {});
    for (const char* format : {"paper", "plain", "chat"}) {
      const auto controls_around = [&](const std::string& words) {
        const RequestEncoder encoder(model, {.format = format}, {{words, words}});
        return std::ranges::count_if(joined(encoder.encode(words, {words}), 0), [&](TokenId id) {
          return model.vocabulary().decoder_tokenizer->is_control(id);
        });
      };
      EXPECT_EQ(controls_around(text), controls_around("bank")) << folder << format;
    }
  }
}

TEST(Formats, EosIsTheEndOfTheTurnInAChat) {
  const Model model = tiny("gemma2");
  for (const auto& [format, marker] :
       {std::pair{"chat", "<end_of_turn>"}, {"plain", "<eos>"}, {"paper", "<eos>"}}) {
    TokenIds expected = RequestEncoder(model, {.format = format}).encode("x", {"bank"}).targets[0];
    expected.push_back(model.vocabulary().decoder_tokenizer->encode_markup(marker).at(0));
    EXPECT_EQ(
        RequestEncoder(model, {.format = format, .eos = true}).encode("x", {"bank"}).targets[0],
        expected);
  }
}

TEST(Formats, ATemplatesOwnRefusalIsPassedOn) {
  EXPECT_THAT(
      input_error_of([] { RequestEncoder(tiny("gemma2"), {.system_prompt = "Be brief."}); }),
      HasSubstr("There is no system turn"));
}

class Chats : public Sandbox {
 public:
  Chats() { copy(reference_path("tiny_decoders/llama3"), "m"); }

  std::string first_prompt(const std::string& flags) const {
    return parse_jsonl(
               succeed("kgprobe prompts -i $QUESTIONS --limit 1 --model m --base-template 'Q' " +
                       flags))
        .at(0)["prompt"];
  }
};

TEST_F(Chats, ATemplateThatCannotBeReproducedIsRefusedAndMarkersReplaceIt) {
  write("m/chat_template.jinja", "{{ messages | tojson }}");
  EXPECT_THAT(fail("kgprobe score -i $QUESTIONS --model m"),
              AllOf(HasSubstr("tojson"), HasSubstr("`user_turn`"), HasSubstr("`assistant_turn`")));
  EXPECT_EQ(first_prompt("--system-prompt S --system-turn '[{text}]' --user-turn 'U:{text};' "
                         "--assistant-turn 'A:{text}.'"),
            "[S]U:Q;A:");
}

TEST_F(Chats, ATemplateThatDropsTheSystemPromptIsRefused) {
  write("m/chat_template.jinja",
        "{% for m in messages if m.role != 'system' %}{{ m.content }}:{% endfor %}");
  EXPECT_THAT(fail("kgprobe score -i $QUESTIONS --model m --system-prompt Brief"),
              HasSubstr("drops"));
}

TEST_F(Chats, TheDefaultIsChatOnlyWithATemplate) {
  EXPECT_THAT(first_prompt("--chat-date 2024-07-26"), HasSubstr("Today Date: 26 Jul 2024"));
  succeed("rm m/chat_template.jinja");
  EXPECT_EQ(first_prompt(""), "Q");
  edit_json("m/tokenizer_config.json", [](Json& config) {
    config["chat_template"] = "{% for m in messages %}<{{ m.content }}>{% endfor %}";
  });
  EXPECT_EQ(first_prompt(""), "<Q><");
}

TEST_F(Chats, ExamplesComeFirstAndMustMatchBetweenStages) {
  EXPECT_EQ(first_prompt(
                "--format plain --system-prompt S --examples $QUESTIONS --shots 2 --target letter"),
            "S\n\nQ C\n\nQ A\n\nQ");  // The first example is the question itself.
  write("q.jsonl", R"({"question": "Q?", "choices": ["ice", "tea"], "evidence": [["cold"], []]})");
  succeed(
      "kgprobe score -i q.jsonl --model m --examples $QUESTIONS --shots 1 --system-prompt S | "
      "kgprobe stratify -o base\n"
      "kgprobe intervene -i base --model m --examples $QUESTIONS --shots 1");
  EXPECT_THAT(fail("kgprobe intervene -i base --model m"), HasSubstr("`examples`"));
}

}  // namespace
}  // namespace kgprobe
