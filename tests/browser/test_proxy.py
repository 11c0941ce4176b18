import os
import shutil

import pytest
from playwright.sync_api import expect

from knn_core.runtime.paths import DATA
from tests.browser.driver import ROOT, free_port, running, serving


@pytest.fixture
def proxy(tmp_path):
    """The documented nginx configuration, on free loopback ports."""
    nginx = shutil.which("nginx")
    if not nginx:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            "nginx is not on PATH (apt install nginx)"
        )
    with serving(prefix="/knn") as replica:
        address = f"127.0.0.1:{free_port()}"
        site = (ROOT / "docs" / "nginx.conf").read_text()
        site = site.replace("127.0.0.1:8501", replica.url.split("/")[2]).replace(
            "listen 80", f"listen {address}"
        )
        debians = f"server {{ listen {address} default_server; server_name _; return 404; }}"
        folders = "".join(
            f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        config = tmp_path / "nginx.conf"
        config.write_text(
            f"daemon off; pid nginx.pid; events {{}} http {{ access_log off; {folders}\n{debians}\n{site} }}"
        )
        with running(
            [nginx, "-p", tmp_path, "-e", "stderr", "-c", config], f"http://{address}/knn/_stcore/health"
        ):
            yield f"http://{address}/knn"


def test_pages_uploads_and_downloads_work_under_a_path_prefix(visit, proxy):
    visitor = visit(proxy, base=proxy).go("Explore")
    over_a_megabyte = (DATA / "datingTestSet2.txt").read_bytes() * 50
    visitor.upload("table_file", ("big.txt", over_a_megabyte))
    expect(visitor.main).to_contain_text("big.txt: 50,000 rows")
    assert visitor.click("Test").download("Download (CSV)").count(b"\n") == 10_001
    expect(visit("explore?data=Iris", base=proxy).chart("rows").locator("canvas").first).to_be_visible()
