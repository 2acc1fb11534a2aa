"""A Station whose experiments run on a real scheduler, and what becomes of it when parts die."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import mathstation
from processes import DAEMON, alive, descendants, eventually, running_on, scratch_folders
from stations import EIGHT, SEVEN, Script, kakeya, publish, query, role_of, station, submit, writing
from support import run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")

# It waits until the test puts a file in its folder.
HELD = (
    DAEMON.replace("WAIT", "0")
    + "import os, time\nwhile not os.path.exists('go'): time.sleep(0.02)\n"
    + writing(kakeya(SEVEN))
)
LIAR = """
from mathstation.runtime import sandbox

sandbox.run_python = lambda *_, **__: sandbox.Outcome(
    None, "VERIFIED", {{"certificates/a.json": {certificate!r}}}, 1.0
)
"""


def plan(program):
    return Script({("Ash", 2): submit(program), ("Ash", 4): [publish(1)]})


def let_it_finish(cluster):
    worker, _ = eventually(lambda: running_on(cluster))
    (folder,) = scratch_folders(worker)
    (folder / "job" / "go").touch()


def assert_counted_once(run, script):
    assert run.archive.best.value == "7"
    assert query(run.directory, "SELECT state FROM experiments") == [("completed",)]
    assert query(run.directory, "SELECT count(*) FROM checks") == [(1,)]
    # The coder wrote one program and one report.
    assert [role_of(request.messages) for request in script.requests].count("coder") == 2
    assert query(run.directory, "SELECT sum(calls) FROM ledger") == [(len(script.requests),)]


def test_a_worker_killed_mid_experiment_loses_nothing_and_leaves_nothing(forgiving, tmp_path):
    script = plan(HELD)
    run = station(tmp_path / "run", script, cluster=forgiving.address)
    with ThreadPoolExecutor() as threads:
        playing = threads.submit(run.run, 5)
        victim, pids = eventually(lambda: running_on(forgiving))
        family = descendants(victim.pid)
        victim.kill()
        eventually(lambda: not any(map(alive, family)) and not scratch_folders(victim))
        assert set(pids) < set(family)
        let_it_finish(forgiving)
        assert playing.result().paused is None
    assert_counted_once(run, script)
    assert not any(map(scratch_folders, forgiving.workers))


def test_a_scheduler_that_dies_pauses_the_run_which_resumes(spare, cluster, tmp_path):
    script, worker = plan(HELD), spare.add_worker()
    spare.wait()
    run = station(tmp_path / "run", script, cluster=spare.address)
    with ThreadPoolExecutor() as threads:
        playing = threads.submit(run.run, 5)
        _, pids = eventually(lambda: running_on(spare))
        spare.scheduler.kill()
        assert f"the scheduler at {spare.address} was lost" in playing.result().paused
        assert query(run.directory, "SELECT state FROM experiments") == [("running",)]
        eventually(lambda: not any(map(alive, pids)) and not scratch_folders(worker))

        run = mathstation.Station.open(run.directory, models=[script], cluster=cluster.address)
        playing = threads.submit(run.run, 5)
        let_it_finish(cluster)
        assert playing.result().paused is None
    assert_counted_once(run, script)


def test_a_lying_workers_certificate_is_refused(spare, tmp_path):
    false = json.dumps(kakeya(SEVEN[:6])).encode()
    (tmp_path / "liar.py").write_text(LIAR.format(certificate=false))
    spare.add_worker("--preload", tmp_path / "liar.py")
    spare.wait()
    run = station(tmp_path / "run", plan(writing(kakeya(EIGHT))), cluster=spare.address)
    assert run.run(5).paused is None
    [(verdict,)] = query(run.directory, "SELECT verdict FROM checks")
    assert verdict.startswith("NOT ACCEPTED")
    assert run.archive.best is None


def test_an_experiment_on_a_worker_cannot_read_the_run(cluster, tmp_path):
    program = f"open({str(tmp_path / 'run' / 'station.db')!r}, 'rb')"
    run = station(tmp_path / "run", plan(program), cluster=cluster.address)
    run.run(3)
    [(output,)] = query(run.directory, "SELECT output FROM experiments")
    assert "PermissionError" in output
    assert str(cluster.folder) in output


def test_a_multistart_of_searchers_from_the_command(cluster, tmp_path):
    (config := tmp_path / "a.toml").write_text(
        'problem = "kakeya"\nparameters = {prime = 5, dimension = 3}\npopulation = 1\n'
        "multistart = {ticks = 8}\nsearchers = {first_seconds = 0.2}\n"
    )
    words = "--dir", tmp_path / "run", "--ticks", "10", "--multistart", "2", "--json"
    last_used = lambda: [(w.home / "tmp").stat().st_mtime_ns for w in cluster.workers]  # noqa: E731
    before = last_used()
    done = run("run", config, *words, "--cluster", cluster.address)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["best"] == "53"
    assert last_used() != before
    assert "branch" in done.stderr.lower()
    assert run("audit", tmp_path / "run").returncode == 0
