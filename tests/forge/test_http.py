import json
import socket
import tracemalloc
from types import SimpleNamespace

import pytest
from support.clock import Clock
from support.github_server import listening

from remit.forge import http
from remit.forge.base import Denied, Unavailable

TOKEN = {"Authorization": "Bearer made-up"}
HANG_UP = None


def says(data, status=200, **headers):
    content = data if isinstance(data, bytes) else json.dumps(data).encode()
    return status, {name.replace("_", "-"): value for name, value in headers.items()}, content


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    monkeypatch.setattr(http, "time", Clock())
    return http.time


@pytest.fixture
def site():
    """Gives its `answers` in order."""
    site = SimpleNamespace(answers=[], asked=[])

    def answer(request, body):
        site.asked.append(request)
        return site.answers.pop(0)

    with listening(answer) as site.url:
        site.api = http.Api(site.url, TOKEN, "Get a token.")
        yield site
    assert site.answers == []


def test_only_the_query_is_taken_from_a_link_to_the_next_page(site):
    with listening(lambda *_: says({"runs": ["elsewhere"]})) as other:
        link = f'<{other}/last?page=9>; rel="last", <{other}/other?per_page=2&page=2>; rel="next"'
        site.answers += [says({"runs": [1, 2]}, Link=link), says({"runs": [3]})]
        assert list(site.api.pages("/runs", "runs", per_page=2)) == [1, 2, 3]
    assert [one.path for one in site.asked] == ["/runs?per_page=2", "/runs?per_page=2&page=2"]


def test_a_list_without_end_is_refused_rather_than_cut_short(site, monkeypatch):
    monkeypatch.setattr(http, "MOST_PAGES", 2)
    site.answers += [says([1], Link='</list?page=2>; rel="next"')] * 2
    with pytest.raises(Denied, match="more than 2 pages"):
        list(site.api.pages("/list"))


def test_what_has_not_changed_is_not_sent_again(site):
    site.answers += [says("old", ETag='"1"'), says(b"", 304), says("new", ETag='"2"'), says(b"", 304)]
    assert [site.api.get("/thing") for _ in range(4)] == ["old", "old", "new", "new"]
    assert [one.headers["If-None-Match"] for one in site.asked] == [None, '"1"', '"1"', '"2"']


def test_a_full_last_page_is_asked_for_afresh_since_another_may_follow_it(site):
    site.answers += [says([1, 2], ETag='"1"'), says([1, 2], ETag='"1"', Link='</l?page=2>; rel="next"'), says([3])]
    assert [list(site.api.pages("/l", per_page=2)) for _ in range(2)] == [[1, 2], [1, 2, 3]]
    assert site.asked[1].headers["If-None-Match"] is None


def test_a_page_that_has_not_changed_can_gain_a_link(site):
    site.answers += [says([1], ETag='"1"'), says(b"", 304, Link='</l?page=2>; rel="next"'), says([2])]
    assert [list(site.api.pages("/l")) for _ in range(2)] == [[1], [1, 2]]


@pytest.mark.parametrize(
    "limit",
    [
        says({}, 403, retry_after=7),
        says({}, 429, retry_after=7, x_ratelimit_remaining=0, x_ratelimit_reset=1_003_600),
        says({}, 403, x_ratelimit_remaining=0, x_ratelimit_reset=1_000_007),
    ],
)
def test_a_short_rate_limit_is_waited_out_even_for_a_post(site, clock, limit):
    site.answers += [limit, says("made", 201)]
    assert site.api.send("POST", "/comments", {}) == "made"
    assert clock.slept == [7]


@pytest.mark.parametrize(
    ("limit", "seconds"),
    [
        (says({}, 403, x_ratelimit_remaining=0, x_ratelimit_reset=1_003_600), 3600),
        (says({"message": "You have exceeded a secondary rate limit."}, 403, x_ratelimit_remaining=40), 60),
        (says({}, 429), 60),
    ],
)
def test_nothing_is_sent_during_a_long_rate_limit(site, clock, limit, seconds):
    site.answers += [limit, says("at last")]
    for path in ("/thing", "/another"):
        with pytest.raises(Unavailable, match="limits requests") as raised:
            site.api.get(path)
        assert raised.value.until == clock.now + seconds
    assert (len(site.asked), clock.slept) == (1, [])
    clock.now += seconds
    assert site.api.get("/thing") == "at last"


@pytest.mark.parametrize("method", ["GET", "PATCH", "PUT"])
def test_what_is_safe_to_repeat_is_repeated_with_growing_pauses(site, clock, method):
    site.answers += [says({}, 500), HANG_UP, says(b"<html>", 502), says("fine")]
    assert site.api.send(method, "/thing", {}) == "fine"
    assert clock.slept == [1, 2, 4]


def test_it_gives_up_after_four_tries(site):
    site.answers += [says({}, 503)] * 4
    with pytest.raises(Unavailable, match="answers 503"):
        site.api.get("/thing")


@pytest.mark.parametrize("answer", [says({}, 502), HANG_UP, says(b"{", 201, Content_Length=50)])
def test_a_post_that_may_have_arrived_is_never_repeated(site, answer):
    site.answers.append(answer)
    with pytest.raises(Unavailable):
        site.api.send("POST", "/comments", {})
    assert len(site.asked) == 1


def test_a_post_that_found_nobody_listening_is_tried_again(clock):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(Unavailable, match="cannot be reached"):
            http.Api(f"http://127.0.0.1:{deaf.getsockname()[1]}", TOKEN, "").send("POST", "/comments", {})
    assert clock.slept == [1, 2, 4]


def test_a_write_that_a_redirect_turned_into_a_read_does_not_count(site):
    site.answers += [says(b"", 307, Location="/renamed"), says("made", 201), says(b"", 301, Location="/new"), says([])]
    assert site.api.send("POST", "/comments", {}) == "made"
    with pytest.raises(Denied, match="nothing was written"):
        site.api.send("POST", "/comments", {})


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (says({"message": "Bad credentials"}, 401), "does not accept the token: Bad credentials\nGet a token."),
        (says({"message": "No"}, 403, x_ratelimit_remaining=40), "(403): No\nThe token may lack access."),
        (says({"message": "Failed", "errors": [{"message": "Too\x1b long"}, "Odd"]}, 422), "Failed Too\ufffd long Odd"),
        (says({"message": "Failed", "errors": [{"field": "base", "code": "invalid"}]}, 422), "Failed base invalid"),
        (says(b"<html>", 404), "(404): Not Found\nIt may not exist"),
        (says(b"<html>Sign in"), "does not answer with JSON"),
    ],
)
def test_a_refusal_is_explained_and_not_repeated(site, answer, message):
    site.answers.append(answer)
    with pytest.raises(Denied) as raised:
        site.api.get("/thing")
    assert message in str(raised.value)


@pytest.mark.parametrize("token", ["made-up\r", "made\nup", "made-up ", "\ufeffmade-up"])
def test_a_damaged_token_is_refused_without_being_shown(site, token):
    with pytest.raises(Denied, match="The token holds") as raised:
        http.Api(site.url, {"Authorization": f"Bearer {token}"}, "")
    assert "made" not in str(raised.value)


def test_the_end_of_a_long_text_is_read_from_another_host_without_the_token_or_much_memory(site):
    text, tokens = b"x" * 30_000_000 + b"the end", []
    with listening(lambda request, _: tokens.append(request.headers["Authorization"]) or says(text)) as storage:
        site.answers.append(says(b"", 302, Location=storage))
        tracemalloc.start()
        try:
            assert site.api.tail("/log", 9) == "xxthe end"
            assert tracemalloc.get_traced_memory()[1] < len(text) / 4
        finally:
            tracemalloc.stop()
    assert (site.asked[0].headers["Authorization"], tokens) == ("Bearer made-up", [None])


def test_a_socks_proxy_and_a_range_in_no_proxy_are_understood(site, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", site.url.replace("http", "socks5"))
    monkeypatch.setenv("NO_PROXY", "fd00::/8,10.0.0.0/8")
    site.answers.append(says({"login": "owner"}))
    assert http.Api(site.url, TOKEN, "Get a token.").get("/user") == {"login": "owner"}


def test_another_host_is_asked_for_through_the_owners_proxy(site, monkeypatch):
    monkeypatch.setenv("http_proxy", site.url)
    monkeypatch.setenv("no_proxy", "fd00::/8")
    site.answers.append(says({"login": "owner"}))
    http.Api("http://forge.invalid", TOKEN, "Get a token.").get("/user")
    assert site.asked[0].path == "http://forge.invalid/user"
