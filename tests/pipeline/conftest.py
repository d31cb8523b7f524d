import pytest
from support.model_server import ModelServer
from support.study import QUESTION

import labwright


@pytest.fixture
def conduct(tmp_path):
    """Run a scripted study through the Python API, into tmp_path/run. A second call resumes it."""

    def run(study, question=QUESTION, **options):
        out = tmp_path / "run"
        with ModelServer(study) as server:
            if out.exists():
                return labwright.resume(out, model="scripted", model_url=server.url, **options)
            return labwright.run(question, model="scripted", model_url=server.url, offline=True, out=out, **options)

    return run
