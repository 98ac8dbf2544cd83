import numpy as np
import pandas as pd
import pytest

from fest_engine.bank import open_bank
from support.reviews import make_bank


@pytest.mark.parametrize("most", [1, 25, 1000])
def test_a_draw_is_the_start_of_its_split_and_the_counts_are_right(most):
    rng = np.random.default_rng(0)
    make_bank(pd.DataFrame(rng.normal(size=(200, 2)).round(1), columns=["x", "label"]), "b")
    with open_bank("b") as bank:
        assert bank.samples.counts() == dict(bank.db.execute("SELECT split, count(*) FROM samples GROUP BY split"))
        for split in ("train", "validation"):
            query = "SELECT id, target FROM samples WHERE split = ? ORDER BY draw"
            expected = bank.db.execute(query, [split]).fetchall()[:most]
            assert list(zip(*bank.samples.draw(split, most), strict=True)) == expected
            assert list(bank.samples.drawn(split, most).frame.index) == [f"s{number}" for number, _ in expected]
