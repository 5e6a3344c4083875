"""Forms that no page of ours would send."""

import pytest


@pytest.mark.parametrize("form", [{"key": ""}, {"key": ["0", "0"]}])
def test_a_crews_rows_need_keys_of_their_own(server, form):
    answer = server.api.post("/crews/draft", data=form)
    assert (answer.status_code, answer.json()["error"]["code"]) == (400, "invalid_crew")
