"""Reads and checks a pipeline's arguments."""

import operator
import re
from typing import Any, Dict, List, Sequence, Union

from ._native import StokerError


def whole_number(name: str, value: Any) -> int:
    if not hasattr(value, "__index__") or abs(operator.index(value)) >= 2**31:
        raise ValueError(f"the pipeline's {name} must be a whole number of 32 bits, not {value!r}")
    return operator.index(value)


def parse_bytes(limit: Union[float, str, None]) -> int:
    """0 stands for none."""
    if limit is None:
        return 0
    written = re.fullmatch(r"(\d+\.?\d*) *(?:([KMGT])(I?))?B?", str(limit).strip().upper())
    if written:
        number, prefix, binary = written.groups()
        count = int(float(number) * (1024 if binary else 1000) ** " KMGT".index(prefix or " "))
        if 0 < count < 2**63:
            return count
    raise ValueError(f"memory_limit must be a number of bytes or such as '512MB', not {limit!r}")


def per_output(what: str, expected: Any, count: int) -> List[Any]:
    wanted = list(expected) if isinstance(expected, (list, tuple)) else [expected] * count
    if len(wanted) != count:
        raise StokerError(f"output_{what} must have one entry for each output")
    return wanted


def check_outputs(expectations: Dict[str, Any], batches: Sequence[Any]) -> None:
    for what, expected in expectations.items():
        for index, wanted in enumerate(per_output(what, expected, len(batches))):
            found = batches[index].dtype if what == "dtype" else getattr(batches[index], what)()
            if wanted not in (None, "", found):
                raise StokerError(f"output {index} has the {what} {found}, not {wanted}")
