"""The soak of bench/, in its smaller sizes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from bench.soak import growth
from tests.support.waiting import PATIENCE_S


def soak(*flags):
    command = [sys.executable, "-m", "bench.soak", "--json", f"--patience={2 * PATIENCE_S}", *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[1], **pipes) as process:
        try:
            output, errors = process.communicate()
        finally:
            process.terminate()  # unlike a kill, this lets it end its agents
    assert output, errors
    report = json.loads(output)
    harm = {what: cases for what, cases in report["harm"].items() if cases}
    assert process.returncode == bool(harm)
    return report, harm


@pytest.mark.timeout(10 * PATIENCE_S)
def test_kills_and_a_full_disk_do_no_harm():
    report, harm = soak("--size=short")
    assert harm == {}
    done = report["done"]
    assert (done["server kills"], done["full disks"], done["of those, listed as lost"]) == (3, 1, 1)
    for work in ("runs", "turns", "results pushed", "screens checked", "refusals for a full disk"):
        assert done[work], work


@pytest.mark.full
@pytest.mark.timeout(10 * PATIENCE_S)
def test_each_count_notices_its_harm():
    _, harm = soak("--size=short", "--sabotage")
    assert {what: len(cases) for what, cases in harm.items()} == {
        "agents lost": 1,
        "results lost": 1,
        "prompts lost": 1,
        "turns run twice": 1,
        "prompts typed twice": 1,
        "screens that differ": 1,
    }


@pytest.mark.full
@pytest.mark.timeout(30 * PATIENCE_S)
def test_more_faults_do_no_harm_and_nothing_grows():
    report, harm = soak("--size=middle", "--seed=2")
    assert harm == {}
    assert report["thirds"].keys() >= growth.SLACK.keys()


@pytest.mark.parametrize("leaking", growth.SLACK)
def test_growth_is_told_from_a_plateau(leaking):
    plateau = [{key: min(n, 8) * slack for key, slack in growth.SLACK.items()} for n in range(24)]
    assert growth.judged(plateau).growing == []
    leak = [each | {leaking: n * growth.SLACK[leaking] // 4} for n, each in enumerate(plateau)]
    assert growth.judged(leak).growing == [leaking]
