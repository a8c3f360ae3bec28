"""One borrower has one id in every sample."""

import numpy as np
import pytest
from helpers import borrowers, context, true_pd


@pytest.mark.parametrize("first", [0, -50, 1_234_567_890_123_456_789, 2**63 - 400])
def test_an_integer_and_its_text_are_one_borrower(first):
    data = borrowers(300).assign(pd=true_pd, id=first + np.arange(300))
    config = {"data": {"score": "pd", "id": "id"}}
    ctx = context(None, data, reference=data.astype({"id": str}), config=config)
    assert len(set(ctx.data.ids)) == 300
    assert ctx.reference.ids.tolist() == ctx.data.ids.tolist()
