"""Loads a CSV file with Polars: THREADS CSV PARQUET 'name TYPE'..."""

import os
import sys


def load(source: str, target: str, columns: list[str]) -> None:
    import polars as pl  # reads the number of threads as it is imported

    types: dict[str, pl.DataType] = {
        "BIGINT": pl.Int64(),
        "BOOLEAN": pl.Boolean(),
        "DATE": pl.Date(),
        "DECIMAL(15,2)": pl.Decimal(15, 2),
        "DOUBLE": pl.Float64(),
        "INTEGER": pl.Int32(),
        "TIMESTAMP": pl.Datetime("us"),
        "VARCHAR": pl.String(),
    }
    schema = {name: types[sql_type] for name, sql_type in map(str.split, columns)}
    pl.scan_csv(source, schema=schema).sink_parquet(
        target,
        compression="snappy",
        statistics=False,
        maintain_order=False,
        sync_on_close="all",
        engine="streaming",
    )


if __name__ == "__main__":
    os.environ["POLARS_MAX_THREADS"] = sys.argv[1]
    load(sys.argv[2], sys.argv[3], sys.argv[4:])
