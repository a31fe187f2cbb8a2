import pytest

from shepherd_env import Scenario, SettingError, load_scenario

TOML = '# für große Herden\nbase = "open"\nsheep = 50\nneighbours = 10\ndog_speed = 2\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_overrides_its_base_however_it_was_saved(tmp_path, encoding, line_end):
    path = tmp_path / "big.toml"
    path.write_bytes(TOML.replace("\n", line_end).encode(encoding))
    expected = Scenario(fence=False, turn_start=True, sheep=50, neighbours=10, dog_speed=2.0)
    assert load_scenario(path) == expected


def test_a_file_pasted_from_a_page(tmp_path):
    path = tmp_path / "pasted.toml"
    path.write_text("```toml\nbase\u00a0= “open”\nsheep = 50\u200b\n```\n", encoding="utf-8")
    assert load_scenario(path) == load_scenario("open", sheep=50)


def test_overrides():
    assert load_scenario("scattered", sheep=None).sheep == 30
    assert load_scenario("scattered", neighbours="all").neighbours is None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "sets nothing"),
        ("sheep = 0", "sheep must be a whole number from 1 to 10,000"),
        ("sheep = 10001", "from 1 to 10,000"),
        ("sheep = 2.5", "whole number"),
        ("sheep = true", "whole number"),
        ("max_steps = 1000001", "from 1 to 1,000,000"),
        ("neighbours = 21", "21 neighbours is more than the 20 sheep"),
        ("shep = 3", "Did you mean 'sheep'"),
        ("dog_speed = nan", "dog_speed must be a number"),
        ('dog_speed = "2"', "dog_speed must be a number"),
        ("dog_speed = 1,5", "line 1.*'dog_speed = 1,5'"),
        ("max_steps = 8.000", "thousands"),
        ('fence = "no"', "true or false"),
        ("turn_start = true", "one of the two to false"),
        ("target_x = 200", "outside the field"),
        ('base = "opne"', "Did you mean 'open'"),
        ("[scenario]\nsheep = 3", "no \\[scenario\\] section"),
        pytest.param("#" * 270_000, "over 262,144 bytes", id="huge"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, text, words):
    path = tmp_path / "bad.toml"
    path.write_text(text)
    with pytest.raises(SettingError, match=f"bad.toml.*{words}"):
        load_scenario(path)
