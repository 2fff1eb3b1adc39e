"""Each reply as Looker's SDK reads it. A field that the SDK does not know is lost."""

import json
import sys

from looker_sdk.rtl import serialize
from looker_sdk.sdk.api40 import models


def read(name, reply):
    if isinstance(reply, list):
        return [read(name, each) for each in reply]
    model = serialize.deserialize40(data=json.dumps(reply), structure=getattr(models, name))
    return json.loads(serialize.serialize40(api_model=model))


json.dump([read(name, reply) for name, reply in json.load(sys.stdin)], sys.stdout)
