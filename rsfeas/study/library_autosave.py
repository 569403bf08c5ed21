"""Autosave to the folder of saved studies, which also notices changes made between passes."""

import threading

from rsfeas.study.autosave import Autosave
from rsfeas.study.library import Claim, Library, new_id
from rsfeas.study.results import Pass
from rsfeas.study.study import Study
from rsfeas.study.view import StudyView

LOOK_SECONDS = 0.4


class LibraryAutosave(Autosave):
    """With a claim, the study is the one in that file. Otherwise it gets a file of its own."""

    def __init__(
        self, study: Study, library: Library, claim: Claim | None = None, *, save_now: bool = False
    ) -> None:
        self.library, self.id = library, claim.id if claim else new_id()
        self.path, self.on_disk = library.path(self.id), claim is not None
        self.browser: str | None = None
        """Whose latest study this becomes whenever it is saved."""
        self._claim = claim
        super().__init__(study, save_now=save_now)
        study.saver = self
        threading.Thread(target=self._watch, daemon=True, name="autosave").start()

    def keep(self) -> None:
        """Save it now, even if it is unchanged."""
        with self._writing:
            if not self.on_disk:
                self._saved_data = None
            self.flush()

    def close(self, *, delete: bool = False) -> None:
        with self._writing:
            if delete and self._claim:
                self._claim.delete()
            super().close()
            if self._claim:
                self._claim.close()

    def _save(self, study: StudyView, ended: Pass | None) -> None:
        self._claim = self._claim or self.library.claim(self.id)
        self._claim.save(study, ended)
        self.on_disk = True
        self._mark_latest()

    def _save_notes(self, study: StudyView) -> bool:
        if not (self.on_disk and self._claim and self.id in self.library):
            return False
        self._claim.save_notes(study)
        self._mark_latest()
        return True

    def _mark_latest(self) -> None:
        if self.browser:
            self.library.set_latest(self.browser, self.id)

    def _watch(self) -> None:
        while not self._closed.wait(LOOK_SECONDS):
            self.flush(notes_only=not self.due and bool(self._runs or self.failure))
