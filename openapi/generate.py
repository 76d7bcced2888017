"""Rewrites openapi.json from the routes: python openapi/generate.py"""

import json
from pathlib import Path

from qcuegraph.api.app import create_app
from qcuegraph.service import Service
from qcuegraph.settings import Settings

if __name__ == "__main__":
    schema = create_app(Service(Settings()), lambda: True).openapi()
    Path(__file__).with_name("openapi.json").write_text(json.dumps(schema, indent=1) + "\n")
