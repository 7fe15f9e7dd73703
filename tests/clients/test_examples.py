"""The Python examples, and the manual's. tests/frameworks runs those that need other programs."""

import re
import sys

import pytest

from tests.clients.example_stories import DRAFT, EXAMPLES, ROOT, Stories, gateway, printed  # noqa: F401


@pytest.fixture
def example():
    return [sys.executable, EXAMPLES / "guarded_reply.py"]


class TestPython(Stories):
    def test_mcp_example_speaks_from_the_claim(self, gateway, branch):  # noqa: F811
        effect = self.earlier(gateway, branch, "confirmed")
        said = printed([sys.executable, EXAMPLES / "over_mcp.py"], gateway.url, branch.name, "9 Elm Road")
        assert (said, len(branch.writes)) == (effect["claim"]["say"], 1)

    @pytest.mark.parametrize("page", ["docs/agents.md", "clients/python/README.md"])
    def test_pages_first_example_gets_to_a_guarded_reply_in_five_lines(self, gateway, branch, page):  # noqa: F811
        source = re.search(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)[1]
        self.earlier(gateway, branch, "confirmed")
        ours = re.sub(r'"(B52|A17|call-9)"', repr(branch.name), source)
        assert printed([sys.executable, "-c", ours], gateway.url) == DRAFT
        assert len(source.splitlines()) <= 5
