"""Writes the Arrow files beside it, with pyarrow and pandas."""
import datetime as dt
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
from pyarrow import feather

here = Path(__file__).parent
values = {
    "id": pa.array([2**64 - 1, None], pa.uint64()),
    "price": pa.array([Decimal("-12345678901234567890.12"), None], pa.decimal128(30, 2)),
    "ratio": pa.array([0.1, None], pa.float32()),
    "day": pa.array([dt.date(2026, 3, 2), None]),
    "clock": pa.array([dt.time(9, 0, 1), None], pa.time32("s")),
    "seen": pa.array([1772442001123456789, None], pa.timestamp("ns")),
    "sent": pa.array([1772442001000, None], pa.timestamp("ms", "Europe/Oslo")),
    "took": pa.array([dt.timedelta(hours=26), None]),
    "kind": pa.array(["thé", None]).dictionary_encode(),
    "raw": pa.array([b"\x00\xff", None]),
    "tags": pa.array([["a", None], None]),
    "owner": pa.array([{"name": "Ann", "age": 40}, None]),
    "stock": pa.array([[("green", 4)], None], pa.map_(pa.string(), pa.int32())),
}
feather.write_feather(pa.table(values), here / "types.feather")

orders = pa.table({"n": pa.array([i % 100 for i in range(5000)], pa.int16()), "tea": ["green", "oolong"] * 2500})
for codec in ["lz4", "zstd"]:
    feather.write_feather(orders, here / f"{codec}.feather", compression=codec, chunksize=3000)
with pa.ipc.new_stream(str(here / "stream.arrows"), orders.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as out:
    out.write_table(orders, max_chunksize=3000)

nanoseconds = {"took": pa.duration("ns"), "clock": pa.time64("ns"), "at": pa.timestamp("ns", "UTC")}
feather.write_feather(pa.table({name: pa.array([1500], kind) for name, kind in nanoseconds.items()}), here / "nanoseconds.feather")
