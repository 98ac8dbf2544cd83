import pandas as pd
import pytest
from PIL import Image

import fest_engine as fest
from fest_engine.api.predicting import _predict
from fest_engine.api.worker import step_name
from fest_engine.bank import open_bank
from fest_engine.bank.jobs import Job
from fest_engine.judging.choice import JudgeChoice
from support.serving import boxes, call, fit, fit_boxes, refusal

pytestmark = pytest.mark.anyio
OUTSIDE = "outside the folders that FEST may use"


@pytest.fixture
def root(tmp_path, monkeypatch):
    """The allowed folder. Beside it is `root-private`, whose name starts the same."""
    for name in ("root", "root-private"):
        (tmp_path / name).mkdir()
        boxes().to_csv(tmp_path / name / "boxes.csv", index=False)
        Image.new("RGB", (8, 8)).save(tmp_path / name / "photo.png")
    monkeypatch.setenv("FEST_ROOTS", str(tmp_path / "root"))
    return tmp_path / "root"


def link(place, target):
    try:
        place.symlink_to(target, target_is_directory=target.is_dir())
    except OSError:
        pytest.skip("this account may not make links")


async def test_no_spelling_of_a_path_leads_out_of_the_roots(client, root):
    private = root.with_name("root-private")
    link(root / "door", private)
    link(root / "linked.csv", private / "boxes.csv")
    link(root / "dangling.csv", private / "new.csv")
    fit_boxes()
    for path in (private / "boxes.csv", "../root-private/boxes.csv", "door/boxes.csv", "linked.csv", "dangling.csv"):
        assert OUTSIDE in await refusal(client, "create_bank", bank="other", path=str(path), label="size")
        assert OUTSIDE in await refusal(client, "evaluate", bank="boxes", path=str(path))
        assert OUTSIDE in await refusal(client, "predict", bank="boxes", path=str(path), out="out.csv")
        assert OUTSIDE in await refusal(
            client, "predict", bank="boxes", path="boxes.csv", out=str(path), overwrite=True
        )
        assert OUTSIDE in await refusal(client, "generate_glore", bank="toy", out=str(path))
    assert sorted(file.name for file in private.iterdir()) == ["boxes.csv", "photo.png"]
    assert "not a usable path" in await refusal(client, "create_bank", bank="other", path="a\0.csv")
    await call(client, "create_bank", bank="other", path="door/../root/boxes.csv", label="size")


async def test_without_roots_the_visible_home_folder_is_allowed(client, root, monkeypatch):
    monkeypatch.delenv("FEST_ROOTS")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(root))
    await call(client, "create_bank", bank="boxes", path="~/boxes.csv", label="size")
    for path in ("~/.config/boxes.csv", "~/.boxes.csv", "~/../root-private/boxes.csv"):
        assert OUTSIDE in await refusal(client, "create_bank", bank="other", path=path)


async def test_a_bank_name_cannot_become_a_path(client, root, home):
    for name in ("../escape", "a/b", "a\\b", str(root / "x"), ".hidden", "CON", "a.b", "x" * 65):
        assert "cannot name a bank" in await refusal(client, "create_bank", bank=name, path="boxes.csv", label="size")
    assert not home.exists()


async def test_image_paths_inside_tables_and_rows_stay_in_the_roots(client, root):
    for number in range(40):
        Image.effect_noise((16, 16), 20).point(lambda v, dark=number % 2: v - 90 * dark).save(root / f"{number}.png")
    rows = [{"photo": f"{number}.png", "label": ["light", "dark"][number % 2]} for number in range(40)]
    stray = {"photo": "../root-private/photo.png", "label": "dark"}
    pd.DataFrame([*rows, stray]).to_csv(root / "stray.csv", index=False)
    assert OUTSIDE in await refusal(client, "create_bank", bank="photos", path="stray.csv")
    assert OUTSIDE in await refusal(client, "create_bank", bank="photos", rows=[*rows, stray])
    await call(client, "create_bank", bank="inline", rows=rows)

    pd.DataFrame(rows).to_csv(root / "photos.csv", index=False)
    fit("photos", root / "photos.csv", "label", expressions=["brightness(photo)"])
    assert OUTSIDE in await refusal(client, "explain_sample", bank="photos", row=stray)
    assert OUTSIDE in await refusal(client, "evaluate", bank="photos", path="stray.csv")
    assert OUTSIDE in await refusal(client, "predict", bank="photos", path="stray.csv", out="out.csv")
    assert fest.predict("photos", root / "stray.csv", root / "out.csv").finished().rows == 41


def test_a_job_keeps_its_roots_in_a_process_that_has_none(root):
    fit_boxes()
    link(root / "swapped.csv", root.with_name("root-private") / "boxes.csv")
    arguments = {"version": 1, "path": str(root / "swapped.csv"), "out": str(root / "out.csv"), "overwrite": False}
    with open_bank("boxes") as bank:
        left = bank.jobs.start_or_join(
            Job(step=step_name(_predict), arguments=arguments, judge=JudgeChoice(), roots=[root])
        )
    assert OUTSIDE in fest.get_job(f"boxes:{left.number}").error
