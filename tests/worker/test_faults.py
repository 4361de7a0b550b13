import pytest

from benchmarks import faults


@pytest.mark.timeout(360)  # five daemons share the cores with the other tests
def test_kills_and_pauses_lose_nothing_and_repeat_only_a_message_in_mid_send(tmp_path):
    found, figures = faults.run(tmp_path, articles=1_100, label_count=120, faults=11, seed=1)
    assert found == dict.fromkeys(found, 0)
    assert figures["alerts due"] > 100
