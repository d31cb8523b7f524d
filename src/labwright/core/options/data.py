"""Where data sets and weights come from."""

from pydantic import PositiveInt

from labwright.core.options.literature import Address
from labwright.core.schema import Record


class DataOptions(Record):
    max_download_mb: PositiveInt = 2000
    openml_url: Address = "https://api.openml.org"
    huggingface_url: Address = "https://huggingface.co"
    zenodo_url: Address = "https://zenodo.org"
    uci_url: Address = "https://archive.ics.uci.edu"
