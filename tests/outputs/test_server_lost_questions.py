"""A question whose base prompt a server refuses is counted, and the rest go on."""

import json

from server_mocks import serving
from test_server_scores import GOLD, LETTER, THREE, filtering, run


def test_a_filtered_question_is_counted_and_left_out(box):
    filtered = THREE | {"id": "f", "question": "Which pet eats poison?"}
    with serving(filtering) as server:
        records = run(box, server.model(), [filtered, THREE], *LETTER, *GOLD)
        asked = ["run", "-i", "q.jsonl", "--model", server.model(), *LETTER, *GOLD, "--dry-run"]
        assert " 2 cached" in box.succeed(*asked)
    reason = "the server's content filter blocked the prompt"
    assert records[0]["base"] == {"unmeasured": reason}
    exported = box.succeed("export", "-i", "run").splitlines()
    box.report(map(json.loads, exported))
    row = box.table("left-out", "what").loc["questions left out"]
    assert (row["n"], row["of"], row["handling"]) == (1, 2, reason)
    assert reason in box.fail("explain", "-i", "run", "f")
