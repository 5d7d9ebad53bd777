"""The Slurm profile's commands, against stand-ins that note their calls."""

import os
import time
from pathlib import Path

import pytest

from qrl.scheduling import slurm
from qrl.scheduling.workers import error_in


@pytest.fixture
def queue(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("QRL_RUN", "1")

    def answering(script):
        for name, text in (("squeue", script), ("scancel", "")):
            Path(name).write_text(f"#!/bin/sh\necho {name} >> calls\n{text}\n")
            Path(name).chmod(0o755)

    return answering


def test_one_listing_answers_for_all_jobs(queue):
    queue("echo '1|RUNNING|5:00|None|a'; echo '2|COMPLETED|5:00|None|b'; echo '3|NODE_FAIL|5:00|None|c'")
    assert [*map(slurm.status, ["1", "2;cluster", "3"])] == ["running", "success", "failed"]
    assert Path("calls").read_text().split() == ["squeue"]


def test_a_job_that_is_newer_than_the_listing_is_not_taken_for_forgotten(queue):
    queue("echo '1|RUNNING|5:00|None|a'")
    slurm.status("1")
    queue("echo '2|PENDING|5:00|Priority|b'")
    assert [slurm.status("2"), slurm.status("1")] == ["running", "success"]


def test_a_failing_squeue_is_borne_for_a_while_only(queue, monkeypatch):
    queue("echo 'no controller' >&2; exit 1")
    assert slurm.status("1") == "running"
    later = time.time() + 601
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(SystemExit, match="failed for 10 minutes: no controller"):
        slurm.status("1")


def test_a_job_that_timed_out_gets_twice_the_time(queue, monkeypatch):
    queue("echo '1|TIMEOUT|1-02:03:00|TimeLimit|abc'; echo '2|PENDING|9:00|PartitionTimeLimit|def'")
    assert [slurm.status("1"), slurm.status("2")] == ["failed", "failed"]
    assert Path("calls").read_text().split() == ["squeue", "scancel"]
    commands = []
    monkeypatch.setattr(os, "execvp", lambda _, command: commands.append(command))
    for key in ("abc", "other"):
        slurm.submit(f"results/learn_primary/{key}.log", ["job.sh"])
    assert [[word for word in command if "--time" in word] for command in commands] == [["--time=3126"], []]


def test_a_job_in_a_hidden_partition_is_running(queue):
    queue("case \"$*\" in *--all*) echo '1|PENDING|5:00|Priority|a';; esac")
    assert slurm.status("1") == "running"


def test_an_earlier_runs_longer_limit_is_forgotten(queue, monkeypatch):
    queue("echo '1|TIMEOUT|10:00|TimeLimit|abc'; echo '2|TIMEOUT|UNLIMITED|TimeLimit|def'")
    assert [slurm.status("1"), slurm.status("2")] == ["failed", "failed"]
    monkeypatch.setenv("QRL_RUN", "2")
    commands = []
    monkeypatch.setattr(os, "execvp", lambda _, command: commands.extend(command))
    slurm.submit("results/learn_primary/abc.log", ["job.sh"])
    assert commands and not any("--time" in word for word in commands)


def test_a_job_that_can_never_start_fails_with_the_reason_and_one_that_only_waits_does_not(queue):
    queue("echo '1|PENDING|9:00|QOSMaxWallDurationPerJobLimit|abc'; echo '2|PENDING|9:00|QOSMaxJobsPerUserLimit|def'")
    (folder := Path("results/learn_primary")).mkdir(parents=True)
    (folder / "abc.json").touch()
    assert [slurm.status("1"), slurm.status("2")] == ["failed", "running"]
    assert error_in(folder / "abc.log").endswith("for the reason QOSMaxWallDurationPerJobLimit")
