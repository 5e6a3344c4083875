"""Which paths and globs overlap."""

import random
from fnmatch import fnmatchcase

import pytest

from conductor.commons.areas import Area, Index, checked_glob, escaped
from conductor.commons.places import bare_origin
from conductor.errors import Invalid
from conductor.wording import seconds_in

NAMES = ("a", "b", "ab", ".a", "a.py", "b.md")
WILD = ("*", "**", "?", "a*", "*.py", "[ab]", "[!a]*")


def glob(text):
    return Area(text, is_glob=True)


def path(text):
    return Area(text, is_glob=False)


def drawn(chance, names):
    return "/".join(chance.choices(names, k=chance.randint(1, 4)))


def matches(patterns, names):
    """The plain definition, name by name."""
    if not (patterns and names):
        return not (patterns or names)
    if patterns[0] == "**":
        return len(patterns) == 1 or any(
            matches(patterns[1:], names[n:]) for n in range(len(names))
        )
    return fnmatchcase(names[0], patterns[0]) and matches(patterns[1:], names[1:])


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (glob("src/**"), path("src/.env"), True),
        (glob("src/*.py"), path("src/deep/a.py"), False),
        (glob("src/*.{py,pyi}"), path("src/a.pyi"), True),
        (glob("src/*.py"), path("src"), True),
        (glob("src/*.py"), glob("src/*.md"), True),
        (glob("src/a/**"), glob("src/b/**"), False),
        (glob("**/*.md"), glob("src/b/**"), True),
        (glob("src"), path("src/a.py"), True),
        (glob("src"), path("src2/a.py"), False),
        (glob("app/[id]/page.tsx"), path("app/[id]/page.tsx"), True),
    ],
)
def test_examples(first, second, expected):
    assert first.overlaps(second) == second.overlaps(first) == expected


def test_a_path_against_a_glob_is_exact_and_two_globs_never_miss_a_common_path():
    chance, met = random.Random(1), 0
    for _ in range(3000):
        one, other = (glob(drawn(chance, NAMES[:2] + WILD)) for _ in range(2))
        file = path(drawn(chance, NAMES))
        hits = [matches(area.text.split("/"), file.text.split("/")) for area in (one, other)]
        if one.is_glob and len(file.lead) > len(one.lead):
            assert one.overlaps(file) == hits[0], (one.text, file.text)
        if all(hits):
            met += 1
            assert one.overlaps(other), (one.text, other.text)
    assert met > 10


def test_the_index_finds_what_comparing_each_would():
    chance = random.Random(2)
    areas = [chance.choice((glob, path))(drawn(chance, NAMES + WILD[:3])) for _ in range(150)]
    index = Index((area, number) for number, area in enumerate(areas))
    for area in areas:
        expected = [number for number, other in enumerate(areas) if other.overlaps(area)]
        assert sorted(index.overlapping(area)) == expected


def test_any_text_is_a_glob_or_is_refused_and_any_name_can_be_escaped():
    chance, refused = random.Random(3), 0
    for _ in range(2000):
        text = "x" + "".join(chance.choices("ab/*?[]{},!^-\\.(é", k=chance.randint(1, 8))) + "x"
        assert glob(checked_glob(escaped(text))).overlaps(path(text)), text
        try:
            assert glob(checked_glob(text)).overlaps(path(text)), text
        except Invalid:
            refused += 1
    assert 0 < refused < 2000


def test_each_way_to_reach_a_repository_is_the_same_origin():
    ways = ("git@Example.com:team/app.git", "https://user:word@example.com/team/app/")
    ways += ("ssh://git@example.com:2222/team/app.git",)
    assert {bare_origin(url) for url in ways} == {"example.com/team/app"}


def test_durations():
    assert [seconds_in(text) for text in ("90s", "30m", "2H", "1d", "5", "1.5h")] == [
        *(90, 1800, 7200, 86400, 300, 5400)
    ]
    for text in ("", "soon", "-5m", "5x", "1e9", "nan"):
        with pytest.raises(Invalid, match="is not a duration"):
            seconds_in(text)
