"""The published algorithm for tables, LFG: agents search a tree of feature sets, which the history holds."""

from functools import cache, partial

from fest_engine.bank import Bank
from fest_engine.errors import CapReachedError, InputError
from fest_engine.features.feature import Proposal
from fest_engine.judging.asking import StoppedError
from fest_engine.loop.fitting import fit, save_version
from fest_engine.loop.obeying import required_kind
from fest_engine.loop.proposing import add_proposals, uses_llm
from fest_engine.loop.run import Run
from fest_engine.proposing.tables.agents import STRATEGIES, EmbeddedAgent, Situation
from fest_engine.proposing.tables.columns import column_features
from fest_engine.proposing.tables.downstream import Feedback, feedback
from fest_engine.proposing.tables.table import Table
from fest_engine.proposing.tables.tree_search import Node, Step, lineage, next_parents, winner

FEEDBACK_ROWS = 1000


def search_tree(bank: Bank, job: int | None = None) -> list[Node]:
    """The nodes of that job's search, or else of the latest one."""
    events = [event.detail for event in bank.history.events(action="searched")]
    nodes: list[Node] = []
    for detail in (detail for detail in events if detail["job"] == (job or events[-1]["job"])):
        step = Step(**detail["step"])
        inherited = nodes[detail["parent"]].features if nodes else []
        nodes.append(Node(**detail, features=step.applied_to(inherited)))
    return nodes


def search_with_agents(run: Run) -> str:
    """Leave the bank with the winning features and a tree fitted on them, and say how the search ended."""
    required_kind(run.bank, "tree")
    nodes, model = search_tree(run.bank, run.job.number), run.bank.options().downstream
    frame, target = run.bank.samples.drawn("train", FEEDBACK_ROWS)
    table = Table(run.rows.open_schema, frame, target)

    @cache
    def scored(features: tuple[str, ...]) -> Feedback:
        return feedback(table, list(features), model, run.seed)

    def record(steps: list[Step], parents: list[Node] | list[None]) -> None:
        new = []
        for number, (step, parent) in enumerate(zip(steps, parents, strict=True), len(nodes)):
            features = step.applied_to(parent.features if parent else [])
            score = scored(tuple(features)).score
            gain, above = (round(score - parent.score, 4), parent.number) if parent else (0, None)
            new.append(Node(number=number, parent=above, step=step, features=features, score=score, improvement=gain))
        # A round is saved whole or not at all, so a job that resumes finds its place by counting nodes.
        with run.bank.db.writing():
            for node in new:
                detail = node.model_dump(exclude={"features"})
                run.bank.history.record(node.step.agent, "searched", job=run.job.number, **detail)
        nodes.extend(new)

    if not nodes:
        record(
            [Step(agent="fest", reason=f"The start. Scores are the {model} model's.", added=_start(run, table))], [None]
        )
    ending = "the tree search was finished"
    try:
        while parents := next_parents(nodes):
            run.report(f"The agents' round {nodes[-1].round + 1}")
            situations = [Situation(table, nodes, node, scored(tuple(node.features)).errors) for node in parents]
            record(_steps(run, situations), parents)
    except CapReachedError:
        ending = "the token cap was reached"
    except StoppedError:
        if run.cancelled:
            raise
        ending = "the time budget was used up"
    best = winner(nodes)
    _adopt(run, nodes, best)
    save_version(run.bank, fit(run, "tree"), "fest")
    return (
        f"{ending}, and node {best.number} won. On the training rows that chose it, the {model} model scores "
        f"{best.score:.3f} in cross-validation, against {nodes[0].score:.3f} at the start"
    )


def _start(run: Run, table: Table) -> list[str]:
    columns = [table.parse(found.definition).source for found in column_features(table.schema, table.view, table.truth)]
    known = run.bank.features.having()
    seeds = [f.definition for f in known if f.status in ("candidate", "active") and f.kind != "judged"]
    banned = {feature.definition for feature in known if feature.status == "banned"}
    if not (features := [feature for feature in dict.fromkeys(columns + seeds) if feature not in banned]):
        raise InputError("The agents have no column to start from. Add rows, or seed the run with an expression.")
    return features


def _steps(run: Run, situations: list[Situation]) -> list[Step]:
    if run.should_stop():
        raise StoppedError
    if not uses_llm(run):
        return [EmbeddedAgent(strategy).step(it) for strategy, it in zip(STRATEGIES, situations, strict=True)]
    from fest_engine.proposing.tables.llm_agents import LlmAgent

    endpoint = run.endpoint()
    turns = [
        partial(LlmAgent(endpoint, strategy).step, it) for strategy, it in zip(STRATEGIES, situations, strict=True)
    ]
    steps = endpoint.map(lambda turn: turn(), turns, run.should_stop)
    if not all(steps):
        raise StoppedError
    return list(filter(None, steps))


def _adopt(run: Run, nodes: list[Node], best: Node) -> None:
    """The winner's features become the active ones, each with the agent and the reason that brought it in."""
    origins = {source: node.step for node in lineage(nodes, best) for source in node.step.added}
    bank, chosen = run.bank, set()
    with bank.db.writing():
        for source in best.features:
            proposal = Proposal(definition=source, judged=False, reason=origins[source].reason)
            new, known = add_proposals(bank, lambda: run.rows.train.rows[0], [proposal], origins[source].agent)
            chosen |= {feature.id for feature in new + known}
        for feature in bank.features.having("candidate", "active", "dropped"):
            if feature.id in chosen and feature.status != "active":
                bank.features.move(feature, "active", "fest", f"it is in node {best.number}, which won the search")
            elif feature.id not in chosen and feature.status != "dropped" and not feature.pinned:
                bank.features.move(feature, "dropped", "fest", f"it is not in node {best.number}, which won the search")
