"""From a file to its pages' lines and ink. Whatever needs OCR or PDFium runs in worker processes.

Every model library is loaded from this package, so this is where they are told not to call their makers. They read
these variables once, as they load.
"""

import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")  # transformers would ask a service to convert a model
