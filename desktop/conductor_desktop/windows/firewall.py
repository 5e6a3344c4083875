"""The rule that lets viewers reach the forwarded ports. These calls block."""

from conductor_desktop import programs
from conductor_desktop.windows import powershell

ICE_PORTS = range(7877, 7897)  # each direct viewer takes one
PORTS_IN_WORDS = f"{ICE_PORTS[0]}-{ICE_PORTS[-1]}"
RULE = "Conductor-WebRTC"


def has_rule() -> bool:
    try:
        programs.run(["netsh.exe", "advfirewall", "firewall", "show", "rule", f"name={RULE}"])
    except programs.Failed:
        return False
    return True


def add_rule() -> None:
    """Windows asks for an administrator's consent."""
    rule = f"name={RULE} dir=in action=allow protocol=UDP localport={PORTS_IN_WORDS}"
    arguments = powershell.quoted(f"advfirewall firewall add rule {rule}")
    powershell.run(f"Start-Process netsh.exe {arguments} -Verb RunAs -WindowStyle Hidden -Wait")
