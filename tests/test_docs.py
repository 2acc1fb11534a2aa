"""The manual's Python examples run, and its links lead somewhere."""

import re
import subprocess
import sys

import pytest

from support import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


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


@pytest.mark.parametrize("page", ["station.md", "models.md"])
def test_the_example_settings_are_accepted(tmp_path, page):
    (tmp_path / "a.toml").write_text(*blocks(page, "toml"))
    assert run("run", tmp_path / "a.toml", "--print-config").returncode == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([\w./-]+)[#)]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
