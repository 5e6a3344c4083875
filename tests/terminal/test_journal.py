from conductor.terminal.journal import MAX_ENTRIES, Journal


def numbers(entries):
    return [(entry["seq"], entry["type"]) for entry in entries]


def test_a_reader_goes_on_from_where_it_stopped():
    journal = Journal()
    for kind in ("status", "bell", "notification", "status"):
        journal.add(kind, {})
    assert numbers(journal.after(1)) == [(2, "bell"), (3, "notification"), (4, "status")]
    assert journal.after(4) == []
    journal.forget(3)
    assert numbers(journal.after(2)) == [(4, "status")]


def test_an_animated_title_crowds_nothing_out():
    journal = Journal()
    journal.add("status", {"state": "blocked"})
    for frame in range(2 * MAX_ENTRIES):
        journal.add("title", {"text": str(frame)})
    assert [entry["fields"] for entry in journal.after(0)] == [
        {"state": "blocked"},
        {"text": str(2 * MAX_ENTRIES - 1)},
    ]


def test_it_is_bounded_and_keeps_the_newest():
    journal = Journal()
    for _ in range(MAX_ENTRIES + 5):
        journal.add("notification", {})
    assert [entry["seq"] for entry in journal.after(0)] == list(range(6, MAX_ENTRIES + 6))


def test_tool_calls_push_nothing_else_out():
    journal = Journal()
    journal.add("report", {"state": "needs_input"})
    for _ in range(2 * MAX_ENTRIES):
        journal.add("report", {"tool": "Read"})
    assert len(entries := journal.after(0)) == MAX_ENTRIES + 1
    assert entries[0]["fields"] == {"state": "needs_input"}
    journal.forget(journal.last)
    assert journal.after(0) == []
