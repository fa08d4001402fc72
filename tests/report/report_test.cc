#include <fmt/format.h>

#include "support/support.h"

namespace kgprobe {
namespace {

class Reports : public Sandbox {
 public:
  Reports() { std::filesystem::copy(reference_path("tables/records.jsonl"), path("all.jsonl")); }
};

TEST_F(Reports, TablesMatchNumpy) {
  for (const std::string suffix : {"", "-skip-pathless"}) {
    succeed("kgprobe report -i all.jsonl -o r " +
            std::string(suffix.empty() ? "--no-skip-pathless" : ""));
    for (int table = 1; table <= 4; ++table) {
      EXPECT_EQ(succeed(fmt::format(R"(f=r/table{}.csv
                    tail -n +2 $f | cut -d, -f1-$(head -n 1 $f | tr , '\n' | grep -vc _ci_))",
                                    table)),
                read_bytes(reference_path(fmt::format("tables/table{}{}.csv", table, suffix))));
    }
  }
}

TEST_F(Reports, EveryFormatShowsTheSameNumbers) {
  const std::string terminal = succeed("kgprobe report -i all.jsonl -o r --full");
  const std::string cell =
      succeed(R"(awk -F, 'NR == 2 { printf "%s [%s, %s]", $11, $12, $13 }' r/table1.csv)");
  EXPECT_THAT(terminal, HasSubstr(cell));
  EXPECT_THAT(read("r/table1.md"), HasSubstr("| " + cell + " ("));
  EXPECT_THAT(read("r/index.html"), HasSubstr(">" + cell + "<"));
}

TEST_F(Reports, AnIncompleteSetNeedsPartialAndSaysSo) {
  EXPECT_THAT(fail("head -n 100 all.jsonl | kgprobe report -o r"), HasSubstr("100 of 150"));
  EXPECT_FALSE(exists("r"));
  EXPECT_THAT(succeed("head -n 100 all.jsonl | kgprobe report -o r --partial"),
              HasSubstr("PARTIAL"));
  EXPECT_EQ(succeed("grep -L '100 of 150' r/* | grep -vE 'errors|report.tex|png|pdf|bib' || true"),
            "");
}

TEST_F(Reports, AWholeModelCannotHideAnotherThatIsNot) {
  EXPECT_THAT(fail(R"(sed '9d; s/"m"/"n"/' all.jsonl | cat all.jsonl - | kgprobe report)"),
              HasSubstr("149 of 150"));
}

TEST_F(Reports, AQuestionNeverCountsTwice) {
  EXPECT_THAT(fail("kgprobe report -i all.jsonl -i all.jsonl"), HasSubstr("count twice"));
}

TEST_F(Reports, ModelsSettingsDataSetsAndVariantsAreNeverPooled) {
  EXPECT_EQ(succeed(R"(sed 's/"m"/"n"/' all.jsonl > a; sed 's/"m"/"m", "eos": false/' all.jsonl > b
      sed 's/"random"/"other"/' all.jsonl > c; sed 's/"id"/"variant": "v", "id"/' all.jsonl > d
      kgprobe report -i all.jsonl a b c d -o r > /dev/null; grep ,low, r/table2.csv | cut -d, -f1-3)"),
            "m,random,original\nn,random,original\nm (eos false),random,original\n"
            "m,other,original\nm,random,v\n");
}

TEST_F(Reports, NamesStayText) {
  const std::string terminal =
      succeed(R"(sed 's/"m"/"=1+1,\\"<b>|\\u001b[2J"/' all.jsonl | kgprobe report -o r)");
  EXPECT_THAT(terminal, Not(HasSubstr("\x1b")));
  EXPECT_THAT(read("r/table1.csv"), HasSubstr("\n\"'=1+1,\"\"<b>|"));
  EXPECT_THAT(read("r/table1.md"), HasSubstr(R"(\<b\>\|)"));
}

TEST_F(Reports, AnEmptyBandHasARowWithoutNumbers) {
  succeed(R"(sed 's/"mid"/"low"/' all.jsonl | kgprobe report -o r)");
  EXPECT_THAT(read("r/table2.csv"),
              HasSubstr("m,random,original,mid,0" + std::string(27, ',') + '\n'));
}

}  // namespace
}  // namespace kgprobe
