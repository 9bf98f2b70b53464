"""The JSON Schema of a report. Running this module renews the published copy."""

import json
from pathlib import Path

from qmlspec.conformance.results.records import FORMAT, Report

PUBLISHED = Path(__file__).with_name("report.schema.json")


def report_schema() -> str:
    """The schema, as the records now define it."""
    schema = Report.model_json_schema()
    schema["properties"]["format"] = {"const": FORMAT}
    schema["required"].insert(0, "format")
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | schema, indent=2) + "\n"


if __name__ == "__main__":
    PUBLISHED.write_text(report_schema())
