"""Who publishes a TXT record for us. Their variables are lego's, so its scripts work here."""

import asyncio
import json
import os
import signal
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import aiohttp

from conductor.edge.causes import cause_of
from conductor.edge.proofs import Challenge
from conductor.errors import Invalid, Unavailable
from conductor.paths import absolute
from conductor.protocol import plain
from conductor.settings import AcmeSettings

CALL_S = 60
MAX_QUOTE_CHARS = 300
CLOUDFLARE_API = "https://api.cloudflare.com/client/v4"
CLOUDFLARE_TTL_S = 120


class Record(NamedTuple):
    fqdn: str  # with its final dot
    value: str
    challenge: Challenge


class Variables:
    """`dnsEnv` over the server's environment. NAME_FILE names a file that holds NAME's value."""

    def __init__(self, settings: AcmeSettings, environ: Mapping[str, str]) -> None:
        self.all = {n: value for n, value in environ.items() if not n.startswith("CONDUCTOR_")}
        self.all |= {name: value.get_secret_value() for name, value in settings.dns_env.items()}

    def get(self, *names: str) -> str:
        for name in names:
            if value := self.all.get(name, "").strip():
                return value
            if file := self.all.get(f"{name}_FILE"):
                try:
                    return absolute(file).read_text("utf-8-sig", "replace").strip()
                except OSError as error:
                    words = f"Cannot read {file}, which {name}_FILE names: {error.strerror}."
                    raise Invalid("bad_setting", words) from None
        return ""

    def need(self, *names: str) -> str:
        if value := self.get(*names):
            return value
        raise Invalid("bad_setting", f"The DNS provider needs {names[0]} in tls.acme.dnsEnv.")

    def url(self, name: str, default: str = "") -> str:
        value = (self.get(name) or default) or self.need(name)
        with suppress(ValueError):
            if (parts := urlsplit(value)).scheme in ("http", "https") and parts.hostname:
                return value.rstrip("/")
        raise Invalid("bad_setting", f"{name} must be an http:// or https:// address.")


class Provider(ABC):
    """Making one checks its variables, and may read files."""

    prefix: str

    def __init__(self, variables: Variables) -> None:
        self.raw = variables.get(f"{self.prefix}_MODE") == "RAW"
        seconds = variables.get(name := f"{self.prefix}_PROPAGATION_TIMEOUT") or "120"
        if not seconds.isdecimal():
            raise Invalid("bad_setting", f"{name} must be a whole number of seconds.")
        self.propagation_s = int(seconds)

    @abstractmethod
    async def present(self, record: Record) -> None: ...

    @abstractmethod
    async def clean_up(self, record: Record) -> None: ...


class Exec(Provider):
    prefix = "EXEC"

    def __init__(self, variables: Variables) -> None:
        super().__init__(variables)
        self._program: Path = absolute(variables.need("EXEC_PATH"))
        self._env = variables.all
        if not (os.access(self._program, os.X_OK) and self._program.is_file()):
            raise Invalid("bad_setting", f"EXEC_PATH, {self._program}, is not an executable file.")

    async def present(self, record: Record) -> None:
        await self._run("present", record)

    async def clean_up(self, record: Record) -> None:
        await self._run("cleanup", record)

    async def _run(self, verb: str, record: Record) -> None:
        arguments = ("--", *record.challenge) if self.raw else (record.fqdn, record.value)
        called = f"`{self._program.name} {verb}`"
        try:
            process = await asyncio.create_subprocess_exec(
                self._program,
                verb,
                *arguments,
                env=self._env,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            words = (
                f"Cannot run {called}: {error.strerror}. Check its #! line and its line endings."
            )
            raise Unavailable("dns_failed", words) from None
        try:
            said, _ = await asyncio.wait_for(process.communicate(), CALL_S)
        except TimeoutError:
            raise Unavailable("dns_failed", f"{called} did not end within {CALL_S} s.") from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.wait()
        if process.returncode:
            last = said.decode(errors="replace").strip().rpartition("\n")[2]
            raise Unavailable(
                "dns_failed", f"{called} exited with {process.returncode}{_quoted(last)}."
            )


class HttpRequest(Provider):
    prefix = "HTTPREQ"

    def __init__(self, variables: Variables) -> None:
        super().__init__(variables)
        self._endpoint = variables.url("HTTPREQ_ENDPOINT")
        user, password = variables.get("HTTPREQ_USERNAME"), variables.get("HTTPREQ_PASSWORD")
        self._headers = {"Authorization": aiohttp.encode_basic_auth(user, password)} if user else {}

    async def present(self, record: Record) -> None:
        await self._post("present", record)

    async def clean_up(self, record: Record) -> None:
        await self._post("cleanup", record)

    async def _post(self, verb: str, record: Record) -> None:
        name, token, key_authorization = record.challenge
        body = {"fqdn": record.fqdn, "value": record.value}
        if self.raw:
            body = {"domain": name, "token": token, "keyAuth": key_authorization}
        answer = await _request("POST", f"{self._endpoint}/{verb}", self._headers, json=body)
        if answer.status >= 300:
            words = f"HTTPREQ_ENDPOINT answered /{verb} with {answer.status}{_quoted(answer.text)}."
            raise Unavailable("dns_failed", words)


class Cloudflare(Provider):
    prefix = "CLOUDFLARE"

    def __init__(self, variables: Variables) -> None:
        super().__init__(variables)
        self._api = variables.url("CLOUDFLARE_BASE_URL", CLOUDFLARE_API)
        self._made: dict[Record, str] = {}  # the path of each
        if key := variables.get("CLOUDFLARE_API_KEY", "CF_API_KEY"):
            email = variables.need("CLOUDFLARE_EMAIL", "CF_API_EMAIL")
            self._editing = self._reading = {"X-Auth-Email": email, "X-Auth-Key": key}
        else:
            token = variables.need("CLOUDFLARE_DNS_API_TOKEN", "CF_DNS_API_TOKEN")
            reading = variables.get("CLOUDFLARE_ZONE_API_TOKEN", "CF_ZONE_API_TOKEN") or token
            self._editing = {"Authorization": f"Bearer {token}"}
            self._reading = {"Authorization": f"Bearer {reading}"}

    async def present(self, record: Record) -> None:
        name = record.fqdn.removesuffix(".")
        path = f"/zones/{await self._zone_of(name)}/dns_records"
        body = {
            "type": "TXT",
            "name": name,
            "content": f'"{record.value}"',
            "ttl": CLOUDFLARE_TTL_S,
        }
        made = await self._call("POST", path, self._editing, json=body)
        self._made[record] = f"{path}/{made['id']}"

    async def clean_up(self, record: Record) -> None:
        await self._call("DELETE", self._made.pop(record), self._editing)

    async def _zone_of(self, name: str) -> str:
        zone = name.removeprefix("_acme-challenge.")
        while "." in zone:
            if found := await self._call("GET", "/zones", self._reading, params={"name": zone}):
                return str(found[0]["id"])
            zone = zone.partition(".")[2]
        raise Unavailable(
            "dns_failed", f"Cloudflare shows no zone for {name}. The token needs Zone:Read on it."
        )

    async def _call(self, method: str, path: str, headers: dict[str, str], **more: Any) -> Any:
        answer = await _request(method, self._api + path, headers, **more)
        try:
            body = json.loads(answer.text)
            if body["success"]:
                return body["result"]
            said = "; ".join(error["message"] for error in body["errors"])
        except (ValueError, LookupError, TypeError):
            said = ""
        raise Unavailable("dns_failed", f"Cloudflare answered {answer.status}{_quoted(said)}.")


_PROVIDERS: dict[str | None, Callable[[Variables], Provider]] = {
    "cloudflare": Cloudflare,
    "exec": Exec,
    "httpreq": HttpRequest,
}


def provider_of(settings: AcmeSettings) -> Provider:
    return _PROVIDERS[settings.dns_provider](Variables(settings, os.environ))


class _Answer(NamedTuple):
    status: int
    text: str


async def _request(method: str, url: str, headers: dict[str, str], **more: Any) -> _Answer:
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(CALL_S)) as session,
            session.request(method, url, headers=headers, allow_redirects=False, **more) as answer,
        ):
            return _Answer(answer.status, await answer.text(errors="replace"))
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        words = f"Cannot use the DNS provider at {urlsplit(url).hostname}: {cause_of(error)}."
        raise Unavailable("dns_failed", words) from None


def _quoted(said: str) -> str:
    words = plain(said, MAX_QUOTE_CHARS).rstrip(".")
    return words and f": {words}"
