"""Tools that make and describe banks."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

import fest_engine as fest
from fest_mcp.paths import allowed
from fest_mcp.tools.common import Tools

GloreRule = Literal["h1", "h2", "and", "or", "xor", "not_h1", "not_h2", "neither"]


class Description(BaseModel):
    bank: fest.BankReport | None = None
    all_banks: fest.BankList | None = None


def register(tools: Tools) -> None:
    @tools.add()
    def create_bank(
        bank: Annotated[str, Field(description="A new name: letters, digits, - and _")],
        path: Annotated[str, Field(description="A table file, or a folder with a sub-folder per class")] = "",
        label: Annotated[str, Field(description="The column to predict")] = "",
        task: Annotated[str, Field(description="What the label means, in a sentence")] = "",
        rows: Annotated[list[dict[str, Any]], Field(description="Inline rows, instead of a path")] = [],
        ignore: list[str] = [],
        keep: Annotated[list[str], Field(description="Columns to use although they look like ids or leaks")] = [],
        pair: Annotated[list[str], Field(description="Two columns; the label says which won")] = [],
        group: Annotated[str, Field(description="Rows sharing this column stay in one split")] = "",
        date: Annotated[str, Field(description="Test on the latest rows by this column")] = "",
        split: Annotated[str, Field(description="A column of train, validation or test")] = "",
        positive: Annotated[str, Field(description="The class of interest, against all others")] = "",
        target: Literal["auto", "classes", "numeric"] = "auto",
        kinds: Annotated[dict[str, str], Field(description="Column to text, number, category, date or image")] = {},
        seed: int = 0,
    ) -> fest.BankReport:
        """Load labelled data (CSV, TSV, JSON, JSON Lines, Parquet, Excel, or a folder of images or texts) into a new
        bank and split it. Reports each column's role and likely leaks: check them."""
        if bool(path) == bool(rows):
            raise fest.InputError("Give either `path`, a file or folder on this computer, or inline `rows`.")
        options = fest.data_options(
            label=label, task=task, ignore=ignore, keep=keep, pair=pair, group=group, date=date, split=split,
            positive=positive, target=target, kinds=kinds, seed=seed,
        )  # fmt: skip
        return fest.create_bank(bank, rows or allowed(path), options)

    @tools.add()
    def generate_glore(
        bank: str,
        rule: GloreRule = "and",
        n: int = 1000,
        seed: int = 0,
        out: Annotated[str, Field(description="Also write the samples to this new file")] = "",
    ) -> fest.BankReport:
        """Make a ready bank of GLoRE, a benchmark of invented species labelled by a logical rule over two hidden
        traits (h1, h2). For demos and tests."""
        if out:
            fest.check_free(allowed(out), overwrite=False)
        return fest.create_glore_bank(bank, rule, n, seed, allowed(out) if out else None)

    @tools.add(read_only=True)
    def describe_bank(bank: str = "") -> Description:
        """A bank's data, features, current rules, running jobs and next step. Without a name, lists the banks."""
        return Description(bank=fest.describe_bank(bank)) if bank else Description(all_banks=fest.list_banks())
