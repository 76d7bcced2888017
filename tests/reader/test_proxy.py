import pytest
from yarl import URL

from qcuegraph.reader.proxy import proxy_for


@pytest.mark.parametrize(
    ("reader", "proxy"),
    [
        ("https://reader.test/v1", "http://secure.test:3128"),
        ("http://reader.test/v1", "http://plain.test:3128"),
        ("http://vllm.inside.test:8000/v1", None),
        ("http://10.1.2.3:8000/v1", None),
        ("http://127.0.0.1:8001/v1", None),
        ("http://localhost:8001/v1", None),
        ("http://[::1]:8001/v1", None),
    ],
)
def test_the_proxy_follows_the_environment_but_never_for_this_machine(monkeypatch, reader, proxy):
    monkeypatch.setenv("https_proxy", "secure.test:3128")
    monkeypatch.setenv("http_proxy", "http://plain.test:3128")
    monkeypatch.setenv("no_proxy", ".inside.test,10.1.2.3")
    assert proxy_for(URL(reader)) == proxy
