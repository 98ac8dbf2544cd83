import pickle

import pytest

from fest_engine.errors import InputError
from fest_engine.features.expressions import function_help, parse
from fest_engine.features.expressions.registry import functions
from support.expressions import COLUMNS

WIDER = COLUMNS | {"Air temperature [K]": "number", "a size": "number", "price($)": "number", "photo": "image"}


@pytest.mark.parametrize(
    ("source", "tidied"),
    [
        ("((a)*(b))/(value)", "a * b / value"),
        ("a/(b*value)", "a / (b * value)"),
        ("a-(b-1.0)", "a - (b - 1)"),
        ("-(a**2)", "-a^2"),
        ("(-a)^(-b)", "(-a)^-b"),
        ("(a^b)^2 + a^(b^2)", "(a^b)^2 + a^b^2"),
        ("NOT (a>1) AND (b=2 or a<0)", "not a > 1 and (b == 2 or a < 0)"),
        ("(a>1)==(not b)", "(a > 1) == (not b)"),
        ("'O\\'Fallon' != `city`", 'city != "O\'Fallon"'),
        ("LOG( `a size` )", "log(`a size`)"),
    ],
)
def test_source_is_written_as_a_person_would(source, tidied):
    assert parse(source, WIDER).source == tidied


@pytest.mark.parametrize(
    ("source", "message", "pointed_at"),
    [
        ("a + valeu", "Did you mean value?", "valeu"),
        ("a + `air temperature`", "Did you mean `Air temperature [K]`?", "`air"),
        ("has(text, hello)", "goes in quotes", "hello"),
        ("2 * Air temperature [K]", "backticks: `Air temperature [K]`", "Air"),
        ("log(a size)", "backticks: `a size`", "a size"),
        ("price($) / 2", "backticks: `price($)`", "price"),
        ('b + "a size"', "name in backticks", '"a size"'),
        ("1 + sqr(a)", "Did you mean sqrt?", "sqr"),
        ("__import__('os')", "There is no function", "__import__"),
        ("log(a, b)", "takes 1 argument, not 2. Write log(number)", "log"),
        ("has(text)", 'Write has(text, "word", ...)', "has"),
        ("words(city)", "needs a text column here, not city, which is a category column", "city"),
        ("has(text, 5)", "needs text in quotes", "5"),
        ('has(text, ["a"])', "without square brackets", "["),
        ('has(text, "c++")', "contains()", '"c++"'),
        ('has(text, "*ing")', "only at the end", '"*ing"'),
        ('contains(text, "")', "nothing to look for", '""'),
        ('city == " "', "missing(column)", '" "'),
        ("city", 'city == "value"', "city"),
        ("1 + start", "year(start)", "start"),
        ("text", "words(text)", "text"),
        ("photo", "an image column, not a number", "photo"),
        ("0 < a < 1", "cannot be chained", "< 1"),
        ("a > 0 && b", "Write and, or, not", "&&"),
        ('has(text, "a)', "never closed", '"a)'),
        ("(a + b", "found the end", ""),
        ("", "found the end", ""),
        ("1 + 2", "reads no column", "1"),
        ("a * 1e999", "too large", "1e999"),
        ("(" * 500 + "a" + ")" * 500, "too deep", "("),
        ("a+" * 100 + "a", "60 operations", "+"),
        ("max(" + "a," * 200 + "a)", "100 entries", "a"),
        ("a" * 5000, "4000 characters", "a"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_explained_and_pointed_at(source, message, pointed_at):
    with pytest.raises(InputError) as caught:
        parse(source, WIDER)
    explanation, excerpt, pointer = str(caught.value).split("\n")
    assert message in explanation
    assert excerpt[pointer.index("^") :].startswith(pointed_at)


@pytest.mark.parametrize(
    "equivalents",
    [
        ["a + (b - value)", "b - value + a", "a - (value - b)", "-value + a + b"],
        ["a * b / value", "b * (a / value)", "reciprocal(value) * a * b", "-a * -b / value"],
        ["a / b / value", "a / (value * b)"],
        ["square(a)", "a * a", "a^2", "(-a)^2"],
        ["cube(a)", "a * square(a)"],
        ["sqrt(a)", "a^0.5"],
        ["abs(a - b)", "abs(b - a)"],
        ["a > b and value == 1", "1 == value and b < a"],
        ["min(a, min(b, 2))", "min(2, b, a)"],
        ['count(text, "I", "don’t")', 'count(text, "don\'t", "i", "I")'],
        ['city == "New  York"', 'one_of(city, "new york")'],
        ['city != "x"', 'not city == "X"'],
        ['count_chars(text, "!?")', 'count_chars(text, "?!?")'],
    ],
)
def test_equivalent_formulas_share_a_key(equivalents):
    assert len({parse(source, COLUMNS).key for source in equivalents}) == 1


def test_the_order_of_a_ranking_matters():
    assert parse('rank(city, "a", "b", "c")', COLUMNS).key != parse('rank(city, "b", "a", "c")', COLUMNS).key


def test_different_formulas_have_different_keys():
    different = ["a", "-a", "a * b / b", "a + b - b", "a - b", "b - a", "a / b", "b / a", "1 / (1 / a)", "a < b"]
    different += ["a <= b", "a > b", "a^b", "b^a", "overlap(text, reply)", "overlap(reply, text)"]
    different += ['has(text, "a b")', 'has(text, "a", "b")', 'has(text, "a*")', 'has(text, "a")']
    assert len({parse(source, COLUMNS).key for source in different}) == len(different)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ('share(text, "I", "me", "my")', 'share of words among "I, me, my"'),
        ("sentences(text)", "number of sentences"),
        ("words(reply) / words(text) > 2", "number of words in reply / number of words > 2"),
        ('has(reply, "{0}x")', 'mentions "{0}x" in reply'),
        ("log(a)*group_count(city)", "log(a) * group_count(city)"),
    ],
)
def test_measured_features_are_named_in_plain_words(source, name):
    assert parse(source, COLUMNS).describe() == name


def test_an_expression_reports_what_it_is_made_of():
    measured, formula = parse('count(text, "a", "b", "c") / b > b', COLUMNS), parse("-a", COLUMNS)
    assert (measured.columns, measured.size, measured.word_list_length) == (["text", "b"], 3, 3)
    assert (measured.kind, measured.yes_no) == ("measured", True)
    assert (formula.kind, formula.yes_no, formula.word_list_length) == ("formula", False, 0)


def test_a_column_may_be_named_like_a_function():
    assert parse("year(year) + log", {"year": "date", "log": "number"}).columns == ["year", "log"]


def test_an_expression_can_be_copied_to_another_process():
    expression = parse('words(text) + (city == "x")', COLUMNS)
    assert pickle.loads(pickle.dumps(expression)) == expression


def test_help_names_every_function_and_can_be_narrowed():
    assert [name for name in functions() if name.split()[-1] not in function_help()] == []
    assert "sqrt" in function_help({"text"})
    assert "weekday" not in function_help({"text"})
