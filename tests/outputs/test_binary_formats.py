import datetime
import gzip
import json
import random
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from test_layouts import keyed, read

ROWS = [
    {"question": f"Où {n}?", "choices": ["x", "y"], "answer": n % 2, "weight": n / 4, "ok": n > 1}
    for n in range(150)
]
TABLE = pa.Table.from_pylist(ROWS)


def write_arrow(path, table, opener=pa.ipc.new_stream):
    with opener(str(path), table.schema) as writer:
        writer.write_table(table, max_chunksize=40)


def save_to_disk(folder):
    folder.mkdir(parents=True)
    names = ["data-00000-of-00002.arrow", "data-00001-of-00002.arrow"]
    write_arrow(folder / names[0], TABLE.slice(0, 100))
    write_arrow(folder / names[1], TABLE.slice(100))
    write_arrow(folder / "cache-0123.arrow", TABLE)
    (folder / "state.json").write_text(
        json.dumps({"_data_files": [{"filename": n} for n in names]})
    )


def test_parquet_and_arrow_read_as_json_does(box):
    expected = read(box, box.write("q.jsonl", ROWS))
    coded = TABLE.set_column(0, "question", TABLE["question"].dictionary_encode())
    pq.write_table(coded, box.folder / "q.parquet", row_group_size=70, compression="zstd")
    write_arrow(box.folder / "q.arrow", TABLE)
    write_arrow(box.folder / "q.feather", TABLE, pa.ipc.new_file)
    save_to_disk(box.folder / "q")
    for name in ("q.parquet", "q.arrow", "q.feather", "q/"):
        assert read(box, name) == expected


def test_a_folder_of_splits_is_refused(box):
    for split in ("test", "train"):
        save_to_disk(box.folder / "all" / split)
    (box.folder / "all/dataset_dict.json").write_text('{"splits": ["train", "test"]}')
    assert "such as all/test" in box.fail("vary", "-i", "all")
    (box.folder / "shards").mkdir()
    for split in ("test", "train"):
        pq.write_table(TABLE, box.folder / f"shards/{split}-00000-of-00001.parquet")
    assert "several splits" in box.fail("vary", "-i", "shards")


def workbook(path, *rows):
    book = openpyxl.Workbook()
    book.active.append(["question", "answer"])
    book.active.sheet_state = "hidden"
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.active = 1
    book.save(path)
    return book, sheet


def test_a_workbook_is_read_as_it_shows(box):
    book, sheet = workbook(
        box.folder / "q.xlsx",
        ["My quiz"],
        [],
        ["Question", "note", "A", "B", "C", "Answer"],
        ["Two\nlines & <more>?", None, 3, 0.1 + 0.2, True, "B"],
        ["When?", "x", datetime.date(1969, 7, 20), datetime.time(9, 5), 0.25, "A"],
    )
    sheet["E5"].number_format = "0%"
    book.save(box.folder / "q.xlsx")
    first, second = read(box, "q.xlsx")
    assert (first["question"], first["choices"]) == ("Two\nlines & <more>?", ["3", "0.3", "TRUE"])
    assert second["choices"] == ["1969-07-20", "9:05", "25%"]
    assert (first["answer"], second["answer"]) == (1, 0)

    workbook(box.folder / "formula.xlsx", ["question", "A", "B"], ["Sum?", "=1+1", 3])
    assert "cell B2: its formula has no value" in box.fail("vary", "-i", "formula.xlsx")


def test_a_workbook_with_shared_strings_as_excel_writes_it(box):
    workbook(box.folder / "plain.xlsx")
    texts = ["question", "A", "B", "answer", None, "x", "y"]
    runs = '<r><t xml:space="preserve">Is </t></r><r><t>it</t></r><r><t> </t></r><r><t>so?</t></r>'
    items = [f"<si><t>{text}</t></si>" if text else f"<si>{runs}</si>" for text in texts]
    rows = [[f'<c t="s"><v>{n}</v></c>' for n in row] for row in ([0, 1, 2, 3], [4, 5, 6, 2])]
    sheet = "".join(f"<row>{''.join(row)}</row>" for row in rows)
    with (
        zipfile.ZipFile(box.folder / "plain.xlsx") as plain,
        zipfile.ZipFile(box.folder / "q.xlsx", "w") as shared,
    ):
        parts = {name: plain.read(name) for name in plain.namelist()} | {
            "xl/sharedStrings.xml": f"<sst>{''.join(items)}</sst>",
            "xl/worksheets/sheet2.xml": f"<worksheet><sheetData>{sheet}</sheetData></worksheet>",
        }
        for name, content in parts.items():
            shared.writestr(name, content)
    records = read(box, "q.xlsx")
    assert (records[0]["question"], keyed(records)) == ("Is it so?", ["y"])


@pytest.mark.parametrize("form", ["parquet", "arrow", "xlsx"])
def test_damage_gets_one_message(box, form):
    path = box.folder / f"q.{form}"
    if form == "xlsx":
        workbook(path, ["question", "A", "B"], ["Q?", "x", "y"])
    else:
        pq.write_table(TABLE, path) if form == "parquet" else write_arrow(path, TABLE)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2 + 3])
    assert "whole" in box.fail("vary", "-i", path.name)
    generator = random.Random(0)
    for _ in range(4):
        damaged = bytearray(whole)
        for _ in range(8):
            damaged[generator.randrange(8, len(whole))] = generator.randrange(256)
        path.write_bytes(damaged)
        assert box.call("vary", "-i", path.name).returncode in (0, 2)


def test_packed_parquet_is_named(box):
    pq.write_table(TABLE, box.folder / "q.parquet")
    (box.folder / "q.gz").write_bytes(gzip.compress((box.folder / "q.parquet").read_bytes()))
    assert "Parquet is read only from a plain file" in box.fail("vary", "-i", "q.gz")


def test_a_question_is_never_asked_without_its_image(box):
    images = pa.array([None, {"bytes": b"\x89PNG\r\n"}])
    pq.write_table(TABLE.slice(0, 2).append_column("image", images), box.folder / "q.parquet")
    assert "row 2: it holds binary data" in box.fail("vary", "-i", "q.parquet")
