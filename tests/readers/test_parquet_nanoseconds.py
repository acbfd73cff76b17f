import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq

from tests.readers.tables import read, rows

WITHOUT_PANDAS = """
import json, pathlib, sys

class NoPandas:
    def find_spec(self, name, path=None, target=None):
        if name.partition(".")[0] == "pandas":
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, NoPandas())
from skynet_pipeline.readers.formats import read_table
from skynet_pipeline.table.model import Source
from skynet_pipeline.spec import DatasetSpec

data = pathlib.Path(sys.argv[1]).read_bytes()
table = read_table(data, Source(name="a.parquet"), DatasetSpec(source="a.parquet"))
assert "pandas" not in sys.modules
print(json.dumps([column.decoded() for column in table.columns]))
"""
SPAN = pa.duration("ns")
COLUMNS = [
    (pa.timestamp("ns"), [0, -1], ["1970-01-01 00:00:00", "1969-12-31 23:59:59.999999999"]),
    (
        pa.timestamp("ns", "+02:00"),
        [1000, 1],
        ["1970-01-01 02:00:00.000001+02:00", "1970-01-01 02:00:00.000000001+02:00"],
    ),
    (pa.time64("ns"), [1001, None], ["00:00:00.000001001", None]),
    (SPAN, [90_000 * 10**9, 1], ["1 day, 1:00:00", "0:00:00.000000001"]),
    (pa.list_(SPAN), [None, [0, None]], [None, ["0:00:00", None]]),
    (pa.list_(SPAN, 1), [[0], [10**9]], [["0:00:00"], ["0:00:01"]]),
    (
        pa.struct({"took": SPAN, "n": pa.int8()}),
        [None, {"took": 0, "n": 1}],
        [None, {"took": "0:00:00", "n": 1}],
    ),
    (
        pa.map_(pa.string(), pa.time64("ns")),
        [None, [("k", 1)]],
        [None, {"k": "00:00:00.000000001"}],
    ),
]


def test_nanoseconds_read_the_same_with_and_without_pandas(tmp_path):
    arrays = {f"c{at}": pa.array(values, kind) for at, (kind, values, _) in enumerate(COLUMNS)}
    pq.write_table(pa.table(arrays), path := tmp_path / "a.parquet")
    expected = [texts for _, _, texts in COLUMNS]
    found = rows(read(path.read_bytes(), "a.parquet"))[1:]
    assert list(map(list, zip(*found, strict=True))) == expected
    assert (
        json.loads(subprocess.check_output([sys.executable, "-c", WITHOUT_PANDAS, path]))
        == expected
    )
