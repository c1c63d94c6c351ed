import numpy as np
import pytest

from workbench.views.formats import cell_text


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (123456.78, "123456.78"),
        (-98765432109.87, "-98765432109.87"),
        (51.5073509, "51.5073509"),
        (np.float32(0.1), "0.1"),
        (3e6, "3000000"),
        (0.1 + 0.2, "0.3"),
        (1 / 3, "0.333333"),
        (1e6 / 3, "333333.33"),
        (1e-9, "1e-09"),
        (np.inf, "inf"),
    ],
)
def test_a_number_keeps_the_digits_that_were_written(value, text):
    assert cell_text(value) == text
