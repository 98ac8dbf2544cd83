import numpy as np
import pandas as pd
import pytest

from fest_engine.data import splits
from fest_engine.data.dataset import DataOptions, prepare
from fest_engine.errors import InputError

N = 200
FLAG = np.random.default_rng(1).permutation(N) < 60


def noise(seed=0, rows=N):
    return np.random.default_rng(seed).normal(size=rows).round(4)


def texts(seed=0, rows=N):
    words = np.random.default_rng(seed).integers(3_000, size=(rows, 30))
    return [
        "the " + " the ".join(f"w{word}" for word in row[:3]) + "".join(f" w{word}" for word in row) for row in words
    ]


def table(**columns):
    return pd.DataFrame(columns).astype("str")


def prepared(raw, **options):
    return prepare(raw, DataOptions(**options))


def sizes(found):
    return [int((found == name).sum()) for name in ("train", "validation", "test")]


def kept_together(keys, found):
    return pd.Series(found).groupby(np.asarray(keys)).nunique().max() == 1


def test_kinds_are_inferred_and_ids_and_constants_left_out():
    letters = "abcdefghijklmnopqrstuvwxyz"
    raw = table(
        row=range(N),
        customer_id=np.arange(N) // 2 * 37,
        code=[f"X{n * 7919}" for n in range(N)],
        country="NZ",
        weight=[f"{value} kg" for value in noise()],
        name=[f"Ann {letters[n % 26]}{letters[n // 26]}son" for n in range(N)],
        rooms=np.arange(N) % 3,
        postcode=np.resize(["01234", "90210", "00501", "10001"], N),
        city=np.resize(["New York", "Oslo"], N),
        day=pd.date_range("2024-01-01", periods=N),
        label=FLAG,
    )
    schema = prepared(raw).schema
    assert schema.columns == {
        "name": "text",
        "rooms": "number",
        "postcode": "category",
        "city": "category",
        "day": "date",
    }
    assert list(schema.ignored) == ["row", "customer_id", "code", "country", "weight"]
    assert "units" in schema.ignored["weight"]
    chosen = prepared(raw, keep=["ROW"], ignore=["name", "day"], kinds={"rooms": "category"}).schema
    assert chosen.columns == {"row": "number", "rooms": "category", "postcode": "category", "city": "category"}


@pytest.mark.parametrize(
    ("labels", "options", "classes"),
    [
        (["Yes", "Yes", "no"], {}, ["no", "Yes"]),
        (["on-brand", "on-brand", "off-brand"], {}, ["off-brand", "on-brand"]),
        (["cat", "dog", "dog", "Dog "], {}, ["dog", "cat"]),
        (["cat", "dog", "dog"], {"positive": "DOG"}, ["cat", "dog"]),
        (["Acme", "Bolt", "Core"], {"positive": "bolt"}, ["not Bolt", "Bolt"]),
        (["NA", "EU", "None"], {}, ["EU", "NA", "None"]),
        (["10", "2", "1"], {}, ["1", "2", "10"]),
        (["1", "2", "3"], {"target": "numeric"}, []),
        (["1,5", "2,5", "3,25"], {}, []),
        (list(range(20)), {}, []),
    ],
)
def test_the_task_follows_from_the_labels(labels, options, classes):
    assert prepared(table(x=noise(), label=np.resize(labels, N)), **options).schema.classes == classes


@pytest.mark.parametrize(
    ("labels", "options", "first_wins"),
    [
        (["A", "B"], {"pair": ("text_a", "text_b")}, "A"),
        (["A", "B"], {"pair": ("text_b", "text_a")}, "B"),
        (["2", "1"], {"pair": ("text_a", "text_b")}, "1"),
        (["text_b", "text_a"], {"pair": ("text_a", "text_b")}, "text_a"),
        (["0", "1"], {"pair": ("text_a", "text_b"), "positive": "0"}, "0"),
    ],
)
def test_a_pairs_last_class_means_that_the_first_column_won(labels, options, first_wins):
    raw = table(text_a=texts(), text_b=texts(1), clicks=noise(), label=np.resize(labels, N))
    schema = prepared(raw, **options).schema
    assert (schema.classes[1], list(schema.columns)) == (first_wins, ["text_a", "text_b"])


@pytest.mark.parametrize(
    ("raw", "options", "message"),
    [
        (table(x=noise(), label="ours"), {}, "Contrast examples are needed"),
        (table(x=noise(), label=""), {}, "is empty"),
        (table(x=[1, 2], label=["a", "b"]), {}, "at least 10"),
        (table(x=noise(), sentiment=FLAG), {"label": "sentimnet"}, "Did you mean 'sentiment'"),
        (table(x=noise(), y=FLAG), {}, "Name the label column"),
        (table(x=noise(), label=texts()), {}, "too many to be classes"),
        (table(id=range(N), label=FLAG), {}, "No column is left"),
        (table(x=noise(), label=FLAG), {"positive": "maybe"}, "'maybe' is not in"),
        (table(x=noise(), label=FLAG), {"group": "label"}, "cannot also be"),
        (table(x=noise(), shop="one", label=FLAG), {"group": "shop"}, "No rows are left"),
        (table(x=noise(), part="later", label=FLAG), {"split": "part"}, "'later' is not a split"),
        (table(a=texts(), b=texts(1), label=FLAG), {"pair": ("a", "b")}, "means that 'a' won"),
    ],
)
def test_data_that_cannot_be_learned_from_is_refused(raw, options, message):
    with pytest.raises(InputError, match=message):
        prepared(raw, **options)


def test_unlabelled_rows_are_counted_and_errors_still_name_the_files_row():
    raw = table(x=noise(), label=np.resize(["a", " ", "b", "b"], N))
    data = prepared(raw)
    assert (len(data.frame), list(data.rows[:3])) == (150, [0, 2, 3])
    assert "Left out 50 row(s) with no label." in data.notes
    raw.loc[7, "x"] = "oops"
    with pytest.raises(InputError, match="row 8"):
        prepared(raw)


@pytest.mark.parametrize(
    ("messages", "language"),
    [
        (["lol ok c u l8r", "wat time u free 2moro?", "k thx", "sry cant talk now", "Txt WIN 2 87121"], "en"),
        (["Das Zimmer war sauber", "Leider sehr laut in der Nacht", "Wir kommen gerne wieder"], "de"),
    ],
)
def test_the_language_is_found(messages, language):
    assert prepared(table(text=np.resize(messages, N), label=FLAG)).schema.language == language


def test_the_label_under_another_name_is_left_out_until_asked_for():
    raw = table(x=noise(), status=np.where(FLAG, "gone", "here"), label=FLAG)
    assert "another name" in prepared(raw).schema.ignored["status"]
    kept = prepared(raw, keep=["status"])
    assert (list(kept.frame), kept.suspects) == (["x", "status"], ["status"])


def test_a_copy_of_many_classes_is_a_leak_for_one_against_the_rest():
    raw = table(x=noise(), brand_number=np.arange(N) % 4, label=np.resize(list("abcd"), N))
    assert list(prepared(raw, positive="a").schema.ignored) == ["brand_number"]


def test_an_amount_in_other_units_and_its_parts_are_left_out():
    total = (noise(1) - noise(2)).round(4)
    raw = table(x=noise(), sales=noise(1), costs=noise(2), in_cents=100 * total, label=total)
    assert list(prepared(raw).frame) == ["x"]


def test_flags_whose_or_is_the_label_are_left_out():
    worn, hot, other = (noise(seed) > 1.2 for seed in (1, 2, 3))
    assert list(prepared(table(worn=worn, hot=hot, other=other, label=worn | hot)).frame) == ["other"]


def test_a_column_that_may_be_a_real_rule_stays_and_is_named_first():
    data = prepared(table(id=range(N), score=noise(), x=noise(1), label=noise() > 0))
    assert (list(data.frame), data.suspects) == (["score", "x"], ["score"])
    assert "'score'" in data.notes[0]


def test_a_tag_that_gives_the_label_away_is_a_suspect():
    tagged = [f"{text} [AD]" if flag else text for text, flag in zip(texts(), FLAG, strict=True)]
    assert prepared(table(text=tagged, label=FLAG)).suspects == ["[ad]"]


def test_a_file_sorted_by_its_label_has_no_false_suspects():
    data = prepared(table(x=noise(), kind=noise(1) > 0, text=texts(), label=np.sort(FLAG)))
    assert (data.suspects, data.schema.ignored) == ([], {})


def test_held_out_rows_play_no_part_in_finding_leaks():
    part = np.resize(["train", "val", "test"], N)
    data = prepared(table(x=noise(), copy=np.where(part == "train", FLAG, ~FLAG), split=part, label=FLAG))
    assert "copy" in data.schema.ignored


def test_splits_are_seeded_and_stratified():
    raw = table(x=noise(), label=FLAG)
    data = prepared(raw)
    assert (sizes(data.splits), sizes(data.splits[FLAG])) == ([130, 40, 30], [39, 12, 9])
    assert (prepared(raw).splits == data.splits).all()
    assert (prepared(raw, seed=1).splits != data.splits).any()


def test_held_out_splits_are_capped(monkeypatch):
    monkeypatch.setattr(splits, "MOST_HELD_OUT", 20)
    assert sizes(prepared(table(x=noise(), label=FLAG)).splits) == [160, 20, 20]


def test_near_duplicate_texts_share_a_split():
    originals = texts(rows=N // 2)
    copies = [text.upper() + ", thanks!" for text in originals]
    assert kept_together(originals * 2, prepared(table(text=originals + copies, label=FLAG)).splits)


def test_a_pair_and_its_mirror_share_a_split():
    left, right = texts(rows=N // 2), texts(1, N // 2)
    raw = table(a=left + right, b=right + left, label=np.repeat(["a", "b"], N // 2))
    assert kept_together(left * 2, prepared(raw, pair=("a", "b")).splits)


def test_texts_from_one_template_still_fill_every_split_and_copies_stay_together():
    filled = [f"{texts()[0]} order {n}" for n in range(N // 2)] * 2
    found = prepared(table(text=filled, label=FLAG)).splits
    assert min(sizes(found)) >= 20
    assert kept_together(filled, found)


def test_equal_rows_of_a_table_with_few_values_are_split_like_any_others():
    assert sizes(prepared(table(a=noise() > 0, b=noise(1) > 0, label=FLAG)).splits) == [130, 40, 30]


@pytest.mark.parametrize("count", [3, 40])
def test_a_group_stays_in_one_split(count):
    data = prepared(table(x=noise(), shop=np.arange(N) % count, label=FLAG), group="shop")
    assert kept_together(data.groups, data.splits)
    assert list(data.frame) == ["x"]
    assert min(sizes(data.splits)) > 0


def test_an_id_that_repeats_stands_in_for_the_group():
    ids = {"order_id": np.arange(N), "customer_id": np.arange(N) % 50, "shop_id": np.arange(N) % 25}
    data = prepared(table(x=noise(), **ids, label=FLAG), ignore=["customer_id"])
    assert kept_together(ids["customer_id"], data.splits)
    assert any("'customer_id'" in note and "one split" in note for note in data.notes)


@pytest.mark.parametrize(
    "columns",
    [
        {"user_id": np.where(np.arange(N) % 2, "unknown", np.arange(N))},
        {"user_id": np.arange(N) % 50, "day": pd.date_range("2024-01-01", periods=N)},
        {"index": np.arange(N)},
    ],
)
def test_placeholders_dated_rows_and_row_numbers_make_no_groups(columns):
    assert not any(prepared(table(x=noise(), **columns, label=FLAG)).groups)


def test_dated_rows_are_tested_on_the_latest():
    days = np.random.default_rng(0).permutation(pd.date_range("2024-01-01", periods=N))
    data = prepared(table(x=noise(), day=days, label=FLAG))
    assert list(data.splits[np.argsort(days)]) == ["train"] * 130 + ["validation"] * 40 + ["test"] * 30


def test_dates_that_sort_the_classes_apart_do_not_order_the_split():
    data = prepared(table(x=noise(), day=pd.date_range("2024-01-01", periods=N), label=np.sort(FLAG)))
    assert (data.schema.date, sizes(data.splits[np.sort(FLAG)])) == (None, [39, 12, 9])


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["train", "train", "Val", "test"], [100, 50, 50]),
        (["", "", "", "test"], [115, 35, 50]),
        (["train", "train", "train", "test"], [115, 35, 50]),
        (["train"], [130, 40, 30]),
    ],
)
def test_given_splits_are_kept_and_missing_ones_come_from_train(given, expected):
    part = np.resize(given, N)
    found = prepared(table(x=noise(), part=part, label=FLAG), split="part").splits
    assert sizes(found) == expected
    assert set(found[part == "test"]) <= {"test"}
