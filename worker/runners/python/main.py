"""The fork server's entry point. It must start on any Python 3, so as to say what that Python lacks."""

import json
import sys


def installed_airflow() -> str:
    try:
        from importlib.metadata import version

        return version("apache-airflow")
    except ImportError:
        return ""


if __name__ == "__main__":
    airflow = installed_airflow()
    if not airflow.startswith("3.1."):
        sys.exit("it has " + ("Airflow " + airflow + ", and 3.1 is needed" if airflow else "no Airflow"))

    from dagtide_runner.start import start

    start(json.loads(sys.argv[1]))
