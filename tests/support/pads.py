"""A participant of a commons, with what the tests of pads and pages ask of one."""

from tests.support.commons import Visitor


class Member(Visitor):
    def complaint(self, route, **body):
        answer = self.request("POST", route, body)
        assert answer.is_client_error, answer.text
        return answer.json()["error"]["message"]

    def text(self, pad=1):
        return self.get(f"pads/{pad}", full=True)["text"]

    @property
    def page(self):
        return f"/commons/{self.get('repository')['repository']['id']}"
