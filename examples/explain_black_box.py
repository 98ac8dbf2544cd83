"""The explain_black_box prompt, carried out: python examples/explain_black_box.py

The black box is a random forest, trained on part of the breast cancer data that comes with scikit-learn.
"""

import asyncio
import tempfile
from pathlib import Path

from fest_client import call, connect, show_prompt, show_rules
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split


def write_predictions(path):
    data = load_breast_cancer(as_frame=True)
    seen, unseen, truth, _ = train_test_split(data.data, data.target, train_size=150, random_state=0)
    forest = RandomForestClassifier(random_state=0).fit(seen, truth)
    unseen.assign(verdict=data.target_names[forest.predict(unseen)]).to_csv(path, index=False)
    return list(unseen.columns)


async def main(path):
    inputs = write_predictions(path)
    async with connect(path) as client:
        await show_prompt(client, "explain_black_box", path=path, prediction="verdict")
        # A column that nearly decides the verdict is no leak here: it is the explanation.
        await call(client, "create_bank", bank="forest", path=path, label="verdict", keep=inputs)
        await call(client, "evolve", bank="forest", model="tree")
        print("Fidelity.", (await call(client, "evaluate", bank="forest"))["summary"])
        show_rules(await call(client, "query_rules", bank="forest", question="When does it say malignant?"))
        show_rules(await call(client, "query_rules", bank="forest", errors_first=True))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(str(Path(folder).resolve() / "forest.csv")))
