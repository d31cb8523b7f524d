import pytest
from support.model_server import KEY


class Owned:
    """A member's copy of a run."""

    def __init__(self, site, folder, me, **fields):
        self.site, self.me = site, me
        self.id = site.adopt(self.me, folder, **fields)
        self.api, self.pages, self.folder = f"/api/runs/{self.id}", f"/runs/{self.id}", site.folder(self.id)

    def read(self, name):
        return self.me.call("GET", f"{self.api}/{name}")

    def do(self, name, method="POST", **request):
        """Queue a job, and return the run once that has ended."""
        self.me.call(method, f"{self.api}/{name}", **request)
        return self.me.at_rest(self.api)

    def refusal(self, name, method="POST", **request):
        reply = self.me.request(method, f"{self.api}/{name}", **request)
        assert reply.status_code in (400, 409), reply.text
        said = " ".join(reply.json().values())
        assert [word for word in (str(self.site.place), "web/users", " --") if word in said] == []
        return said

    def link(self, **parts):
        return self.me.call("POST", f"{self.api}/share", json=parts)["link"].split("/")[-2]


@pytest.fixture(scope="package")
def own(site):
    """Adopt a folder, by default for a member who has no key."""
    keyless = site.member()
    return lambda folder, me=keyless, **fields: Owned(site, folder, me, **fields)


@pytest.fixture
def with_a_key(site):
    (member := site.member()).call("PUT", "/api/account/keys/anthropic", json={"key": KEY})
    return member


@pytest.fixture
def run(own, finished_run):
    return own(finished_run)
