import random
import tomllib

from conductor.agents.toml_values import toml


def test_any_text_is_read_back_as_it_was():
    chance, letters = random.Random(1), [*map(chr, range(0xA1)), "\u2028", "中", "🚂"]
    for _ in range(100):
        text = "".join(chance.choices(letters, k=20))
        assert tomllib.loads(f"a = {toml(text)}\nb = {toml([text])}") == {"a": text, "b": [text]}
