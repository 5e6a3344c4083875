"""`conductor mcp`: our commands as MCP tools, for an agent whose shell is sandboxed or must ask."""

from argparse import Namespace

from mcp.server import MCPServer

from conductor import __version__
from conductor.cli.mcp import commons, conclave, councils, crews, pads, reports, sessions, studies

AREAS = (reports, crews, conclave, sessions, studies, councils, commons, pads)
TOOLS = [tool for area in AREAS for tool in area.TOOLS]


def run(options: Namespace) -> int:
    server = MCPServer(
        "conductor",
        version=__version__,
        instructions="You run in Conductor, where a person watches many agents at once. These "
        "tools tell them about your work, start other agents, message other sessions, and "
        "keep you out of the way of the others in your repository.",
        log_level="WARNING",
    )
    for tool in TOOLS:
        server.tool()(tool)
    server.run()
    return 0
