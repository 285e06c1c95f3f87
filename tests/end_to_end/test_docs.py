"""The manual's examples and the notebook run as they are written."""

import re
import shlex
import shutil
from pathlib import Path

import nbclient
import nbformat
import pytest

from support import ROOT, SAMPLES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if EXAMPLE.search(text(page))], ids=lambda page: page.name)
def test_examples_run(page, cli):
    shutil.copytree(SAMPLES, "samples")
    names = {}
    for language, code in EXAMPLE.findall(text(page)):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            for line in code.splitlines():
                cli(*shlex.split(line, comments=True)[1:])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
        path = Path(page.parent, target or page.name)
        assert path.exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in text(path).lower().replace("-", " ")


def test_the_notebook_runs_and_is_stored_with_its_pictures():
    notebook = nbformat.read(ROOT / "notebooks/demo.ipynb", as_version=4)

    def pictures():
        return sum(
            "image/png" in output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
        )

    stored = pictures()
    nbclient.execute(notebook, cwd=ROOT / "notebooks")
    assert pictures() == stored >= 10
