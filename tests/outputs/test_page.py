import os
import sys
from pathlib import Path

import pytest
from conftest import DECODER
from made_up import is_right, make_records, probs_under, statement_probs
from made_up_statuses import with_success
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

HOSTILE = (
    "</script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'> &amp; {data}"
)
RECORDS = make_records(80, model="first") + make_records(80, model=HOSTILE, seed=1)
for same in RECORDS[5], RECORDS[85]:
    same |= {"question": f"A needle {HOSTILE}", "choices": [HOSTILE, "b", "c", "d"]}
RECORDS[5]["statements"][-1]["text"] = HOSTILE


@pytest.fixture(scope="module")
def browser():
    options = webdriver.FirefoxOptions()
    prefix = Path(sys.prefix)
    options.binary_location = str(prefix / "bin/FirefoxApp/firefox")
    options.add_argument("--headless")
    options.enable_bidi = True
    # conda-forge's Firefox is Mozilla's own build, which looks for GTK on the system.
    libraries = {"LD_LIBRARY_PATH": str(prefix / "lib")}
    service = webdriver.FirefoxService(str(prefix / "bin/geckodriver"), env=os.environ | libraries)
    with webdriver.Firefox(options, service) as driver:
        yield driver


@pytest.fixture(scope="module")
def alone(module_box):
    """The page, away from the rest of its report."""
    module_box.report(RECORDS, "--note", HOSTILE)
    return (module_box.folder / "r/index.html").rename(module_box.folder / "index.html")


@pytest.fixture
def page(browser, alone):
    browser.get(alone.as_uri())
    return browser


def choose(page, **options):
    for name, text in options.items():
        Select(page.find_element(By.ID, name)).select_by_visible_text(text)


def matches(page):
    return int(page.find_element(By.ID, "count").text.split()[0])


def open_first(page):
    page.find_element(By.CSS_SELECTOR, ".question summary").click()
    WebDriverWait(page, 30).until(lambda _: page.find_elements(By.CSS_SELECTOR, ".choice"))


def test_it_opens_with_the_findings_and_needs_no_other_file(page):
    headings = [heading.text for heading in page.find_elements(By.TAG_NAME, "h2")]
    assert headings == [
        "Findings",
        "Figures",
        "Tables",
        "Methods",
        "The run",
        "Glossary",
        "Questions",
    ]
    assert (
        page.execute_script("return [...document.images].map(i => i.naturalWidth > 0)")
        == [True] * 8
    )
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0


@pytest.mark.parametrize("width", [1200, 375])
def test_an_answer_and_its_figure_come_before_any_table(page, width):
    viewport = {"width": width, "height": 800}
    page.browsing_context.set_viewport(context=page.current_window_handle, viewport=viewport)
    answer, figure, table = (
        page.find_element(By.CSS_SELECTOR, one) for one in (".answer", "#opening img", "table")
    )
    right = sum(is_right(record, "base") for record in RECORDS[:80])
    assert f"right on {100 * right / 80:.0f}% of 80 questions" in answer.text
    assert answer.rect["y"] < 400 and figure.rect["y"] < 800 and figure.rect["y"] < table.rect["y"]
    assert figure.rect["x"] + figure.rect["width"] <= width


def test_the_glossary_has_the_pages_words_and_no_others(page):
    terms = {term.text for term in page.find_elements(By.TAG_NAME, "dt")}
    assert {"Acceptance", "Adoption", "Band", "Lift", "Noise", "95% interval"} <= terms
    assert not {"Mode", "Gold passage", "Detour", "Retriever"} & terms


def test_filters(page):
    def switched(record, name):
        return probs_under(record, name).argmax() != probs_under(record, "base").argmax()

    assert matches(page) == 160
    page.find_element(By.ID, "more").click()
    assert len(page.find_elements(By.CLASS_NAME, "question")) == 100
    choose(page, unit="first on made-up", band="high")
    kept = [record for record in RECORDS[:80] if record["band"] == "high"]
    assert matches(page) == len(kept)
    choose(page, switched="switched")
    assert matches(page) == sum(any(switched(r, name) for name in r["conditions"]) for r in kept)
    choose(page, switched="stayed", condition="2nd choice")
    assert matches(page) == sum(not switched(record, "rival@2") for record in kept)
    page.find_element(By.ID, "text").send_keys("no such words")
    assert matches(page) == 0


def test_a_question_shows_its_base_and_each_statement_as_text(page):
    page.find_element(By.ID, "text").send_keys("NEEDLE")
    assert matches(page) == 2
    open_first(page)
    record = RECORDS[5]
    base = record["base"]["probs"]
    choices = [choice.text for choice in page.find_elements(By.CLASS_NAME, "choice")]
    assert [text.split()[-1] for text in choices] == [f"{100 * one:.1f}%" for one in base]
    assert HOSTILE in choices[0]

    page.find_element(By.XPATH, "//button[text()='20 random statements']").click()
    rows = page.find_elements(By.CLASS_NAME, "statement")
    assert len(rows) == 20 and rows[-1].find_element(By.TAG_NAME, "th").text == HOSTILE
    shown, shift = rows[-1].find_element(By.TAG_NAME, "td").text.replace("\u2212", "-").split()
    moved = statement_probs(record, [-1])[0, 0]
    assert [float(shown), float(shift)] == pytest.approx(
        [100 * moved, 100 * (moved - base[0])], abs=0.1
    )
    assert page.find_element(By.CLASS_NAME, "about").text == HOSTILE
    assert page.execute_script("return window.ran") is None


@pytest.mark.parametrize("width", [360, 1280])
def test_nothing_spills_sideways(page, width):
    page.browsing_context.set_viewport(
        context=page.current_window_handle, viewport={"width": width, "height": 800}
    )
    open_first(page)
    page.execute_script("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert page.execute_script(
        "return [innerWidth, document.documentElement.scrollWidth <= innerWidth]"
    ) == [width, True]


def test_it_says_what_the_explorer_leaves_out(browser, box):
    box.report(RECORDS, "--explorer-limit", 30)
    browser.get((box.folder / "r/index.html").as_uri())
    assert browser.find_element(By.ID, "count").text.startswith("60 of 60 questions. Another 100")


def test_the_explorer_of_responses_filters_and_shows_them_as_text(browser, box):
    records = with_success({"none": 0.5, "gold": 0.5}, 60)
    samples = {"counts": [2, 0], "invalid": 1, "responses": [HOSTILE, "No idea", HOSTILE]}
    samples |= {"readings": [0, "invalid", 0], "wordings": [0, 0, 0]}
    records[7] |= {
        "question": "A needle",
        "choices": [HOSTILE, "b"],
        "answer": 0,
        "samples": {"none": samples},
    }
    box.report(records + make_records(20))
    browser.get((box.folder / "r/index.html").as_uri())
    assert browser.find_element(By.ID, "count").text == "20 of 20 questions"
    Select(browser.find_element(By.ID, "sampled-after")).select_by_value("absent")
    absent = sum(one["status"]["gold"]["status"] == "absent" for one in records)
    assert browser.find_element(By.ID, "sampled-count").text == f"{absent} of 60 questions"
    Select(browser.find_element(By.ID, "sampled-after")).select_by_value("")
    browser.find_element(By.ID, "sampled-text").send_keys("needle")
    wait = WebDriverWait(browser, 10)
    for opened in ("#sampled-questions summary", ".responses summary"):
        wait.until(lambda _, path=opened: browser.find_element(By.CSS_SELECTOR, path)).click()
    shown = wait.until(lambda _: browser.find_elements(By.CLASS_NAME, "response"))
    assert [one.text for one in shown] == [
        f"{HOSTILE}\n2 \u00d7 {HOSTILE}",
        "No idea\n1 \u00d7 invalid",
    ]
    assert browser.execute_script("return window.ran") is None


def test_the_explorer_shades_the_sources_of_a_reply(browser, box):
    row = {"question": HOSTILE, "response": HOSTILE, "passages": [HOSTILE, "Owls hunt. Bees hum."]}
    flags = ["--model", DECODER, "--sources", "sentences", "--max-new-tokens", 2]
    box.succeed("run", "-i", box.write("log.jsonl", [row]), *flags, "-o", "out")
    (record,) = box.records("out/qwen3/attribute.jsonl")
    sources = record["attribution"]["retrieved"]["sources"]
    browser.get((box.folder / "out/report/index.html").as_uri())
    browser.find_element(By.CSS_SELECTOR, "#replied-questions summary").click()
    spans = WebDriverWait(browser, 5).until(
        lambda page: page.find_elements(By.CSS_SELECTOR, ".passage .source")
    )
    assert [span.text.rpartition(" ")[0] for span in spans] == [HOSTILE, "Owls hunt.", "Bees hum."]
    colours = [span.value_of_css_property("background-color") for span in spans]
    assert ["(0, 114, 178" in colour for colour in colours] == [
        one["score"] >= 0 for one in sources
    ]
    assert browser.execute_script("return window.ran") is None
