import base64
import io

import pytest
from mcp import Client
from PIL import Image

import fest_engine as fest
from fest_engine.features.framing import FRAMING
from fest_engine.judging import embedded, vision
from fest_engine.judging.base import Answer, Item, Question
from fest_mcp.server import build_server
from support.drawings import RED, TEAL, block, posts
from support.serving import call, refusal


@pytest.fixture
def looked_at(monkeypatch):
    """Stands in for the vision model, which then sees nothing anywhere."""
    seen = []
    monkeypatch.setattr(vision, "_probability", lambda paths, statement: seen.append((paths, statement)) or 0.1)
    return seen


def answers(*questions):
    judge = embedded.EmbeddedJudge(embedded.QUICK, "en")
    found = {question: answer for batch in judge.answer(questions, lambda: False) for question, answer in batch.items()}
    return [found[question] for question in questions]


def pictures(result):
    return [Image.open(io.BytesIO(base64.b64decode(part.data))) for part in result.content if part.type == "image"]


def test_the_miner_finds_a_brands_exact_colour_and_then_spares_the_vision_model(tmp_path, looked_at):
    made = fest.create_bank("b", posts(tmp_path / "posts"), fest.data_options())
    model = fest.evolve("b").finished()
    assert [feature.definition for feature in model.features] == [f'subject_share(image, "{TEAL}")']
    assert model.validation.value == 1 and not looked_at
    assert "Warning" not in model.summary and "gives the label away" not in " ".join(made.notes)


def test_a_shape_that_gives_the_label_away_is_named_and_can_be_banned(tmp_path, looked_at):
    made = fest.create_bank("b", posts(tmp_path / "posts", rival_size=(128, 100)), fest.data_options())
    assert "gives the label away" in made.notes[0] and "aspect_ratio(image) (100%)" in made.notes[0]
    assert "Warning: it rests on image shape" in fest.evolve("b").finished().summary
    for measure in FRAMING:
        fest.edit_bank("b", "ban", feature=f"{measure}(image)")
    after = fest.evolve("b").finished()
    assert TEAL in after.features[0].definition and "Warning" not in after.summary


def test_statements_that_do_not_help_are_dropped_before_every_image_is_looked_at(tmp_path, looked_at):
    made = fest.create_bank("b", posts(tmp_path / "posts", count=200), fest.data_options())
    fest.propose_features("b", [f"The image shows {count} cats." for count in range(30)])
    assert all(one.outcome.startswith("dropped") for one in fest.score_features("b", max_minutes=1).finished().features)
    assert 0 < len({paths for paths, _ in looked_at}) < made.rows["train"] / 2


def test_a_statement_goes_to_the_image_the_caption_or_both(looked_at, monkeypatch):
    read = []

    class Reader:
        def probabilities(self, pairs, shared_layers):
            read.extend(pairs)
            return [0.9] * len(pairs)

    monkeypatch.setattr(embedded, "nli_model", lambda _: Reader())
    post, bare = Item("A cat.", ("a.png",)), Item("", ("a.png",))
    found = answers(
        Question(bare, "The tone is calm."),
        Question(post, "The image shows a cat."),
        Question(post, "The tone is calm."),
        Question(post, "There is a cat."),
    )
    assert found == [Answer(0.1), Answer(0.1), Answer(0.9, "A cat."), Answer(0.9, "A cat.")]
    assert read == [("A cat.", "The tone is calm."), ("A cat.", "There is a cat.")] and len(looked_at) == 3


def test_images_count_in_the_judges_identity_and_nominal_time():
    judge = embedded.EmbeddedJudge(embedded.QUICK, "en")
    assert vision.VISION_MODEL in judge.identity
    assert judge.seconds([Item("", (f"{number}.png",)) for number in range(100)]) > 50 * judge.seconds([Item("Hi.")])


def test_the_real_vision_model_sees_what_is_there_and_leaves_a_missing_image_unknown(tmp_path):
    square = Item("", (str(block(tmp_path / "a.png", RED)),))
    yes, no, unknown = answers(
        Question(square, "The image shows a red square."),
        Question(square, "The image shows a dog."),
        Question(Item("", (str(tmp_path / "gone.png"),)), "The image shows a dog."),
    )
    assert yes.probability > 0.5 > no.probability and unknown.probability is None


@pytest.mark.anyio
async def test_an_assistant_sees_the_images_proposes_and_gets_a_thumbnail(tmp_path):
    Image.new("RGB", (2000, 1000), TEAL).save(draft := tmp_path / "draft.webp")
    async with Client(build_server()) as client:
        await call(client, "create_bank", bank="b", path=str(posts(tmp_path / "posts")), positive="ours")
        shown = await client.call_tool("get_examples", {"bank": "b"})
        examples = [example for pair in shown.structured_content["pairs"] for example in pair]
        assert [part.text for part in shown.content[1::2]] == [f"{one['id']} ({one['label']}):" for one in examples]
        assert len(pictures(shown)) == 12 and "posts" not in shown.content[0].text
        await call(client, "propose_features", bank="b", guidelines=[f"Use {TEAL}."])
        for tool in ("score_features", "fit_tree"):
            await call(client, tool, bank="b")
        explained = await client.call_tool("explain_sample", {"bank": "b", "row": {"image": str(draft)}})
    assert explained.structured_content["prediction"] == "ours"
    assert [picture.size for picture in pictures(explained)] == [(448, 224)]


@pytest.mark.anyio
async def test_images_outside_the_roots_are_not_shown(tmp_path, monkeypatch):
    fest.create_bank("b", posts(tmp_path / "posts"), fest.data_options())
    monkeypatch.setenv("FEST_ROOTS", str(tmp_path / "posts" / "ours"))
    async with Client(build_server()) as client:
        shown = await client.call_tool("get_examples", {"bank": "b", "pairs": 1})
    assert len(pictures(shown)) == 1
    assert any("(rivals) is not shown" in part.text for part in shown.content if part.type == "text")


@pytest.mark.anyio
async def test_an_assistant_can_check_posts_against_guidelines_without_a_bank(tmp_path):
    given = {"bank": "", "path": str(posts(tmp_path / "posts") / "ours"), "out": str(tmp_path / "out.csv")}
    async with Client(build_server()) as client:
        assert "either a bank" in await refusal(client, "predict", **given)
        checked = (await call(client, "predict", **given, guidelines=[f"Use {TEAL}."]))["result"]
    assert "claims no accuracy" in checked["summary"] and checked["guidelines"][0]["follow"] > 35


def test_a_format_that_gives_the_label_away_is_pointed_out(tmp_path):
    for picture in (posts(tmp_path / "posts", count=15) / "rivals").glob("*.png"):
        with Image.open(picture) as opened:
            opened.save(picture.with_suffix(".jpg"))
        picture.unlink()
    made = fest.create_bank("saved", tmp_path / "posts", fest.data_options())
    assert "How the images were saved gives the label away: the file format (100%)." in made.notes[0]
