"""usage: bytes.py REPORT LATER-REPORT LIMIT

Fails unless the first region of each rank has moved more bytes each way, by at most LIMIT."""

import json
import sys
from pathlib import Path


def first_regions(path):
    records = [json.loads(line) for line in Path(path).read_text().splitlines()]
    return {record["rank"]: record for record in reversed(records)}


before, after = map(first_regions, sys.argv[1:3])
for rank, record in before.items():
    for key in ("bytes_to_device", "bytes_from_device"):
        more = after[rank][key] - record[key]
        assert 0 < more <= int(sys.argv[3]), (rank, key, more)
