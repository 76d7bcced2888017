"""Under default settings, no other site reaches the service, and the service reaches nothing but its reader."""

import ssl
import subprocess
import sys

import pytest

from tests.support.network import TunnellingProxy
from tests.support.pages import NOTE, SAMPLE, pdf_of
from tests.support.reader import ScriptedReader, chat
from tests.support.servers import Server, certificate_for

pytestmark = pytest.mark.slow

POST_BLINDLY = "([url, body]) => fetch(url, {method: 'POST', mode: 'no-cors', body}).then(() => 'sent')"


def test_a_page_of_another_site_cannot_spend_the_readers_key(browser, server, sample, reader):
    page, before = browser.new_page(), server.metric("request_seconds_count", status="403")
    page.goto(reader.url.replace("127.0.0.1", "other.test"))  # any server will do for the other site
    reader.received.clear()
    query = f'{{"document": "{sample}", "question": "What is due?"}}'
    for path in "/answer", "/v1/chat/completions", "/v1/load_lora_adapter":
        assert page.evaluate(POST_BLINDLY, [server.url + path, query]) == "sent"
    assert server.metric("request_seconds_count", status="403") == before + 3
    assert [each.target for each in reader.received if each.method == "POST"] == []


def test_a_site_whose_name_is_pointed_at_the_service_reads_nothing(browser, server, sample):
    page = browser.new_page()
    assert page.goto(f"{server.url}/documents/{sample}").status == 200
    assert page.goto(f"{server.url}/documents/{sample}".replace("127.0.0.1", "other.test")).status == 403
    assert page.evaluate("fetch(location.href, {method: 'DELETE'}).then(reply => reply.status)") == 403
    assert server.status(sample)["status"] == "ready"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://other.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Referer": "http://other.test/page"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "localhost.other.test"}, 403),
        ({"Host": "127.0.0.1.other.test:8000"}, 403),
        ({"Host": "localhost:9", "Origin": "http://localhost:9", "Referer": "http://localhost:9/"}, 200),
        ({"Sec-Fetch-Site": "same-origin", "Origin": "https://proxy.test"}, 200),  # whose proxy replaced the Host
        ({"Sec-Fetch-Mode": "cors"}, 200),  # Node's fetch
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "LOCALHOST."}, 200),
    ],
)
def test_the_headers_that_give_a_browser_away(server, sample, headers, status):
    reply = server.http.get(f"/documents/{sample}", headers=headers)
    assert (reply.status_code, reply.json().get("code")) == (status, "forbidden" if status == 403 else None)


def test_a_link_from_another_site_opens_the_inspector(server):
    assert server.http.get("/", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200


@pytest.mark.parametrize(
    ("host", "settings", "statuses"),
    [
        ("127.0.0.1", {"api_keys": "acme:key"}, [404, 404]),
        ("0.0.0.0", {"allow_anonymous": True}, [404, 404]),
        ("0.0.0.0", {"allow_anonymous": True, "allowed_hosts": "qcuegraph"}, [404, 403]),  # as in the compose file
    ],
)
def test_any_name_will_do_with_keys_or_on_a_network_unless_names_are_listed(host, settings, statuses):
    with Server("serve", "--host", host, **settings) as server:
        server.http.headers["Authorization"] = "Bearer key"
        replies = [server.http.get("/documents/0", headers={"Host": name}) for name in ("qcuegraph:8000", "other.test")]
        assert [reply.status_code for reply in replies] == statuses


def test_no_process_sets_up_telemetry(tmp_path, monkeypatch):
    """onnxruntime keeps an id for the device, and a database of events to send, under the home folder."""
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    monkeypatch.delenv("CI", raising=False)  # where it holds back of its own accord
    with Server(variables={"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}) as server:
        server.upload(SAMPLE.read_bytes())
        assert [child.environ()["ORT_DISABLE_TELEMETRY"] for child in server.children()] == ["1"]
    assert [path for path in tmp_path.rglob("*") if "microsoft" in str(path).lower()] == []


def test_a_program_that_uses_local_keeps_pillows_guard():
    program = f"""
import warnings
from PIL import Image
limit, filters = Image.MAX_IMAGE_PIXELS, list(warnings.filters)
from qcuegraph.errors import TooLarge
from qcuegraph.local import Local
with Local() as local:
    local.render({str(SAMPLE)!r}, "What is the balance due?")
    assert Image.MAX_IMAGE_PIXELS == limit and "HEIF" not in Image.OPEN
    assert not any("PIL" in str(each) for each in warnings.filters if each not in filters)
    Image.MAX_IMAGE_PIXELS = 1000
    try:
        local.upload(open({str(SAMPLE)!r}, "rb").read() + b" ")
    except TooLarge as error:
        print(error)
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "MAX_IMAGE_PIXELS" in run.stdout, run.stderr


def test_the_reader_is_reached_through_https_proxy_and_gets_nothing_from_netrc(tmp_path):
    certificate, key = certificate_for("DNS:reader.test", tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    (tmp_path / "netrc").write_text("machine reader.test login operator password secret")
    reader = ScriptedReader(tls)
    with TunnellingProxy(reader.port) as proxy:
        variables = {
            "HTTPS_PROXY": f"http://user:word@127.0.0.1:{proxy.port}",
            "SSL_CERT_FILE": str(certificate),
            "NETRC": str(tmp_path / "netrc"),
        }
        with Server(variables=variables, reader_url="https://reader.test/v1", reader_model="m") as server:
            assert server.post("/answer", server.upload(pdf_of([NOTE])), escalate=False).json()["answer"] == "$963.60"
            assert server.http.post("/v1/chat/completions", json=chat(SAMPLE.read_bytes())).status_code == 200
    reader.close()
    assert proxy.asked[0].startswith("CONNECT reader.test:443 ")
    assert "Proxy-Authorization: Basic dXNlcjp3b3Jk" in proxy.asked[0]
    assert [name for each in reader.received for name in each.headers if "authorization" in name] == []
