import os
import time
from itertools import count, islice
from random import Random

import pytest

from models import parallel
from models.errors import DataError
from models.parallel import in_processes, in_thread

# Forking is safe here, though pytest has threads of its own.
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
either = pytest.mark.parametrize("spread", [in_thread, in_processes])


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(parallel, "CORES", 3)


@either
def test_results_come_in_order_however_long_each_takes(spread):
    def square(number):
        time.sleep(Random(number).random() / 200)
        return number**2

    assert list(spread(square, range(30))) == [number**2 for number in range(30)]


@either
def test_only_a_few_items_are_taken_ahead(spread):
    numbers = count()
    assert list(islice(spread(abs, numbers), 3)) == [0, 1, 2]
    assert next(numbers) <= 10


@either
def test_the_results_before_a_failed_read_are_all_given(spread):
    def cut_short():
        yield from range(5)
        raise DataError("cut short")

    results = []
    with pytest.raises(DataError, match="cut short"):
        results.extend(spread(abs, cut_short()))
    assert results == [0, 1, 2, 3, 4]


@either
def test_an_error_in_the_work_reaches_the_caller(spread):
    with pytest.raises(ZeroDivisionError):
        list(spread(lambda number: 1 / number, [2, 1, 0, 3]))


def test_one_core_forks_nothing(monkeypatch):
    monkeypatch.setattr(parallel, "CORES", 1)
    assert set(in_processes(lambda _: os.getpid(), range(4))) == {os.getpid()}


def test_a_system_without_semaphores_does_the_work_itself(monkeypatch):
    def refuse(*_):
        raise OSError("Function not implemented")

    monkeypatch.setattr("_multiprocessing.SemLock", refuse)
    assert list(in_processes(abs, [-1, -2])) == [1, 2]
