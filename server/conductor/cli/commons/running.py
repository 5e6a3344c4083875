"""From a verb's flags to the function that does it."""

from argparse import Namespace
from collections.abc import Callable

from conductor.cli.commons import hook, verbs
from conductor.cli.commons.caller import Caller
from conductor.cli.commons.conflicts import conflicts
from conductor.cli.commons.output import Output, Told
from conductor.cli.commons.preflight import preflight
from conductor.cli.commons.watch import watch

# Each of these is an MCP tool too.
_VERBS: dict[str, Callable[[Caller, Namespace], Told]] = {
    "status": lambda caller, o: verbs.status(caller, full=o.full),
    "task": lambda caller, o: verbs.task(caller, " ".join(o.intent)),
    "claim": lambda caller, o: verbs.claim(caller, o.glob, o.reason, o.ttl),
    "release": lambda caller, o: verbs.release(caller, o.glob),
    "check": lambda caller, o: verbs.check(caller, o.paths, touch=not o.no_touch, full=o.full),
    "preflight": lambda caller, o: preflight(
        caller,
        o.paths,
        staged=o.staged,
        upstream=o.upstream,
        base=o.base,
        operation=o.operation,
        fail_on=o.fail_on,
        full=o.full,
    ),
    "conflicts": lambda caller, o: conflicts(caller, full=o.full),
    "done": lambda caller, _: verbs.done(caller),
    "fact": lambda caller, o: verbs.fact(
        caller, " ".join(o.text), pin=o.pin, path=o.path, tags=o.tag, update=o.update
    ),
    "facts": lambda caller, o: verbs.facts(
        caller, " ".join(o.words), path=o.path, tag=o.tag, retired=o.all, full=o.full
    ),
    "forget": lambda caller, o: verbs.forget(caller, o.id, " ".join(o.reason), undo=o.undo),
    "log": lambda caller, o: verbs.log(caller, o.kind, o.path, " ".join(o.summary)),
    "activity": lambda caller, o: verbs.activity(
        caller, " ".join(o.words), kind=o.kind, path=o.path, since=o.since, full=o.full
    ),
}


def run(options: Namespace, output: Output) -> int:
    verb, output.colour = options.verb, options.color
    if verb == "hook":
        return hook.run(options.moment, options.session, options.data_dir)
    if verb in ("scratchpad", "scratchpads"):
        from conductor.cli.commons.pads import running

        return running.run(options, output)
    caller = Caller(verb if verb in _VERBS else "", options.session, options.data_dir)
    if verb == "watch":
        return watch(caller, output, full=options.full)
    return output.show(_VERBS.get(verb, _keep_up)(caller, options))


def _keep_up(caller: Caller, options: Namespace) -> Told:
    from conductor.cli.commons import upkeep  # with every adapter

    match options.verb:
        case "init":
            return upkeep.init(caller, everywhere=options.everywhere, hooks=options.hooks)
        case "deinit":
            return upkeep.deinit(
                caller, everywhere=options.everywhere, hooks=options.hooks, purge=options.purge
            )
        case "config":
            return upkeep.config(caller, options.key, options.seconds)
        case "doctor":
            return upkeep.doctor(caller)
    return upkeep.switch(caller, on=options.verb == "enable")
