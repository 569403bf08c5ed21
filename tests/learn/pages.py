"""A page of the dashboard without a browser."""

from streamlit.testing.v1 import AppTest

from rsfeas.core.paths import DASHBOARD

PATIENCE = 180  # seconds; the first lesson may have to compile the simulator


def _script(path):
    import runpy

    runpy.run_path(path)


def opened(page, **address):
    app = AppTest.from_function(
        _script, args=(f"{DASHBOARD}/pages/{page}.py",), default_timeout=PATIENCE
    )
    app.query_params.update(address)
    return app.run()


def labelled(widgets, label):
    return next(one for one in widgets if one.label.replace("\\", "") == label)


def said(app):
    """Its words and its tables' cells."""
    assert not app.exception and not app.error
    lines = [one.value for one in (*app.subheader, *app.markdown, *app.caption)]
    cells = [cell for table in app.table for cell in table.value.to_numpy().ravel()]
    return " | ".join([*lines, *cells]).replace("\\", "").replace("\N{WORD JOINER}", "")
