import pytest

from training.letters.strips import font_families


def test_a_folder_without_known_fonts_is_refused(tmp_path):
    (tmp_path / "Unknown.ttf").touch()
    with pytest.raises(SystemExit, match="Name a folder with fonts"):
        font_families([tmp_path])
