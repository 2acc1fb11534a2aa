"""The manual's examples run, and its links lead somewhere.

A guide's `sh` and `python` blocks run in order, in one temporary folder. A block is left out if the
line before it is a comment that says why, such as `<!-- not run: needs a hosted model -->`.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from support import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
GUIDES = sorted((ROOT / "docs" / "guides").glob("*.md"))
EXAMPLE = re.compile(r"^(<!-- not run: .+ -->\s*)?^```(sh|python)\n((?s:.*?))^```", re.MULTILINE)
INTERPRETERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("python.md", "K(11) >= 604"),
        ("station.md", "F_7^3 has a Kakeya set"),
        ("harness.md", "\n3*(a + b)**2\n"),
    ],
)
def test_the_python_examples_run(tmp_path, page, expected):
    (tmp_path / "certificates").symlink_to(ROOT / "certificates")
    command = [sys.executable, "-c", "\n".join(blocks(page, "python"))]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert expected in done.stdout


def run_examples(text, folder):
    """Returns how many ran. The commands are on the PATH, and in `scripts/` as in a clone."""
    for name in ("certificates", "examples"):
        shutil.copytree(ROOT / name, folder / name)
    (scripts := folder / "scripts").mkdir()
    for name in ("mathstation", "srharness"):
        (scripts / name).write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m {name} "$@"')
        (scripts / name).chmod(0o755)
    path = os.pathsep.join([str(scripts), os.path.dirname(sys.executable), os.environ["PATH"]])
    options = {"cwd": folder, "env": os.environ | {"PATH": path}, "stdin": subprocess.DEVNULL}
    examples = [example for left_out, *example in EXAMPLE.findall(text) if not left_out]
    for language, code in examples:
        subprocess.run([*INTERPRETERS[language], code], check=True, timeout=300, **options)
    return len(examples)


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_the_examples_of_a_guide_run(tmp_path, guide):
    assert run_examples(guide.read_text(), tmp_path)


def test_a_failing_example_fails_unless_it_is_left_out(tmp_path):
    block = "```sh\nmathstation verify absent.json\ntrue\n```\n"
    assert run_examples(f"<!-- not run: it fails -->\n{block}", tmp_path / "a") == 0
    with pytest.raises(subprocess.CalledProcessError):
        run_examples(block, tmp_path / "b")


@pytest.mark.parametrize("page", ["station.md", "models.md"])
def test_the_example_settings_are_accepted(tmp_path, page):
    (tmp_path / "a.toml").write_text(*blocks(page, "toml"))
    assert run("run", tmp_path / "a.toml", "--print-config").returncode == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([\w./-]+)[#)]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
