"""Jobs that a reloaded tab finds again. They are among its drafts, which no other browser gets."""

from rsfeas.ui import session
from rsfeas.ui.jobs import TabHolder


def holder(name: str) -> TabHolder:
    """This tab's holder of that name."""
    claim()
    return session.drafts().setdefault(f"job:{name}", TabHolder(session.tab().id))


def claim() -> None:
    """Keep alive the jobs that this tab started before it was reloaded."""
    for value in session.drafts().values():
        if isinstance(value, TabHolder):
            value.tab = session.tab().id
