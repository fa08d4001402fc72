#include "fuzz/cases.h"

#include <fmt/format.h>
#include <zip.h>

#include <cstring>
#include <fstream>

#include "base/escape.h"
#include "base/strings.h"
#include "cli/command_table.h"
#include "dataset/row_fields.h"
#include "engine/config.h"
#include "graph/cloze.h"
#include "graph/index_format.h"
#include "kgprobe/base/hash.h"
#include "model/embedder.h"
#include "prompt/prompt_template.h"
#include "reading/answer_reading.h"
#include "studies/kscope/text_statistics.h"
#include "support/server.h"
#include "text/word_piece.h"

namespace kgprobe::fuzz {
namespace {

using Read = decltype(Case::read);

constexpr std::string_view kText = "Où est l'eau?  <s> It's 1234 中文\n\t<|im_end|> ▁ok";

// The first line, which as a comment is no row, is also the setting.
void import_with_columns(const std::string& bytes) {
  GraphLayout layout;
  const std::string first = mended_utf8(replace_all(bytes.substr(0, bytes.find('\n')), "#", ""));
  for (const std::string_view column : split(first, ',')) layout.columns.emplace_back(column);
  import_edges("in.tsv", GraphPreset::kQaGnn, layout);
}

void import_with_names(const std::string& /*bytes*/) {
  overwrite("ids.tsv", "head\trelation\ttail\nQ1\tP1\t7\n7\tP1\t<http://example.org/Q2>\n");
  import_edges("ids.tsv", GraphPreset::kNone, {.name_files = {"entities.tsv"}});
}

Settings settings_from(const std::string& yaml) {
  overwrite("case.yaml", "{no_cache: true, quiet: true, threads: 1, resamples: 100, " + yaml + '}');
  Settings settings;
  apply_config("case.yaml", settings);
  return settings;
}

Read run(const char* command, const std::string& yaml, std::vector<std::string> operands = {}) {
  Settings settings = settings_from(yaml);
  settings.operands = std::move(operands);
  return [=](const std::string&) { command_named(command).call(settings); };
}

Case questions_in(const std::string& file) {
  return {file, run("vary", "rotations: 1, questions: " + file)};
}

Case records_for(const char* command, const std::string& yaml = "") {
  return {"in.jsonl", run(command, "questions: in.jsonl, " + yaml)};
}

// The other files are as in the material.
Case ranked_by(const std::string& damaged) {
  const auto own = [&](const std::string& file) { return file == damaged ? "in" : file; };
  const Settings given =
      settings_from(fmt::format("questions: open.jsonl, trec_run: {}, corpus: {}, qrels: {}",
                                own("run.trec"), own("corpus.jsonl"), own("qrels.tsv")));
  return {"in", [given](const std::string&) {
            Settings settings = given;
            settings.share_with_readers();
            command_named("swap").call(settings);
          }};
}

Case scored_with(const std::string& model, const std::string& file) {
  return {Path(model) / file, run("score", "questions: one.jsonl, models: " + model)};
}

// Otherwise nearly every change would end at the checksum.
Read with_mended_checksum(const Read& read) {
  return [=](std::string bytes) {
    if (bytes.size() >= sizeof(IndexHeader)) {
      const std::uint64_t checksum = hash64(std::string_view(bytes).substr(sizeof(IndexHeader)));
      std::memcpy(&bytes[offsetof(IndexHeader, checksum)], &checksum, sizeof checksum);
    }
    overwrite("in.index", bytes);
    read(bytes);
  };
}

// The fuzzer's bytes become one part of a workbook, or most changes would end at zip's checksum.
Case workbook_part(const std::string& part) {
  return {"part.xml", [=, read = questions_in("in.xlsx").read](const std::string& bytes) {
            overwrite("in.xlsx", std::string(MappedFile("book.xlsx").bytes()));
            zip_t* book = zip_open("in.xlsx", 0, nullptr);
            zip_file_add(book, part.c_str(), zip_source_buffer(book, bytes.data(), bytes.size(), 0),
                         ZIP_FL_OVERWRITE);
            zip_close(book);
            read(bytes);
          }};
}

// The fuzzer's bytes become the header of the model's real weights.
Case weights_header() {
  const std::string file = "decoder/model.safetensors";
  const std::string whole(MappedFile(file).bytes());
  std::uint64_t size = 0;
  std::memcpy(&size, whole.data(), sizeof size);
  return {file, [=, data = whole.substr(sizeof size + size),
                 score = scored_with("decoder", "").read](const std::string& header) {
            std::string prefix(sizeof size, '\0');
            const std::uint64_t length = header.size();
            std::memcpy(prefix.data(), &length, sizeof length);
            overwrite(file, prefix + header + data);
            score(header);
          }};
}

void use_tokenizer(const Tokenizer& tokenizer) { tokenizer.decode(tokenizer.encode(kText)); }

void use_bpe(const std::string& /*bytes*/) {
  const BpeTokenizer tokenizer("tokenizer.json");
  use_tokenizer(tokenizer);
  tokenizer.encode_markup("<s>" + tokenizer.shield(kText));
}

void use_chat_template(const std::string& source) {
  const Json variables = Json::parse(R"({"bos_token": "<s>", "eos_token": "</s>", "nil": null,
      "text": " Héllo, w \n", "items": [{"a": 1, "b": "x"}, {"a": 2}]})");
  const ChatFormat format("model", source, variables, "2025-01-31");
  format.before_reply({{"system", "Be brief."}, {"user", std::string(kText)}});
  format.reply(" yes ");
}

// All that is done to a text that a user or a model wrote.
void read_text(const std::string& bytes) {
  const std::string text = mended_utf8(bytes);
  const std::vector<std::string> options = {"yes", "-1.5", "the Rhine",
                                            text.substr(0, text.find(' '))};
  const std::string question = text.substr(0, text.find('\n'));
  read_last_tag(text, options, question);
  for (const bool is_cut_off : {false, true}) {
    read_short_answer(text, options, question, is_cut_off);
    read_open_answer(text, std::span(options).first(1), question, is_cut_off);
    read_open_answer(text, std::span(options).subspan(1), question, is_cut_off);
  }
  first_option_number(text);
  is_refusal(text);
  readability(text);
  unique_tokens(text);
  rouge2(kText, text);
  fill_cloze(make_cloze(text), text);
  for (const auto escape : {escape_html, escape_markdown, escape_latex}) escape(bytes);
  escape_csv(bytes);
  PromptTemplate(text).fill({text, text, text});
}

// The fuzzer's bytes are each reply of a server.
Case reply_to(const std::function<void(const ModelSpec&)>& ask) {
  return {
      "reply.json", [=](const std::string&) {
        static const LoopbackServer kServer([](const ServedRequest&) {
          const std::string body(MappedFile("reply.json").bytes());
          return ServedReply{.status = contains(body, "error") ? 400 : 200,
                             .body = body,
                             .headers = {{"Retry-After", "0"}}};
        });
        try {
          ask({.name = "decoder", .server = ServerSpec{.url = kServer.url(), .concurrency = 1}});
        } catch (const std::runtime_error&) {
          return;  // A server's fault, which is no InputError.
        }
      }};
}

void ask_for_letters(const ModelSpec& spec) {
  static Settings settings =
      settings_from("questions: one.jsonl, target: letter, output: /dev/null");
  settings.models = {spec};
  command_named("score").call(settings);
}

void ask_for_responses(const ModelSpec& spec) {
  static Settings settings = settings_from("questions: one.jsonl, samples: 10, contexts: none");
  settings.models = {spec};
  command_named("sample").call(settings);
}

}  // namespace

void overwrite(const Path& file, const std::string& bytes) {
  std::ofstream(file, std::ios::binary) << bytes;
}

const std::map<std::string, Case>& cases() {
  const std::string sampling =
      "models: decoder, samples: 6, max_new_tokens: 2, answer_style: short";
  const std::string planning = "models: t5, conditions: [paper, controls, joined], ";
  static const std::map<std::string, Case> kCases = {
      {"questions/json", questions_in("in.jsonl")},
      {"questions/csv", questions_in("in.csv")},
      {"questions/sheet", workbook_part("xl/worksheets/sheet1.xml")},
      {"questions/styles", workbook_part("xl/styles.xml")},
      {"questions/cell", {"in", [](const std::string& cell) { list_in_cell(mended_utf8(cell)); }}},
      {"questions/unnamed", questions_in("in")},
      {"questions/trec-run", ranked_by("run.trec")},
      {"questions/qrels", ranked_by("qrels.tsv")},
      {"questions/corpus", ranked_by("corpus.jsonl")},
      {"questions/contexts", records_for("features", "embedder: none")},

      {"stages/ground", records_for("ground", "graph: graph.index")},
      {"stages/extract-paths", records_for("extract-paths", "graph: graph.index")},
      {"stages/stratify", records_for("stratify")},
      {"stages/prompts", records_for("prompts", planning + "graph: graph.index")},
      {"stages/intervene", records_for("intervene", "models: t5, conditions: support@1")},
      {"stages/sample", records_for("sample", sampling)},
      {"stages/status", records_for("status")},
      {"stages/swap", records_for("swap")},
      {"stages/answer", records_for("answer", "models: t5, max_new_tokens: 2")},
      {"stages/attribute",
       records_for("attribute", "models: t5, max_new_tokens: 2, sources: sentences")},
      {"stages/merge", records_for("merge")},

      {"results/report", records_for("report", "partial: true, against: published")},
      {"results/page", records_for("report", "partial: true, output: page")},
      {"results/export", records_for("export")},
      {"results/policy", records_for("policy")},
      {"results/explain", {"in.jsonl", run("explain", "questions: in.jsonl", {"q1"})}},
      {"results/compare", {"in.jsonl", run("compare", "", {"in.jsonl", "run"})}},
      {"results/manifest",
       {"sharded/shard-0-of-2/manifest.json", run("merge", "questions: sharded, output: merged")}},

      {"graph/edges",
       {"in.tsv", [](const std::string&) { import_edges("in.tsv", GraphPreset::kAuto); }}},
      {"graph/columns", {"in.tsv", import_with_columns}},
      {"graph/names", {"entities.tsv", import_with_names}},
      {"graph/index",
       {"in.index",
        with_mended_checksum(run("prompts", planning + "questions: one.jsonl, graph: in.index"))}},

      // Never run, since it could name any server.
      {"config/settings",
       {"in.yaml",
        [](const std::string&) {
          Settings settings;
          apply_config("in.yaml", settings);
          dumped(describe_settings(settings));
        }}},
      {"config/style",
       {"in.yaml",
        run("extract-paths", "questions: grounded.jsonl, graph: graph.index, style: in.yaml")}},
      {"config/wording", {"in.yaml", run("vary", "questions: one.jsonl, wordings: in.yaml")}},
      {"config/rule",
       {"in.json",
        run("policy", "questions: one.jsonl, graph: graph.index, models: t5, apply: in.json")}},

      {"template/chat", {"in", use_chat_template}},

      {"tokenizer/bpe", {"tokenizer.json", use_bpe}},
      {"tokenizer/unigram",
       {"tokenizer.json",
        [](const std::string&) { use_tokenizer(*load_t5_tokenizer("tokenizer.json")); }}},
      {"tokenizer/word-piece",
       {"tokenizer.json",
        [](const std::string&) { WordPiece("tokenizer.json").encode_in_chunks(kText, 8); }}},

      {"checkpoint/t5", scored_with("t5", "config.json")},
      {"checkpoint/decoder", scored_with("decoder", "config.json")},
      {"checkpoint/tokenizer", scored_with("decoder", "tokenizer.json")},
      {"checkpoint/tokenizer-config", scored_with("decoder", "tokenizer_config.json")},
      {"checkpoint/index", scored_with("t5", "model.safetensors.index.json")},
      {"checkpoint/header", weights_header()},
      {"checkpoint/weights", scored_with("decoder", "model.safetensors")},

      {"reply/text", {"in", read_text}},
      {"reply/scores", reply_to([](const ModelSpec& spec) { Model(spec, {}).load_scorer(); })},
      {"reply/letters", reply_to(ask_for_letters)},
      {"reply/chat", reply_to(ask_for_responses)},
      {"reply/embedding",
       reply_to([](const ModelSpec& spec) { open_embedder(spec, {})->embed(kText); })},
  };
  return kCases;
}

}  // namespace kgprobe::fuzz
