"""From a style guide and past posts to advice on a draft. Run: python examples/brand_check/brand_check.py [GUIDE]"""

import os
import random
import sys
import tempfile
from pathlib import Path

from make_posts import make_posts, picture

import fest_engine as fest

DRAFT = "Hurry! Our fern sale ends tonight!"


def brand_check(folder: Path, guide: str) -> None:
    make_posts(folder / "posts")
    fest.create_bank("fernly", folder / "posts", fest.data_options(positive="on_brand"))
    fest.propose_features("fernly", guidelines=[guide])

    print("What past posts say of the guide")
    verdicts = fest.score_features("fernly").finished().guidelines
    for one in verdicts:
        print(f"  {one.verdict}: {one.guideline} ({one.why})")

    model = fest.fit_tree("fernly", model="scorecard").finished()
    print(f"\n{model.summary}\n{model.how_to_add_up}")
    for rule in model.rules:
        print(f"  {rule.when}: {rule.then}")

    draft = {"text": DRAFT, "image": str(folder / "draft.png")}
    picture(random.Random(1), green=False, spacious=True, flat=False).save(draft["image"])
    explained = fest.explain_sample("fernly", row=draft)
    print(f'\nThe draft "{DRAFT}", with a plant on a gradient, is {explained.prediction}.')
    print(f"It would be {explained.then_it_would_be} with: {'; '.join(explained.would_change_it)}")

    print("Advice, from the guidelines that the data supports and the draft breaks")
    supported = {one.guideline for one in verdicts if one.verdict == "supported"}
    for one in fest.check_guidelines([draft], [guide]).guidelines:
        if one.break_it and one.guideline in supported:
            print(f"  {one.guideline}")


if __name__ == "__main__":
    guide_file = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("style_guide.md")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        os.environ["FEST_HOME"] = str(Path(scratch, "banks"))
        brand_check(Path(scratch), guide_file.read_text("utf-8"))
