import pytest

from fuzz import SEEDS, try_one


@pytest.mark.parametrize("source", SEEDS, ids=lambda path: path.name)
def test_a_damaged_log_gives_a_result_or_a_clear_error(source, tmp_path):
    for seed in range(12):
        try_one(source, seed, tmp_path)
