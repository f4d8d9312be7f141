import json
import os
from pathlib import Path


def scratch(name):
    return Path(os.environ["TEST_SCRATCH"], name)


def record(name, entry):
    with scratch(name).open("a") as file:
        file.write(json.dumps(entry) + "\n")
