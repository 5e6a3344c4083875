"""A home router that speaks UPnP, and really forwards the ports that it maps."""

import re
import socket

from tests.support.edge.serving import over_http, over_udp

LAN = "192.168.7.1"
GROUP = "239.255.255.250"
GATEWAY = "urn:schemas-upnp-org:device:InternetGatewayDevice:1"
SERVICE = "urn:schemas-upnp-org:service:WANIPConnection:1"

ENTRY = {"RemoteHost": "string", "ExternalPort": "ui2", "Protocol": "string"}
TARGET = {"InternalPort": "ui2", "InternalClient": "string", "Enabled": "boolean"}
TERMS = {"PortMappingDescription": "string", "LeaseDuration": "ui4"}
OUTER = {"ExternalIPAddress": "string"}
ACTIONS = {
    "GetExternalIPAddress": ("out", OUTER),
    "AddPortMapping": ("in", ENTRY | TARGET | TERMS),
    "DeletePortMapping": ("in", ENTRY),
}

DEVICE = f"""<root xmlns="urn:schemas-upnp-org:device-1-0"><device>
<deviceType>{GATEWAY}</deviceType><friendlyName>Router</friendlyName><UDN>uuid:1</UDN>
<deviceList><device>
<deviceType>urn:schemas-upnp-org:device:WANConnectionDevice:1</deviceType><UDN>uuid:2</UDN>
<serviceList><service>
<serviceType>{SERVICE}</serviceType><serviceId>urn:upnp-org:serviceId:WANIPConn1</serviceId>
<SCPDURL>/service.xml</SCPDURL><controlURL>/control</controlURL><eventSubURL>/events</eventSubURL>
</service></serviceList></device></deviceList></device></root>"""


def _description():
    actions = variables = ""
    for action, (direction, arguments) in ACTIONS.items():
        listed = "".join(
            f"<argument><name>New{name}</name><direction>{direction}</direction>"
            f"<relatedStateVariable>{name}</relatedStateVariable></argument>"
            for name in arguments
        )
        actions += f"<action><name>{action}</name><argumentList>{listed}</argumentList></action>"
    for name, kind in (ENTRY | TARGET | TERMS | OUTER).items():
        variables += (
            f'<stateVariable sendEvents="no"><name>{name}</name>'
            f"<dataType>{kind}</dataType></stateVariable>"
        )
    return (
        f'<scpd xmlns="urn:schemas-upnp-org:service-1-0"><actionList>{actions}</actionList>'
        f"<serviceStateTable>{variables}</serviceStateTable></scpd>"
    )


def _envelope(body):
    soap = "http://schemas.xmlsoap.org/soap/envelope/"
    return f'<s:Envelope xmlns:s="{soap}"><s:Body>{body}</s:Body></s:Envelope>'


def _fault(code):
    error = f'<UPnPError xmlns="urn:schemas-upnp-org:control-1-0"><errorCode>{code}</errorCode>'
    return 500, _envelope(f"<s:Fault><detail>{error}</UPnPError></detail></s:Fault>")


class Router:
    def __init__(self, machine, ending, address):
        self.machine = machine
        self.address = address  # what it tells
        self.upnp = True
        self.only_permanent = False
        self.taken = set()  # ports that lead to another machine
        self.mappings = {}  # by the outer port
        self.asked = []
        machine.run(
            "nft 'table ip nat { chain in { type nat hook prerouting priority -100; };"
            " chain out { type nat hook postrouting priority 100; oifname wan masquerade; }; }'"
        )
        with machine.entered():
            over_http(ending, (LAN, 5000), self._on_request)
            ssdp = over_udp(ending, ("0.0.0.0", 1900), self._on_search).socket
        membership = socket.inet_aton(GROUP) + socket.inet_aton(LAN)
        ssdp.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership)

    def _on_search(self, packet):
        self.asked.append("search")
        if not self.upnp or GATEWAY.encode() not in packet:
            return None
        lines = [f"ST: {GATEWAY}", f"USN: uuid:1::{GATEWAY}", f"LOCATION: http://{LAN}:5000/"]
        return "\r\n".join(["HTTP/1.1 200 OK", *lines, "", ""]).encode()

    def _on_request(self, request, body):
        if request.command == "GET":
            return 200, DEVICE if request.path == "/" else _description()
        action = request.headers["SOAPAction"].strip('"').partition("#")[2]
        given = dict(re.findall(r"<New(\w+)>([^<]*)<", body))
        self.asked.append(f"{action} {given.get('ExternalPort', '')}".strip())
        told = ""
        if action == "GetExternalIPAddress":
            told = f"<NewExternalIPAddress>{self.address}</NewExternalIPAddress>"
        elif refusal := self._change(action, int(given["ExternalPort"]), given):
            return _fault(refusal)
        return 200, _envelope(
            f'<u:{action}Response xmlns:u="{SERVICE}">{told}</u:{action}Response>'
        )

    def _change(self, action, port, given):
        if given["RemoteHost"]:
            return 726
        if port in self.taken:
            return 718
        if action == "DeletePortMapping":
            self.mappings.pop(port, None)
        elif self.only_permanent and given["LeaseDuration"] != "0":
            return 725
        else:
            self.mappings[port] = "{InternalClient}:{InternalPort}".format(**given)
        rules = "".join(
            f"; add rule ip nat in iifname wan tcp dport {outer} dnat to {inner}"
            for outer, inner in self.mappings.items()
        )
        self.machine.run(f"nft 'flush chain ip nat in{rules}'")
        return None
