import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import fest_engine as fest
from fest_engine.cli import app
from fest_engine.data.schema import Schema
from fest_engine.guidelines.rewording import checks_for
from support.control import edit, feature, refit
from support.drawings import TEAL, posts
from support.reviews import make_bank, reviews

POSTS = Schema(label="label", target="binary", columns={"text": "text", "image": "image"})
GUIDE = f"""# Our style
## Voice
- No exclamation marks.
- Use an emoji.
- Keep captions under 9 words.
- Never say "synergy".
## Images
1. Use our teal ({TEAL}).
2. Set headings in the Lato font.
"""
VERDICTS = ["supported", "contradicted", "no clear difference", "cannot test", "supported", "cannot test"]
ENDS = [("caption", "."), ("notes", "!")]
EXAMPLE = Path(__file__).parents[2] / "examples" / "brand_check"


@pytest.mark.parametrize(
    ("guideline", "expected"),
    [
        ("Be warm and calm, never pushy.", "+The tone is warm. +The tone is calm. -The tone is pushy."),
        ("We never use jargon or hype.", "-The text contains jargon. | The text contains hype."),
        ("Don’t pressure people.", "-The writer pressures people."),
        ("Avoid mentioning rivals.", "-The writer is mentioning rivals."),
        ("Show real people.", "+The image shows real people."),
        ("The post tells a story.", "+The post tells a story."),
        ("Use no more than two emoji.", "-emoji(text) > 2"),
        ("Use at least 2 hashtags.", '+count_chars(text, "#") >= 2'),
        ("Don't be afraid to use emoji.", "+emoji(text)"),
        ("Keep sentences under 12 words.", "-sentence_length(text) >= 12"),
        ('Say "guests", not "customers".', '-has(text, "customers")'),
        ("Never write '50% off'.", '-contains(text, "50% off")'),
        ("Never use red.", '-colour_share(image, "red")'),
        ("Use dark green as the main colour.", '+colour_share(image, "green")'),
        ("Photos are bright, with no clutter.", "-busyness(image) +brightness(image)"),
        ("Images:\nKeep it warm.", "+warmth(image)"),
        ("Crop to 4:5.", "+abs(aspect_ratio(image) - 0.8) < 0.05"),
        ("## Don't\n- Use emojis\n## Do\n- Add a link", "-emoji(text) +links(text)"),
        ("## Dos and don'ts\n- Use emojis\n- No links", "+emoji(text) -links(text)"),
        ("## Images\n### Don'ts\n- Make it warm\n\nUse green.", '-warmth(image) +colour_share(image, "green")'),
        ("**Words to avoid:**\n1. synergy", '-has(text, "synergy")'),
        ("❌ Use links\n✅ Use emojis", "-links(text) +emoji(text)"),
        ("| Do | Don't |\n|---|---|\n| Use emojis | Use links |", "+emoji(text) -links(text)"),
        ("Emojis should be avoided. Links? Never.", "-emoji(text) -links(text)"),
        ("Skip the links. Emoji-free captions.", "-links(text) -emoji(text)"),
        ("Never post without a link.", "+links(text)"),
        ('Replace "utilise" with "use".', '-has(text, "utilise")'),
        ('Say "guests" instead of "clients".', '-has(text, "clients")'),
        ('Never use "guys" - use "folks".', '-has(text, "guys")'),
        ('Never say "rather than".', '-has(text, "rather than")'),
        ("Keep captions under 2,200 characters.", "-characters(text) >= 2200"),
        ("Write between 20 and 40 words.", "+words(text) >= 20 -words(text) > 40"),
        ("Two links max. Use one emoji in every post.", "-links(text) > 2 +emoji(text) >= 1"),
        ("Use emojis, but no more than two.", "-emoji(text) > 2"),
        ("At least 30% of the image should be blue.", '+colour_share(image, "blue") >= 0.3'),
        ("No black-and-white photos.", "+saturation(image)"),
        ("Keep captions under 30 words, including hashtags.", "-words(text) >= 30"),
        ("Keep posts under 30 words and use an emoji.", "-words(text) >= 30 +emoji(text)"),
        ("Use emojis without links.", "+emoji(text) -links(text)"),
        ("Avoid emojis because they look childish.", "-emoji(text)"),
        ("Use multiple links. Don't use multiple emojis.", "+links(text) -emoji(text)"),
        ("No more than 2 emojis or links.", "-emoji(text) > 2 -links(text) > 2"),
        ("Keep posts under 100 words so people finish them.", "-words(text) >= 100"),
        ("Avoid links and keep sentences short.", "-links(text) -sentence_length(text)"),
        ("No links, use emoji. Don't use emoji, add a link.", "-links(text) +emoji(text) -emoji(text) +links(text)"),
        ("Never add links, use emoji or use semicolons.", '-emoji(text) -count_chars(text, ";") -links(text)'),
        ("## Don't\n- Use emojis and add links", "-emoji(text) -links(text)"),
        ("Use links, and keep them under 5.", "-links(text) >= 5"),
        ("On Instagram, use at most 2 links.", "-links(text) > 2"),
        ("Posts cannot use emoji, or include links.", "-emoji(text) -links(text)"),
        ("Keep it under 280 characters so it won't be cut.", "-characters(text) >= 280"),
        ("Keep it under 30 words, because people do not read on.", "-words(text) >= 30"),
        ('Our words include "hi" and "bye".', '+has(text, "hi", "bye")'),
        ('Use "hi" and "bye".', '+has(text, "hi", "bye")'),
        ('Never say "try and use it".', '-has(text, "try and use it")'),
        ('Always include "#ad" and "#us".', '+contains(text, "#ad") +contains(text, "#us")'),
        ("Be snappy => words(text) < 20", "+words(text) < 20"),
    ],
)
def test_a_guideline_becomes_checks_that_it_asks_for_or_forbids(guideline, expected):
    assert " ".join("-+"[check.wanted] + check.definition for check in checks_for([guideline], POSTS)) == expected


@pytest.mark.parametrize(
    ("guideline", "reason"),
    [
        ("Avoid exclamation marks, except in giveaways.", "exception"),
        ("Don't use any colour other than green.", "exception"),
        ('Never use the word "fresh" without a date.', "condition"),
        ("Don't be clever and use emoji.", "second half"),
        ("If it is a giveaway, include a link.", "condition"),
        ("Hashtags are optional.", "asks for nothing"),
        ("Posts over 50 words get cut.", "not clear how its number"),
        ('Don\'t start with "We".', "where or how often"),
        ('Start with "Hello".', "where or how often"),
        ("Never end with a hashtag.", "where something comes"),
        ("Keep paragraphs under 50 words.", "not clear what to count"),
        ("Keep hashtags under 20 characters.", "not clear what to count"),
        ("Never include phone numbers.", "not clear what to count"),
        ("No links to competitors.", "not clear what to count"),
        ("Spell out numbers.", "not clear what to count"),
    ],
)
def test_a_rule_that_could_be_misread_gets_no_check(guideline, reason):
    (check,) = checks_for([guideline], POSTS)
    assert not check.definition and reason in check.why_not


def test_a_list_is_checked_where_it_can_be_and_says_what_is_left():
    emoji, rest = checks_for(["Avoid jargon and emojis."], POSTS)
    assert (emoji.definition, emoji.wanted) == ("emoji(text)", False) and "give 'jargon' a rule" in rest.why_not


def test_a_rule_about_images_cannot_be_tested_on_text_alone():
    (check,) = checks_for(["Photos are bright."], POSTS.model_copy(update={"columns": {"text": "text"}}))
    assert (check.definition, check.why_not) == ("", "the data has no images")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "guide.md").write_text(GUIDE)
    return posts(tmp_path / "posts", captions=True)


def test_scoring_says_which_guidelines_the_data_supports_contradicts_or_cannot_test(folder):
    fest.create_bank("b", folder, fest.data_options(positive="ours"))
    for _ in range(2):
        proposed = fest.propose_features("b", guidelines=[GUIDE]).finished()
    assert [one.verdict for one in proposed.guidelines] == ["not scored yet"] * 5 + ["cannot test"]
    verdicts = fest.score_features("b").finished().guidelines
    assert [one.verdict for one in verdicts] == VERDICTS
    assert verdicts[3].why.endswith("rows follows it")
    assert fest.fit_tree("b").finished().validation.value == 1


def test_verdicts_turn_round_with_the_positive_class(folder):
    fest.create_bank("b", folder, fest.data_options(positive="rivals"))
    fest.propose_features("b", guidelines=["No exclamation marks."])
    assert fest.score_features("b").finished().guidelines[0].verdict == "contradicted"


def captions():
    """Ours have one hashtag and one emoji. Most rivals have many hashtags, and none has an emoji."""
    ends = ["#one 🙂", "#a #b #c #d #e"] * 80 + ["#one 🙂", "."] * 20
    frame = pd.DataFrame({"caption": reviews(200).text + " " + ends, "notes": "Seen! " + reviews(200, 1).text})
    return frame.assign(label=["yes", "no"] * 100)


def verdicts_on(*guidelines):
    fest.propose_features("b", guidelines=guidelines)
    return [one.verdict for one in fest.score_features("b").finished().guidelines]


def test_a_count_is_tested_against_its_limit_and_on_the_post_alone():
    make_bank(captions(), "b")
    found = verdicts_on("Always include a hashtag.", "Use emoji sparingly.", 'Never say "seen".')
    assert found == ["supported", "cannot test", "cannot test"]
    assert feature("f3").definition == 'has(caption, "seen")'


def test_the_same_guide_again_undoes_no_edit_and_is_not_refused_for_a_ban(quick_fits):
    make_bank(captions(), "b")
    verdicts_on(*(guide := ["Use an emoji.", "Use a hashtag.", 'Never say "great".']))
    refit()
    edit("reword", feature="emoji( caption )", to="emoji(caption) > 0")
    edit("ban", words=["great"]), edit("ban", column="notes")
    assert verdicts_on(*guide, "No links.")[:2] == ["supported"] * 2
    assert feature("f1").status in ("dropped", "merged") and feature("links(caption)")


def test_a_heading_chooses_its_column_and_a_banned_post_is_not_swapped_for_another():
    make_bank(captions(), "b")
    verdicts_on("## Notes\n- No emoji.")
    assert feature("f1").definition == "emoji(notes)"
    edit("ban", column="caption")
    assert fest.propose_features("b", guidelines=["No links."]).finished().guidelines[1].verdict == "cannot test"


def test_a_revised_guide_takes_the_place_of_the_oldest_rules():
    make_bank(captions(), "b")
    for start in (0, 30):
        rules = [f"Keep it under {limit + 1} words." for limit in range(start, start + 30)]
        kept = [one.guideline for one in fest.propose_features("b", guidelines=rules).finished().guidelines]
    assert len(kept) == 40 and kept[-30:] == rules


def test_a_faulty_check_leaves_no_guideline_behind(folder):
    fest.create_bank("b", folder, fest.data_options(positive="ours"))
    with pytest.raises(fest.InputError, match="Nothing was added"):
        fest.propose_features("b", guidelines=["No emoji.", "Be brief => wrds(text) < 9"])
    assert len(fest.propose_features("b", guidelines=["No links."]).finished().guidelines) == 1


def test_evolve_takes_a_guide_on_the_command_line(folder, monkeypatch, quick_fits):
    # Statements are not the point here, and would load the judge.
    monkeypatch.setattr("fest_engine.loop.racing.Race.places", lambda *_: 0)
    guide = str(folder.parent / "guide.md")
    arguments = ["evolve", str(folder), "--bank", "b", "--positive", "ours", "--guidelines", guide, "--json"]
    printed = json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)
    assert [one["verdict"] for one in printed["guidelines"]] == VERDICTS


def test_one_class_alone_is_offered_a_check_that_claims_no_accuracy(folder):
    with pytest.raises(fest.InputError, match=r"contrast examples are needed.*fest check"):
        fest.create_bank("b", folder / "ours", fest.data_options())
    (folder / "ours" / "0.txt").write_text("Wow! This is synergy!")
    (folder / "ours" / "1.png").write_text("broken")
    arguments = ["--guidelines", str(folder.parent / "guide.md"), "--out", str(out := folder.parent / "out.csv")]
    printed = CliRunner().invoke(app, ["check", str(folder / "ours"), *arguments], catch_exceptions=False).stdout
    assert "claims no accuracy" in " ".join(printed.split()) and "Cannot check: Set headings" in printed
    rows = pd.read_csv(out, index_col="path").fillna("")
    assert rows.breaks["0.png"] == '[No exclamation marks.][Use an emoji.][Never say "synergy".]'
    assert rows.unknown[rows.unknown != ""].to_dict() == {"1.png": f"[Use our teal ({TEAL}).]"}
    assert not fest.list_banks().banks


def test_a_table_is_checked_on_its_post_and_not_on_the_notes_beside_it():
    frame = pd.DataFrame(
        {name: [f"This is {name} number {n} of the week{end}" for n in range(30)] for name, end in ENDS}
    )
    found = fest.check_guidelines(frame, "No exclamation marks.")
    assert found.guidelines[0].break_it == 0 and "Read 'caption', and not 'notes'" in found.summary
    unnamed = fest.check_guidelines(frame.rename(columns={"caption": "intro"}), "No exclamation marks.")
    assert unnamed.guidelines[0].break_it == 30 and "Read 'intro', 'notes' together" in unnamed.summary


def test_the_example_goes_from_a_guide_to_advice(tmp_path):
    lines = (EXAMPLE / "style_guide.md").read_text().splitlines()
    (guide := tmp_path / "measured.md").write_text("\n".join(line for line in lines if "friendly" not in line))
    run = subprocess.run([sys.executable, EXAMPLE / "brand_check.py", guide], capture_output=True, text=True)
    findings, _, advice = run.stdout.partition("Advice")
    assert "contradicted: Use an emoji" in findings and "is off_brand" in findings, run.stderr
    assert "No gradients." in advice and "emoji" not in advice


def test_guidelines_are_refused_where_the_class_that_follows_them_could_only_be_guessed():
    frame = reviews(60).replace({"label": {"good": "ours", "bad": "rival"}})
    make_bank(frame)
    with pytest.raises(fest.InputError, match="as positive"):
        fest.propose_features("bank", guidelines=["No exclamation marks."])
    make_bank(frame, "named", positive="ours")
    assert fest.propose_features("named", guidelines=["No exclamation marks."]).finished().guidelines
