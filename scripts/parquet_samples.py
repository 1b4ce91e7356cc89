"""Write testdata/parquet: the same rows as pyarrow stores them under several settings."""

import datetime
import decimal
import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

OUT = Path(__file__).parent.parent / "testdata" / "parquet"
EDIT = pa.struct([("find", pa.string()), ("line", pa.int64()), ("insert", pa.string())])
MOMENT = datetime.datetime(2026, 1, 2, 3, 4, 5, tzinfo=datetime.UTC)


def kinds() -> pa.Table:
    """Return three rows of each type. The second is null, and the third is an edge."""
    columns: dict[str, tuple[Any, Any, Any]] = {
        "text": (pa.string(), "é", ""),
        "category": (pa.dictionary(pa.int32(), pa.string()), "a", "a"),
        "bytes": (pa.binary(2), b"ab", b"\x00\xff"),
        "truth": (pa.bool_(), True, False),
        "small": (pa.int8(), 1, -128),
        "unsigned": (pa.uint32(), 1, 2**32 - 1),
        "large": (pa.uint64(), 1, 2**64 - 1),
        "half": (pa.float16(), np.float16(0.5), np.float16(-2)),
        "single": (pa.float32(), 0.1, -1.0),
        "double": (pa.float64(), 0.1, 1e300),
        "decimal": (pa.decimal128(5, 2), decimal.Decimal("0.25"), decimal.Decimal("-1.5")),
        "day": (pa.date32(), MOMENT.date(), datetime.date(1969, 12, 31)),
        "time": (pa.time64("us"), MOMENT.time(), datetime.time()),
        "moment": (pa.timestamp("ms", "UTC"), MOMENT, MOMENT.replace(year=1969)),
        "nothing": (pa.null(), None, None),
        "list": (pa.list_(pa.float32()), [1, None, 3], []),
        "lists": (pa.list_(pa.list_(pa.int32())), [[1, 2], [], None, [3]], [[]]),
        "edits": (pa.list_(EDIT), [{"line": 1, "insert": "a"}, None, {"find": "b"}], []),
        "struct": (pa.struct([("a", pa.list_(pa.int32())), ("b", pa.string())]), {"a": [1, 2], "b": "c"}, {}),
        "map": (pa.map_(pa.string(), pa.int32()), [("a", 1), ("b", None)], []),
    }
    return pa.table({name: pa.array([first, None, last], kind) for name, (kind, first, last) in columns.items()})


def embeddings(digests: pa.DataType, vectors: pa.DataType) -> pa.Table:
    """Return an embeddings file for the text "a"."""
    values = pa.array([np.array([3, -4], vectors.value_type.to_pandas_dtype())], vectors)
    table = pa.table({"sha256": pa.array([hashlib.sha256(b"a").digest()], digests), "embedding": values})
    return table.replace_schema_metadata({"traitvec.embedder": json.dumps({"model": "m", "dimensions": 2})})


def pairs() -> pa.Table:
    """Return the dataset that the tests of every format share."""
    return pa.table({
        "note": [True, None],
        "id": [7, 8],
        "label": pa.array([0.1, -1], pa.float32()),
        "before": ["", None],
        "after": pa.array(['say "é",\r\nthen; go', None], pa.large_string()),
        "base": pa.array([None, "b.md"]).dictionary_encode(),
        "edits": pa.array([None, [{"line": 1, "insert": "two"}]], pa.list_(EDIT)),
    })


OUT.mkdir(exist_ok=True)
pq.write_table(kinds(), OUT / "kinds.parquet")
pq.write_table(kinds(), OUT / "kinds-v2.parquet", data_page_version="2.0", compression="zstd", use_dictionary=False, row_group_size=2)
pq.write_table(kinds(), OUT / "kinds-old.parquet", compression="gzip", use_compliant_nested_type=False,
               use_deprecated_int96_timestamps=True, store_decimal_as_integer=True, store_schema=False)
pq.write_table(embeddings(pa.binary(32), pa.list_(pa.float16(), 2)), OUT / "embeddings.parquet")
WIDE = {"traitvec.embedder": json.dumps({"model": "m", "dimensions": 9216})}
pq.write_table(embeddings(pa.binary(), pa.list_(pa.float32()))[:0].replace_schema_metadata(WIDE), OUT / "wide.parquet")
pq.write_table(pairs(), OUT / "pairs.parquet")
