"""The detector, subspace and validation views, in a browser. Each test changes the ensemble."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from tests.views.compare.reading import average_taus, drag, each, inside, polygon
from workbench.ensembles import detector_info
from workbench.views import theme


def values_of(bench, detector):
    name = detector_info(detector).parameter
    return {c.params[name] for c in bench.ensemble.components.values() if c.detector == detector}


def trial_lines(screen):
    """The lines of Tried so far, each as its five heights and its look."""
    drawn = pd.DataFrame(screen.source("trials-lines")).query("x1 > x0")
    lines = drawn[drawn["x0"] == 0].reset_index(drop=True)
    heights = np.column_stack([lines["y0"], drawn["y1"].to_numpy().reshape(-1, 4)])
    return lines.assign(id=lines["tip"].str.split(":").str[0], heights=list(heights))


def test_the_shading_on_a_diagonal_is_as_wide_as_the_sensitivity(lens, screen):
    screen.until(lambda: screen.page.locator(".sensitivity").count() == 6)
    outline = polygon(screen.page.locator(".sensitivity[data-value=lof]").get_attribute("points"))
    out, back = np.split(outline, 2)
    changes = lens.ensemble.sensitivity("lof")
    assert np.corrcoef(abs(out - back[::-1]), changes)[0, 1] > 0.99
    assert np.corrcoef(abs(out + back[::-1]), np.log(changes.index))[0, 1] > 0.999


def test_a_drag_refits_a_detector_and_the_earlier_one_can_be_restored(lens, screen):
    original, others = lens.ensemble.scores, ["lof-1", "lof-2", "abod-1"]
    node = screen.page.locator(".node[data-value=knn]")
    centre = np.array(inside(screen.page.locator(".detectors .polygon")))
    drag(screen, inside(node), centre + 3 * (inside(node) - centre))
    highest = detector_info("knn").high
    screen.until(lambda: values_of(lens, "knn") == {highest})
    field = screen.page.get_by_label("knn n_neighbors")
    screen.until(lambda: float(field.input_value()) == highest)
    assert not lens.ensemble.scores["knn-1"].equals(original["knn-1"])
    assert lens.ensemble.scores[others].equals(original[others])

    screen.until(lambda: (trial_lines(screen)["dash"] == "dashed").sum() == 2)
    menu = screen.field("Earlier components")
    menu.select_option(menu.locator("option", has_text="knn-1").get_attribute("value"))
    screen.until(lambda: trial_lines(screen).query("width == 4")["id"].tolist() == ["knn-1"])
    screen.click("Restore")
    screen.until(lambda: lens.ensemble.scores["knn-1"].equals(original["knn-1"]))


def test_a_parameter_can_be_typed_and_a_wrong_one_is_refused(lens, screen):
    screen.enter("lof n_neighbors", "33")
    screen.until(lambda: values_of(lens, "lof") == {33})
    screen.until(lambda: not screen.page.locator(".node.waiting").count())
    screen.enter("lof n_neighbors", "many")
    screen.until(lambda: "n_neighbors is a whole number" in screen.text(".notice"))
    screen.until(lambda: screen.page.get_by_label("lof n_neighbors").input_value() == "33")
    assert values_of(lens, "lof") == {33}


def test_the_trials_are_drawn_by_their_figures_and_can_be_brushed(lens, screen):
    expected = average_taus(lens.ensemble.scores)

    def current():
        return trial_lines(screen).query("dash == 'solid'").set_index("id")

    def heights_follow_tau():
        heights = current()["heights"].str[3][expected.index]
        assert np.corrcoef(heights, expected)[0, 1] > 0.99999

    screen.eventually(heights_follow_tau)
    middle = expected.sort_values().diff().idxmax()  # the first above the widest step
    screen.drag("trials", (3, current()["heights"][middle][3] - 0.015), (3, 1.05))
    kept = set(expected.index[expected >= expected[middle]])
    screen.until(lambda: set(current().query(f"colour != '{theme.UNSELECTED}'").index) == kept)
    screen.tap("trials", 3, 0.5)
    screen.until(lambda: theme.UNSELECTED not in screen.source("trials-lines")["colour"])

    screen.tap("trials", 0.2, np.interp(0.2, range(5), current()["heights"]["abod-1"]))
    screen.until(lambda: [id[:4] for id in lens.selection.components] == ["abod"])


def test_a_polygon_shows_its_columns_by_variance_and_correlation(lens, screen):
    frame = lens.table.frame[lens.table.scored_columns]
    component = max(lens.ensemble.components.values(), key=lambda each: len(each.columns))
    figure, used = (
        f".subspaces [data-component={component.id}]",
        frame.columns.isin(component.columns),
    )
    assert component.bagging in screen.text(figure)
    assert each(screen, f"{figure} .rim", "e.matches('.used')") == used.tolist()
    variances = ((frame - frame.min()) / (frame.max() - frame.min())).var(ddof=0)
    opacities = each(screen, f"{figure} .rim.used", "+e.getAttribute('fill-opacity')")
    np.testing.assert_allclose(
        opacities, 0.35 + 0.65 * variances[used] / variances.max(), atol=0.01
    )
    places = each(screen, f"{figure} .core", "[e.cx.baseVal.value, e.cy.baseVal.value]")
    correlations = frame.loc[:, used].corr().to_numpy()[np.triu_indices(used.sum(), 1)]
    assert np.corrcoef(pdist(places), abs(correlations))[0, 1] < -0.7

    screen.page.locator(f"{figure} .rim.used").first.hover()
    lit = each(screen, f"{figure} .lit", "[e.classList[0], +e.dataset.link]")
    assert lit == [["rim", used.argmax()], ["core", used.argmax()]]


def test_quick_clicks_on_columns_all_edit_the_subspace(lens, screen):
    names, before = lens.table.scored_columns, set(lens.ensemble.components["rcov-1"].columns)
    each(
        screen,
        ".subspaces [data-component=rcov-1] .rim",
        ("e.dataset.link < 2 && e.dispatchEvent(new MouseEvent('click', {bubbles: true}))"),
    )
    after = before ^ set(names[:2])
    screen.until(lambda: set(lens.ensemble.components["rcov-1"].columns) == after)
    screen.until(lambda: "manual" in screen.text(".subspaces [data-component=rcov-1]"))
    screen.page.locator(".subspaces [data-component=rcov-1] .rim").nth(5).click()
    screen.until(lambda: set(lens.ensemble.components["rcov-1"].columns) == after ^ {names[5]})


def test_the_bagging_method_can_be_changed(lens, screen):
    screen.choose_command("Bagging", "rotated")
    screen.until(lambda: all(each(screen, ".subspaces figure", "e.innerText.includes('rotated')")))
    assert {each.bagging for each in lens.ensemble.components.values()} == {"rotated"}


def test_a_pyod_detector_adds_a_side_until_it_is_removed(lens, screen):
    screen.click("Components")
    screen.choose("The detector to add", "PyOD HBOS")
    screen.click("Add")
    screen.until(lambda: screen.page.locator(".detectors .gauge").count() == 7)
    assert len(polygon(each(screen, ".detectors polygon", "e.getAttribute('points')")[0])) == 7
    id = list(lens.ensemble.components)[-1]
    cells = f".components [data-component={id}] .number"
    screen.until(lambda: each(screen, cells, "e.textContent.at(-1)")[3:] == ["%"])
    figures = each(screen, cells, "parseFloat(e.textContent)")
    assert figures[1] == pytest.approx(average_taus(lens.ensemble.scores)[id], abs=0.006)
    assert figures[3] == pytest.approx(100 * lens.ensemble.health["stability"][id], abs=0.51)

    screen.page.locator(cells).first.click()
    screen.enter(f"Parameters of {id}", "n_bins=7")
    screen.until(lambda: lens.ensemble.components[id].params.get("n_bins") == 7)
    screen.until(lambda: "n_bins=7" in trial_lines(screen)["tip"].iloc[-1])
    screen.enter(f"Parameters of {id}", "no_such_thing=1")
    screen.until(lambda: "no_such_thing" in screen.text(".notice"))
    screen.until(lambda: screen.field(f"Parameters of {id}").input_value() == "n_bins=7")
    screen.click(f"Remove {id}")
    screen.until(lambda: screen.page.locator(".detectors .gauge").count() == 6)
    screen.click("Subspaces")
