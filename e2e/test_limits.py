"""The limits that a page keeps, at their figures in docs/limits.md and one over."""

import pytest
from playwright.sync_api import expect

from e2e.test_reply import bar, field, send
from tests.support.limits import rows, text_of
from tests.support.waiting import eventually

PASTES = """async (texts) => {
  const { listenAt } = await import("/static/js/files/neovim/caret.js");
  const [area, pasted] = [document.createElement("textarea"), []];
  listenAt(area, { paste: (text) => pasted.push(text.length) });
  for (const text of texts) {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    area.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
  }
  return pasted;
}"""
QUOTES = 2  # which JSON puts around a text


@pytest.mark.full
def test_the_reply_bar_and_a_paste_into_neovim(server, owner):
    limits, session = dict(rows()), server.agent()
    owner.open(session)
    most = limits["One from the reply bar, as JSON writes it"]
    send(owner.page, over := text_of(most - QUOTES + 1))
    expect(bar(owner.page)).to_contain_text(f"{most:,} bytes")
    expect(field(owner.page)).to_have_value(over)
    send(owner.page, fitting := text_of(most - QUOTES))
    assert eventually(lambda: server.did(session, "prompt")) == [fitting]

    most = limits["A paste into Neovim, as JSON writes it"] - QUOTES
    assert owner.page.evaluate(PASTES, ["x" * (most + 1), "x" * most]) == [most]
    expect(owner.page.get_by_text("a paste of up to 1 MiB")).to_be_visible()
