"""The arithmetic behind the map and the axes, on cases small enough to count by eye."""

import numpy as np
import pandas as pd
import pytest

from workbench.rules import mask_all
from workbench.views.axes import BOTTOM, LEVELS, TOP, axis_for
from workbench.views.lines import draw_lines
from workbench.views.markup import tag
from workbench.views.raster import ColourScale, shade
from workbench.views.region import Window, in_polygon


def test_a_lasso_may_be_concave():
    x, y = np.array([[0.5, 1.5, 2.5, 1.5, 3.5], [1.5, 1.5, 1.5, 0.5, 0.5]], np.float32)
    letter_u = np.array([[0, 3, 3, 2, 2, 1, 1, 0], [0, 0, 2, 2, 1, 1, 2, 2]], float)
    assert in_polygon(x, y, *letter_u).tolist() == [True, False, True, True, False]


def test_a_pixel_takes_its_highest_score():
    x, y, scores = np.array([[5.5, 5.5, 25.5], [5.5, 5.5, 15.5], [0.0, 9.0, 0.0]], np.float32)
    image = shade(x, y, scores, ColourScale(np.array([1.0])), Window(0, 30, 0, 20), 1.0)
    assert image.shape == (20, 30)
    assert image[5, 5] > image[15, 25] > image[15, 5] == 0


def test_lines_join_the_levels_of_the_chosen_rows_only():
    left, right = np.array([[0, 64, 64], [LEVELS - 1, 64, 0]], np.uint8)
    image = draw_lines([left, right], np.array([0, 1]), LEVELS, LEVELS)
    assert (image[64] > 0).all()
    assert np.count_nonzero(image) == 2 * LEVELS - 1  # a diagonal and a level line, crossing once
    assert image[0, 0] and image[-2:, -1].any() and not image[0, -1]


def test_one_wild_value_does_not_flatten_an_axis():
    column = pd.Series([*np.linspace(0, 1, 200), 999_999.0])
    heights = axis_for("x", column).heights(column)
    assert heights[-1] == TOP and heights[0] == BOTTOM and heights[-2] > 0.5


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(np.random.default_rng(0).lognormal(size=500) * 1e-4),
        pd.Series(1.7e9 + np.arange(500)),
        pd.Series(pd.date_range("2024-01-01", periods=500, freq="h", unit="us")),
        pd.Series(np.random.default_rng(0).zipf(1.5, 500) % 30).astype(str).astype("category"),
    ],
    ids=["tiny", "offset", "dates", "categories"],
)
def test_a_brush_keeps_the_rows_drawn_under_it(column):
    column = column.mask(column.index == 3)
    axis = axis_for("x", column)
    heights, kept = axis.heights(column), mask_all(axis.conditions(0.3, 0.97), column.to_frame("x"))
    assert kept[(heights > 0.31) & (heights < 0.96)].all() and kept.any()
    assert not kept[(heights < 0.29) | (heights > 0.98)].any()


def test_markup_in_text_and_attributes_is_escaped():
    assert tag("td", "<b>", title='"><i>') == '<td title="&#34;&gt;&lt;i&gt;">&lt;b&gt;</td>'
