"""What a paper must say when an outside agent was the experimenter."""

from labwright.pipeline.external_agent.outputs import AgentPart
from labwright.pipeline.stages.analysis.outputs import Findings, ResearchDecision


def agent_caveats(agent: AgentPart, findings: Findings | None, decision: ResearchDecision | None) -> list[str]:
    """Return the caveats that the paper must print: contradicted claims, and requirements that were not met."""
    gaps = [f"Not answered: {item.gap}" for item in (decision.coverage if decision else []) if item.gap]
    return [*(contradicted(agent, findings) if findings else []), *gaps]


def contradicted(agent: AgentPart, findings: Findings) -> list[str]:
    """Return a sentence for each hypothesis on which the agent's verdict differs from the registered test's."""
    claims = {name.lower(): supported for name, supported in agent.claims.items()}
    return [
        f"The agent called {name} {'supported' if claims[name.lower()] else 'not supported'}, but by the registered "
        f"test it is {outcome.verdict}. The paper gives the test's verdict."
        for name, outcome in findings.analysis.summary.hypotheses.items()
        if name.lower() in claims and claims[name.lower()] != (outcome.verdict == "supported")
    ]


def how_it_ran(agent: AgentPart) -> str:
    """Return the paper's sentences on how the agent ran the experiments."""
    sentences = [
        f"The experiments were written and run by an outside coding agent, {agent.credit}, which had the network and "
        "saw the seeds and the results as it worked."
    ]
    if agent.reran:
        sentences.append(
            "Labwright froze its code and working files, ran the code again, and prints the numbers of that run."
        )
    if agent.reported:
        sentences.append(
            "Numbers, tables and figures marked † are agent-reported: Labwright could not compute them again."
        )
    sentences.append(
        "Code gave the verdicts. The model typed no result number: it named recorded values, and code printed them."
    )
    return " ".join(sentences)
