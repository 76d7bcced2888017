import pytest

from tests.sidecar.bodies import EVERY_DIALECT
from tests.sidecar.in_process import Sidecar


@pytest.fixture(scope="session")
def sidecar():
    """Shared, so that a page is compacted once. A test of the cache or of the counters makes its own."""
    return Sidecar()


@pytest.fixture(params=EVERY_DIALECT, ids=lambda dialect: dialect.name)
def dialect(request):
    return request.param


@pytest.fixture
def sidecar_with_limits(tmp_path):
    """Makes a sidecar whose Claude has other limits, so that a few small files reach them."""

    def make(**limits):
        path = tmp_path / "profiles.toml"
        path.write_text("[claude]\n" + "".join(f"{name} = {value}\n" for name, value in limits.items()))
        return Sidecar(reader_profiles_path=path)

    return make
