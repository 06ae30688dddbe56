"""Plots of training, on Matplotlib axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_losses(losses: Sequence[float], *, ax: Axes | None = None, **style: Any) -> Axes:
    import matplotlib.pyplot as plt

    ax = ax or plt.subplots()[1]
    ax.plot(range(1, len(losses) + 1), losses, **style)
    ax.set(xlabel="epoch", ylabel="loss")
    return ax
