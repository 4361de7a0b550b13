from benchmarks import faults


def test_kills_and_pauses_lose_and_repeat_nothing(tmp_path):
    found = faults.run(tmp_path, articles=12_000, label_count=120, faults=10, seed=1)
    assert found == dict.fromkeys(found, 0)
