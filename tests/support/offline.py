"""Run a command in a network namespace that has only loopback. Linux only; needs no root."""

import fcntl
import os
import shutil
import socket
import struct
import sys

import psutil

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def interfaces_up():
    return {name for name, interface in psutil.net_if_stats().items() if interface.isup}


def main(command):
    if command[0] == "--inside":
        with socket.socket() as any_socket:
            fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        os.execvp(command[1], command[1:])
    if not shutil.which("unshare"):
        sys.exit("The real agents run only in a network namespace, which takes Linux's `unshare`.")
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    os.execvp("unshare", [*unshare, sys.executable, __file__, "--inside", *command])


if __name__ == "__main__":
    main(sys.argv[1:])
