"""A desktop's notification service. It logs each call, and clicks the id that it reads."""

import json
import select
import sys
from contextlib import suppress
from itertools import count

from jeepney import DBusAddress, HeaderFields, message_bus, new_method_return, new_signal
from jeepney.io.blocking import open_dbus_connection

NAME = "org.freedesktop.Notifications"
OURS = DBusAddress("/org/freedesktop/Notifications", interface=NAME)
numbers = count(1)


def answer(bus, call):
    method = call.header.fields.get(HeaderFields.member)
    if method == "GetCapabilities":
        bus.send(new_method_return(call, "as", (["actions", "body", "body-markup"],)))
    elif method == "Notify":
        number = call.body[1] or next(numbers)
        print(json.dumps({"id": number, "title": call.body[3], "body": call.body[4]}), flush=True)
        bus.send(new_method_return(call, "u", (number,)))
    elif method == "CloseNotification":
        print(json.dumps({"closed": call.body[0]}), flush=True)
        bus.send(new_method_return(call))


with open_dbus_connection() as bus:
    bus.send_and_get_reply(message_bus.RequestName(NAME))
    while True:
        if sys.stdin in select.select([sys.stdin, bus.sock], [], [])[0]:
            bus.send(new_signal(OURS, "ActionInvoked", "us", (int(input()), "default")))
        with suppress(TimeoutError):
            while True:
                answer(bus, bus.receive(timeout=0))
