"""A sound request to each route, pages too, with one thing at a time made wrong. None gets 500."""

import json
import math
import re
from functools import cache

import pytest
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import iter_route_contexts

from conductor.api.commons.visiting import Whence
from conductor.app import routes
from tests.support.examples import ACCESS, CREW, example, shape
from tests.support.pen import in_a_path

pytestmark = [pytest.mark.full, pytest.mark.timeout(1800)]

UNFIT = ["\0", "\ud800"]  # for a file, a database or a command line
TEXTS = [*UNFIT, "", "é" * 200]
NUMBERS = ["-1", str(2**63), "9" * 5000, "nan", "0001-01-01", "9999-12-31"]
VALUES = [None, True, -1, 2**63, 10**400, math.inf, math.nan, [], {}, ["\ud800"], {"\ud800": "\0"}]
HEADERS = ["X-Conductor-Name", "X-Session-Id", "Last-Event-ID", "User-Agent", "X-Conductor-Key"]
HEADER_VALUES = [b"%00%ED%A0%80%1B\xff", b"9" * 5000]
NO_TOKEN = {"Authorization": ""}
# Every route of the commons reads these in the same way, so two stand for all.
WHENCE = {field.alias for field in Whence.model_fields.values()}
SAME_WHENCE = "/api/commons/(?!task|status)"

# What is left of the server after these could answer no other.
LAST_WORDS = ("POST /api/shutdown",)
AREAS = sorted(
    {re.match(r"\w+ ((/api)?/[a-z1]*)", route)[1] for route in ACCESS["workbench"]} - {"/ws"}
)


@cache
def parameters():
    """The names in each route's query."""
    return {
        shape(f"{method} {route.path}"): [
            each.alias
            for each in get_flat_params(route.dependant)
            if f"{{{each.alias}" not in route.path
            and not (each.alias in WHENCE and re.match(SAME_WHENCE, route.path))
        ]
        for route in iter_route_contexts(routes().routes)
        if getattr(route, "dependant", None)
        for method in route.methods or ()
    }


def described_keys(description, route):
    """Of its JSON body."""
    method, path = route.split()
    for pattern, operations in description["paths"].items():
        body = operations.get(method.lower(), {}).get("requestBody")
        if body and shape(pattern) == shape(path):
            for name in re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(body)):
                yield from description["components"]["schemas"][name].get("properties", ())


def spoiled(value):
    """Each JSON value that differs from this one in one place."""
    yield from (*VALUES, *TEXTS)
    if isinstance(value, str):
        yield from (value + text for text in UNFIT)
    elif isinstance(value, dict):
        yield from (value | {key: each} for key in value for each in spoiled(value[key]))
    elif isinstance(value, list) and value:
        yield from ([each, *value[1:]] for each in spoiled(value[0]))


def spoiled_text(sound):
    appended = [sound + "\0"] if sound else []
    return [*TEXTS, *appended, *(NUMBERS if sound.isdigit() or not sound else ())]


def spoiled_fields(fields, names):
    return (fields | {name: text} for name in names for text in spoiled_text(fields.get(name, "")))


def variations(world, route, description):
    sound = {key: value for key, value in example(world, route).items() if value is not None}
    if sound.pop("files", None):
        sound |= {"data": {"file": json.dumps(CREW | {"cwd": ""})}}
        sound |= {"parts": {"charset": "unicode_escape", "files": ["file"]}}
    method, path = route.split()
    for name in re.findall("{.*?}", path):
        for text in ("\0", "é" * 200, str(2**63)):
            yield sound | {"url": world.fill(path.replace(name, in_a_path(text)))}
    for params in spoiled_fields(sound["params"], parameters().get(shape(route), ())):
        yield sound | {"params": params}
    if "json" in sound:
        yield from (sound | {"json": body} for body in spoiled(sound["json"]))
        for key in sorted({*described_keys(description, route)} - sound["json"].keys()):
            yield from (sound | {"json": sound["json"] | {key: each}} for each in spoiled(None))
    if form := sound.get("data"):
        yield from (sound | {"data": data} for data in spoiled_fields(form, form))
        for name in form:
            yield sound | {"data": {key: each for key, each in form.items() if key != name}}
            yield sound | {"parts": {"charset": "utf-8", "files": [name]}}
            half = form | {name: form[name] + "\ud800"}
            yield sound | {"data": half, "parts": {"charset": "unicode_escape"}}
    if method != "GET":
        yield {"method": method, "url": sound["url"], "json": ["wrong"]}
    yield from (sound | {"headers": dict.fromkeys(HEADERS, value)} for value in HEADER_VALUES)
    yield sound


@pytest.mark.parametrize("area", AREAS)
def test_no_malformed_request_is_a_fault_of_the_server(pen, area):
    description, faults = pen.api.get("/openapi.json").json(), {}
    for route in ACCESS["workbench"]:
        if not re.match(rf"(?!WS)\w+ {area}(?![a-z1])", route) or route in LAST_WORDS:
            continue
        world = pen.world_for(route)
        requests = list(variations(world, route, description))
        for number in range(len(requests)):
            # Only a browser has a push subscription.
            browser = " /push" in route and {"headers": world.browser.headers | NO_TOKEN}
            answer = pen.send(**requests[number] | (browser or {}))
            if fault := pen.fault(answer):
                faults.setdefault((route, fault.answer[-200:]), fault)
            if answer.is_success and not route.startswith("GET"):  # a name is taken now, say
                requests = list(variations(world, route, description))
    assert not faults, "\n\n".join("\n".join(fault) for fault in faults.values())
