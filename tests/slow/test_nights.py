"""The store against an independent model, night after night."""

import os

from support.hbload import ROUNDS
from support.nights import Nights


def test_the_store_equals_the_model_after_each_night(hbload):
    nights = Nights(hbload, seed=int(os.environ.get("NIGHTS_SEED", "1")))
    for _ in range(ROUNDS):
        nights.load()
        nights.sometimes_compact(0.2)
        nights.assert_store_equals_model()
    assert all(nights.model.values())
    hbload.run("verify", "--store", "store")
