"""FEST's server behind a real MCP client, and a small bank that needs no model download."""

import os
import random
import sqlite3
import sys
from contextlib import closing

import pandas as pd
from mcp import StdioServerParameters

import fest_engine as fest
from fest_engine.bank import bank_path

RULE = "width * height"


def boxes(count=200, seed=0):
    """Large when width times height is over 25."""
    rng = random.Random(seed)
    frame = pd.DataFrame(
        [[round(rng.uniform(1, 10), 2) for _ in "wh"] for _ in range(count)], columns=["width", "height"]
    )
    return frame.assign(size=(frame.width * frame.height > 25).map({True: "large", False: "small"}))


def fit(bank, frame, label, **features):
    fest.create_bank(bank, frame, fest.data_options(label=label))
    fest.propose_features(bank, **features)
    fest.score_features(bank)
    return fest.fit_tree(bank, model="tree").finished()


def fit_boxes(bank="boxes"):
    return fit(bank, boxes(), "size", expressions=[RULE])


def over_stdio(*python_options, **options):
    command = [*python_options, "-m", "fest_mcp"]
    return StdioServerParameters(**{"command": sys.executable, "args": command, "env": dict(os.environ), **options})


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.content[0].text
    return result.content[0].text


def query(bank, sql):
    with closing(sqlite3.connect(bank_path(bank), timeout=60, isolation_level=None)) as db:
        return db.execute(sql).fetchall()


def contents(bank):
    with closing(sqlite3.connect(bank_path(bank))) as db:
        return list(db.iterdump())


def stored_answers(bank):
    """The (text, statement) pairs that the bank has answers for."""
    joins = "JOIN samples ON samples.id = sample JOIN features ON features.id = feature"
    return set(query(bank, f"SELECT json_extract(data, '$.text'), definition FROM answers {joins}"))
