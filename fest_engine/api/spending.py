"""What a run with an LLM endpoint is likely to cost."""

from fest_engine.bank import open_bank
from fest_engine.bank.jobs import Job
from fest_engine.judging.choice import configured_judge
from fest_engine.judging.remote import RemoteJudge
from fest_engine.loop.fitting import batch_rows
from fest_engine.loop.presets import PUBLISHED_STATEMENTS, PresetName
from fest_engine.loop.racing import JUDGED_FINALISTS, MOST_STATEMENTS, STAGE_ROWS
from fest_engine.loop.run import Run
from fest_engine.settings import load_settings

USUAL_ROUNDS = 3
PROPOSER_TOKENS = {"default": 30_000, "paper": 150_000}
TABLE_TOKENS = {"default": 4_000, "paper": 25_000}


def estimate_spending(bank: str, preset: PresetName = "default", max_tokens: int | None = None) -> str:
    """A sentence for the user, or nothing when no endpoint is set. It sends no request."""
    settings = load_settings()
    if not settings.llm_model:
        return ""
    with open_bank(bank) as opened:
        job = Job(step="", arguments={"preset": preset}, judge=configured_judge(settings), llm_model=settings.llm_model)
        run = Run(opened, job)
        rows, tokens = run.rows, 0 if settings.proposer == "miner" else PROPOSER_TOKENS[preset]
        if tokens and not opened.schema.judgeable:
            tokens = TABLE_TOKENS[preset]
        if job.judge.kind != "embedded" and opened.schema.judgeable and isinstance(judge := run.judge, RemoteJudge):
            everyone = rows.items(rows.validation, len(rows.validation))
            if run.preset.published:
                everyone += rows.items(rows.train, len(batch_rows(rows, run.preset.batch(1))))
                tokens += judge.estimate_tokens(everyone, 2 * PUBLISHED_STATEMENTS)
            else:
                everyone += rows.items(rows.train, rows.judged_count)
                tokens += judge.estimate_tokens(everyone, JUDGED_FINALISTS)
                tokens += judge.estimate_tokens(rows.items(rows.train, STAGE_ROWS[-3]), MOST_STATEMENTS // 2)
    tokens, cap = USUAL_ROUNDS * tokens, max_tokens or settings.max_tokens
    price = f", from ${min(tokens, cap) * settings.input_price / 1e6:.2f}" if settings.input_price else ""
    return (
        f"With {settings.llm_model}, {USUAL_ROUNDS} rounds take about {round(tokens, -3):,} tokens{price}. "
        f"The run stops at its cap of {cap:,}."
    )
