from dataclasses import replace

import pytest

from qcuegraph.calibration.profile_file import for_only, write_profile
from qcuegraph.views.profiles import Profile, Profiles

MEASURED = Profile(name="", cell_px=20, font_px=9)


def test_each_model_gets_its_own_profile_and_no_other_model_does(tmp_path):
    models = ["claude", "a/b", "a-b", "/models/My VLM (v1.5)+", 'C:\\it\'s "x"', "模型", "x" * 300]
    for number, model in enumerate(models, 1):
        write_profile(for_only(model, replace(MEASURED, font_px=number)), tmp_path / "own.toml")
    profiles = Profiles(tmp_path / "own.toml")
    assert [profiles.for_model(model).font_px for model in models] == [1, 2, 3, 4, 5, 6, 7]
    assert [profiles.for_model(model) for model in ("a/bc", "za/b", "/models/My VLM (v1x5)+")] == [None] * 3
    assert profiles.for_model("claude-sonnet-4-5") == Profiles().by_name["claude"]
    assert max(map(len, profiles.by_name)) <= 100  # a request may name a profile


def test_every_shipped_profile_is_read_back_as_it_was_written(tmp_path):
    written = [for_only(name, profile) for name, profile in Profiles().by_name.items()]
    for profile in written:
        write_profile(profile, tmp_path / f"{profile.name}.toml")
        assert Profiles(tmp_path / f"{profile.name}.toml").by_name[profile.name] == profile


def test_other_profiles_and_comments_outlast_two_runs_and_a_broader_pattern_does_not_win(tmp_path):
    own = "# Ours\n[ours]\nmodels = 'vlm'  # all of them\ncell_px = 14\n"
    (path := tmp_path / "own.toml").write_text(own)
    write_profile(for_only("my-vlm", replace(MEASURED, max_cells=50)), path)
    write_profile(second := for_only("my-vlm", replace(MEASURED, font_px=11, min_cells=4)), path)
    assert Profiles(path).for_model("my-vlm") == second
    assert Profiles(path).for_model("other-vlm").cell_px == 14
    assert all(line in path.read_text() for line in own.splitlines())


@pytest.mark.parametrize("own", ["claude.font_px = 7\n", "claude = { font_px = 7 }", "\ufeff[claude]\nfont_px = 7"])
def test_a_profile_is_kept_however_it_was_written(own, tmp_path):
    (path := tmp_path / "own.toml").write_text(own, "utf-8")
    write_profile(for_only("my-vlm", MEASURED), path)
    assert (Profiles(path).by_name["claude"].font_px, Profiles(path).for_model("my-vlm").font_px) == (7, 9)
