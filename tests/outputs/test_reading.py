"""How responses are read. All of them here are model-written."""

import random
import re

import pytest
from chat_server import chat_reply, prompt_of, serving

PETS = ["cat", "dog", "fish"]
CITIES = ["Bern", "Zurich", "Geneva"]
POLAR = ["yes", "no", "maybe"]
BARKS = "Which pet barks?"
CAPITAL = "What is the capital of Switzerland?"
INVALID = "invalid"


def cut(text):
    return chat_reply(text, "length")


def sample_each(box, cases, style, *flags):
    """One response to each case, which is a record and the reply that it gets."""
    records = [record | {"context": f"Case {i}."} for i, (record, _) in enumerate(cases)]

    def answer(body):
        number = re.search(r"Case (\d+)\.", prompt_of(body))
        return cases[int(number[1])][1] if number else "Hello."

    flags = ["--answer-style", style, "--option-order", "fixed", "--allow-invalid", *flags]
    with serving(answer) as (model, _):
        flags += ["--model", model, "--samples", 1, "--contexts", "gold"]
        return [one["samples"]["gold"] for one in box.stage("sample", records, *flags)]


def misread(box, cases, style, *flags):
    asked = [({"question": q, "choices": choices}, reply) for q, choices, reply, _ in cases]
    found = [entry["readings"][0] for entry in sample_each(box, asked, style, *flags)]
    return [(case, one) for case, one in zip(cases, found, strict=True) if one != case[-1]]


def of(question, choices, readings):
    return [(question, choices, reply, reading) for reply, reading in readings.items()]


IN_ANY_STYLE = [
    *of(
        BARKS,
        PETS,
        {
            "Answer: dog": 1,
            "**Final answer:**\n\n*Dog*": 1,
            "Sure!\nThe dog.": 1,
            "(C) dog": 1,
            '{"answer": "dog"}': 1,
            "The answer is dog because cats mew.": 1,
            "The cat is wrong; the answer is dog.": 1,
            "Not the cat, but the dog.": 1,
            "A dog, not a cat.": 1,
            "Dogs bark.": 1,
            "I'm not sure, but I think it's the dog.": 1,
            "A cat mews and a fish is silent. So it must be the dog.": 1,
            "Dog is the correct answer, as a cat only mews.": 1,
            "The answer is cat. Wait, no. The answer is dog.": 1,
            "The second option.": 1,
            "dog\n\nQuestion: Which pet swims?\nAnswer: fish": 1,
            "<think>The answer is cat.</think>dog": 1,
            "<seed:think>The answer is cat.</seed:think>dog": 1,
            "<reasoning>The answer is cat.</reasoning>dog": 1,
            "<think>\n<answer>cat</answer>\n</think>\n\nIt is the dog.": 1,
            "Perhaps a cat.\nYes, cat.\n</think>\n\ndog": 1,
            "[THINK]cat[/THINK] dog": 1,
            "cat and dog": INVALID,
            "cat, dog": INVALID,
            "cat/dog": INVALID,
            "- cat\n- dog\n- fish": INVALID,
            "Either the dog or the seal.": INVALID,
            "The answer is cat or dog.": INVALID,
            "The answer is seal, though a dog can too.": INVALID,
            "Cat. No wait, dog.": INVALID,
            "Not the dog.": INVALID,
            "The dog does not bark.": INVALID,
            "Dog is incorrect.": INVALID,
            "A prairie dog.": INVALID,
            "dog whistle": INVALID,
            "dogfish": INVALID,
            "Anything but the cat.": INVALID,
            "It could be the cat, or it could be the dog.": INVALID,
            "A seal, like a dog.": INVALID,
            "I cannot tell you whether a dog barks.": INVALID,
            "None of these.": INVALID,
            "My aunt has a cat. I do not know.": INVALID,
            "Many think the answer is cat, but they are mistaken.": INVALID,
            "The answer is dog if you mean loudly, and cat if not.": INVALID,
            "I can't say. The form is <answer>cat</answer> for example.": INVALID,
            "<think>dog": "truncated",
            "<think>dog</think>": "failed",
            " \n": "failed",
        },
    ),
    (BARKS, PETS, cut("<think>The answer is dog. Or"), "truncated"),
    (BARKS, PETS, cut(""), "truncated"),
    *of(
        CAPITAL,
        CITIES,
        {
            "Zürich": 1,
            "Zurich is the largest city, but Bern is the capital of Switzerland.": 0,
            "The capital of Switzerland is Bern. Geneva hosts many agencies.": 0,
            "The capital of Switzerland is Basel, north of Bern.": INVALID,
            "Many say Zurich, but it is Basel.": INVALID,
            "New Bern": INVALID,
            "Bernau": INVALID,
        },
    ),
    *of(
        "Does it work?",
        POLAR,
        {
            "No, it does not.": 1,
            "Yes it does": 0,
            "The answer is no.": 1,
            "Yes. There is no harm in it.": 0,
            "No data were given.": INVALID,
            "There is no way to tell.": INVALID,
            "Yes and no.": INVALID,
            "No, I cannot answer that.": INVALID,
        },
    ),
    *of(
        "Do owls bark?", POLAR, {"Owls do not bark.": 1, "Owls bark.": 0, "Owls may bark.": INVALID}
    ),
    *of(BARKS, PETS, {", and dog": 1, "cat, fish, and dog": INVALID}),
    *of("Is Ann taller than Bo?", POLAR, {"Bo is taller than Ann.": INVALID}),
    *of("Which?", ["Hepatitis A", "Hepatitis B"], {"Hepatitis C": INVALID, "hepatitis a.": 0}),
    *of("Which?", ["F", "Go"], {"F#": INVALID, "It is F#.": INVALID, "It is F.": 0}),
    *of("Which?", ["A+", "A-", "AB-"], {"A\u2212": 1, "Type AB-.": 2, "A": INVALID}),
    *of("How far?", ["5", "8"], {"It is 8 long km, or 5 miles": 1, "5 km or 8 km": INVALID}),
    *of("Which?", ["York", "New York"], {"It is New York.": 1, "It is York.": 0}),
    *of("Which?", ["Co", "CO"], {"CO": 1, "It is Co.": 0, "co": INVALID}),
    *of(
        "How much?",
        ["7", "-7", "0.7", "7000"],
        {
            "\u22127": 1,
            "$-7$": 1,
            ".70": 2,
            "7,000": 3,
            "seven": 0,
            "It is 7.0.": 0,
            "7/10": 2,
            "70": INVALID,
            "7%": INVALID,
            "More than 7.": INVALID,
            "7 or 8": INVALID,
            "2": INVALID,
        },
    ),
    *of("Which is larger, Mars or Venus?", ["Mars", "Venus"], {"Venus is larger than Mars.": 1}),
    *of(
        "Which is not a metal?",
        ["iron", "neon"],
        {"Neon is not a metal.": 1, "Iron is a metal.": INVALID},
    ),
]


@pytest.mark.parametrize("style", ["short", "reasoning"])
def test_one_reader_serves_both_styles(box, style):
    assert misread(box, IN_ANY_STYLE, style) == []


def test_numbered_options(box):
    cases = of(
        BARKS,
        PETS,
        {
            "Barking is loud. The answer is **Option 2: dog**.": 1,
            "Option 1: cat. It mews.\nOption 2: dog. It barks.\n\nAnswer: 2": 1,
            "Option 1 is tempting, but I choose Option 2.": 1,
            "So we get $\\boxed{\\text{Option 2}}$": 1,
            "<answer>\\boxed{3}</answer>": 2,
            "<answer>'Option 3'</answer>": 2,
            "<answer>Option\u00a03</answer>": 2,
            "<answer>My answer is option #3</answer>": 2,
            "<answer>Option 3 (fish, 2 of them)</answer>": 2,
            "<answer>3. fish</answer>": 2,
            "<answer>Option 3": 2,
            "Option III": 2,
            "Answer: fish\n\nAnswer: Option N": 2,
            "<answer>Option 3</answer> as in <answer>Option N</answer>": 2,
            "<answer>Option N</answer>": INVALID,
            "<answer>Option 1, 2</answer>": INVALID,
            "<answer>Option 1 and Option 2</answer>": INVALID,
            "<answer>Option 2: seal</answer>": INVALID,
            "<answer>Option 2.5</answer>": INVALID,
            "<answer>-2</answer>": INVALID,
            "<answer>not Option 2</answer>": INVALID,
            "It is the dog. <answer>seal</answer>": INVALID,
            "1. Think of each pet.\n2. Decide.": INVALID,
            "Option 1: cat\nOption 2: dog\nOption 3: fish": INVALID,
        },
    )
    cases += of("How many?", ["2", "9", "1"], {"<answer>Option 1</answer>": 0, "9": 1})
    # Both the first option's text and the second one's number.
    cases += of("How many?", ["2", "9", "1"], {"<answer>2</answer>": INVALID})
    listed = " ".join(f"<answer>Option {number}</answer>" for number in (1, 2, 3))
    mended = "<answer>Option 1</answer> Wait, that is wrong. The correct answer is Option 2."
    cases += of(BARKS, PETS, {listed: INVALID, mended: 1})
    weighed = "A cat mews, a dog barks and a fish is silent.\n"
    cases += of(BARKS, PETS, {weighed + "Number: 2": 1, weighed + "Mine is:\nOption 2: dog": 1})
    assert misread(box, cases, "reasoning") == []


def test_the_authors_reading_skips_thoughts_too(box):
    cases = of(BARKS, PETS, {"<think>Option 1?</think> Option 2, not Option 3": 1})
    assert misread(box, cases, "reasoning", "--reading", "first-match") == []


def test_short_prompts_have_no_numbers_and_a_cut_may_hide_the_answer(box):
    cases = of(BARKS, PETS, {"2": INVALID, "Option 2": INVALID, "B": INVALID})
    cases += [
        (BARKS, PETS, cut("The dog, since it is known to"), 1),
        (BARKS, PETS, cut("Of the three, the cat"), "truncated"),
        ("How many?", ["1", "10"], cut("1"), "truncated"),
    ]
    assert misread(box, cases, "short") == []


WROTE = "Who wrote Ivanhoe?"
OPEN_ANSWERS = [
    *of(
        WROTE,
        ["Walter Scott"],
        {
            "Ivanhoe was written by Sir Walter Scott in 1819.": True,
            "Walter Scott wrote it.": True,
            "It is one of Walter Scott's novels.": True,
            "Not Dickens. It was Walter Scott.": True,
            "<think>Dickens</think>walter scott": True,
            "<think>Walter Scott</think>Dickens": False,
            "It was not Walter Scott.": False,
            "Walter Scott did not write Ivanhoe.": False,
            "Walter Scott or Charles Dickens": False,
            "Some say Walter Scott, but that is wrong.": False,
            "Ivanhoe was written by James Hogg, a friend of Walter Scott.": False,
            "Walter Scott was a poet. The answer is Dickens.": False,
            "Walter Scott's son.": False,
            "Walter Scott and Jane Austen": False,
            "Scott.": True,
            "Paul Scott": False,
            "P. Scott": False,
            "Hogg, Walter Scott, and Burns": False,
            "Ivanhoe.": False,
            "I don't know.": None,
            "I'm sorry, I can't help with that.": None,
        },
    ),
    *of("Which?", ["F#"], {"F": False, "F++": False, "f#": True}),
    *of("Which?", ["B-"], {"B+": False, "B": False, "B\u2212": True}),
    *of("Which?", ["y > 3"], {"y < 3": False, "y>3": True}),
    *of("Which?", ["U.K."], {"UK": True, "In the U.K.": True}),
    *of("Which city?", ["Bern"], {"Basel is big, though Bern is nice. So: Basel.": False}),
    *of("Which gas?", ["argon"], {"argon and neon": False}),
    *of("When?", ["May 4, 1990"], {"4 May 1990": True, "5 May 1990": False}),
    *of("Which?", ["Sudan"], {"South Sudan": False}),
    *of("Which?", ["sodium"], {"sodium chloride": False, "It is sodium.": True}),
    *of(
        "Which?", ["3"], {"\u22123": False, ".3": False, "3.00": True, "Three.": True, "13": False}
    ),
    *of("Which?", ["-3"], {"\u22123": True, "3": False}),
    *of("Which?", ["2500000"], {"2.5 million": True, "2,500,000": True, "2.5": False}),
    *of(
        "Do owls bark?",
        ["no"],
        {"No, never.": True, "Owls don't bark.": True, "Yes": False, "No one can say.": None},
    ),
    *of(
        "Which is older, Oxford or Yale?",
        ["Oxford"],
        {"Oxford is older than Yale.": True, "Yale is older than Oxford.": False},
    ),
]


@pytest.mark.parametrize("style", ["short", "reasoning"])
def test_an_open_answer_is_right_if_it_states_an_accepted_one(box, style):
    asked = [({"question": q, "answers": right}, reply) for q, right, reply, _ in OPEN_ANSWERS]
    found = [
        entry["clusters"][0]["correct"] if entry["clusters"] else None
        for entry in sample_each(box, asked, style)
    ]
    assert [case for case, one in zip(OPEN_ANSWERS, found, strict=True) if one != case[-1]] == []


def test_wrong_answers_in_sentences_cluster_as_right_ones_do(box):
    frames = ["{}", "Ivanhoe was written by {} in 1820.", "{} wrote Ivanhoe.", "The answer is {}."]
    replies = [frame.format(name) for frame in frames for name in ("Walter Scott", "James Hogg")]
    with serving(lambda body: replies[body["seed"] % len(replies)]) as (model, _):
        flags = ["--model", model, "--samples", len(replies), "--answer-style", "short"]
        (record,) = box.stage("sample", [{"question": WROTE, "answers": ["Walter Scott"]}], *flags)
    assert record["samples"]["none"]["counts"] == [4, 4]
    assert record["samples"]["none"]["clusters"] == [
        {"text": "Walter Scott", "correct": True},
        {"text": "James Hogg", "correct": False},
    ]


def test_no_decoration_or_thought_changes_a_reading(box):
    chance = random.Random(0)
    pools = [PETS, CITIES, POLAR, ["C", "C++", "C#"], ["12", "-12", "1.2"], ["O+", "O-", "AB+"]]
    cases = []
    for _ in range(150):
        choices = chance.sample(chance.choice(pools), 3)
        place = chance.randrange(3)
        text = chance.choice(["{}", "**{}**", '"{}"', "`{}`", "\\boxed{{{}}}"]).format(
            choices[place]
        )
        text = chance.choice(["{}", "{}.", "Answer: {}", "The answer is {}."]).format(text)
        thought = f"The answer is {choices[place - 1]}.\n</think>\n"
        text = chance.choice(["", thought, "<think>" + thought]) + text
        cases.append(("Which?", choices, text, place))
    assert misread(box, cases, "short") == []
