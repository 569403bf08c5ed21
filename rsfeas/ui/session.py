"""The study that this browser tab has open."""

import threading
import time
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any
from weakref import WeakKeyDictionary

import streamlit as st

from rsfeas.core.errors import InputError, RsfeasError
from rsfeas.models.base import Simulator
from rsfeas.models.inventory import InventoryModel
from rsfeas.models.loading import range_sample, selection_problem
from rsfeas.models.python import Model
from rsfeas.models.range_model import RangeModel
from rsfeas.models.selection_model import SelectionModel
from rsfeas.searching import keeping
from rsfeas.searching.finalists import FINALISTS, Finalists
from rsfeas.study import Study
from rsfeas.study.library import LOCAL_USER, Entry, InUse, Library, told_apart
from rsfeas.study.resuming import ModelChanged
from rsfeas.study.revision import fresh_seed
from rsfeas.study.selection_study import SelectionStudy, first_study
from rsfeas.ui import launch, owner, samples, tabs, visitors
from rsfeas.ui.drafts import DraftStore
from rsfeas.ui.open_studies import TIDY_SECONDS, Opened, OpenStudies, Tab
from rsfeas.ui.workspace import Workspace

URL_KEY = "study"
_OPENED, _TAB, _DRAFTS = "opened_study", "browser_tab", "drafts"


def _keep_tidy() -> None:
    while True:
        time.sleep(TIDY_SECONDS)
        open_studies.tidy()
        _drafts.tidy()


open_studies, _drafts = OpenStudies(tabs.is_connected), DraftStore(tabs.is_connected)
threading.Thread(target=_keep_tidy, daemon=True, name="tidy studies").start()
_selections = WeakKeyDictionary[Workspace, SelectionStudy | None]()


def launch_model() -> Simulator:
    """The model named on the command line, if it is for this visitor, or else the sample."""
    return samples.first_model(_launched())


def _launched() -> str | None:
    """A model may hold sales and costs, so a private server keeps it for its owner."""
    return launch.options.model if tab().is_owner or launch.is_shared() else None


def new_study(model: Simulator, **settings: Any) -> Study:
    """A study of the model's own question, run as the command line asked. Keywords override."""
    seed = launch.options.seed
    return first_study(model, **_execution() | ({} if seed is None else {"seed": seed}) | settings)


def workspace() -> Workspace:
    return opened().workspace


def selection_of(workspace: Workspace) -> SelectionStudy | None:
    """What answers a study of fidelities or duels. Like its job, it outlives a refresh."""
    if workspace not in _selections:
        _selections[workspace] = _as_selection(workspace.study)
    return _selections[workspace]


def _as_selection(study: Study) -> SelectionStudy | None:
    return SelectionStudy(study) if selection_problem(study.model.describe()) else None


def opened() -> Opened:
    """This tab's study: the one it had, else the URL's, the browser's latest or a new one."""
    current: Opened | None = st.session_state.get(_OPENED)
    asked = None
    if current is None:
        current = _show(_first_study(asked := st.query_params.get(URL_KEY)))
    elif current.tab != tab().id:  # It was put away, or taken over, while this tab was offline.
        is_kept = open_studies.library_with(tab(), current.address) or current.saver.on_disk
        current = _show(_first_study(current.address) if is_kept or current.sample else _fresh())
    st.session_state[_DRAFTS] = _drafts.of(tab(), current.address, asked).values
    return current


def follow_address() -> Opened:
    """Open the study that Back or Forward has put in the URL, or else put the open one there."""
    current, asked = opened(), st.query_params.get(URL_KEY)
    # A click may carry an address that has just been replaced, so a difference is not enough.
    if tabs.went_back_or_forward() and asked not in (None, current.address):
        _show(_first_study(asked))
        current = opened()
    _put_in_url(current.address)
    return current


def _put_in_url(address: str) -> None:
    """As an unseen widget's parameter, since no other kind survives a change of page.

    Putting it back afterwards would add a step to the history, on which Back did nothing.
    """
    if URL_KEY not in st.session_state:  # A widget leaves the URL alone when it is first drawn.
        st.query_params[URL_KEY] = address
    st.session_state[URL_KEY] = address
    st.html(f"<style>.st-key-{URL_KEY} {{display: none}}</style>")
    st.text_input("Address", key=URL_KEY, bind="query-params", disabled=True)


def drafts() -> dict[str, Any]:
    """What this tab has uploaded and typed. It follows the tab from study to study."""
    if _DRAFTS not in st.session_state:
        opened()
    values: dict[str, Any] = st.session_state[_DRAFTS]
    return values


def tab() -> Tab:
    if _TAB not in st.session_state:
        # A browser that refuses cookies is a new visitor each time.
        cookies = st.context.cookies
        visitor = visitors.digest(visitors.token_among(cookies) or visitors.new_token())
        found = Tab(tabs.this_tab(), Library.of(visitor), visitor[:16])
        if owner.is_among(cookies):
            found = replace(found, library=Library.of(LOCAL_USER), own=found.library)
        st.session_state[_TAB] = found
    return st.session_state[_TAB]


def open_study(study: Study) -> None:
    """Make this the tab's study, under a new id. The one it had open stays in the list."""
    # A copy may run while its original does, and stopping one must not stop the other.
    study.use_workers(**_execution())
    sample = _untouched_sample(study)
    _show(open_studies.add(tab(), study, save_now=sample is None)).sample = sample


def open_new() -> None:
    open_study(new_study(launch_model()))


def open_saved(id: str) -> None:
    """Open a study of this visitor's list. On an error, the open one stays."""
    _show(_resume(id, or_copy=True))


def open_copy(id: str) -> None:
    """Open the copy that a link has handed to this visitor."""
    _show(_first_study(id))


def open_file(file: IO[bytes]) -> None:
    """Add an uploaded study to the list, and open it. On an error, the open one stays."""
    study = Study.load(file, **_execution())
    selection = _as_selection(study)  # A damaged question is refused before the study is listed.
    added = _show(open_studies.add(tab(), study, save_now=True))
    _selections[added.workspace] = selection
    added.saver.flush()
    _check_once(added.workspace)


def entries() -> list[Entry]:
    """This visitor's saved studies, each under a name that no other has."""
    return told_apart(entry for library in tab().libraries for entry in library.entries())


def name_apart(study: Opened) -> None:
    """Once it is saved, a study that shares its name takes the one that the list gives it."""
    if study.is_named or not study.saver.on_disk:
        return
    study.is_named, workspace = True, study.workspace
    saved = [entry for library in tab().libraries for entry in library.entries()]
    if sum(entry.name == workspace.name for entry in saved) > 1:
        listed = {entry.id: entry.name for entry in told_apart(saved)}
        workspace.note("name", listed.get(study.saver.id, workspace.name))


def successor(study: Study) -> Simulator | None:
    """The model with which a study that is open for reading might go on, or start again.

    The only code that a saved study can run is the model named on the command line, or the
    sample that the Model page offers.
    """
    saved, model = study.model, launch_model()
    described = saved.describe()
    if described["kind"] == "inventory":
        return InventoryModel.restore(described)
    is_related = saved.title == model.title or saved.names == model.names
    if isinstance(model, Model) and is_related:
        return model
    return range_sample() if saved.title == range_sample().title else None


def start_again(model: Simulator) -> None:
    """Ask the open study's question of this model, as a new study. The old one stays listed."""
    earlier = workspace()
    if isinstance(model, SelectionModel) or selection_of(earlier):  # The question is in the file.
        settings = earlier.study.settings
        study = new_study(model, seed=fresh_seed(settings), confidence=settings.confidence)
    else:
        study = earlier.study.restarted(model=model)
    if isinstance(model, RangeModel) and (found := Finalists.of(earlier.study)):
        study.notes = keeping.notes_to_search_again(found, study.notes)
    study.notes["name"] = f"{earlier.name} (started again)"
    open_study(study)


def delete(id: str) -> None:
    was_open = opened().saver.id == id
    open_studies.delete(tab(), id)
    if was_open:
        _show(_fresh())


def _show(study: Opened) -> Opened:
    st.session_state[_OPENED] = study
    return study


def _fresh(notice: str = "", sample: str = samples.FIRST) -> Opened:
    fresh = open_studies.add(tab(), new_study(samples.model(sample, _launched())))
    fresh.sample, fresh.workspace.notice = sample, notice
    return fresh


def _first_study(id: str | None) -> Opened:
    try:
        if id is None:
            return _latest() or _fresh()
        if id in samples.names():
            return _fresh(sample=id)
        if not open_studies.library_with(tab(), id):
            ask = "" if tab().is_owner else " To see someone else's, ask them for an invitation."
            return _fresh(
                f"None of your saved studies is at this address, so this is a new one.{ask}"
            )
        found = _resume(id, or_copy=True)
    except RsfeasError as error:
        return _fresh(f"Your study was not opened. {error} Its file is kept. This is a new study.")
    model = found.workspace.study.model
    is_same = model.read_only or isinstance(model, RangeModel)  # Finalists are its own systems.
    is_same = is_same or model.describe() == launch_model().describe()
    if not is_same and _is_launched(model.title):
        found.workspace.notice = found.workspace.notice or (
            "This study keeps the model it was made with, which differs from the one on the "
            "command line. Start a new study to use that one."
        )
    return found


def _latest() -> Opened | None:
    """The browser's latest study, if it fits the command line and nobody has it open."""
    for library in tab().libraries:
        if id := library.latest(tab().browser):
            break
    else:
        return None
    entry = library.entry(id)
    if entry.header and launch.options.seed not in (None, entry.header.settings.seed):
        return None
    if entry.header and _launched() and not entry.header.describes(launch_model()):
        if not _is_launched(entry.header.title):
            return None
        if not entry.header.needs_model:
            return _fresh(
                f"The model has changed since your study “{entry.name}” was saved, so this is a "
                "new study. That one is kept in your list."
            )
    elif entry.header and entry.header.needs_model:
        title = entry.header.title
        if not _is_launched(title) and title != range_sample().title:
            return None
    with suppress(InUse):
        return _resume(id, or_copy=False)
    return None


def _is_launched(title: str) -> bool:
    return bool(_launched()) and title == launch_model().title


def _resume(id: str, *, or_copy: bool) -> Opened:
    found = open_studies.resume(tab(), id, or_copy=or_copy, **_execution())
    if found.original == id:
        found.workspace.study.use_workers(**_execution())
    _check_once(found.workspace)
    return found


def _check_once(workspace: Workspace) -> None:
    """A study of a Python model opens for reading at once, and goes on when the check agrees."""
    if not workspace.study.read_only or workspace.job is not None:
        return
    study, model = workspace.study, successor(workspace.study)
    if found := Finalists.of(study):
        study.model.noun = FINALISTS  # Or its promise would seem to cover every system.
        if isinstance(model, RangeModel):
            with suppress(InputError):  # The check then says that its systems are not the same.
                model = found.model(model)
    elif isinstance(model, RangeModel) and not study.made.any():
        # It has no runs to check, and its search promises nothing, so a mended model may go on.
        workspace.replace_study(study.restarted(model=model, seed=study.settings.seed))
        return
    if isinstance(model, Model):
        with suppress(ModelChanged):  # The study keeps the reason.
            if selection := selection_of(workspace):
                selection.require_same_question(model)
            workspace.check_model(model)
            return
    workspace.is_checked = True


def _execution() -> dict[str, Any]:
    return launch.options.execution


def _untouched_sample(study: Study) -> str | None:
    if study.passes or study.replications or study.notes or not study.model.runnable:
        return None
    name = samples.name_of(study.model, _launched())
    if name is None:
        return None
    ours, usual = study.settings, new_study(samples.model(name, _launched())).settings
    return name if (ours, ours.currencies) == (usual, usual.currencies) else None
