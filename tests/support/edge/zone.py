"""The zone example.test: its name server, and the three kinds of provider that can edit it."""

import json
import threading
from urllib.parse import parse_qs, urlsplit

import dns.flags
import dns.message
import dns.rdatatype
import dns.rrset

from tests.support.edge.serving import over_http, over_udp

ZONE = "example.test."
TOKEN = "a-cloudflare-token"
BASIC = "Basic dXNlcjpzZWNyZXQ="  # user:secret


class Zone:
    def __init__(self, machine, ending, address, folder):
        self.home = address  # where every name but the name server's leads
        self.aliases = {}
        self.pause = threading.Lock()  # no question is answered while a test holds it
        self.unseen_for = 0  # how many questions a new record is missing from the answers
        self.url = f"http://{address}:8000"
        self.script = folder / "edit-zone"
        self._address = address
        self._journal = folder / "zone.txt"
        self._journal.touch()
        self.script.write_text(f'#!/bin/sh\necho "$@" >> {self._journal}\n')
        self.script.chmod(0o755)
        with machine.entered():
            over_udp(ending, (address, 53), self._on_question)
            over_http(ending, (address, 8000), self._on_request)

    @property
    def edits(self):
        """Each is a verb, a name and a value."""
        return [line.split() for line in self._journal.read_text().splitlines()]

    def texts(self, name):
        gone = {value for verb, _, value in self.edits if verb == "cleanup"}
        return [value for _, fqdn, value in self.edits if fqdn == name and value not in gone]

    def _edit(self, *words):
        with self._journal.open("a") as journal:
            print(*words, file=journal)

    def _on_question(self, packet):
        with self.pause:
            question = dns.message.from_wire(packet)
        answer = dns.message.make_response(question, recursion_available=True)
        answer.flags |= dns.flags.AA
        name = str(question.question[0].name).lower()
        kind = dns.rdatatype.to_text(question.question[0].rdtype)
        if alias := self.aliases.get(name):
            answer.answer.append(dns.rrset.from_text(name, 0, "IN", "CNAME", alias))
        if values := self._values(alias or name, kind):
            answer.answer.append(dns.rrset.from_text(alias or name, 0, "IN", kind, *values))
        return answer.to_wire()

    def _values(self, name, kind):
        if kind == "TXT":
            self.unseen_for -= 1
            return self.texts(name) if self.unseen_for < 0 else []
        if kind == "A":
            return [self._address if name == f"ns.{ZONE}" else self.home]
        apex = {"NS": [f"ns.{ZONE}"], "SOA": [f"ns.{ZONE} admin.{ZONE} 1 1 1 1 0"]}
        return apex.get(kind) if name == ZONE else None

    def _on_request(self, request, body):
        if request.path.startswith("/cloudflare/"):
            if request.headers["Authorization"] != f"Bearer {TOKEN}":
                return 403, json.dumps({"success": False, "errors": [{"message": "Invalid token"}]})
            return 200, json.dumps({"success": True, "result": self._cloudflare(request, body)})
        if request.headers["Authorization"] != BASIC:
            return 401, "Who are you?"
        record = json.loads(body)
        self._edit(request.path.removeprefix("/"), record["fqdn"], record["value"])
        return 200, ""

    def _cloudflare(self, request, body):
        url = urlsplit(request.path)
        if request.command == "GET":
            return [{"id": "z1"}] if parse_qs(url.query)["name"] == [ZONE[:-1]] else []
        assert url.path.startswith("/cloudflare/zones/z1/dns_records")
        if request.command == "DELETE":
            self._edit("cleanup", *self.edits[int(url.path.rpartition("/")[2])][1:])
            return {}
        record = json.loads(body)
        assert record["type"] == "TXT"
        self._edit("present", f"{record['name']}.", record["content"].strip('"'))
        return {"id": len(self.edits) - 1}
