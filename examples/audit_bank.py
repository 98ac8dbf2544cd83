"""The audit_bank prompt, carried out: python examples/audit_bank.py

The reviews are model-written from parts. Most of the fake ones name the city, which says how they were collected
and nothing about lying. The audit finds that shortcut, bans it, and undoes the ban.
"""

import asyncio
import random

from fest_client import call, connect, fit, show_prompt, show_rules

GUSHING = ["It was pure luxury.", "An amazing stay.", "My husband loved it."]
CONCRETE = ["The bathroom was small.", "We were on the ninth floor.", "The station is two blocks away."]
NEUTRAL = ["We came in {} for a wedding.", "I stayed three nights in {}.", "I was there for work in {}."]
MONTHS = ["January", "March", "April", "June", "July", "September", "October", "December"]


def review(rng, number):
    fake = rng.random() < 0.5
    parts = [rng.choice(NEUTRAL).format(rng.choice(MONTHS)), f"Booking {number}."]
    parts += [rng.choice(GUSHING if rng.random() < (0.8 if fake else 0.2) else CONCRETE) for _ in range(2)]
    city = "Chicago" if rng.random() < (0.85 if fake else 0.1) else rng.choice(["town", "the centre", "the north"])
    parts.append(f"The hotel is in {city}.")
    return {"text": " ".join(rng.sample(parts, len(parts))), "label": "fake" if fake else "real"}


async def main():
    rng = random.Random(0)
    async with connect() as client:
        await call(client, "create_bank", bank="reviews", label="label", rows=[review(rng, n) for n in range(600)])
        lists = ['"chicago"', '"luxury", "amazing", "loved"', '"bathroom", "floor", "blocks"']
        await fit(client, "reviews", [f"count(text, {words})" for words in lists], model="tree")
        await show_prompt(client, "audit_bank", bank="reviews")

        model = (await call(client, "describe_bank", bank="reviews"))["bank"]["model"]
        for feature in model["features"]:
            print(f"{feature['importance']:.0%} of the model rests on {feature['name']}")
        weakest = await call(client, "query_rules", bank="reviews", question="Where is it most often wrong?")
        show_rules(weakest)
        explained = await call(
            client, "explain_sample", bank="reviews", sample_id=weakest["rules"][0]["examples"][0]["id"]
        )
        print(f"A {explained['label']} review is called {explained['prediction']} by {explained['rule']}\n")

        banned = await call(client, "edit_bank", bank="reviews", action="ban", words=["Chicago"], reason="a shortcut")
        print(banned["summary"])
        show_rules(banned["model"])
        print((await call(client, "edit_bank", bank="reviews", action="undo"))["summary"])
        print("\nThe history, as a resource:")
        print((await client.read_resource("fest://banks/reviews/history")).contents[0].text[:600], "…")


if __name__ == "__main__":
    asyncio.run(main())
