"""The field's terms in plain words. A link can open any lesson, so each defines those it uses."""

import re

import streamlit as st

TERMS = {
    "system": "one of the things compared, such as a reorder policy",
    "replication": "one run of the simulation",
    "threshold": "a limit to test against, such as a 5% chance of running out",
    "feasible": "within the limit, or “cleared”",
    "band": "the narrow range at a limit, in which either verdict counts as right",
    "odds": "a chance divided by its opposite, so 20% is odds of 1 to 4",
    "θ": "the odds ratio, which sets the band's width: the nearer to 1, the narrower",
    "α": "the allowed chance of any wrong answer in a study",
    "β": "the allowed chance of one wrong verdict",
    "ε": "the tolerance, a gap too small to matter",
    "ξ": "the most by which the cheap model is said to be off",
    "H": "how many steps from 0 a walk must get to give a verdict",
    "uniform": "a random number from 0 to 1",
    "BRF": "a method that tests a chance against a limit, by racing it against a coin",
    "MPB": "a shortcut that reuses BRF's runs for limits added later, with no proven guarantee",
    "RF": "an earlier method, which takes averages of runs to follow the bell curve",
    "Intervals": "our default method, which narrows a range that holds the true value",
    "ENDS": "Estimate, Nominate, Detect, Select: a method that finds the best system, by spending "
    "each run on the biggest threat to the leader",
    "posterior": "how plausible each true value is, given the runs so far",
    "floor": "the least that any method can cost on average, as the allowed error nears 0",
    "fidelity": "how detailed, and so how costly, a model is",
    "non-answerable": "said of estimates that no allowed truth fits, such as a circle of wins",
    "KL": "a measure of how far one chance is from another",
    "KN": "Kim and Nelson's method, which drops a system once it falls far enough behind",
    "Paulson": "a more cautious form of KN's rule",
    "Paired comparisons": "our default for the best average, which compares systems run by run",
    "Best feasible": "our default under limits, which tests limits and compares costs together",
    "Equal allocation": "giving every system the same number of runs",
    "GRAD": "a method that steers each system's share of the runs, a small step at a time",
    "MF-GRAD": "GRAD with a choice of cheap and costly models",
    "TS-KKT-IDS": "ENDS without the cheap models",
    "Verified duels": "our default for duels, which asks for a proven win over each rival",
    "SAVAGE": "a method that duels evenly among the pairs that can still change the winner",
    "DKWT": "a method in which the winner of each match stays on",
    "SEEBS": "a method that finds a strong system by knockout, and drops those it clearly beats",
}


def used_in(*passages: str) -> list[str]:
    """The terms that these use, alone or in the plural. Abbreviations must match in case."""
    words = " ".join(passages)
    for command, letter in {"theta": "θ", "alpha": "α", "beta": "β", "xi": "ξ"}.items():
        words = words.replace(f"\\{command}", f" {letter} ")
    return [
        term
        for term in TERMS
        if re.search(rf"\b{term}(s|es)?\b", words, re.IGNORECASE if term.islower() else 0)
    ]


def show(*passages: str) -> None:
    """Define the terms that these passages use."""
    meanings = [f"**{term}**: {TERMS[term]}." for term in used_in(*passages)]
    st.container(key="terms").caption(" ".join(meanings))
