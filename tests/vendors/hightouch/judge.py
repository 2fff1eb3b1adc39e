"""For each list, the fields that the client does not know. It raises on one that is missing."""

import json
import sys
from importlib import import_module, util

# The package itself would start Prefect, so only its generated client is run.
spec = util.find_spec("prefect_hightouch")
sys.modules[spec.name] = util.module_from_spec(spec)
models = import_module("prefect_hightouch.api_client.models")

unknown = {}
for name, items in json.load(sys.stdin).items():
    read = map(getattr(models, name.removesuffix("s").title()).from_dict, items)
    unknown[name] = sorted({key for each in read for key in each.additional_properties})
json.dump(unknown, sys.stdout)
