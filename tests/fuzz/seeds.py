"""Writes the fuzzer's first inputs, and the files that its cases read beside them.

seeds.py FOLDER

It needs build/default/kgprobe and build/references. The sample questions are model-written.
"""

import gzip
import hashlib
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
REFERENCES = ROOT / "build/references"

QUESTIONS = [
    {"id": "q1", "question": "Where is milk kept?", "choices": ["oven", "refrigerator"]},
    {"id": "q2", "question": "What cuts bread?", "choices": ["knife", "spoon", "knife"]},
    {"id": "q3", "question": "What holds water?", "choices": ["kettle", "towel"]},
]
CONTEXTS = {"gold": {"text": "Milk is kept cold. It spoils.", "sources": ["A book"]}, "noisy": "Hm"}
EXTRAS = {"answer": 1, "contexts": CONTEXTS, "paraphrases": ["Where does milk go?"]}
OWN_EVIDENCE = {"evidence": [["hot"], ["cold"]], "passages": {"bm25": ["a", {"text": "b"}]}}
OPEN = {"id": "q4", "question": "Which river?", "answers": ["Rhine"], "contexts": CONTEXTS}
RETRIEVED = {
    "question": "Who wrote it?",
    "answers": ["Jo Ray", "May 2, 1990"],
    "counter_answers": ["Al Fox"],
    "response": "Dr. Ray did. In 1990.",
    "passages": {
        "a": [{"id": 1, "title": "T", "text": "By Jo Ray. Ray won.", "gold": True}, "No."]
    },
}
RANKED = {
    "run.trec": "q4 Q0 d1 1 2.5 bm25\nq4 Q0 d2 2 1 bm25\n",
    "qrels.tsv": "query-id\tcorpus-id\tscore\nq4\td1\t1\n",
    "corpus.jsonl": '{"_id": "d1", "text": "Rhine"}\n{"id": "d2", "contents": "x"}\n',
}
LOGS = [
    RETRIEVED,
    {"question": "How many?", "answers": ["1,200.5th"], "ctxs": [{"text": "1,200.5th"}]},
    {"user_input": "Who?", "retrieved_contexts": ["a"], "reference_contexts": ["a"]},
    {"question": "Who?", "contexts": ["a"], "answer": "b", "ground_truth": "a"},
    {"base_prompt": "In", "prompt": "In b. In", "target_true": " a", "target_new": " b"},
]
LABELLED = [{"label": "A", "text": "x"}, {"label": "B", "text": "y"}]
LAYOUTS = [
    *QUESTIONS,
    OPEN,
    {"question": {"stem": "Why?", "choices": LABELLED}, "answerKey": "B"},
    {"question_stem": "Why?", "choices": {"text": ["x", "y"], "label": [1, 2]}, "answerKey": 2},
    {"7": {"QUESTION": "Is it?", "CONTEXTS": ["a"], "YEAR": "2001", "final_decision": "no"}},
    {"pubid": 7, "question": "Is it?", "context": {"contexts": ["a"]}, "final_decision": "no"},
    OPEN | {"contexts": None, "supporting_facts": [["T", 0]], "context": [["T", ["a"]]]},
    OPEN | {"contexts": None, "ctxs": [{"title": "T", "text": "a", "isgold": True}]},
    {"paraphrases": ["Which?"], "options": ["x", "y"], "answer": "x", "pmids": "1", "context": "a"},
]
TABLES = [
    'Quiz\n\nid,Question,A,B,Answer\r\n1,"Why, ""so""?",x,y,B\r\n2,"Two\nlines",1,2,A\r\n',
    "sep=;\nquestion;choices;answer\nWhy?;['x', \"y\\'\"];0\nHow?;(A) x (B) y;1\n",
    "Why?\tx\ty\tz\tC\nHow?\t1\t2\t3\tA\n",
]
CELLS = [
    "{'text': array(['a', \"b's\"], dtype=object), 'label': array([1, 2.5])}",
    "['\\u00e9\\x41' 'b'\n 'c']",
    "(A) x (B) y",
]
SHEET = """<w><sheetData><row r="1"><c r="A1" t="s"><v>0</v></c>
<c t="inlineStr"><is><r><t>A</t></r></is></c><c t="str"><v>B</v></c></row>
<row><c t="b"><v>1</v></c><c s="1"><v>25404.5</v></c><c r="C2"><f>1/2</f><v>0.5</v></c></row>
</sheetData></w>"""
STYLES = """<s><numFmts><n numFmtId="164" formatCode="[Red]&quot;d&quot;h:mm\\%"/></numFmts>
<cellXfs><x numFmtId="9"/><x numFmtId="164"/></cellXfs></s>"""
WORKBOOK = {
    "workbook.xml": '<w><sheets><sheet r:id="1"/></sheets></w>',
    "_rels/workbook.xml.rels": '<r><r Id="1" Target="worksheets/sheet1.xml"/></r>',
    "sharedStrings.xml": "<s><si><t>question</t></si></s>",
    "worksheets/sheet1.xml": SHEET,
    "styles.xml": STYLES,
}
RESPONSES = [
    "Option 2. <answer>the Rhine</answer> I don't know, é -1.5 {question}?",
    "Who is not there?\n<think>No.</think>**Answer:** yes or \\frac{1}{2}. Wait, so twenty-one.",
]
LISTED = [{"token": "A", "logprob": -0.5}, {"token": " b", "logprob": -2}]
EDGES = [
    'Graph\nhead;tail;relation;weight\n"a; b";c;IsA;1,5\n',
    '/a/[x]\t/r/IsA\t/c/en/cat/n\t/c/en/pet\t{"weight": 2.0}\n',
    "# note\nAtLocation\tmilk\trefrigerator\t2\nUsedFor\tknife\tbread\nIsA\tbread\tmilk\n",
    "# head, relation, tail\nowl|hunts|vole\nvole|eats|seed\n",
    "3\n0 1 0\n1 2 0\n2 3 0\n",
    "node1\tlabel\tnode2\tnode1;label\tnode2;label\nQ1\t/r/IsA\t/c/en/pet\t'cat'@en|puss\t\n",
    '<http://e.org/caf%C3%A9> <http://e.org/p#q> "a\\n\\u00E9\\uD83D\\uDE00"^^<http://e.org/t> .\n'
    '_:b <http://www.w3.org/2000/01/rdf-schema#label> "owl"@en-GB . # note\n'
    "_:b <http://www.wikidata.org/prop/direct/P1> <urn:x:y> <http://e.org/g>.\n",
]
COLUMNS = ["#head,-,relation,tail\ncat,1,IsA,pet\n", "#head=a,tail=b\na,b,type\ncat,pet,IsA\n"]
NAMES = [
    "Q1\towl\tbarn owl\nP1\thunts\n",
    "kind,name,id\nbird,owl,Q2\n",
    "1\nvole\t7\n",
    '<http://example.org/Q2> <http://schema.org/name> "seed"@en .\n',
]
CONFIG = """questions: [a.csv]
columns: {question: q, choices: [a, b]}
models: [m, {url: "http://h/v1", name: n, concurrency: 2}]
conditions: [paper, rival@2, noise@10, controls, joined]
band_edges: [0.6, 0.8]
shard: 1/4
rewrites: {short: "{context} {question}"}
base_template: &text "{question} {choices}"
system_prompt: *text
chat_date: 2025-01-31
"""
WORD_PIECE = {
    "normalizer": {"type": "BertNormalizer", "lowercase": True, "strip_accents": None}
    | {"handle_chinese_chars": True},
    "model": {"unk_token": "?", "continuing_subword_prefix": "##", "max_input_chars_per_word": 9}
    | {"vocab": {"?": 0, "[CLS]": 1, "[SEP]": 2, "e": 3, "##st": 4}},
}
REPLIES = {
    "scores": {
        "choices": [
            {"index": i, "logprobs": {"token_logprobs": [None] + [-1.5] * (3 - i)}} for i in (0, 1)
        ]
    },
    "chat": {
        "choices": [{"message": {"content": "<answer>1</answer>"}, "finish_reason": "stop"}],
        "usage": {"completion_tokens": 3},
    },
    "letters": {
        "choices": [
            {"message": {"content": "A"}, "logprobs": {"content": [{"top_logprobs": LISTED}]}}
        ],
        "usage": {"prompt_tokens": 30},
    },
    "embedding": {"data": [{"embedding": [0.5, -1]}]},
}
MAKE_RECORDS = """
k() { "$0" "$@" --quiet --no-cache; }
k index --graph "$1" -o graph.index
k ground -i one.jsonl --graph graph.index -o grounded.jsonl
first="run -i three.jsonl --graph graph.index --model t5 --max-statements 2 --resamples 100"
k $first -o run --conditions paper,controls,joined --rotations 1
k $first -o sampled-statements --tolerance 0.5 --min-statements 3 --dtype int8
k run -i own.jsonl --model t5 -o own
for i in 0 1; do k $first -o sharded --conditions support@1 --shard $i/2; done
second="run --study kscope --model decoder --samples 6 --paraphrases 2 --embedder none"
k $second -i three.jsonl -o kscope --responses scored --augmentations credibility
k $second -i open.jsonl -o open --answer-style short --max-new-tokens 3 --augmentations none
k run -i retrieved.jsonl --model t5 -o rag --max-new-tokens 2 --conditions top@2,swapped,echo
"""


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def compact(file):
    return json.dumps(json.loads(file.read_text()))


def write_material(folder):
    shutil.copytree(REFERENCES / "tiny_t5/sharded", folder / "t5")
    (folder / "t5/tokenizer.json").write_text(json.dumps(small_unigram()))
    shutil.copytree(REFERENCES / "tiny_decoders/qwen3", folder / "decoder")
    for name, rows in {
        "one": [QUESTIONS[0] | EXTRAS],
        "three": [question | EXTRAS for question in QUESTIONS],
        "own": [QUESTIONS[0] | EXTRAS | OWN_EVIDENCE],
        "open": [OPEN],
        "retrieved": [RETRIEVED | {"id": "q1"}],
    }.items():
        (folder / f"{name}.jsonl").write_text(lines(rows))
    for name, text in RANKED.items():
        (folder / name).write_text(text)
    with zipfile.ZipFile(folder / "book.xlsx", "w") as book:
        for name, text in WORKBOOK.items():
            book.writestr(f"xl/{name}", text)
    arguments = [ROOT / "build/default/kgprobe", ROOT / "data/demo/graph.tsv"]
    command = ["bash", "-ec", MAKE_RECORDS, *arguments]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


# The character map is 300 kB, and SentencePiece's to read.
def small_unigram():
    tokenizer = json.loads((REFERENCES / "tiny_t5/sharded/tokenizer.json").read_text())
    return tokenizer | {"normalizer": None}


def record_seeds(material):
    def made(pattern):
        return [file.read_text() for file in sorted(material.glob(pattern))]

    questions = made("[ot][nwph]*.jsonl")
    scored = [text.split("\n")[0] for text in made("*/t5/score.jsonl") + made("*/t5/strat*.jsonl")]
    results = made("*/t5/intervene.jsonl") + made("*/decoder/features.jsonl")
    results += made("rag/t5/attribute.jsonl")
    results += [text.split("\n")[0] for text in results]
    return {
        "questions/contexts": questions,
        "stages/ground": questions,
        "stages/extract-paths": made("grounded.jsonl"),
        "stages/stratify": scored,
        "stages/prompts": questions + scored,
        "stages/intervene": scored,
        "stages/sample": questions,
        "stages/status": made("*/decoder/sample.jsonl"),
        "stages/swap": [*map(json.dumps, LOGS + LAYOUTS)],
        "stages/answer": made("rag/t5/swap.jsonl"),
        "stages/attribute": made("retrieved.jsonl"),
        "questions/trec-run": made("run.trec"),
        "questions/qrels": made("qrels.tsv"),
        "questions/corpus": made("corpus.jsonl"),
        "stages/merge": made("sharded/*/t5/ground.jsonl"),
        "results/manifest": [compact(material / "sharded/shard-0-of-2/manifest.json")],
    } | {
        f"results/{command}": results
        for command in ("report", "page", "export", "policy", "explain", "compare")
    }


def model_seeds(material):
    def each(pattern):
        return [compact(file) for file in sorted(REFERENCES.glob(pattern))]

    weights = (material / "decoder/model.safetensors").read_bytes()
    cases = (REFERENCES / "jinja_cases/cases.jsonl").read_text().splitlines()
    templates = [file.read_text() for file in REFERENCES.glob("tiny_decoders/*/*.jinja")]
    return {
        "template/chat": templates + [json.loads(case)["template"] for case in cases],
        "tokenizer/bpe": each("token_ids/*.json"),
        "tokenizer/unigram": [json.dumps(small_unigram())],
        "tokenizer/word-piece": [json.dumps(WORD_PIECE)],
        "checkpoint/t5": each("tiny_t5/*/config.json"),
        "checkpoint/decoder": each("tiny_decoders/*/config*.json"),
        "checkpoint/tokenizer": each("tiny_decoders/qwen3/tokenizer.json"),
        "checkpoint/tokenizer-config": each("tiny_decoders/*/tokenizer_config.json"),
        "checkpoint/index": each("tiny_t5/sharded/*.index.json"),
        "checkpoint/header": [weights[8 : 8 + int.from_bytes(weights[:8], "little")]],
        "checkpoint/weights": [(2).to_bytes(8, "little") + b"{}"],
    }


def text_seeds(material):
    def texts(pattern):
        return [file.read_text() for file in sorted(ROOT.glob(pattern))]

    rule = json.loads((ROOT / "tests/fixtures/policy-1.json").read_text())
    del rule["rules"][0]["settings"]["fingerprint"]
    as_saved = [TABLES[0].encode("utf-16"), gzip.compress(TABLES[0].encode(), mtime=0)]
    return {
        "questions/json": [*map(json.dumps, LAYOUTS), json.dumps(QUESTIONS, indent=1)],
        "questions/csv": TABLES + as_saved,
        "questions/sheet": [SHEET],
        "questions/styles": [STYLES],
        "questions/cell": CELLS,
        "questions/unnamed": [*TABLES, json.dumps({"data": QUESTIONS})],
        "graph/edges": EDGES,
        "graph/columns": COLUMNS,
        "graph/names": NAMES,
        "graph/index": [(material / "graph.index").read_bytes()],
        "config/settings": [CONFIG, *texts("configs/*.yaml")],
        "config/style": texts("data/styles/*.yaml"),
        "config/wording": texts("data/wordings/*.yaml"),
        "config/rule": [json.dumps(rule)],
        "reply/text": RESPONSES,
    } | {
        f"reply/{name}": [json.dumps(reply), '{"error": {"message": "top_k: context"}}']
        for name, reply in REPLIES.items()
    }


def main(folder):
    material = folder / "material"
    shutil.rmtree(material, ignore_errors=True)
    write_material(material)
    for case, seeds in (
        record_seeds(material) | model_seeds(material) | text_seeds(material)
    ).items():
        corpus = folder / "corpus" / case.split("/")[0]
        corpus.mkdir(parents=True, exist_ok=True)
        for seed in seeds:
            content = f"{case}\n".encode() + (seed.encode() if isinstance(seed, str) else seed)
            (corpus / hashlib.sha1(content).hexdigest()).write_bytes(content)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
