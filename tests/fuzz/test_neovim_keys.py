"""Damaged keys and pastes, among clicks and scrolls, given to the real Neovim."""

import re

from tests.support.files import Files
from tests.support.fuzz import Mutator, rounds, trying
from tests.support.neovim import Neovim

# Neovim obeys, so no splice of these may spell a command line, a filter, a quit or a large count.
KEYS = ["ia<lt>b é😀<CR><Tab><BS><Esc>", "0vjly$p<C-r>u", "A<C-o>dd<C-v><Del><Left>", "/o<CR>cl中"]
KEYS += ["<C-v>jIx<Esc>.", "Vj>Jo<M-x><C-c>", "R<Home><C-a><>", "yyP<C-d>~<C-x><C-l>"]
OBEYED = re.compile(r"[:!=]|(?<=\d)\d+")


def some_step(mutator):
    def numbers(count):
        return [mutator.choice((1, 1, 2, 3, 7, 500, 2**31 - 1)) for _ in range(count)]

    text = OBEYED.sub("", mutator.text(mutator.choice(KEYS)))
    others = [["go", numbers(2)], ["select", numbers(4)], ["paste", text]]
    others += [["scroll", *numbers(1)], ["show", *numbers(1)]]
    others += [["size", [min(number, 500) for number in numbers(2)]]]
    return text if mutator.random() < 0.6 else mutator.choice(others)


@rounds(8, 400)
def test_the_viewers_text_stays_what_neovim_would_write(rounds, server, folder):
    file, mutator = folder / "a.txt", Mutator("neovim keys")
    file.write_text("one two\nthree\n")
    files = Files(server.view(server.sh("exec cat", cwd=str(folder))))
    vim, texts = Neovim(files, "a.txt").ready(), set()
    for _ in range(rounds):
        with trying(steps := [some_step(mutator) for _ in range(4)]):
            vim.send(*steps, "<Esc><Esc><Esc>", ["go", [1, 1]], "<Esc>").do(":w<CR>")
            assert vim.text == file.read_text(errors="replace")
            texts.add(vim.text)
            vim.do("ggcGone two<CR>three<Esc>yy")
    assert len(texts) > rounds / 4
