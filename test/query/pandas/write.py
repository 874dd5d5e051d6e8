"""Writes the Parquet files in this folder. It needs pandas and pyarrow."""

from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

here = Path(__file__).parent

years = pd.DataFrame({"visits": [5, 9, 7, 1]}, index=pd.RangeIndex(2020, 2028, 2, name="year"))
years.to_parquet(here / "range-index.parquet", row_group_size=2)
years.rename_axis(None).to_parquet(here / "unnamed-range-index.parquet")

took = pd.Series(pd.to_timedelta(["90min", "-2s", "3 days", None]))
durations = {unit: took.astype(f"timedelta64[{unit}]") for unit in ["s", "ms", "us", "ns"]}
pd.DataFrame(durations).to_parquet(here / "durations.parquet")
fine = pd.to_timedelta([1_000_000_001, -2_000_000_000, None], unit="ns")
pd.DataFrame({"took": fine}).to_parquet(here / "nanoseconds.parquet")

frequencies = ["Y", "Y-JUN", "Q", "Q-MAR", "M", "W", "W-WED", "D", "h", "min", "s", "ms", "2M", "B"]
moments = pd.to_datetime(["2026-02-11 10:20:30.123", "1969-11-05 00:00:00.000", None])
periods = pd.DataFrame({frequency: moments.to_period(frequency) for frequency in frequencies})
periods.to_parquet(here / "periods.parquet")
periods.to_feather(here / "periods.feather")
starts = {name: [str(time) for time in column.dt.start_time[:2]] for name, column in periods.items()}
pd.Series(starts).to_json(here / "period-starts.json")

arrow = {
    "wide": pa.array([Decimal("0.1"), Decimal("-98765432109876543.21"), None], pa.decimal256(76, 38)),
    "huge": pa.array([Decimal(10**45 + 1), Decimal(0), None], pa.decimal256(50, 0)),
    "costs": pa.array([[Decimal("-4294967296.5")], [], None], pa.list_(pa.decimal256(40, 2))),
    "took": pa.array([1500, 0, None], pa.duration("ms")),
    "laps": pa.array([[60, 120], [], None], pa.list_(pa.duration("s"))),
    "run": pa.array([{"id": 1, "took": 5}, None, None], pa.struct({"id": pa.int8(), "took": pa.duration("s")})),
}
pq.write_table(pa.table(arrow), here / "arrow.parquet")

cents = pa.array([Decimal(count) / 10 for count in range(2000)], pa.decimal256(76, 38))
pq.write_table(pa.table({"amount": cents}), here / "wide.parquet")

sizes = pd.Categorical(["low", "high", "medium"], ["low", "medium", "high"], ordered=True)
pd.DataFrame({"size": sizes, "kind": pd.Categorical(["a", "c", "b"])}).to_parquet(here / "categories.parquet")

seen = pd.to_datetime(["2026-03-31 23:30"]).tz_localize("America/Los_Angeles")
pd.DataFrame({"seen": seen}).to_parquet(here / "zoned.parquet")
pd.DataFrame({"seen": seen}).to_feather(here / "zoned.feather")

# Strings as plain bytes, as Impala stores them. Without compression, only the checksums show a changed byte.
cities = {"n": range(3000), "city": [b"Sent to K\xc3\xb6ln", b"\x00\xff", None] * 1000, "stops": [[b"Bonn"]] * 3000}
for name, version, count in [("checksums", "1.0", 3000), ("few-checksums", "2.0", 3)]:
    options = {"compression": "none", "data_page_version": version, "data_page_size": 1000, "use_dictionary": ["city", "stops.list.element"]}
    pq.write_table(pa.table(cities).slice(0, count), here / f"{name}.parquet", write_page_checksum=True, **options)
