"""How often the field is detected rightly: `python benchmarks/detection.py [TOPICS.yaml]`.

The other sets are in tests/data/fields/: tasks.yaml mixes fields, and untuned.yaml avoids the usual terms. All are
model-written and model-labelled, and the keywords were adjusted with them in view, so the figures flatter.
"""

import sys
from pathlib import Path

import yaml

from labwright.fields.catalogue import installed
from labwright.fields.detection import GENERIC, detect

file = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "tests/data/fields/topics.yaml"
topics, plugins = yaml.safe_load(file.read_text(encoding="utf-8")), installed().plugins
results = [(field, detect(topic, plugins), topic) for field, topic in topics]
misses = [(field, found, topic) for field, found, topic in results if found.plugin.id != field]
for field, found, topic in misses:
    print(f"{field} was taken for {found.plugin.id}, because {found.reason}: {topic[:100]}")
wrong = sum(found.plugin.id != GENERIC for _, found, _ in misses)
print(f"{len(topics) - len(misses)} right, {len(misses) - wrong} left generic, {wrong} in a wrong field.")
