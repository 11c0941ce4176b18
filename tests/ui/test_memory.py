import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from knn_core import limits
from knn_core.errors import InputError
from tests.ui.samples import plants
from tests.ui.tab import Tab
from ui import memory
from ui.memory import Claim, room_to_arrive, room_to_read

LARGE = bytes(3 * limits.MEGABYTE)  # it may take 60 MB


@pytest.fixture(autouse=True)
def small_server(monkeypatch):
    monkeypatch.setenv("KNN_MAX_MEMORY_MB", "100")
    monkeypatch.setattr(memory, "SECONDS_BETWEEN_TRIES", 0)
    monkeypatch.setattr(memory, "_claims", type(memory._claims)())


def held(data):
    claim = Claim()
    with room_to_read(claim, "t.csv", data, pytest.fail):
        return claim


def test_the_last_file_is_refused_until_another_goes():
    first = held(LARGE)
    with pytest.raises(InputError, match="does not fit just now"):
        held(LARGE)
    assert held(b"a small one").size
    del first
    assert held(LARGE + LARGE).size > 100 * limits.MEGABYTE  # on its own, only the limits on files apply


def test_a_file_waits_for_one_that_is_being_read():
    first, waits = Claim(), []
    reading = room_to_read(first, "a.csv", LARGE, pytest.fail)
    reading.__enter__()

    def meanwhile():
        waits.append(first.size)
        first.settle(LARGE, limits.MEGABYTE)
        reading.__exit__(None, None, None)

    with room_to_read(Claim(), "b.csv", LARGE, meanwhile):
        assert waits == [60 * limits.MEGABYTE]


def test_a_visitor_is_told_and_fits_once_another_removes_their_table(monkeypatch):
    monkeypatch.setattr(memory, "ALWAYS_FITS", 1_000)
    monkeypatch.setattr(memory, "_budget", lambda: 100_000)
    first = Tab("explore?tab=values").upload("table_file", "a.csv", plants())
    second = Tab("explore?tab=values").upload("table_file", "b.csv", plants())
    assert "b.csv does not fit just now" in second.text
    assert "Still using datingTestSet2.txt" in second.text
    first.click("a.csv").run()
    assert "b.csv: 120 rows" in second.upload("table_file", "b.csv", plants()).text


def test_large_uploads_arrive_in_turn_and_small_ones_at_once():
    events = []

    async def upload(name, megabytes):
        async with room_to_arrive(megabytes * limits.MEGABYTE):
            events.append(f"{name} starts")
            await asyncio.sleep(0.01)
            events.append(f"{name} ends")

    async def together():
        await asyncio.gather(upload("a", 30), upload("b", 30), upload("small", 1))

    with ThreadPoolExecutor(1) as pool:  # the browser tests keep an event loop running on this thread
        pool.submit(asyncio.run, together()).result()
    assert events == ["a starts", "small starts", "a ends", "small ends", "b starts", "b ends"]
