"""A sound request for each route of tests/auth/access.toml that needs more than its path."""

import json
import re
import tomllib
from pathlib import Path

ACCESS = tomllib.loads((Path(__file__).parents[1] / "auth/access.toml").read_text())

MEMBER = {"name": "extra", "agentId": "known", "prompt": "Hello", "start": {"when": "manual"}}
CREW = {"name": "pair", "goal": "Work", "cwd": "{project}", "members": [MEMBER]}
COUNCIL = {"task": "Do it", "projectDir": "{project}", "agents": [{"name": "ann"}], "maxRounds": 1}
CHAT = {"model": "claude", "messages": [{"role": "user", "content": "say hello"}]}
PUSH = {"endpoint": "https://127.0.0.1/", "keys": {"p256dh": "B" * 87, "auth": "A" * 22}}
HOSTED = {"name": "Hosted", "agentId": "sh", "initials": "HO", "isPlain": True, "cwd": "/"}
HOSTED |= {"args": [], "cols": 80, "rows": 24, "exitCode": None, "words": "", "subject": ""}
HOSTED |= {"questionId": None, "choices": [], "dialog": False, "reportsItself": False}
HOSTED |= {"conversation": "", "usage": {}, "waiting": [], "viewers": 0, "said": 0}

BODIES = {
    "POST /api/shutdown": {"sessions": False},
    "POST /api/catalog": {"id": "another", "name": "Another", "command": ["true"], "probe": False},
    "POST /api/catalog/check": {"command": ["true"], "probe": False},
    "POST /api/sessions": {"agentId": "known", "name": "New", "cwd": "{project}"},
    "PATCH /api/sessions/{session}": {"name": "lead"},
    "POST /api/sessions/{session}/submit": {"text": "Hello"},
    "POST /api/sessions/{child}/submit": {"text": "say hello"},
    "POST /api/sessions/{session}/answer": {"questionId": "gone", "choice": 0},
    "POST /api/sessions/{session}/events": {"event": "progress", "message": "Half"},
    "POST /api/sessions/{child}/events": {"event": "progress", "message": "Half"},
    "POST /api/sessions/{session}/attention": {"state": "done", "message": "Done"},
    "POST /api/sessions/{session}/links": {"role": "view", "label": "Ann", "ttlSeconds": 60},
    "POST /api/runs/{run}/links": {"role": "view", "label": "Ann", "ttlSeconds": 60},
    "POST /api/sessions/{session}/paste": {"offer": "none", "role": "view"},
    "POST /api/plans": {"task": "Plan it", "projectDir": "{project}"},
    "POST /api/reviews": {"projectDir": "{project}", "reviewers": 1, "all": True, "focus": "All"},
    "POST /api/headless": {"cwd": "{project}", "options": {"model": "small"}},
    "PATCH /api/headless/{child}": {"options": {"model": "small"}},
    "POST /api/headless/{child}/turns": {"message": "say hello"},
    "POST /api/headless/{child}/compact": {"summary": "Short"},
    "POST /api/conclave/spawn": {"harness": "claude", "message": "say hello", "name": "helper"},
    "POST /api/conclave/send": {"to": "{child_name}", "message": "say hello"},
    "POST /api/conclave/wait": {"id": "{child_name}", "timeout": 0},
    "POST /api/conclave/acknowledge": {"id": "{child_name}", "turn": 1},
    "POST /api/conclave/cancel": {"id": "{child_name}"},
    "POST /api/conclave/list": {"all": True},
    "POST /api/conclave/doctor": {},
    "POST /api/sessions/{session}/messages": {"to": "{child}", "text": "say hi", "summary": "Hi"},
    "POST /api/sessions/{session}/inbox/read": {"through": 0},
    "POST /api/crews": CREW,
    "POST /api/crews/import": CREW,
    "PUT /api/crews/{crew}": CREW,
    "POST /api/crews/{crew}/launch": {"name": "Again"},
    "POST /api/runs/{run}/broadcast": {"text": "Hello", "members": ["lead"]},
    "POST /api/runs/{run}/members": MEMBER | {"name": "{fresh}"},
    "POST /api/worktrees/{worktree}/commit": {"message": "Work"},
    "POST /api/worktrees/{worktree}/land": {"method": "merge", "tip": "{tip}", "message": "Land"},
    "POST /api/sessions/{session}/crew": CREW,
    "POST /api/sessions/{session}/run/members": MEMBER | {"name": "{fresh}"},
    "POST /api/sessions/{session}/links/agent": {"label": "Ann", "ttlSeconds": 60},
    "POST /api/commons/check": {"paths": ["notes.txt"]},
    "POST /api/commons/task": {"intent": "Work"},
    "POST /api/commons/claim": {"glob": "*.txt", "reason": "Mine", "ttlSeconds": 60},
    "POST /api/commons/release": {"glob": "*.txt"},
    "POST /api/commons/pre-edit": {"files": [{"path": "notes.txt"}]},
    "POST /api/commons/post-edit": {"files": [{"path": "notes.txt"}]},
    "POST /api/commons/facts": {"text": "Known", "path": "notes.txt", "tags": ["one"]},
    "POST /api/commons/facts/{fact}/pin": {"pinned": True},
    "POST /api/commons/facts/{fact}/forget": {"reason": "Old"},
    "POST /api/commons/activity": {"kind": "run", "path": "notes.txt", "summary": "Tests"},
    "POST /api/commons/pads": {"title": "More", "text": "Text", "reason": "New"},
    "POST /api/commons/pads/{pad}/append": {
        "revision": "{revision}",
        "text": "More",
        "reason": "Why",
    },
    "POST /api/commons/pads/{pad}/replace": {"revision": "{revision}", "text": "# One\n"},
    "POST /api/commons/pads/{pad}/edit-section": {
        "revision": "{revision}",
        "heading": "One",
        "text": "New",
    },
    "POST /api/commons/pads/{pad}/rename": {"revision": "{revision}", "title": "Renamed"},
    "POST /api/commons/pads/{pad}/{move}": {"reason": "Done"},
    "PATCH /api/commons/repository": {"disabled": False},
    "POST /api/councils": COUNCIL,
    "POST /api/councils/{council}/inject": {"message": "Note"},
    "POST /api/councils/{council}/reject": {"feedback": "No"},
    "POST /api/councils/{council}/resume": {"maxRounds": 1},
    "POST /api/keys": {"name": "{fresh}", "cwd": "{project}"},
    "POST /v1/chat/completions": CHAT,
    "POST /commons/{repo}/pads/{pad}/draft": {"text": "Draft", "revision": "{revision}"},
    "POST /commons/{repo}/pads/{pad}/text": {
        "text": "Draft",
        "revision": "{revision}",
        "reason": "Why",
    },
    "PUT /push": PUSH | {"events": ["done"]},
}

LAUNCH = {"agent": "known", "name": "New", "cwd": "{project}", "prompt": "Hello", "yolo": "false"}
LAUNCH |= {"worktree": "false", "arguments": "--yes"}
AGENT = {"editing": "true", "id": "formed", "name": "Formed", "initials": "FO", "command": "true"}
AGENT |= {"description": "A stub", "cwd": "", "icon": "i-lucide-bot", "site": "", "adapter": ""}
AGENT |= {"signal": "bell", "pattern": "", "env": "A=b", "env_passthrough": "TZ", "advanced": ""}
AGENT |= {"yolo_args": "--yes", "yolo_env": "A=c", "allow_args": "true", "probe": "false"}
ROW = {"name": "{fresh}", "agent": "known", "prompt": "Hello", "args": "--yes", "start": "manual"}
DRAFT = {"name": "Drafted", "goal": "Work", "cwd": "{project}", "isolation": "shared", "setup": ""}
DRAFT |= {"yolo": "", "open_run": "true", "view_link": "", "key": "0"}
DRAFT |= {f"{name}-0": value for name, value in ROW.items()}
SITTING = {"key": "{fresh}", "task": "Do it", "cwd": "{project}", "name": "ann", "engine": "claude"}
SITTING |= {"model": "", "persona": "A stub", "rounds": "1", "minutes": "1", "steps": "1"}
SITTING |= {"budget": "", "mode": "plan", "hold": "true"}
STUDY = {"key": "{fresh}", "kind": "plan", "cwd": "{project}", "engine": "claude", "model": ""}
STUDY |= {"budget": "", "words": "Plan it", "base": ""}

FORMS = {
    "POST /sign-in": {"token": "", "code": ""},
    "POST /sessions/{session}/rename": {"name": "lead"},
    "POST /sessions/{session}/stop": {"children": "false"},
    "POST /launch": LAUNCH,
    "POST /launch/command": LAUNCH,
    "POST /sessions/{session}/share": {"role": "view"},
    "POST /sessions/{session}/share/role": {"role": "view"},
    "POST /sessions/{session}/share/links": {"role": "view", "ttl": "60", "label": "Ann"},
    "POST /sessions/{session}/share/paste": {"role": "view", "offer": "none"},
    "POST /runs/{run}/share": {"role": "view"},
    "POST /runs/{run}/share/role": {"role": "view"},
    "POST /runs/{run}/share/links": {"role": "view", "ttl": "60", "label": "Ann"},
    "POST /agents/check": AGENT,
    "POST /agents": AGENT,
    "POST /crews/draft": DRAFT | {"crew": "{crew}", "edit": "add", "saved.name": "Old"},
    "POST /crews": DRAFT,
    "POST /crews/{crew}": DRAFT,
    "POST /crews/{crew}/launch": DRAFT | {"run_name": "Again"},
    "POST /runs/{run}/members": {f"{name}-new": value for name, value in ROW.items()},
    "POST /runs/{run}/broadcast": {"to": "lead", "text": "Hello"},
    "POST /worktrees/{worktree}/commit": {"message": "Work"},
    "POST /worktrees/{worktree}/land": {"method": "merge", "tip": "{tip}", "message": "Land"},
    "POST /studies": STUDY,
    "POST /councils": SITTING,
    "POST /councils/{council}/inject": {"message": "Note"},
    "POST /councils/{council}/resume": {"rounds": "1", "budget": "5"},
    "POST /councils/{council}/reject": {"feedback": "No", "resume": "false"},
    "POST /commons/{repo}/facts": {"text": "Known", "path": "notes.txt", "tags": "a,b", "pin": "1"},
    "POST /commons/{repo}/facts/{fact}/forget": {"reason": "Old"},
    "POST /commons/{repo}/pads": {"title": "More"},
    "POST /commons/{repo}/pads/{pad}/rename": {"title": "Renamed"},
    "POST /commons/{repo}/pads/{pad}/{move}": {"reason": "Done"},
    "POST /settings/keys": {"name": "{fresh}", "cwd": "{project}", "mode": "plan"},
}

QUERIES = {
    "GET /api/sessions/{session}/files": {"path": "notes.txt"},
    "GET /api/headless/{child}/grep": {"pattern": "hello"},
    "GET /api/names": {"name": "{child_name}"},
    "GET /councils/{council}/reply": {"number": "1", "name": "ann"},
    "GET /studies/new": {"kind": "review"},
    "GET /conflicts": {"of": "{session}"},
}


def example(world, route):
    """The arguments of httpx's `request`."""
    method, path = route.split()
    query = {"cwd": "{cwd}", "session": "{session}"} if path.startswith("/api/commons/") else {}
    given = {"params": query | QUERIES.get(route, {}), "data": FORMS.get(route)}
    request = world.fill({"method": method, "url": path, "json": BODIES.get(route), **given})
    if route == "POST /crews/import":
        request["files"] = {"file": ("crew.json", json.dumps(world.fill(CREW)))}
    return request


def shape(route):
    """Without the names of its parameters."""
    return re.sub("{.*?}", "{}", route)
