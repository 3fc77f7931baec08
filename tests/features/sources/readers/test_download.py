"""Fetching web pages, from a site that the test serves."""

import gzip
import json
import socket
import sys
import time

import pytest
from support import THIRTY
from support.samples import docx, pdf
from support.site_server import Site

from brainconnect.core.config.settings import SourceSettings
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.sources.readers import addresses, download, websearch
from brainconnect.features.sources.readers.plain_text import UnsupportedFile
from brainconnect.features.sources.records import WebPage

PUBLIC = "93.184.216.34"


@pytest.fixture
def site():
    with Site() as served:
        yield served


def fetch(url):
    return download.fetch_url(url, SourceSettings())


def refusal(url):
    with pytest.raises(InvalidRequest) as refused:
        fetch(url)
    assert "hunter2" not in str(refused.value)
    return str(refused.value)


@pytest.mark.parametrize(
    ("path", "body", "content_type"),
    [
        ("/a.pdf", f"<p>{THIRTY}", "text/html"),
        ("/a.html", pdf(THIRTY), "application/pdf"),
        ("/download", pdf(THIRTY), "application/octet-stream"),
        ("/a.docx", docx(THIRTY), "application/octet-stream"),
        ("/a", THIRTY, "application/json"),
        ("/a", THIRTY, None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_content_type_picks_the_reader(site, path, body, content_type):
    assert fetch(site.serve(path, body, content_type)).text == THIRTY


@pytest.mark.parametrize("kind", ["text/html", "text/plain"])
def test_the_charset_is_honoured(site, kind):
    url = site.serve("/a", "Привет".encode("koi8-r"), f"{kind}; charset=KOI8-R")
    assert fetch(url).text == "Привет"


def test_a_type_that_no_reader_takes_is_an_unknown_type(site):
    with pytest.raises(UnsupportedFile):
        fetch(site.serve("/a", b"\0\1", "application/wasm"))


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ({"status": 404}, "HTTP 404; check the address"),
        ({"status": 403}, "needs a login"),
        ({"status": 503}, "try again later"),
        ({}, "empty"),
        ({"body": "<script>draw()</script>"}, "no text"),
        ({"body": "a", "content_type": "text/plain; charset=nonsense"}, "character set"),
        ({"body": "cut", "headers": {"Content-Length": 99}}, "broken answer"),
        ({"body": "plain", "headers": {"Content-Encoding": "gzip"}}, "broken answer"),
        ({"body": "a", "headers": {"Content-Length": 10**9}}, "limit of 100 MB"),
    ],
)
def test_a_failure_names_the_page_and_the_cause_but_not_the_query(site, page, cause):
    url = site.serve("/a", **page)
    message = refusal(f"{url}?key=hunter2#hunter2")
    assert url in message
    assert cause in message


@pytest.mark.parametrize("url", ["file:///notes.txt", "notes.txt", "http://", "http://[", ""])
def test_only_web_addresses_are_fetched(url):
    assert "Only http:// and https://" in refusal(url)


def test_an_address_with_a_password_is_never_sent(site):
    with_password = site.serve("/a", THIRTY).replace("//", "//me:hunter2@")
    assert "password" in refusal(with_password)
    assert "password" in refusal(site.redirect("/old", with_password))
    assert site.requests == ["/old"]


def test_a_server_that_is_gone_is_reported():
    with Site() as site:
        url = site.serve("/a", THIRTY)
    assert "could not be reached" in refusal(f"{url}?key=hunter2")


def test_size_is_counted_after_decompression(site, monkeypatch):
    monkeypatch.setattr(download, "MAX_BYTES", 10_000)

    def packed(size):
        body = gzip.compress(b"a" * size)
        return site.serve("/a", body, "text/plain", headers={"Content-Encoding": "gzip"})

    assert len(fetch(packed(10_000)).text) == 10_000
    assert "limit of 10 kB" in refusal(packed(10_001))


def test_a_server_that_drips_for_ever_is_given_up_on(site, monkeypatch):
    def drip():
        while True:
            yield b"a"
            time.sleep(0.01)

    monkeypatch.setattr(download, "MAX_SECONDS", 0.3)
    assert "took more than" in refusal(site.serve("/a", drip()))


def test_redirects_are_followed_up_to_a_limit(site):
    site.serve("/0", THIRTY)
    hops = [site.redirect(f"/{n + 1}", f"/{n}") for n in range(download.MAX_REDIRECTS + 1)]
    assert fetch(hops[-2]).text == THIRTY
    assert "redirects more than 10 times" in refusal(hops[-1])


@pytest.mark.parametrize(
    "inside",
    "127.0.0.1 10.1.2.3 192.168.0.1 169.254.1.1 100.64.0.1 0.0.0.0 ::1 fe80::1%eth0 fd00::1 "
    "::ffff:10.1.2.3 64:ff9b::a01:203".split(),
)
def test_only_a_private_host_may_redirect_to_a_private_address(inside):
    assert not addresses.may_redirect([PUBLIC], [inside])
    assert not addresses.may_redirect([PUBLIC, inside], [PUBLIC, inside])
    assert not addresses.may_redirect([], [inside])
    assert addresses.may_redirect(["10.0.0.1"], [inside])
    assert addresses.may_redirect([inside], [PUBLIC])
    assert addresses.may_redirect([PUBLIC], [PUBLIC])


def test_a_refused_redirect_is_not_requested(site, monkeypatch):
    # Only the rule sees the public address; every connection is to the test's own site.
    resolve = addresses.resolve
    monkeypatch.setattr(
        addresses, "resolve", lambda url: [PUBLIC] if url.path == "/out" else resolve(url)
    )
    url = site.redirect("/out", site.serve("/in", THIRTY) + "?key=hunter2")
    assert "private network" in refusal(url)
    assert site.requests == ["/out"]


@pytest.fixture
def outside(monkeypatch):
    """A second site on loopback, which the rule takes for a public one."""
    if sys.platform == "darwin":
        pytest.skip("macOS has only one loopback address")
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(addresses, "_is_public", lambda address: address == "127.0.0.2")
    with Site("127.0.0.2") as served:
        yield served


def answer_in_turn(monkeypatch, *answers):
    """Stands in for a name server whose answer for changing.test changes. None is a failure."""
    waiting, look_up = list(answers), socket.getaddrinfo

    def getaddrinfo(host, *arguments, **options):
        host = host.decode() if isinstance(host, bytes) else host
        host = waiting.pop(0) if host == "changing.test" else host
        if host not in ("127.0.0.1", "127.0.0.2"):
            raise socket.gaierror
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)


@pytest.mark.parametrize("first_answer", ["127.0.0.2", None])
def test_a_redirect_is_judged_by_the_address_that_it_reaches(
    site, outside, monkeypatch, first_answer
):
    answer_in_turn(monkeypatch, first_answer, "127.0.0.1")
    inside = site.serve("/in", THIRTY).replace("127.0.0.1", "changing.test")
    assert "private network" in refusal(outside.redirect("/out", inside))
    assert site.requests == []


def test_a_host_that_only_looked_private_cannot_redirect_inside(site, outside, monkeypatch):
    answer_in_turn(monkeypatch, "127.0.0.1", "127.0.0.2")
    url = outside.redirect("/out", site.serve("/in", THIRTY))
    assert "private network" in refusal(url.replace("127.0.0.2", "changing.test"))
    assert (outside.requests, site.requests) == (["/out"], [])


def test_a_private_proxy_may_carry_a_redirect_between_public_hosts(site, outside, monkeypatch):
    monkeypatch.setenv("http_proxy", site.url)
    monkeypatch.setenv("no_proxy", "")
    site.redirect(f"{outside.url}/old", f"{outside.url}/new")
    site.serve(f"{outside.url}/new", THIRTY)
    assert fetch(f"{outside.url}/old").text == THIRTY


def test_searxng_gives_distinct_web_pages_up_to_the_limit(site):
    results = [
        {"url": "https://a.example/", "title": "A", "content": "One\n two"},
        {"url": "https://a.example/", "title": "Again"},
        {"url": "magnet:?x", "title": "No page"},
        {"url": "https://b.example/", "title": "B", "content": None},
        {"url": "https://c.example/", "title": "C"},
    ]
    site.serve("/search", json.dumps({"results": results}), "application/json")
    assert websearch.search_web("a&b", 2, SourceSettings(searxng_url=f"{site.url}/")) == [
        WebPage(title="A", url="https://a.example/", snippet="One two"),
        WebPage(title="B", url="https://b.example/", snippet=""),
    ]
    assert site.requests == ["/search?q=a%26b&format=json"]


@pytest.mark.parametrize(
    ("status", "cause"), [(403, "search.formats"), (500, "HTTP 500"), (200, "not SearXNG's JSON")]
)
def test_a_searxng_that_does_not_answer_in_json_is_explained(site, status, cause):
    site.serve("/search", "<p>Hello", status=status)
    with pytest.raises(InvalidRequest, match=cause):
        websearch.search_web("a", 5, SourceSettings(searxng_url=site.url))


def test_with_no_way_to_search_both_are_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ddgs", None)
    with pytest.raises(InvalidRequest, match=r'searxng_url.*uv tool install "\.\[search\]"'):
        websearch.search_web("a", 5, SourceSettings())
