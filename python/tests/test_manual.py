"""The examples of the manual, and the notebook."""

import os
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from support import CHECKOUT, COMMAND, python


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_of_a_page_run_from_top_to_bottom(page, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", (CHECKOUT / page).read_text(), re.DOTALL)
    monkeypatch.setenv("PATH", str(Path(COMMAND).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONWARNINGS", "error::UserWarning")
    assert python("\n".join(blocks)).stdout


def test_the_notebook_runs_and_shows_figures():
    notebook = nbformat.read(CHECKOUT / "examples/width.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    pages = [output.get("data", {}).get("text/html", "") for output in outputs]
    assert sum("image/svg+xml" in page for page in pages) == 2
