"""Values as strict JSON text, which TypeScript can read and which keeps big integers, 1.0 and key order."""

import json
import math
from typing import Any

FLOAT = "builtins.float"


def to_text(value: Any) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    except ValueError:
        return json.dumps(wrap_non_finite(value), ensure_ascii=False, separators=(",", ":"))


def from_text(text: str) -> Any:
    return json.loads(text, object_hook=unwrap_non_finite if FLOAT in text else None)


def wrap_non_finite(value: Any) -> Any:
    """JSON has no NaN or infinity, so they travel in the envelope that Airflow uses for dates and tuples."""
    if isinstance(value, float) and not math.isfinite(value):
        return {"__classname__": FLOAT, "__version__": 1, "__data__": str(value)}
    if isinstance(value, dict):
        return {key: wrap_non_finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [wrap_non_finite(item) for item in value]
    return value


def unwrap_non_finite(value: dict[str, Any]) -> Any:
    return float(value["__data__"]) if value.get("__classname__") == FLOAT else value
