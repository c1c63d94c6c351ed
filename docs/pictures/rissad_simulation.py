"""Draws docs/images/rissad-simulation.png: python -m docs.pictures.rissad_simulation"""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.rissad import TABLES, report, simulate

STYLES = {
    "IF": ("#566071", ":"),
    "Naive_Tree": ("#999933", "--v"),
    "ADOA_Tree": ("#0072b2", "--s"),
    "ADOA_SVM": ("#56b4e9", "--D"),
    "Our rules": ("#d55e00", "-o"),
    "Our scores": ("#882255", "-^"),
}

aucs = simulate()
report(aucs)
figure = Figure((11, 3.3), layout="constrained")
for axes, table in zip(figure.subplots(1, len(TABLES), sharey=True), TABLES, strict=True):
    for method, (colour, style) in STYLES.items():
        axes.plot(aucs.loc[table, method], style, color=colour, markersize=4, label=method)
    axes.set(title=table, xlabel="labels")
    axes.spines[["top", "right"]].set_visible(False)
figure.axes[0].set_ylabel("ROC AUC on held-out rows")
figure.legend(handles=axes.lines, loc="outside lower center", ncols=len(STYLES), frameon=False)
figure.savefig(Path(__file__).parents[1] / "images" / "rissad-simulation.png", dpi=110)
