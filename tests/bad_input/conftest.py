import pytest

from tests.support.pen import Pen


@pytest.fixture(scope="module")
def pen(tmp_path_factory):
    with Pen(tmp_path_factory.mktemp("pen")) as pen:
        yield pen.start()
