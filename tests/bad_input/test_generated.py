"""What schemathesis makes of our OpenAPI description gets no 500, and is answered as described."""

import os
import random
import re
from functools import cache

import pytest

from tests.support.examples import ACCESS, example, shape
from tests.support.pen import Pen, in_a_path, is_stream

pytestmark = [pytest.mark.full, pytest.mark.timeout(1800)]

SEED = int(os.environ.get("TEST_SEED", "1"))
CASES = int(os.environ.get("TEST_CASES", "10"))  # for each route, valid and invalid alike
AREAS = sorted({m[1] for r in ACCESS["workbench"] if (m := re.match(r"\w+ (/api/\w+|/v1)", r))})
# Each of these must be right for a request to get anywhere.
ANCHORS = {"cwd", "projectDir", "agentId", "engine", "id", "to", "revision", "members", "agents"}


@pytest.fixture(autouse=True)
def _hypothesis_tables(pytestconfig, monkeypatch):
    monkeypatch.setenv("HYPOTHESIS_STORAGE_DIRECTORY", str(pytestconfig.cache.mkdir("hypothesis")))


@cache
def operations_of(pen):
    import schemathesis  # only now, since every worker of `make test` imports this file

    description = schemathesis.openapi.from_dict(pen.api.get("/openapi.json").json())
    description.validate()
    return [each.ok() for each in description.get_all_operations()]


def cases_of(operation):
    from hypothesis import HealthCheck, Phase, given, seed, settings
    from schemathesis import GenerationMode

    cases, patient = [], settings(deadline=None, suppress_health_check=list(HealthCheck))
    for mode in GenerationMode:
        if mode.is_negative and not (operation.body or operation.query):
            continue

        @seed(SEED)
        @settings(patient, max_examples=CASES, phases=[Phase.generate], database=None)
        @given(operation.as_strategy(mode))
        def collect(case):
            cases.append(case)

        collect()
    return cases


def grounded(generated, sound, chance):
    """With most of the anchors, and some other fields, as in a sound request."""
    if not (isinstance(generated, dict) and sound):
        return generated
    taken = {k: v for k, v in sound.items() if chance.random() < (0.9 if k in ANCHORS else 0.4)}
    return {key: each for key, each in generated.items() if key != "repo" or not taken} | taken


def as_request(case, sound, chance):
    ids = {name: in_a_path(value) for name, value in case.path_parameters.items()}
    request = {
        "method": case.method,
        "url": sound["url"] if sound and chance.random() < 0.9 else case.path.format(**ids),
        "params": grounded(dict(case.query), sound.get("params"), chance),
        "headers": {k: str(v).encode() for k, v in case.headers.items() if k != "Authorization"},
    }
    if isinstance(case.body, dict | list | str | int | float | None):
        request["json"] = grounded(case.body, sound.get("json"), chance)
    return request


def faults_of(pen, area, sound_request):
    from schemathesis.core.failures import FailureGroup
    from schemathesis.specs.openapi import checks

    as_described = [checks.status_code_conformance, checks.content_type_conformance]
    operations = [each for each in operations_of(pen) if re.match(rf"{area}\b", each.path)]
    assert operations
    for operation in (each for each in operations if each.path != "/api/shutdown"):
        chance, sound, statuses = random.Random(SEED), sound_request(operation.label), set()
        for case in cases_of(operation):
            answer = pen.send(**as_request(case, sound(), chance))
            statuses.add(answer.status_code)
            if fault := pen.fault(answer):
                yield "\n".join(fault)
                continue
            if is_stream(answer):
                answer._content = b""  # it has no end, so it was not read
            body = [] if is_stream(answer) else [checks.response_schema_conformance]
            try:
                case.validate_response(answer, checks=as_described + body)
            except FailureGroup as group:
                yield from (f"{operation.label}: {each}"[:500] for each in group.exceptions)
        if sound() and statuses <= {401, 403, 404}:
            yield f"{operation.label}: no request got further than {statuses}"


@pytest.mark.parametrize("area", AREAS)
def test_a_workbench_answers_as_it_is_described(pen, area):
    rows = {shape(route): route for route in reversed(ACCESS["workbench"])}

    def sound_request(label):
        world = pen.world_for(route := rows[shape(label)])
        return lambda: example(world, route) if "/join/" not in label else {}

    faults = set(faults_of(pen, area, sound_request))
    assert not faults, "\n\n".join(sorted(faults))


def test_a_switchyard_answers_as_it_is_described(tmp_path):
    with Pen(tmp_path, switchyard={"enabled": True}) as pen:
        faults = set(faults_of(pen.start(), "/api", lambda _: dict))
    assert not faults, "\n\n".join(sorted(faults))
