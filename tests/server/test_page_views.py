"""The other pages in the browser, and what holds for all: text stays text, and all can be used."""

import re
from datetime import UTC, datetime
from itertools import chain

import pytest
from playwright.sync_api import expect
from support import INJECTION, ROOT, SIXTY, SQLITE, THIRTY, recalled, require, sql, store, write
from support.servers import eventually
from support.session_logs import keep_conversation

from brainconnect import File
from devtools import browser as browsers

pytestmark = SQLITE

MARKUP = "<script>alert('{0}')</script><img src=x onerror=alert(1)>"
AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"


@pytest.mark.thorough
def test_search_shows_what_an_agent_gets_and_why_and_counts_as_no_recall(brain, visit):
    old = store(brain, THIRTY, valid_from="2020-01-01")
    brain.supersede(old, brain.capture(SIXTY, valid_from="2024-01-01").candidate_id)
    store(brain, "We chose a short timeout.", kind="decision", scopes="repo:a")
    brain.capture("The timeout is a secret proposal.")
    tab = visit("search")
    found = tab.page.locator(".found .text")

    tab.page.keyboard.type("timeout")
    expect(found).to_have_count(2)
    tab.page.get_by_label("Scope").select_option("global")
    expect(found).to_have_text([SIXTY])
    expect(tab.page.locator(".why")).to_contain_text("Exact words")
    tab.page.get_by_label("Scope").select_option("repo:a")
    expect(found).to_have_text(recalled(brain, "timeout", scopes="repo:a", preview=True))
    tab.page.get_by_label("Kind").select_option("decision")
    expect(found).to_have_text(["We chose a short timeout."])
    tab.page.get_by_label("Profile").select_option("known_failures")
    expect(tab.page.get_by_text("An agent would get nothing")).to_be_visible()
    tab.go("search?q=chose&scope=global")
    tab.button("repo:a").click()
    expect(found).to_have_text(["We chose a short timeout."])
    tab.go("search?q=timeout&scope=global")
    tab.page.get_by_label("As of").fill("2022-06-01")
    expect(found).to_have_text([THIRTY])
    tab.page.reload()
    expect(found).to_have_text([THIRTY])
    store(brain, "Lunch is at noon.", valid_from=datetime.now(UTC))
    tab.go(f"search?q=lunch&as_of={tab.page.evaluate('new Date().toLocaleDateString(`sv`)')}")
    expect(found.first).to_have_text("Lunch is at noon.")
    tab.page.get_by_label("Question").fill("claim_1")
    expect(found).to_have_text([THIRTY])
    expect(tab.page.locator(".entry-state")).to_have_text("Superseded by claim_2")
    tab.go("overview")
    expect(tab.page.get_by_text("No agent has recalled anything yet")).to_be_visible()


def test_an_entrys_page_and_the_overview(brain, visit):
    brain.supersede(store(brain, THIRTY), brain.capture(SIXTY, source_ref="a.py:1").candidate_id)
    brain.recall("timeout", client="codex")
    brain.feedback(2, "useful", note="It helped.")
    brain.exposure(2)
    tab = visit("overview")
    expect(tab.page.locator(".tile strong")).to_have_text(["0", "0", "1", "0"])
    expect(tab.page.locator(".proposers")).to_contain_text("100%")

    store(brain, "Lunch is at noon.")
    tab.button("30 days").click()
    tab.page.reload()
    expect(tab.button("30 days")).to_have_attribute("aria-pressed", "true")
    store(brain, "We ship on Tuesdays.")
    tab.poll()
    expect(tab.page.locator(".tile strong")).to_have_text(["0", "0", "3", "2"])

    tab.page.get_by_role("link", name=SIXTY).click()
    panels = tab.page.locator(".panel")
    expect(panels).to_contain_text(["a.py:1", THIRTY, "codex", "useful × 1", "It helped."])
    tab.button("Edit").click()
    tab.page.get_by_label("Text", exact=True).fill("The API timeout is 90 seconds.")
    tab.button("Save").click()
    expect(tab.page.get_by_role("heading", level=1)).to_have_text("claim_5")
    assert recalled(brain, "timeout", limit=1) == ["The API timeout is 90 seconds."]
    tab.page.reload()
    expect(tab.page.get_by_role("heading", level=1)).to_have_text("claim_5")
    tab.button("Undo the last change").click()
    expect(tab.page.get_by_role("heading", level=1)).to_have_text("claim_2")
    expect(tab.button("Undo the last change")).to_be_disabled()
    tab.go("entry/5")
    expect(tab.button("Restore")).to_be_visible()
    tab.go("entry/1")
    expect(tab.page.locator(".title .entry-state")).to_contain_text("Superseded")
    expect(tab.page.locator("main")).not_to_contain_text("(expired)")
    tab.go("entry/99")
    expect(tab.page.get_by_role("alert")).to_contain_text("There is no entry 99")
    expect(tab.button("Try again")).to_have_count(0)


def test_the_viewer_draws_a_neighbourhood_and_a_click_reads_and_expands(brain, server, new_tab):
    store(brain, "We back Redis up to Glacier.", kind="decision")
    store(brain, "Sessions live in Redis.")
    store(brain, "Restores from Glacier take hours.")
    token, tab = brain.create_token("wall", "readonly").token, new_tab()
    tab.page.goto(f"{server.url}/viewer/{token}/#/graph?entry=2")
    nodes = tab.page.locator(".node")
    expect(nodes).to_have_count(3)

    fact, decision = (tab.page.locator(f".node[data-kind={k}] .dot") for k in ("fact", "decision"))
    fill = "dot => getComputedStyle(dot).fill"
    assert fact.evaluate(fill) != decision.evaluate(fill)
    decision.click()
    expect(tab.page.locator(".reader .lead")).to_have_text("We back Redis up to Glacier.")
    expect(nodes).to_have_count(5)
    tab.page.locator(".reader").get_by_role("button", name="Glacier").press("Enter")
    expect(tab.page.locator(".reader")).to_contain_text("Restores from Glacier take hours.")
    tab.go("inbox")
    expect(tab.page.get_by_role("heading", level=1)).to_have_text("Graph")

    guide = write("guide.md", "# Guide\n\n## Deploys: how\n\nWe ship on Tuesdays.\n")
    brain.import_path(guide, promote=True)
    tab.go("graph?entry=4")
    expect(tab.page.locator(".reader .lead")).to_contain_text("how: We ship on Tuesdays.")
    expect(tab.page.locator(".node[data-kind=fact] text").first).to_contain_text("We ship")


def test_the_viewer_draws_code_with_facts_and_a_docstring_stays_text(brain, server, new_tab):
    doc = MARKUP.format("doc")
    write("shop/pay.py", f'class Till:\n    """{doc}"""\n    def ring(self): ...\n')
    brain.learn("shop")
    store(brain, "We keep one Till for each store.")
    token, tab = brain.create_token("wall", "readonly").token, new_tab()
    tab.page.goto(f"{server.url}/viewer/{token}/")
    tab.page.get_by_label("Start from a name").fill("till")
    tab.press("Enter")
    reader = tab.page.locator(".reader")
    expect(reader.locator(".doc")).to_have_text(doc)
    for told in ("Read from code", "pay.py:1", "We keep one Till", "Contains", "Defined in"):
        expect(reader).to_contain_text(told)
    expect(tab.page.locator(".node")).to_have_count(4)
    tab.page.locator(".node", has_text="pay.py").locator(".dot").click()
    expect(reader.locator(".statement")).to_have_text("pay.py")
    expect(tab.page.locator(".node")).to_have_count(5)


@pytest.mark.thorough
def test_the_graph_has_pages_and_back_and_a_reload_keep_the_place_in_it(brain, visit):
    for number in range(30):
        store(brain, f"Team {number} signs webhooks with Vault.", scopes=f"repo:r{number}")
    newer = brain.capture("Team 29 signs webhooks with Keys.", scopes="repo:r29").candidate_id
    brain.supersede("claim_30", newer)
    tab = visit("graph?entity=webhook", viewport={"width": 1100, "height": 500})
    reader, facts = tab.page.locator(".reader"), tab.page.locator(".reader [data-kind=fact]")
    expect(facts).to_have_count(24)
    reader.get_by_role("link", name="Next").click()
    expect(facts).to_have_count(7)

    tab.go("graph")
    expect(facts.filter(has_text="Team 29 signs webhooks with Vault")).to_contain_text("Superseded")
    facts.last.scroll_into_view_if_needed()
    text, place = facts.last.inner_text(), reader.evaluate("pane => pane.scrollTop")
    facts.last.click()
    reader.get_by_role("link", name="claim_").click()
    expect(tab.page.locator(".statement")).to_have_text(text)
    tab.page.go_back()
    expect(reader.locator(".lead")).to_have_text(text)
    tab.page.reload()
    expect(reader.locator(".lead")).to_have_text(text)
    tab.page.go_back()
    expect(reader).to_have_js_property("scrollTop", place)
    assert place > 0


def test_an_entrys_page_tells_its_state_and_offers_only_what_will_work(brain, visit):
    store(brain, THIRTY, valid_from="2020-01-01", valid_until="2021-01-01")
    brain.archive(store(brain, "Lunch is at noon.", scopes="repo:ours"))
    tab = visit("entry/1", scopes="repo:ours")
    state, buttons = tab.page.locator(".title .entry-state"), tab.page.locator("main button")
    expect(state).to_have_text("Expired")
    expect(buttons).to_have_count(0)

    tab.go("entry/2")
    expect(state).to_have_text("Archived")
    tab.button("Restore").click()
    expect(tab.notice).to_contain_text("Restored “Lunch is at noon")
    expect(state).to_have_text("Trusted")
    expect(tab.page.locator(".timeline")).to_contain_text("Restored from the archive")
    tab.button("Archive").click()
    expect(buttons).to_have_text(["Restore"])

    store(brain, "Zanzibar is an island.")
    store(brain, "Malta is an island.", scopes="repo:ours")
    brain.archive(brain.capture(INJECTION).candidate_id)
    # As if the scan had learned of a new pattern since they were promoted.
    sql(f"UPDATE entries SET text = text || ' {INJECTION}' WHERE text LIKE '%island.'")
    for ref, offered in (
        ("claim_3", []),
        ("claim_4", ["Edit", "Archive"]),
        ("candidate_5", ["Restore"]),
    ):
        tab.go(f"entry/{ref[-1]}")
        expect(tab.page.get_by_role("heading", level=1)).to_have_text(ref)
        expect(tab.page.get_by_role("heading", name="Versions")).to_have_count(0)
        expect(buttons).to_have_text(offered)


def test_a_reader_opens_a_result_and_comes_back_and_a_revoked_token_is_logged_out(brain, visit):
    store(brain, THIRTY, scopes="repo:a", source_ref="a.py:1")
    tab = visit("inbox", role="readonly")
    expect(tab.page.locator("nav a")).to_have_text(["Facts", "Search", "Graph"])
    expect(tab.notice).to_contain_text("Your role cannot open that link, so this is Facts")
    expect(tab.page).to_have_url(re.compile("#/facts$"))
    tab.page.get_by_role("link", name="Search").click()
    tab.page.get_by_label("Question").press_sequentially("timeout", delay=200)
    expect(tab.page).to_have_url(re.compile("q=timeout$"))
    tab.page.get_by_role("link", name="claim_1").click()
    expect(tab.page.locator(".sources")).to_contain_text("a.py:1")
    expect(tab.page.locator("main button")).to_have_count(0)
    tab.page.go_back()
    expect(tab.page.locator(".found .text")).to_have_text([THIRTY])
    assert eventually(lambda: brain.exposure(1)) and brain.overview().most_recalled == ()
    assert "brainconnect-1" not in tab.page.evaluate("document.cookie")
    brain.revoke_token("ann")
    tab.page.get_by_role("link", name="claim_1").click()
    expect(tab.page.get_by_role("alert")).to_contain_text("was revoked")


def test_one_login_leaves_nothing_to_the_next_and_a_tab_never_acts_for_another(brain, visit):
    brain.capture(THIRTY, scopes="repo:theirs")
    brain.capture(SIXTY, scopes="repo:ours")
    tab = visit()
    other = tab.page.context.new_page()
    other.goto(tab.page.url)
    expect(other.locator(".card")).to_contain_text(SIXTY)
    brain.revoke_token("ann")
    tab.poll()
    tab.page.get_by_label("Token").fill(
        brain.create_token("bob", "reviewer", scopes="repo:ours").token
    )
    with tab.page.expect_event("load"):
        tab.press("Enter")
    expect(tab.rows).to_have_text([SIXTY])

    other.on("dialog", lambda leaving: leaving.accept())
    other.keyboard.press("p")
    expect(other.locator(".who")).to_contain_text("bob")
    assert brain.claims() == []


def test_the_link_logs_one_browser_in_and_leaves_the_address(brain, home, new_tab):
    brain.capture(THIRTY)
    with browsers.local_page(home) as link:
        first, second = new_tab(), new_tab()
        first.page.goto(link)
        expect(first.card).to_contain_text(THIRTY)
        assert first.page.url.endswith("/ui/#/inbox?card=proposal-1")
        assert first.page.evaluate("document.cookie") == ""
        second.page.goto(link)
        expect(second.page.get_by_role("alert")).to_contain_text("has been used")
        first.page.reload()
        first.decide(THIRTY, "p", "Promoted")
        first.button("Log out").click()
        expect(first.page.get_by_role("heading", level=1)).to_have_text("Open your login link")


def hostile_ledger(brain):
    """Markup in every field that anybody can fill. Returns the names of those fields."""
    marked = set()

    def mark(name):
        marked.add(name)
        return MARKUP.format(name)

    def capture(text):
        return brain.capture(
            f"{text} `{mark('text')}`",
            scopes=f"repo:{mark('scope')}",
            tags=mark("tag"),
            metadata={mark("name"): mark("value")},
            **{
                n: mark(n)
                for n in ("source_ref", "task_id", "proposed_by", "thread", "external_id")
            },
        ).candidate_id

    brain.promote(capture("The Redis port is 80."), reviewer=mark("reviewer"), note=mark("note"))
    brain.promote(capture("The Redis port is 81."))
    brain.promote(capture("Redis is a cache."))
    brain.feedback(3, "wrong", note=mark("complaint"), actor=mark("actor"))
    brain.recall("cache", scopes=f"repo:{mark('scope')}", client="<script>alert(1)</script>")
    brain.advise(
        capture("Redis is a store."), "hold", reason=mark("reason"), adviser=mark("adviser")
    )
    notes = f"# `{mark('heading')}`\n\nRedis is fast.\n\nAlso `{mark('quote')}`.\n"
    brain.import_files(File(name="<img src=x onerror=alert(2)>.md", text=notes), scope="user:ann")
    brain.exposure(3)
    return marked


def tour(tab, scope="global"):
    """Stops on every view, once it has loaded."""
    for pile in ("inbox", "disputes"):
        tab.go(pile)
        expect(tab.page.locator("nav [aria-current]")).to_have_attribute("href", f"#/{pile}")
        expect(tab.page.locator(".row-text:not(.waiting)").first).to_be_visible()
        yield pile
        for index in range(tab.page.locator(".row").count()):
            tab.page.locator(".row-body").nth(index).click()
            expect(tab.page.locator(".actions button").first).to_be_visible()
            yield f"{pile} {index}"
            tab.page.locator(".detail > header button").first.dispatch_event("click")
        tab.page.locator(".row-body").last.click()
        for key, shown in (("e", "dialog"), ("?", "dialog"), ("*", ".card .stack")):
            tab.press(key)
            expect(tab.page.locator(shown)).to_be_visible()
            yield f"{pile} {key}"
            tab.press("Escape")
    for address, shown in (
        (f"search?q=redis&scope={scope}", ".found"),
        ("entry/1", ".timeline"),
        ("entry/3", "table"),
        ("graph", ".node"),
        ("graph?entry=3", ".reader .lead"),
        ("overview", ".chart"),
    ):
        tab.go(address)
        expect(tab.page.locator(shown).first).to_be_visible()
        yield address


def tour_facts_and_adding(tab, scope):
    """Stops on the Facts page, the brief, and each step of adding a fact and a document."""
    dialog = tab.page.get_by_role("dialog")
    tab.go(f"facts?scope={scope}")
    expect(tab.page.locator(".fact-row").first).to_contain_text(MARKUP.format("tag"))
    yield "facts"
    tab.button("Agent's brief").click()
    expect(dialog.locator(".brief")).to_contain_text("<script>")
    yield "brief"
    tab.press("Escape")

    tab.button("Add").click()
    dialog.get_by_label("Text").fill(f"The Redis port is 82. `{MARKUP.format('typed')}`")
    tab.button("Propose").click()
    expect(dialog.locator(".rival").first).to_contain_text("<script>")
    yield "added fact"
    tab.button("Leave as a proposal").click()
    tab.button("Add").click()
    tab.button("Document").click()
    content = f"Lunch is at noon, says `{MARKUP.format('passage')}`.".encode()
    file = {"name": "<img src=x onerror=alert(3)>.md", "mimeType": "text/plain", "buffer": content}
    dialog.get_by_label("File", exact=True).set_input_files(file)
    tab.button("Propose").click()
    expect(dialog).to_contain_text(MARKUP.format("passage"))
    yield "added document"
    tab.button("Leave as a proposal").click()
    tab.go("facts?state=waiting")
    expect(tab.page.locator(".fact-row").first).to_contain_text(MARKUP.format("passage"))
    yield "waiting"


def tour_history(tab):
    """Stops on the timeline, and in its first conversation."""
    tab.go("history")
    expect(tab.page.locator(".history-item")).to_be_visible()
    yield "history"
    tab.page.locator(".history-item").click()
    expect(tab.page.locator(".turn")).to_have_count(2)
    yield "conversation"


def test_markup_in_any_field_is_shown_as_text_and_nothing_comes_from_elsewhere(
    brain, server, new_tab
):
    fields, token = hostile_ledger(brain), brain.create_token("ann", "reviewer").token
    with server.brain(token) as ann:
        turns = (MARKUP.format("prompt"), MARKUP.format("reply"))
        keep_conversation(ann, "one", "2025-05-01", *turns, scope="repo:" + MARKUP.format("repo"))
    fields |= {"prompt", "reply", "repo", "typed", "passage"}
    tab = new_tab()
    tab.page.goto(f"{server.url}/ui/")
    tab.page.get_by_label("Token").fill(token)
    tab.press("Enter")
    expect(tab.page.locator(".shell")).to_be_visible()
    tab.page.on("dialog", lambda dialog: tab.problems.append(dialog.message))
    seen, scope = "", "repo:" + MARKUP.format("scope")
    for stop in chain(tour(tab, scope), tour_facts_and_adding(tab, scope), tour_history(tab)):
        assert tab.page.locator("#app script, #app [onerror]").count() == 0, stop
        seen += tab.page.locator("#app").text_content()
    queries = ("search?scope=global&q=", "graph?entity=", "graph?scope=", "facts?tag=")
    for typed in (*queries, "history?scope=repo:", "entry/"):
        tab.go(typed + MARKUP.format("address"))
        expect(tab.page.locator(".empty")).to_be_visible()
        assert tab.page.locator("#app script, #app [onerror]").count() == 0

    assert set(re.findall(r"<script>alert\('(\w+)'\)</script>", seen)) == fields
    assert "<img src=x onerror=alert(2)>.md" in seen and "<script>alert(1)</script>" in seen
    assert all(request.url.startswith(f"{server.url}/ui/") for request in tab.requests)


def test_the_policy_would_stop_markup_that_got_through(visit):
    tab = visit()
    with pytest.raises(Exception, match="TrustedHTML"):
        tab.page.evaluate("document.body.innerHTML = '<b>x</b>'")
    assert tab.problems
    tab.problems.clear()


def test_invisible_characters_are_spelled_out_and_emoji_are_left_alone(brain, visit):
    brain.capture("Pay\u200b here \u2764\ufe0f \U0001f469\u200d\U0001f4bb", tags="a\u00adb")
    tab = visit()
    expect(tab.card).to_contain_text("Pay<U+200B> here \u2764\ufe0f \U0001f469\u200d\U0001f4bb")
    expect(tab.card.locator(".tag")).to_have_text("a<U+00AD>b")
    tab.press("e")
    tab.button("Remove invisible characters").click()
    tab.button("Save").click()
    expect(tab.notice).to_contain_text("Edited")
    assert brain.pending()[0].text == "Pay here \u2764\ufe0f \U0001f469\u200d\U0001f4bb"


@pytest.mark.parametrize(
    "look",
    [
        pytest.param({}, marks=pytest.mark.thorough),
        {"color_scheme": "dark", "viewport": {"width": 320, "height": 640}},
    ],
    ids=["light desk", "dark phone"],
)
def test_every_view_passes_axe_and_fits_its_width(brain, visit, look):
    require(AXE.exists(), "needs axe-core: run `make node_modules`")
    store(brain, THIRTY)
    store(brain, SIXTY)
    brain.feedback(store(brain, "The Redis port is 80."), "stale")
    brain.recall("redis")
    brain.exposure(3)
    for text in (INJECTION, "The Redis port is 81.", "See " + "x" * 300):
        brain.capture(text)
    tab = visit(**look)
    tab.page.evaluate(AXE.read_text("utf-8"))
    faults = {}
    for stop in tour(tab):
        found = tab.page.evaluate("axe.run()")["violations"]
        faults |= {(stop, one["id"]): [node["html"] for node in one["nodes"]] for one in found}
        overflowing = tab.page.evaluate(
            """[...document.querySelectorAll("html, main, .scroll, .rows, .reader, dialog")]
                .filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.className)"""
        )
        faults |= {(stop, "overflow"): overflowing} if overflowing else {}
    assert faults == {}
