"""Runs the figures' scripts, and prints as JSON what matplotlib was left holding by each."""

import json
import runpy
import sys
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.text import Text


def drawn(script: str) -> dict[str, Any]:
    names = runpy.run_path(script)
    points: list[list[float | None]] = []
    for subplot, ax in enumerate(names["axes"]):
        for line in ax.lines:
            if line.get_transform() is ax.transData:
                points += [[subplot, x, y] for x, y in line.get_xydata().tolist()]
            else:
                points.append([subplot, None, float(line.get_ydata()[0])])
        for image in ax.images:
            tiles = np.ndenumerate(np.ma.filled(image.get_array(), np.nan))
            points += [[subplot, column, row, v] for (row, column), v in tiles if not np.isnan(v)]
    texts = [text.get_text() for text in names["fig"].findobj(Text)]
    width = names["fig"].get_figwidth()
    plt.close("all")
    return {"points": points, "texts": texts, "width": width}


print(json.dumps([drawn(script) for script in sys.argv[1:]]))
