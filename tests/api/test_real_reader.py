import json
import sys
from pathlib import Path

import httpx2
import openai
import pytest

from tests.support.pages import draw, saved
from tests.support.reader import chat
from tests.support.servers import Process, Server, eventually, free_port, need

pytestmark = pytest.mark.slow

# This reader needs large text, so all that it can be spared is empty space.
LARGE_PRINT = [
    ("Harbour Supply", 100, 150),
    ("Invoice number", 100, 700),
    ("48213", 1100, 700),
    ("Balance due", 100, 1300),
    ("$742.10", 1100, 1300),
    ("Thank you for your order", 100, 1800),
]


def test_smolvlm_answers_through_the_sidecar_with_fewer_tokens(tmp_path):
    for module in "transformers", "torchvision", "num2words":
        need(module=module)
    from huggingface_hub import snapshot_download

    model = snapshot_download("HuggingFaceTB/SmolVLM-256M-Instruct", local_dir=tmp_path, ignore_patterns="onnx/*")
    config = tmp_path / "preprocessor_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"do_resize": False}))
    url = f"http://127.0.0.1:{(port := free_port())}"
    request = chat(
        saved(draw(LARGE_PRINT, (1500, 2000), font_size=60)),
        "What is the invoice number? Give a very brief answer.",
        str(model),
        max_tokens=16,
        temperature=0,
    )
    with (
        Process() as reader,
        Server(reader_url=f"{url}/v1", reader_profile="smolvlm-unscaled") as sidecar,
    ):
        reader.launch(
            [
                Path(sys.executable).with_name("transformers"),
                "serve",
                "--host",
                "127.0.0.1",
                "--port",
                str(port),
                "--dtype",
                "float32",
            ]
        )
        eventually(lambda: httpx2.get(f"{url}/health").is_success, timeout_s=180)
        direct, through = (
            openai.OpenAI(base_url=f"{base}/v1", api_key="none").chat.completions.create(**request)
            for base in (url, sidecar.url)
        )
    assert "48213" in through.choices[0].message.content
    assert through.usage.prompt_tokens < direct.usage.prompt_tokens / 2
