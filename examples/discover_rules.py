"""The discover_rules prompt, carried out: python examples/discover_rules.py [FILE LABEL]

Without a file it uses the wine recognition data that comes with scikit-learn.
"""

import asyncio
import sys
import tempfile
from pathlib import Path

from fest_client import call, connect, show_prompt, show_rules
from sklearn.datasets import load_wine


async def main(path, label):
    async with connect(path) as client:
        await show_prompt(client, "discover_rules", path=path, label=label)
        made = await call(client, "create_bank", bank="mine", path=path, label=label)
        print("Rows:", made["rows"], *made["notes"], sep="\n  ")
        show_rules(await call(client, "evolve", bank="mine"))
        print((await call(client, "evaluate", bank="mine"))["summary"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        file, label = sys.argv[1:] or (Path(folder) / "wine.csv", "target")
        if not sys.argv[1:]:
            load_wine(as_frame=True).frame.to_csv(file, index=False)
        asyncio.run(main(str(Path(file).resolve()), label))
