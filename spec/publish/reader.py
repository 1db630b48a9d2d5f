"""Reads published tables with delta-rs or PyIceberg, for publish_test.go.

Usage: reader.py delta|iceberg [S3 ENDPOINT]

Each line of input is a table's location, a tab, and a parquet file to copy its
rows to. Each line of output is how many snapshots that table has.
"""
import sys

import pyarrow.parquet

ENDPOINT = sys.argv[2] if len(sys.argv) > 2 else None
REGION = "us-east-1"


def delta(location):
    from deltalake import DeltaTable

    options = {"AWS_ENDPOINT_URL": ENDPOINT, "AWS_REGION": REGION, "AWS_ALLOW_HTTP": "true"}
    table = DeltaTable(location, storage_options=options if ENDPOINT else None)
    return table.to_pyarrow_table(), len(table.history())


def iceberg(location):
    from pyiceberg.table import StaticTable

    options = {"s3.endpoint": ENDPOINT, "s3.region": REGION}
    table = StaticTable.from_metadata(location, options if ENDPOINT else {})
    return table.scan().to_arrow(), len(table.snapshots())


read = {"delta": delta, "iceberg": iceberg}[sys.argv[1]]
for line in sys.stdin:
    location, copy = line.rstrip("\n").split("\t")
    rows, snapshots = read(location)
    pyarrow.parquet.write_table(rows, copy)
    print(snapshots, flush=True)
