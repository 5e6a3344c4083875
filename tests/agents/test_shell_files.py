"""What a shell command is taken to have done, against what a real shell did."""

import os
import random
import shlex
import subprocess
from time import monotonic

import pytest

from conductor.agents.shell_files import files_of

PRESENT = ("a", "b", "5", "two words", "-n", "sub/c")


def furnish(folder):
    (folder / "sub").mkdir(parents=True)
    for name in PRESENT:
        (folder / name).write_text("text\n")
        os.utime(folder / name, (0, 0))
    return folder


def run(script, folder):
    quiet = {"stdin": subprocess.DEVNULL, "capture_output": True, "check": False}
    subprocess.run(["bash", "-c", script], cwd=folder, env={"PATH": os.defpath}, **quiet)
    return [(op, os.path.relpath(path, folder)) for op, path in files_of(script, str(folder))]


@pytest.mark.parametrize(
    ("script", "uses"),
    [
        ("cat a 'two words' missing sub | wc -l", "read a, read two words"),
        ("head -n 5 a; tail -n5 b; cat -- -n", "read a, read b, read -n"),
        ("X=1 /bin/cat two\\ words \\\n a", "read two words, read a"),
        ("echo x>new 2>&1; echo x >> a; sort < b 2>/dev/null", "write new, edit a, read b"),
        ("echo x | tee new | tee -a a", "write new, edit a"),
        ("sed -i.bak s/t/x/ a; sed -n -e 1p b; sed -n 5 a", "edit a, read b, read a"),
        ("rm -f a; rm -r sub; touch new", "delete a, write new"),
        ("mv a new; cp b sub", "delete a, write new, read b, write sub/b"),
        ("mv sub moved", ""),
        ("cd sub && cat c ../a", "read sub/c, read a"),
        ('cd "$OLDPWD"; cat a', ""),
        ("cat > new <<'EOF'\nrm b; it's > a\nEOF\ncat 5", "write new, read 5"),
        ("cat <<-A <<B\n\techo > a\n\tA\necho > b\nB\ntouch new", "write new"),
        ("echo 'x > a' \"y; cat b\" \\> a # > b", ""),
        ("cat $HOME a* {a,b} ~ b", "read b"),
        ("true || echo x > a; cat b", "read b"),
        ("cat a; if false; then\necho > b\nfi", "read a"),
        ("cat a; echo $(echo > b) > 5", "read a"),
        ("cat a; echo 'unclosed > b", "read a"),
    ],
)
def test_a_command_names(tmp_path, script, uses):
    assert ", ".join(map(" ".join, run(script, furnish(tmp_path)))) == uses


@pytest.mark.parametrize("seed", range(3))
def test_no_change_is_named_that_the_shell_did_not_make(tmp_path, seed):
    chance, named = random.Random(seed), 0
    real = ["echo x > {}", "echo x >>{}", "echo x | tee {}", "sed -i s/t/T/ {}", "touch {}"]
    disguises = [
        lambda command: f"echo {shlex.quote(command)}",
        lambda command: f"true # {command}",
        lambda command: f"cat <<'E'\n{command}\nE",
        lambda command: f"true || {command}",
        lambda command: f"if false; then\n{command}\nfi",
        lambda command: f"never() {{\n{command}\n}}",
        *[str] * 6,
    ]
    for number in range(20):
        folder, lines = furnish(tmp_path / str(number)), []
        for name in chance.sample([*PRESENT, "new"], 4):
            spelt = chance.choice([shlex.quote(f"./{name}"), f'"./{name}"', f".''/'{name}'"])
            lines.append(chance.choice(disguises)(chance.choice([*real, "rm {}"]).format(spelt)))
        for op, name in run("\n".join(lines), folder):
            changed = (path := folder / name).exists() and path.stat().st_mtime > 0
            assert not path.exists() if op == "delete" else changed, (op, name, lines)
            named += 1
    assert named > 10


def test_no_text_makes_it_fail_or_linger(tmp_path):
    chance, began = random.Random(1), monotonic()
    pieces = [*"'\"\\\n ;&|<>()`$#-=a5\0é", "<<", "cat ", "cd ", "mv ", "sed ", "rm "]
    scripts = ["".join(chance.choices(pieces, k=chance.randrange(30))) for _ in range(2000)]
    for script in [*scripts, 'echo "' + "a " * 10**5, " " * 10**5 + "(", "1" * 10**5 + "("]:
        assert all(path.startswith("/") for _, path in files_of(script, str(tmp_path)))
    assert monotonic() - began < 5
