"""Graph files in the layouts that their publishers use, with model-written content."""

import gzip
import pickle
import random
import struct
import time
from itertools import pairwise

import pandas as pd
import pytest
from conftest import SHARED, needs_shared

FACTS = [("owl", "hunts", "vole"), ("vole", "gnaws", "root"), ("fox", "hunts", "owl")]
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"


def table(rows, order="hrt", separator="\t"):
    return "".join(separator.join(row["hrt".index(c)] for c in order) + "\n" for row in rows)


def save(box, name, content):
    (box.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def read_index(data):
    """Its edges, by the layout that src/graph/index_format.h gives."""
    concepts, relations, count = struct.unpack_from("<3Q", data, 32)
    offsets = struct.unpack_from(f"<{2 * concepts + relations + 2}Q", data, 56)
    first, starts = offsets[: concepts + 1], offsets[concepts + 1 :]
    body = data[56 + 8 * len(offsets) :]
    edges, text = list(struct.iter_unpack("<IId", body[: 16 * count])), body[16 * count :]
    names = [text[start:end].decode() for start, end in pairwise(starts)]
    return {
        (names[head], names[concepts + label // 2], names[tail])
        for head in range(concepts)
        for tail, label, _ in edges[first[head] : first[head + 1]]
        if label % 2 == 0
    }


def edges_of(box, content, *flags):
    box.succeed("index", "--graph", save(box, "g", content), "-o", "g.index", *flags)
    index = box.folder / "g.index"
    data = index.read_bytes()
    index.unlink()
    return read_index(data)


def refusal_of(box, content, *flags):
    return box.fail("index", "--graph", save(box, "g", content), *flags)


@pytest.mark.parametrize(
    "content",
    [
        "Subject,Predicate,Object\n" + table(FACTS, separator=","),
        "My graph\n\nEnds;;Start\nto;type;from\n" + table(FACTS, "trh", ";"),
        "source\tmetaedge\ttarget\n" + table(FACTS),
        '# A "title, of sorts\n#tail\thead\trelation\n' + table(FACTS, "thr"),
        "# columns: tail, relation, head\n" + table(FACTS, "trh").replace("\n", "\t0.5\n"),
        "h\tr\tt\n" + table(FACTS[:1]) + "\ufeffh\tr\tt\n" + table(FACTS[1:]),
        "h\tr\tt\n" + table(FACTS[:1]) + "rel\ttail\thead\n" + table(FACTS[1:], "rth"),
        "source,head,relation,tail\n" + "".join(f"book,{','.join(row)}\n" for row in FACTS),
        "relation,display_relation,x_index,x_name,x_source,y_index,y_name\n"
        + "".join(f"a_b,{r},1,{h},S,2,{t}\n" for h, r, t in FACTS),
        "id\tnode1\trelation\tnode2\tnode1;label\tnode2;label\trelation;label\tsource\n"
        "e1\tQ1\tP1\tQ2\towl|barn owl\t'vole'@en\thunts\tWD\n"
        "e2\tQ2\t/r/gnaws\t/c/en/root/n\tvole\t\t\tCN\n"
        "e3\tQ3\tP1\tQ1\tfox\towl\thunts|preys on\tWD\n",
        table(FACTS, separator="|"),
        table(FACTS, "htr", " "),
    ],
)
def test_layouts_of_the_same_edges(box, content):
    assert edges_of(box, content) == set(FACTS)


@pytest.mark.parametrize("order", ["hrt", "rht", "htr"])
@pytest.mark.parametrize(
    ("heads", "relations", "tails", "tail_prefix"),
    [(3000, 9, 2000, "n"), (3000, 7, 2000, "value"), (12, 50, 12, "n")],
    ids=["sparse", "two kinds of node", "more relations than nodes"],
)
def test_the_rows_show_the_relation_however_they_are_sorted(
    box, order, heads, relations, tails, tail_prefix
):
    draw = random.Random(heads + relations).randrange
    rows = [
        (f"n{draw(heads)}", f"link{draw(relations)}", f"{tail_prefix}{draw(tails)}")
        for _ in range(4000)
    ]
    rows += [("n0", "link0", f"{tail_prefix}x{number}") for number in range(heads // 2)]
    rows.sort(key=lambda row: row["hrt".index(order[0])])
    assert edges_of(box, table(rows, order)) == {row for row in rows if row[0] != row[2]}


def test_one_subject_with_many_facts_is_no_relation(box):
    rows = [("otter", r, t) for r, t in [("lives_in", "river"), ("eats", "eel"), ("fur", "brown")]]
    assert edges_of(box, table(rows)) == set(rows)


def test_stray_quotation_marks_swallow_no_rows(box):
    rows = [("owl", "says", '"hoo'), ("fox", "says", "yip"), ("crow", "says", 'caw"')]
    assert edges_of(box, table(rows)) == set(rows)


@pytest.mark.parametrize(
    "rows",
    [
        [("a", "r", "b"), ("s", "r", "t"), ("b", "r", "c")],
        [("/r/birds", "hosts", "owl"), ("head", "Antonym", "tail")],
    ],
)
def test_names_that_look_like_a_layout_stay_as_written(box, rows):
    assert edges_of(box, "head\trelation\ttail\n" + table(rows)) == set(rows)


def test_graph_columns(box):
    rows = "".join(f"{t},2001,{r},{h}\n" for h, r, t in FACTS)
    for header in ["", "object,year,predicate,subject\n"]:
        assert edges_of(box, header + rows, "--graph-columns", "tail,-,relation,head") == set(FACTS)
    named = ["--graph-columns", "head=Hunter,tail=prey"]
    assert edges_of(box, "prey,year,type,hunter\n" + rows, *named) == set(FACTS)


UNKNOWN_HEADER = "animal\thabit\tfood\n" + table([*FACTS, ("rat", "gnaws", "fox")])


@pytest.mark.parametrize(
    ("content", "columns", "cause"),
    [
        ("ash\tx1\telm\noak\tx2\tyew\n", "", "which column is the relation"),
        ("ash\telm\t1\nelm\tyew\t1\nyew\tash\t1\n", "", "which column is the relation"),
        (UNKNOWN_HEADER, "", "head=animal,relation=habit,tail=food"),
        (UNKNOWN_HEADER * 2, "head,relation,tail", "may be a header"),
        ("from,relation,to,source\na,b,c,d\n", "", "could both be the head"),
        ("head,subject,relation,tail\na,b,c,d\n", "", "could both be the head"),
        (table(FACTS) + "tail\trelation\thead\n", "", "line 4: this header has rows above it"),
        ("event,xWant,xNeed,xAttr,split\nX naps,[],[],[],dev\n", "", "one edge a row"),
        ('X naps\txNeed\t["a bed"]\n', "head,relation,tail", "holds a list"),
        ("h,r,t\na,b,c\n", "head=drug", 'no column "drug"'),
        (table(FACTS), "head,tail", "lacks the relation"),
        (table(FACTS), "head,verb,tail", 'no role "verb"'),
        ("# note\n@prefix e: <http://e.org/> .\n", "", "Turtle; convert it to N-Triples"),
        ("<http://e/a> <http://e/b> <http://e/c> ;\n", "", "line 1: this is not N-Triples"),
        ('<http://e/a> <http://e/b> "\\uD800" .\n', "", "a Unicode character"),
        ('<?xml version="1.0"?>\n<rdf:RDF>', "", "RDF/XML"),
        ('{"head": "a", "relation": "b", "tail": "c"}\n', "", "is JSON"),
        (pd.DataFrame(FACTS, columns=list("hrt")).to_parquet(), "", "is Parquet"),
        (gzip.compress(pickle.dumps(FACTS)), "", "pickle"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "binary",
)
def test_refusals_name_their_cause(box, content, columns, cause):
    assert cause in refusal_of(box, content, *(["--graph-columns", columns] if columns else []))


IDS = "h\tr\tt\nQ1\tP1\tQ2\nQ2\tP2\tQ3\nQ4\tP1\tQ5\n"
NAMED = {"Q1": "owl", "Q2": "vole", "Q3": "root", "Q4": "fox", "Q5": "owl"}


@pytest.mark.parametrize(
    "names",
    [
        "".join(f"{key}\t{name}\tan alias, or two\n" for key, name in NAMED.items())
        + "Q1\tlater\n",
        "kind,name,id\n" + "".join(f"beast,{name},{key}\n" for key, name in NAMED.items()),
        "".join(f"{name}\t{key}\n" for key, name in NAMED.items()),
        "".join(f'<{key}> {LABEL} "{name}"@en .\n' for key, name in NAMED.items()),
    ],
    ids=["aliases", "header", "name first", "N-Triples"],
)
def test_ids_take_their_names(box, names):
    files = [save(box, "a", names), save(box, "b", "P1\thunts\nP2\tgnaws\n")]
    assert edges_of(box, IDS, "--graph-names", *files) == set(FACTS)


def test_an_id_without_a_name_never_reaches_a_prompt(box):
    flags = ["--graph-names", save(box, "names", "Q1\towl\nQ2\tvole\nP1\thunts\n")]
    assert 'lacks 4 ids, such as "Q3"' in refusal_of(box, IDS, *flags)
    with_literals = "h\tr\tt\nQ1\tP1\tQ2\nQ2\tseen in\t1984\n"
    assert ("vole", "seen in", "1984") in edges_of(box, with_literals, *flags)
    box.succeed("index", "--graph", "g", "-o", "made.index", *flags)
    questions = box.write("q.jsonl", [{"question": "Owl?", "choices": ["vole", "fox"]}])
    assert "is an index" in box.fail("ground", "-i", questions, "--graph", "made.index", *flags)
    save(box, "names", "Q9\tcrow\n")
    assert "names none of the graph's ids" in refusal_of(box, IDS, *flags)


def test_a_row_that_may_be_an_edge_is_not_dropped_as_a_comment(box):
    graph = "head,relation,tail\nowl,hunts,vole\n{},names,a movement\n"
    assert "line 3: this may be a comment" in refusal_of(box, graph.format("#metoo"))
    assert ("#metoo", "names", "a movement") in edges_of(box, graph.format('"#metoo"'))
    assert edges_of(box, graph.format("# metoo")) == {("owl", "hunts", "vole")}


def test_concepts_and_relations_that_are_numbered_alike(box):
    rows = "4\n0 1 0\n1 2 0\n2 3 0\n3 0 0\n"
    entities = save(box, "entity2id.txt", "4\nash\t0\nelm\t1\noak\t2\nyew\t3\n")
    relations = save(box, "relation2id.txt", "2\nshades\t0\nunused\t1\n")
    trees = ["ash", "elm", "oak", "yew"]
    assert edges_of(box, rows, "--graph-names", relations, entities) == {
        (tree, "shades", trees[(place + 1) % 4]) for place, tree in enumerate(trees)
    }
    assert "in this file's name" in refusal_of(box, rows, "--graph-names", save(box, "n", "0\tx\n"))


def test_ntriples(box):
    wd = "http://www.wikidata.org"
    content = f"""# started
<{wd}/entity/Q1> <{wd}/prop/direct/P1> <http://dbpedia.org/resource/AC/DC> .
<{wd}/entity/Q1> {LABEL} "Eule"@de .
<{wd}/entity/Q1> {LABEL} "owl"@en .
<{wd}/entity/Q1> <http://schema.org/description> "a bird"@en .
<{wd}/entity/P1> {LABEL} "hears" .
<http://e.org/caf%C3%A9>\t<http://e.org/v#sign>\t"\\"Th\\u00E9\\"\\n\\U0001F375 # ."@en-GB\t.
<http://e.org/caf%C3%A9> <http://e.org/v#sign> "Tee"@de .
_:b1 <http://e.org/opened> "1901"^^<http://www.w3.org/2001/XMLSchema#gYear> <http://e.org/g> .
<http://e.org/café> <http://e.org/branch> _:b1. # the first
"""
    assert edges_of(box, content, "--encoding", "windows-1252") == {
        ("owl", "hears", "AC/DC"),
        ("café", "sign", '"Thé" 🍵 # .'),
        ("_:b1", "opened", "1901"),
        ("café", "branch", "_:b1"),
    }


def test_auto_prunes_no_edge_list(box):
    rows = [("h5n1", "Causes", "flu"), ("spark", "Causes", "fire"), ("flu", "IsA", "illness")]
    assert edges_of(box, table(rows, "rht")) == set(rows)
    pruned = edges_of(box, table(rows, "rht"), "--graph-preset", "conceptnet")
    assert pruned == {("flu", "isa", "illness")}


def test_a_cached_index_follows_every_setting(box):
    content = b"a\tb\t\xb3\n"
    flags = ["--graph-columns", "head,relation,tail", "--graph-encoding"]
    assert edges_of(box, content, *flags, "windows-1250") == {("a", "b", "ł")}
    assert edges_of(box, content, *flags, "windows-1252") == {("a", "b", "³")}
    flags = ["--graph-columns", "relation,head,tail", "--encoding", "windows-1252"]
    assert edges_of(box, content, *flags) == {("b", "a", "³")}
    for name in ("ash", "elm"):
        names = save(box, "names", f"b\t{name}\n")
        assert edges_of(box, content, *flags, "--graph-names", names) == {(name, "a", "³")}


def test_a_cache_that_cannot_be_written(box):
    command = ["index", "--graph", save(box, "g", table(FACTS))]
    box.succeed(*command)
    time.sleep(3)  # Only a file that has settled gets a memo of its checksum.
    # Root ignores a folder's mode, so these writes are made to fail in other ways.
    (lock,) = box.folder.glob("cache/graphs/*.lock")
    lock.unlink()
    lock.mkdir()
    (box.folder / "cache/checksums").symlink_to("absent/checksums")
    warm = box.call(*command)
    assert (warm.returncode, warm.stderr) == (0, "")
    lock.with_suffix(".index").unlink()
    assert edges_of(box, table(FACTS)) == set(FACTS)
    assert not lock.with_suffix(".index").exists()


@needs_shared
@pytest.mark.parametrize("name", ["countries", "fb15k237", "wn18rr"])
def test_published_graphs(box, name):
    text = (SHARED / f"data/layouts/{name}.txt").read_text()
    rows = {tuple(line.split("\t")) for line in text.splitlines()}
    assert edges_of(box, text) == {row for row in rows if row[0] != row[2]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("head,relation,tail,label\nowl,hunts,vole,1\nowl,hunts,fox,0\n", "false triple"),
        ("head,relation,tail,weight\nowl,hunts,vole,1\nowl,hunts,fox,-1\n", "false triple"),
        ("Source,Target,Type,Weight\nowl,vole,Undirected,1\n", "only the edge's direction"),
    ],
)
def test_what_states_no_fact_is_never_evidence(box, content, cause):
    assert cause in refusal_of(box, content)
