import csv
import pickle
import random
from pathlib import Path

import pytest

from qcuegraph.errors import BadSetting
from qcuegraph.views.profiles import Profiles
from tests.support.servers import need

PROFILES = Profiles()
LITELLM_COUNTS = list(csv.DictReader(Path(__file__).with_name("litellm_counts.csv").read_text().splitlines()[1:]))


def sizes_around(cell_px, count=3000):
    """Sizes from tiny to huge, many with a side on or beside a whole or half cell. None is thinner than 1 to 200."""
    chance = random.Random(cell_px)

    def side():
        length = 2 ** chance.uniform(1, 13.3)
        half_cells = round(2 * length / cell_px) * cell_px // 2
        return max(1, chance.choice([round(length), half_cells, half_cells, half_cells - 1, half_cells + 1]))

    sizes = set()
    while len(sizes) < count:
        width, height = side(), side()
        if max(width, height) <= 200 * min(width, height):
            sizes |= {(width, height), (width, width)}
    return sorted(sizes)


def disagreements(name, count_tokens, sizes=None):
    profile = PROFILES.named(name)
    counts = ((size, profile.tokens(*size), count_tokens(*size)) for size in sizes or sizes_around(profile.cell_px))
    return [(size, ours, theirs) for size, ours, theirs in counts if ours != theirs]


@pytest.fixture
def transformers():
    need(module="transformers")
    import transformers

    return transformers


@pytest.mark.parametrize(
    ("name", "costs"),
    [
        ("qwen2.5-vl", [4819, 798, 441]),
        ("qwen3-vl", [3657, 600, 361]),
        ("qwen-ollama", [4032, 1024, 1024]),
        ("gpt-4o", [765, 765, 765]),
        ("gpt-5.4", [2890, 780, 434]),
        ("claude", [1496, 784, 484]),
        ("claude-4.7", [4758, 870, 484]),
        ("gemini-3", [1120, 1120, 1120]),
        ("gemma-3", [256, 256, 256]),
        ("smolvlm", [1088, 320, 1088]),
        ("smolvlm-unscaled", [1344, 320, 320]),
    ],
)
def test_profiles_give_the_vendors_counts(name, costs):
    assert [PROFILES.named(name).tokens(*size) for size in [(1700, 2200), (1600, 400), (600, 600)]] == costs


@pytest.mark.parametrize(
    ("name", "size", "tokens"),
    [
        ("gemini-2.5", (384, 384), 258),
        ("gemini-2.5", (960, 540), 6 * 258),  # the example in Google's guide
        ("gpt-5-mini", (1024, 1024), 1229),  # the examples in OpenAI's guide, of 1,024 and 1,452 patches
        ("gpt-5-mini", (1800, 2400), 1743),
        ("smolvlm-unscaled", (513, 512), 320),  # enlarged to 1024 x 1022 before it is cut
        ("qwen2.5-vl", (98, 98), 16),  # 3.5 cells round up, to even
        ("qwen2.5-vl", (126, 126), 16),  # and 4.5 round down
    ],
)
def test_worked_examples(name, size, tokens):
    assert PROFILES.named(name).tokens(*size) == tokens


@pytest.mark.parametrize("reader", list(LITELLM_COUNTS[0])[2:])
def test_hosted_readers_cost_what_litellm_says(reader):
    model, detail = reader.split()
    profile = PROFILES.for_model(model).with_detail(detail)
    ours = [profile.tokens(int(row["width"]), int(row["height"])) for row in LITELLM_COUNTS]
    tolerance = 1 if model == "gpt-4.1-mini" else 0  # LiteLLM rounds 2,500 x 1.62 = 4050.0000000000005 up
    assert ours == pytest.approx([int(row[reader]) for row in LITELLM_COUNTS], abs=tolerance)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "patch_px", "min_pixels", "max_pixels"),
    [
        ("qwen2.5-vl", 14, 3136, 12_845_056),
        ("qwen3-vl", 16, 65_536, 16_777_216),
        ("qwen-ollama", 14, 1024 * 28**2, 4096 * 28**2),
        ("qwen3-ollama", 16, 1024 * 32**2, 4096 * 32**2),
    ],
)
def test_qwen_costs_what_its_processor_says(transformers, name, patch_px, min_pixels, max_pixels):
    size = {"shortest_edge": min_pixels, "longest_edge": max_pixels}
    processor = transformers.Qwen2VLImageProcessor(patch_size=patch_px, size=size)
    assert not disagreements(name, lambda width, height: processor.get_number_of_image_patches(height, width) // 4)


@pytest.mark.slow
def test_glm_costs_what_its_processor_says(transformers):
    """It first enlarges an image that has a side under 28 px. No view is so thin, and the rule leaves that out."""
    processor = transformers.Glm4vImageProcessor(size={"shortest_edge": 12_544, "longest_edge": 9_633_792})

    def count_tokens(width, height):
        return processor.get_number_of_image_patches(height, width) // 4

    assert not disagreements("glm-4v", count_tokens, [size for size in sizes_around(28) if min(size) >= 28])


@pytest.mark.slow
def test_internvl_costs_what_its_processor_says(transformers):
    processor = transformers.GotOcr2ImageProcessor(size={"height": 448, "width": 448}, crop_to_patches=True)
    assert not disagreements(
        "internvl-3", lambda width, height: 256 * processor.get_number_of_image_patches(height, width)
    )


@pytest.mark.slow
def test_smolvlm_costs_what_its_processor_says(transformers):
    processor = transformers.SmolVLMImageProcessor(size={"longest_edge": 2048}, max_image_size={"longest_edge": 512})
    assert not disagreements(
        "smolvlm", lambda width, height: 64 * processor.get_number_of_image_patches(height, width)[0]
    )


@pytest.mark.slow
def test_smolvlm_without_resizing_costs_what_its_processor_says(transformers):
    import torch

    processor = transformers.SmolVLMImageProcessor(do_resize=False, max_image_size={"longest_edge": 512})

    def count_tokens(width, height):
        return 64 * processor(torch.zeros(3, height, width, dtype=torch.uint8))["pixel_values"][0].shape[0]

    sizes = [size for size in sizes_around(512, count=300) if min(size) >= 56 and max(size) <= 2100]
    assert not disagreements("smolvlm-unscaled", count_tokens, sizes)


@pytest.mark.slow
def test_llama_4_costs_what_its_processor_says(transformers):
    import torch
    from transformers.image_utils import SizeDict
    from transformers.models.llama4.image_processing_llama4 import find_supported_resolutions, get_best_fit

    canvases = torch.tensor(find_supported_resolutions(16, SizeDict(height=336, width=336)))

    def count_tokens(width, height):
        tiles = (get_best_fit((height, width), canvases) // 336).tolist()
        return transformers.Llama4Processor._prompt_split_image(None, tiles, 144).count("<|")

    assert not disagreements("llama-4", count_tokens)


@pytest.mark.slow
def test_pixtral_costs_what_its_processor_says(transformers):
    import torch
    from transformers.models.pixtral.image_processing_pixtral import get_resize_output_image_size

    def count_tokens(width, height):
        image = torch.empty(3, height, width, device="meta")
        height, width = get_resize_output_image_size(image, 1024, 16, "channels_first")
        return (width // 16 + 1) * (height // 16)

    assert not disagreements("pixtral", count_tokens)


@pytest.mark.slow
def test_gemma_4_sees_what_its_processor_says_and_costs_no_more_than_its_flat_rate(transformers):
    from transformers.models.gemma4.image_processing_gemma4 import get_aspect_ratio_preserving_size

    profile = PROFILES.named("gemma-4")
    for width, height in sizes_around(48):
        seen_height, seen_width = get_aspect_ratio_preserving_size(height, width, 16, 280 * 9, 3)
        assert profile.resize_factor(width, height) == pytest.approx(min(seen_width / width, seen_height / height))
        assert seen_width * seen_height / 48**2 <= profile.tokens(width, height)


@pytest.mark.parametrize(
    ("name", "size", "factor"),
    [
        ("qwen2.5-vl", (1700, 2200), 1),
        ("qwen-ollama", (448, 448), 2),
        ("gpt-4o", (1536, 2048), 0.5),
        ("claude", (2184, 2184), 0.5),
        ("gemini-2.5", (2304, 3000), 0.5),
        ("llama-4", (2688, 2688), 0.5),
        ("internvl-3", (900, 448), 896 / 900),
        ("gemma-3", (448, 1792), 0.5),
        ("pixtral", (2048, 100), 0.5),
        ("smolvlm", (1024, 100), 2),
        ("smolvlm-unscaled", (256, 100), 2),
    ],
)
def test_the_resize_factor_is_the_scale_at_which_the_reader_sees_the_image(name, size, factor):
    assert PROFILES.named(name).resize_factor(*size) == pytest.approx(factor)


MODELS_OF = {
    "qwen2.5-vl": """Qwen/Qwen2.5-VL-7B-Instruct Qwen2-VL-2B accounts/fireworks/models/qwen2p5-vl-32b-instruct
        qwen/qwen-2.5-vl-7b-instruct qwen/qwen2.5-vl-72b-instruct:free qwen2-5-vl-72b qwen2_5_vl""",
    "qwen3-vl": """Qwen/Qwen3-VL-8B-Instruct qwen/qwen3-vl-235b-a22b-instruct:nitro qwen/qwen3-vl-8b-instruct:free
        qwen.qwen3-vl-235b-a22b-v1:0 Qwen/Qwen3-VL-8B-Instruct:novita Qwen/Qwen3.5-9B qwen3p7-plus qwen3-8-27b
        qwen3.6-plus:free Qwen4-Max""",
    "qwen-ollama": "qwen2.5vl qwen2.5vl:7b ollama_chat/qwen2.5vl hf.co/unsloth/Qwen2.5-VL-7B-Instruct-GGUF:Q4_K_M",
    "qwen3-ollama": "qwen3-vl:8b qwen3-vl:latest qwen3.5:0.8b ollama/qwen3-vl",
    "gpt-4o": "gpt-4o gpt-4o-2024-08-06 chatgpt-4o-latest azure/gpt-4.1 gpt-41 gpt4o-prod ft:gpt-4o-2024-08-06:acme::1",
    "gpt-4o-mini": "gpt-4o-mini openai/gpt-4o-mini-2024-07-18 gpt4o-mini",
    "gpt-4.1-mini": "gpt-4.1-mini azure/gpt-41-mini",
    "gpt-5": "gpt-5 gpt-5-2025-08-07 gpt-5-chat-latest gpt-5.1 gpt-5.1-2025-11-13",
    "gpt-5-mini": "gpt-5-mini openai.gpt-5-mini",
    "gpt-5.2": "gpt-5.2 gpt-5.2-2025-12-11",
    "gpt-5.4": "gpt-5.4 gpt-5.4-mini databricks-gpt-5-4",
    "gpt-5.5": "gpt-5.5 openai/gpt-5.5-pro",
    "gpt-5.6": "gpt-5.6-sol us.openai.gpt-5.6-luna",
    "gpt-6-astra": "gpt-6-astra-2026-09-03",
    "o3": "o1 o1-pro o3-2025-04-16 azure/o3",
    "claude": """claude-sonnet-4-5 claude-3-5-sonnet-20241022 claude-3-7-sonnet claude-opus-4-20250514
        us.anthropic.claude-sonnet-4-5-20250929-v1:0 claude-haiku-4-5@20251001 anthropic/claude-sonnet-4.6""",
    "claude-4.7": "claude-opus-4-7 anthropic/claude-opus-4.8 global.anthropic.claude-sonnet-5 claude-opus-5-5@default",
    "gemini-2.5": "gemini-2.5-flash publishers/google/models/gemini-2.5-pro databricks-gemini-2-5-flash",
    "gemini-3": "gemini-3-pro google/gemini-3.1-flash-lite",
    "gemma-3": "google/gemma-3-27b-it gemma3:4b",
    "gemma-4": "google/gemma-4-31B-it gemma4",
    "llama-4": "meta-llama/Llama-4-Scout-17B-16E-Instruct us.meta.llama4-maverick-17b-instruct-v1:0 llama4:16x17b",
    "internvl-3": "OpenGVLab/InternVL3-8B OpenGVLab/InternVL3_5-38B",
    "pixtral": "mistralai/Pixtral-12B-2409 us.mistral.pixtral-large-2502-v1:0",
    "glm-4v": "zai-org/GLM-4.1V-9B-Thinking z-ai/glm-4.6v accounts/fireworks/models/glm-4p5v",
    "smolvlm": "HuggingFaceTB/SmolVLM-500M",
    None: """llava chandra gpt-4-1106-vision-preview gpt-4.1-nano gpt-5-nano gpt-5.1-codex-mini gpt-5.3-codex gpt-5.10
        gpt-6.1-sol o3-mini o4-mini marco-o1 Qwen/Qwen3-8B qwen3:4b qwen-4b gemini-flash-latest gemini-4-argon
        gemma-3n-e4b medgemma-4b-it llama-405b glm-4v-9b glm-4.6 InternVL2-8B InternVL3_5-8B-Flash""",
}


@pytest.mark.parametrize("name", MODELS_OF)
def test_a_profile_is_inferred_only_from_a_known_name(name):
    models = MODELS_OF[name].split()
    assert {model: getattr(PROFILES.for_model(model), "name", None) for model in models} == dict.fromkeys(models, name)


def test_detail_changes_only_the_rules_that_heed_it():
    gpt, claude = PROFILES.named("gpt-5.5"), PROFILES.named("claude")
    assert gpt.with_detail(None) is gpt.with_detail("auto") is gpt.with_detail("vivid") is gpt
    assert claude.with_detail("low") is claude
    assert gpt.with_detail("high").tokens(1700, 2200) < gpt.tokens(1700, 2200)


def test_a_profile_can_be_a_key_and_be_sent_to_another_process():
    profile = PROFILES.named("gpt-5.5")
    copy = pickle.loads(pickle.dumps(profile))
    assert len({profile, copy, profile.with_detail("high"), copy.with_detail("high")}) == 2


def test_which_readers_charge_a_flat_rate():
    flat_rate = {name for name, profile in PROFILES.by_name.items() if profile.is_flat_rate}
    assert flat_rate == {"gemini-3", "gemma-3", "gemma-4"}
    assert PROFILES.named("gpt-4o").with_detail("low").is_flat_rate


def test_what_readers_make_of_a_pdf():
    for name, profile in PROFILES.by_name.items():
        if name.startswith("claude"):
            assert profile.pdf_parts == "text_and_picture"
        else:
            assert profile.pdf_parts == ("keep" if name.startswith(("gpt", "o3", "gemini")) else "unsupported")


def test_a_user_can_change_and_add_profiles(tmp_path):
    (path := tmp_path / "own.toml").write_text('[gemini-3]\nbase_tokens = 560\n[mine]\nmodels = "llava"\ncell_px = 14')
    assert Profiles(path).named("gemini-3").tokens(9, 9) == 560
    assert Profiles(path).for_model("LLaVA-1.6").tokens(140, 28) == 20


def test_a_users_pattern_comes_first_but_a_changed_profile_takes_no_models_from_another(tmp_path):
    (path := tmp_path / "own.toml").write_text('[claude]\nfont_px = 9\n[mine]\nmodels = "haiku"\ncell_px = 14')
    assert Profiles(path).for_model("claude-opus-4-7").name == "claude-4.7"
    assert Profiles(path).for_model("claude-haiku-4-5").name == "mine"


@pytest.mark.parametrize(
    "text",
    [
        "mine = 14",
        "[mine]\ncell = 14",
        '[mine]\ncell_px = 14\ntiling = "nearest_aspect"',
        "[mine]\ncell_px = 14\nenlarges = true",
        "[gpt-4o]\nlow_detail = { cells = 1 }",
    ],
)
def test_a_faulty_file_of_profiles_is_refused_by_name(tmp_path, text):
    (path := tmp_path / "own.toml").write_text(text)
    with pytest.raises(BadSetting, match="READER_PROFILES_PATH"):
        Profiles(path)
