"""The improve_text prompt, carried out: python examples/improve_text.py

The headline pairs are model-written from parts, with a planted taste: readers like a number, and being spoken to.
The rewrites are fixed here; an assistant would write them from the advice.
"""

import asyncio
import random

from fest_client import call, connect, fit, show_prompt

VERBS = ["Cut", "Plan", "Track", "Rethink", "Halve", "Share"]
THINGS = ["Heating Bills", "Commute", "Food Waste", "Screen Time", "Rent", "Holiday Costs", "Laundry", "Meetings"]
ENDINGS = ["This Winter", "Before June", "at Home", "in a Week", "for Good", "Without Apps"]
ORIGINAL = "Ways to Cut the Heating Bill"
REWRITES = ["Ways to Trim the Heating Bill", "7 Ways to Cut Your Heating Bill"]


def headline(rng):
    """A headline and its appeal."""
    number, personal = rng.random() < 0.5, rng.random() < 0.5
    words = [f"{rng.randint(3, 12)} Ways to" if number else "Ways to", rng.choice(VERBS), "Your" if personal else "the"]
    return " ".join([*words, rng.choice(THINGS), rng.choice(ENDINGS)]), 1.5 * number + personal + rng.gauss(0, 0.5)


def pair(rng):
    (first, its_appeal), (second, other_appeal) = headline(rng), headline(rng)
    return {"a": first, "b": second, "label": "a" if its_appeal > other_appeal else "b"}


async def main():
    rng = random.Random(0)
    async with connect() as client:
        rows = [pair(rng) for _ in range(500)]
        await call(client, "create_bank", bank="headlines", label="label", pair=["a", "b"], rows=rows)
        fitted = await fit(client, "headlines", ["numbers(text)", 'has(text, "you", "your")'], model="scorecard")
        await show_prompt(client, "improve_text", bank="headlines", text=ORIGINAL)
        print(fitted["summary"])
        for rewrite in REWRITES:
            found = await call(
                client, "explain_sample", bank="headlines", row={"a": rewrite, "b": ORIGINAL}, wanted="a"
            )
            print(f"\n{rewrite}\n  {found['total']} against the original")
            for advice in found["would_change_it"]:
                print("  To win it needs:", advice)
            if found["is_wanted"]:
                print("  It wins, in this model's view.")
                break


if __name__ == "__main__":
    asyncio.run(main())
