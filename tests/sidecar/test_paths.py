"""Where each SDK's requests go, for each way of writing the reader's URL."""

from functools import partial

import httpx2
import openai
import pytest

from qcuegraph.api.relayed_paths import Route, route_of, target_of
from qcuegraph.errors import InvalidRequest

pytestmark = pytest.mark.slow  # the SDK starts a process to learn its platform

SIDECAR, RESOURCE = "http://sidecar.invalid", "https://resource.invalid"
AZURE = partial(openai.AzureOpenAI, api_version="1")
CLIENTS = {
    "azure": partial(AZURE, azure_endpoint=SIDECAR),
    "azure, with a deployment": partial(AZURE, azure_endpoint=SIDECAR, azure_deployment="prod"),
    "azure, under /v1": partial(AZURE, azure_endpoint=f"{SIDECAR}/v1"),
    "openai, under /openai/v1": partial(openai.OpenAI, base_url=f"{SIDECAR}/openai/v1"),
    "openai": partial(openai.OpenAI, base_url=f"{SIDECAR}/v1"),
}
DEPLOYED = ["/openai/deployments/prod/chat/completions?api-version=1", "/openai/responses?api-version=1"]
VERSION_1 = ["/openai/v1/chat/completions", "/openai/v1/responses"]


def scopes_from(client_name):
    """The client's calls for a chat completion and for a response, as the service would receive them."""
    scopes = []

    def receive(request):
        url = request.url
        scopes.append({"path": url.path, "raw_path": url.raw_path.partition(b"?")[0], "query_string": url.query})
        return httpx2.Response(200, json={"output": []})

    with CLIENTS[client_name](
        api_key="k", http_client=httpx2.Client(transport=httpx2.MockTransport(receive))
    ) as client:
        client.chat.completions.create(model="prod", messages=[])
        client.responses.create(model="prod", input="Hello")
    return scopes


@pytest.mark.parametrize(
    ("client_name", "base_path", "reached"),
    [
        ("azure", "", DEPLOYED),
        ("azure", "/openai", DEPLOYED),
        ("azure, with a deployment", "", DEPLOYED),
        ("azure, under /v1", "", DEPLOYED),
        ("openai, under /openai/v1", "", VERSION_1),
        ("openai, under /openai/v1", "/openai", VERSION_1),
        ("openai, under /openai/v1", "/openai/v1", VERSION_1),
        ("openai", "/openai/v1", VERSION_1),
    ],
)
def test_a_request_reaches_the_path_that_azure_serves(client_name, base_path, reached):
    scopes = scopes_from(client_name)
    assert [f"{base_path}/{target_of(scope, RESOURCE + base_path)}" for scope in scopes] == reached
    deployment = "prod" if reached is DEPLOYED else ""
    assert list(map(route_of, scopes)) == [Route("chat/completions", deployment), Route("responses")]


def test_a_deployments_path_is_outside_a_base_that_ends_in_v1():
    with pytest.raises(InvalidRequest, match="QCUEGRAPH_READER_URL"):
        target_of(scopes_from("azure")[0], f"{RESOURCE}/openai/v1")


def test_a_host_named_openai_is_not_a_path():
    assert "/" + target_of(scopes_from("azure")[0], "http://openai") == DEPLOYED[0]
