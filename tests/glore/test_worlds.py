import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import fest_engine as fest
from fest_engine.errors import InputError
from fest_engine.glore import RULES, generate_glore

EVERYDAY = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "worlds.py"))["WORLDS"]
WORLDS = RULES | EVERYDAY
TRUTH = {
    "h1": lambda t: t.h1,
    "h2": lambda t: t.h2,
    "and": lambda t: t.h1 & t.h2,
    "or": lambda t: t.h1 | t.h2,
    "xor": lambda t: t.h1 ^ t.h2,
    "not_h1": lambda t: ~t.h1,
    "not_h2": lambda t: ~t.h2,
    "neither": lambda t: ~t.h1 & ~t.h2,
    "parcels": lambda t: t.fragile & ~t.abroad,
    "events": lambda t: t.free & (t.outdoors | t.food),
}


def deciding_values(world):
    return [value for trait in world.traits.values() for value in (trait.yes, trait.no)]


@pytest.mark.parametrize("name", WORLDS)
def test_labels_follow_the_rule_and_spread_evenly_over_its_combinations(name):
    samples = WORLDS[name].generate()
    positive = samples.frame["label"] == "true"
    assert positive.equals(TRUTH[name](samples.traits))
    assert positive.sum() == 500
    assert len(samples.traits.drop_duplicates()) == 2 ** len(samples.traits.columns)
    for rows in (positive, ~positive):
        counts = samples.traits[rows].value_counts()
        assert counts.max() - counts.min() <= 1
    assert samples.frame["text"].is_unique
    assert not samples.frame["text"].str.contains("{", regex=False).any()


@pytest.mark.parametrize("phrasings", ["standard", "held_out"])
def test_each_text_states_its_true_traits_in_the_chosen_phrasings(phrasings):
    samples = generate_glore("xor", n=200, phrasings=phrasings)
    for name, trait in samples.world.traits.items():
        for text, value in zip(samples.frame["text"], samples.traits[name], strict=True):
            stated = [sentence in text for sentence in getattr(trait.yes if value else trait.no, phrasings)]
            assert sum(stated) == 1


def test_every_value_has_eight_standard_and_four_held_out_phrasings_of_its_own():
    values = [value for world in (RULES["h1"], *EVERYDAY.values()) for value in deciding_values(world)]
    values += [value for options in RULES["h1"].distractors.values() for value in options.values()]
    assert all(len(value.standard) >= 8 and len(value.held_out) >= 4 for value in values)
    sentences = [sentence for value in values for sentence in (*value.standard, *value.held_out)]
    assert len(set(sentences)) == len(sentences)


@pytest.mark.parametrize("phrasings", ["standard", "held_out"])
@pytest.mark.parametrize("name", WORLDS)
def test_length_punctuation_and_row_order_do_not_give_the_label(name, phrasings):
    frame = WORLDS[name].generate(n=2000, phrasings=phrasings).frame
    text = frame["text"].str
    for measure in (text.len(), text.count(" "), text.count(r"[^\w\s]"), frame.index.to_series()):
        ranks = measure.rank(pct=True).groupby(frame["label"]).mean()
        assert abs(ranks["true"] - ranks["false"]) < 0.1  # the distance of the ROC area from one half


def test_a_seed_fixes_the_samples():
    first = generate_glore("or", n=20, seed=3).frame
    assert first.equals(generate_glore("or", n=20, seed=3).frame)
    assert set(first["text"]).isdisjoint(generate_glore("or", n=20, seed=4).frame["text"])


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [({"rule": "nand"}, "xor"), ({"rule": "h1", "n": 1}, "at least 2"), ({"rule": "h1", "phrasings": "x"}, "held_out")],
)
def test_bad_arguments_name_the_remedy(arguments, remedy):
    with pytest.raises(InputError, match=remedy):
        generate_glore(**arguments)


def test_importing_loads_no_model_library():
    code = "import sys, fest_engine.glore; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_rule_becomes_a_bank_of_as_many_texts():
    made = fest.create_glore_bank("glore", "h1", 60)
    assert sum(made.rows.values()) == 60 and made.columns == {"text": "text"}
