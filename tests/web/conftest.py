import os
import shutil

import pytest

from dashboards import lively, served, steered_fit


@pytest.fixture(scope="session")
def run_directory(tmp_path_factory):
    """No test may change it."""
    directory = tmp_path_factory.mktemp("lively")
    lively(directory).close()
    return directory


@pytest.fixture
def own_run(run_directory, tmp_path):
    return shutil.copytree(run_directory, tmp_path / "run")


@pytest.fixture(scope="session")
def fit_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("fit")
    steered_fit(directory)
    return directory


@pytest.fixture(scope="module")
def url(run_directory):
    with served(run_directory) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session, since Playwright keeps an event loop running in this thread."""
    from playwright.sync_api import sync_playwright

    required = os.environ.get("MATHSTATION_TEST_BROWSER")
    program = shutil.which(required or "chromium")
    if program is None and not required:
        pytest.skip("Chromium is not installed")
    assert program, f"{required} is not installed"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """Fails its test on a script's error or a breach of the policy. Keeps its `requests`."""
    context, faults = browser.new_context(), []
    page = context.new_page()
    page.requests = []
    page.on("request", lambda request: page.requests.append(request.url))
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    yield page
    context.close()
    assert faults == []
