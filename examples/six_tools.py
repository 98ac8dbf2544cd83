"""Drive the six core tools by hand, as an assistant would: python examples/six_tools.py"""

import asyncio

from fest_client import call, connect

STATEMENTS = [
    "The species is telepathic.",
    "This species is telepathic.",
    "It can read minds.",
    "It remains warm. | It generates its own body heat.",
    "It breathes oxygen.",
]


async def main():
    async with connect() as client:
        made = await call(client, "generate_glore", bank="aliens", rule="and", n=300)
        print("Rows:", made["rows"])

        await call(client, "propose_features", bank="aliens", statements=STATEMENTS, expressions=["words(text)"])
        print("Merged:", (await call(client, "dedup_features", bank="aliens"))["merged"])
        for feature in (await call(client, "score_features", bank="aliens"))["features"]:
            print(f"{feature['strength']:+.2f}  {feature['name']}  ({feature['outcome']})")

        fitted = await call(client, "fit_tree", bank="aliens", model="tree")
        print(fitted["summary"])
        for rule in fitted["rules"]:
            print(f"  If {rule['when']}: {rule['then']}")

        text = "The Orla are born telepathic. Their bodies make their own heat and stay warm on the coldest nights."
        explained = await call(client, "explain_sample", bank="aliens", text=text)
        print(f"{text}\n  -> {explained['prediction']}")
        for step in explained["path"]:
            print(f"  {step['name']} {step['answer']}: {step['evidence']}")


if __name__ == "__main__":
    asyncio.run(main())
