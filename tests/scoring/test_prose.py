"""Answers inside sentences, marked in memory. The replies are model-labelled."""

import pytest

from skynet_pipeline.scoring.graders.labels import Labels
from skynet_pipeline.scoring.graders.marking import marked
from skynet_pipeline.scoring.graders.model import Expected, Reply

TOPICS = Labels(["Billing", "Shipping", "card_arrival", "Other", "good", "very good"])
CAPITAL = "What is the capital of Australia?"
LARGER = "Which is larger, Sydney or Canberra?"


def mark(expected, reply, grader=None):
    return marked(expected, Reply(reply, reply), grader)


def text(answer, **more):
    return Expected(answer, [answer], grader="text", **more)


@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        ("Canberra", "It is **Canberra**, not Sydney."),
        ("Canberra", "It is not Sydney but Canberra."),
        ("Canberra", "Sydney. Wait, no, it's Canberra."),
        ("Canberra", f"{CAPITAL} Canberra."),
        ("Canberra", "Canberra\n\nQuestion: What is the capital of Peru?\nAnswer: Lima"),
        ("Canberra", f"Sure.\nQuestion: {CAPITAL}\nAnswer: Canberra"),
        ("Canberra", "<thinking>Sydney?</thinking>Canberra"),
        ("a red panda", "That is the red panda."),
        ("O'Neill", "It was O’Neill who wrote it."),
        ("Jean-Paul Sartre", "By Jean Paul Sartre."),
        ("John Kennedy", "It was John F. Kennedy."),
        ("8 September 2010", "It came out on September 8th, 2010."),
        ("Elena Anaya", "She is played by Elena Anaya⁶."),
        ("東京", "首都は東京です。"),
        ("서울", "수도는 서울입니다."),
        ("Київ", "Столиця — Київ."),
        ("no", "I checked, and the answer is no."),
        ("Yes", "Yes, there is no fee."),
        ("x^2+1", r"So we get \boxed{x^{2} + 1}."),
    ],
)
def test_an_answer_is_found_in_a_sentence(answer, reply):
    found = mark(text(answer, question=CAPITAL), reply)
    assert (found.status, found.found) == ("right", answer)


@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        ("Canberra", "Sydney, not Canberra"),
        ("Canberra", "It isn't Canberra."),
        ("Canberra", "I don't think it is Canberra."),
        ("Canberra", "Canberra is not the capital."),
        ("Canberra", "Sydney or Canberra"),
        ("Canberra", "It could be Canberra, Sydney or Perth."),
        ("Canberra", "Sydney, Canberra, Perth"),
        ("Canberra", "1. Sydney\n2. Canberra\n3. Perth"),
        ("Canberra", "Many say Canberra. The answer is Sydney."),
        ("Canberra", "Canberra. Wait, no, it's Sydney."),
        ("Canberra", "Sydney\n\nQ: And the capital?\nA: Canberra"),
        ("Canberra", "<|channel|>analysis<|message|>Canberra"),
        ("Australia", CAPITAL),
        ("Australia", "You ask what the capital of Australia is."),
        ("Vitamin A", "It is a vitamin, namely vitamin C."),
        ("5 kg", "It weighs 2.5 kg."),
        ("5 °C", "It is -5 °C."),
        ("toxic", "It is non-toxic."),
        ("8 September 2010", "On September 18, 2010, after 8 years."),
        ("5 cm", "It is 5 cm²."),
        ("art", "It is a party."),
        ("No", "There is no doubt that it is."),
        ("Yes", "Yes and no."),
        ("x+1", "x-1"),
        ("x+1", "x+1+y"),
        ("काम", "कीम"),
    ],
)
def test_a_denial_a_guess_or_an_echo_is_not_right(answer, reply):
    assert mark(text(answer, question=CAPITAL), reply).score == 0


def test_an_answer_that_the_question_offers_must_be_singled_out():
    replies = ["Sydney is larger.", LARGER, "Canberra is larger than Sydney."]
    statuses = [mark(text("Sydney", question=LARGER), reply).status for reply in replies]
    assert statuses == ["right", "unanswered", "unsure"]


@pytest.mark.parametrize(
    ("expected", "reply"),
    [
        (text("Wilhelm Conrad Röntgen"), "It went to Röntgen."),
        (text("Málaga"), "In Malaga."),
        (text("dog bites man"), "man bites dog"),
        (text("Yes"), "The shop is open on Sundays."),
        (text("Billing", labels=TOPICS), "It is about shipping as well as billing."),
        (Expected("7", ["7"], grader="number"), "There are 7 of them. Each has 2 wings."),
        (Expected({"a": True}, ['{"a": true}'], grader="json"), "{'a': True}"),
        (Expected({"a": 1}, ['{"a": 1}'], grader="json"), 'Like {"a": 0}, so: {"a": 1}'),
        (Expected(schema={"required": ["a"]}), '{"a": 1,}'),
        (Expected(["a1", "b2"], ["a1", "b2"], is_set=True, grader="json"), "Both a1 and b2."),
    ],
)
def test_a_near_miss_is_unsure(expected, reply):
    assert mark(expected, reply).status == "unsure"


def test_exact_is_unsure_of_the_right_answer_in_another_form():
    value = Expected({"a": 1}, ['{"a":1}'], grader="json")
    statuses = [
        mark(value, 'Here: { "a": 1 }', "exact").status,
        mark(text("Billing"), "It is billing.", "exact").status,
        mark(text("Billing"), "Shipping", "exact").status,
        mark(text("good", labels=TOPICS), "very good", "exact").status,
    ]
    assert statuses == ["unsure", "unsure", "wrong", "wrong"]


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ("shipping.", "Shipping"),
        ("This is a billing matter.", "Billing"),
        ("This is not billing, it is shipping.", "Shipping"),
        ("Billing. The customer also mentions shipping costs.", "Billing"),
        ("It looks like shipping at first. Answer: billing", "Billing"),
        ("The intent is card arrival.", "card_arrival"),
        ("It was very good.", "very good"),
        ("Like the other ticket, it is billing.", "Billing"),
        ("Label: other", "Other"),
    ],
)
def test_the_label_that_a_reply_settles_on_is_found_as_the_dataset_spells_it(reply, label):
    for answer in TOPICS.spellings:
        found = mark(text(answer, labels=TOPICS), reply)
        assert (found.found, found.status) == (label, "right" if answer == label else "wrong")


def test_a_year_is_found_before_other_numbers():
    reply = "In 1969, Apollo 11 landed. It had a crew of 3."
    years = [Expected(year, [year], grader="number") for year in ("1969", "1970")]
    assert [mark(year, reply).status for year in years] == ["right", "wrong"]


def test_a_number_of_the_question_is_not_taken_for_the_answer():
    question = "How many episodes are in season 7?"
    twenty, seven = (Expected(n, [n], grader="number", question=question) for n in ("20", "7"))
    assert mark(twenty, "There are 20 episodes in season 7.").status == "right"
    assert mark(seven, question).status == "unanswered"


def test_a_sure_fault_decides_a_case_and_a_doubt_is_not_hidden():
    expected = text("Ada Lovelace", calls=[{"name": "find"}])
    statuses = [
        marked(expected, Reply("Lovelace", "Lovelace", [{"name": name}]), None).status
        for name in ("find", "delete")
    ]
    assert statuses == ["unsure", "wrong"]
