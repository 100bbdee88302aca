import pytest

from .ranks import Ranks


@pytest.fixture(scope="session", params=[2, 3], ids="{} ranks".format)
def ranks(request, tmp_path_factory):
    group = Ranks(request.param, tmp_path_factory.mktemp("ranks") / "store")
    yield group
    group.close()
