"""Works out which file a link in an agent's report means, alike for the judge and the pages."""

import posixpath
import re
from collections.abc import Iterable

_TOP_FOLDER = re.compile(r"/(?=(?:report|outputs|code|data|related_work)/)")


def paths_meant(link: str, folder: str, roots: Iterable[str] = ()) -> list[str]:
    """List the paths within a workspace that a link may mean, the likeliest first.

    It may start from the `folder` of the text that holds it, from the workspace, or from the top of the machine.
    `roots` are the workspace's own paths. One that has moved is known by the names of its folders.
    """
    if re.match(r"//|[a-zA-Z][\w+.-]*:", link):
        return []
    paths = [posixpath.join(folder, link), link, *(link.removeprefix(f"{root}/") for root in roots if root)]
    if link.startswith("/"):
        paths += [link[slash.end() :] for slash in _TOP_FOLDER.finditer(link)]
    return [path for path in dict.fromkeys(map(posixpath.normpath, paths)) if path.split("/")[0] not in ("", ".", "..")]
