"""Draws recall and latency as two panels of bars."""

from pathlib import Path

_SHOWN = ("BrainConnect, MCP", "BM25 + vectors, rank fusion", "mem0")
_PANELS = (
    ("recall@10", "%.2f", "Recall@10 (more is better)"),
    ("median ms", "%.1f", "Median ms (less is better)"),
)


def draw(suite: str, rows: list[dict], path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    rows = [row for row in rows if row["system"] in _SHOWN][::-1]
    colours = ["#1f6feb" if row["system"] == _SHOWN[0] else "#9aa4af" for row in rows]
    figure = Figure(figsize=(8, 2.1), layout="constrained")
    figure.suptitle(f"The {suite} suite", x=0.01, ha="left", fontweight="bold")
    for axes, (measure, form, title) in zip(
        figure.subplots(1, 2, sharey=True), _PANELS, strict=True
    ):
        bars = axes.barh(
            [row["system"] for row in rows], [row[measure] for row in rows], color=colours
        )
        axes.bar_label(bars, fmt=form, padding=3)
        axes.set_title(title, loc="left", fontsize=10)
        axes.margins(x=0.15)
        axes.set_xticks([])
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": suite}):
        figure.savefig(path, metadata={"Date": None})
