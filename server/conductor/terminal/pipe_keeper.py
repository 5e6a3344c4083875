"""The keeper of a program that runs on pipes, with no terminal and no emulator.

Started like the other keeper, with a PipeLaunch on standard input. The program reads one file and
its output goes to others, so a server that comes late misses nothing.
"""

import json
import os
import sys

from conductor.terminal.piped import Piped


def main() -> None:
    folder, listener_fd, launch = sys.argv[1], int(sys.argv[2]), json.load(sys.stdin)
    if os.fork():  # leave the server's process tree
        os._exit(0)
    program: Piped | Exception
    try:
        program = Piped(folder, **launch)
    except (OSError, ValueError) as error:
        program = error
    # Only now, since it takes longer to import than all the above, and a turn would wait for it.
    from conductor.terminal.pipe_watch import keep

    keep(folder, listener_fd, program)


if __name__ == "__main__":
    main()
