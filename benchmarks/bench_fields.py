"""Reading a million values that arrive as text, beside pandas told what they are."""

import numpy as np
import pandas as pd
from harness import case, main, measure, row

from geotaxonomy.core.reading.fields import read_variable
from geotaxonomy.core.table import Column

AMOUNTS = np.random.default_rng(1).lognormal(6, 2, 1_000_000)


def compare(name, texts, peer=None):
    column = Column.of("text", texts)
    ours = measure(lambda: read_variable("field", column, str))
    theirs = peer and measure(lambda: peer(column.values))
    row(name, ours, f"pandas.{peer.__name__}" if peer else "", theirs)


@case
def text_numbers():
    compare("1M numbers as text", [f"{x:.2f}" for x in AMOUNTS.tolist()], pd.to_numeric)


@case
def text_prices():
    notation = str.maketrans(",.", "\xa0,")
    compare("1M prices like 1 200,50 €", [f"{x:,.2f} €".translate(notation) for x in AMOUNTS])


@case
def text_dates():
    moments = np.datetime64("2020-01-01T00:00:00") + (AMOUNTS * 1000).astype(int)
    compare("1M ISO date-times as text", moments.astype(str).tolist(), pd.to_datetime)


if __name__ == "__main__":
    main()
