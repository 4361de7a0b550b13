"""Which events raise an alert, and how each reaches its destinations."""

import re
from random import Random

import httpx
import pytest

from bankwire import Article, BankwireError
from models.model import Model
from models.questions import RISKS
from tests.models.test_released_formats import FORMAT_1
from tests.support import Worker, wait_until
from worker.notify.alerts import decide
from worker.ops.status import read_status
from worker.settings import Settings
from worker.store import outbox
from worker.store.model_history import activate


def rule(*to, **conditions):
    return {"alerts": [{"name": "credit desk", "to": list(to), "risk": "watch"} | conditions]}


def headlines(hook):
    """The first line of each alert, in the order received."""
    blocks = [block for post in hook.posts for block in post["message"].split("\n\n")[:-1]]
    return [block.splitlines()[0] for block in blocks]


def test_a_story_alerts_once_and_again_only_if_it_gets_worse_or_watched(notify, hook, publish):
    publish("Before the rule")
    notify(**rule(hook.url))
    publish("Old news", backfill=True)
    publish("Good news", risk="none", story="s")
    for title, fields, is_sent in [
        ("First", {"risk": "watch"}, True),
        ("Copy", {"risk": "watch"}, False),
        ("Worse", {}, True),
        ("Milder", {"risk": "watch"}, False),
        ("Watched", {"risk": "watch", "watchlist": ["B-1"]}, True),
        ("Watched again", {"watchlist": ["B-1"]}, False),
    ]:
        publish(title, story="s", **fields)
        hook.wait_for(title * is_sent)
    publish("Last")
    hook.wait_for("Last")
    assert headlines(hook) == ["WATCH: First", "SERIOUS: Worse", "WATCH: Watched", "SERIOUS: Last"]
    assert "Worse than the earlier alert" in hook.posts[1]["message"]
    assert hook.posts[0]["title"] == "Watch: First"


def test_a_labelers_correction_withdraws_an_alert_and_undo_brings_it_back(client, notify, hook):
    worker, title = Worker(client), "Zorvan Steel defaults on loans, lenders file insolvency case"
    notify(**rule(hook.url))
    worker.tag(Article(title, id="a"))
    wait_until(lambda: hook.posts)
    client.label("a", labeler="asha", risk="none")
    worker.drain()
    hook.wait_for("WITHDRAWN")
    worker.tag(Article(title, id="copy"))
    client.undo("a", "asha")
    worker.drain()
    wait_until(lambda: len(hook.posts) == 3)
    assert headlines(hook) == [f"{each}: {title}" for each in ("SERIOUS", "WITHDRAWN", "SERIOUS")]


def test_no_order_of_copies_gives_more_alerts_than_there_are_things_to_tell(event):
    chance = Random(5)
    for _ in range(200):
        story = {}
        copies = [
            event("", risk=chance.choice(RISKS), watchlist=chance.sample("xy", chance.randrange(3)))
            for _ in range(chance.randrange(1, 10))
        ]
        sent = [each for each in copies if decide(story, each, True)]
        assert sent[0] is copies[0]
        assert len(sent) <= 1 + 2 + 2
        assert max(RISKS.index(e.risk) for e in sent) == max(RISKS.index(e.risk) for e in copies)
        assert {name for e in sent for name in e.watchlist} == {
            name for e in copies for name in e.watchlist
        }
        assert not any(decide(story, each, True) for each in copies)


def test_a_rule_chooses_by_company_topic_and_class(client, notify, hook, publish):
    notify(**rule(hook.url, company=["SBI", "Zorvan Steel"], topic="Fraud", label="banking"))
    publish("Fraud at Canara Bank", topic="fraud", banks=["Canara Bank"])
    publish("State Bank of India is sued", topic="legal", banks=["State Bank of India"])
    publish("Fraud at Zorvan Steel", topic="fraud", label="Global")
    client.redis.set(client.keys.body("in body"), "The firm is Zorvan Steel.")
    publish("A steelmaker's fraud", topic="fraud", id="in body")
    publish("Fraud at State Bank", topic="fraud", banks=["State Bank of India"])
    hook.wait_for("Fraud at State Bank")
    assert headlines(hook) == ["SERIOUS: A steelmaker's fraud", "SERIOUS: Fraud at State Bank"]


def test_a_burst_is_one_message_that_lists_every_headline_worst_first(notify, hook, publish):
    notify(**rule(hook.url)).close()
    for number in range(700):
        publish(f"Headline {number}", risk="serious" if number == 400 else "watch")
    notify(**rule(hook.url))
    wait_until(lambda: hook.posts)
    (post,) = hook.posts
    assert post["title"] == "700 alerts, 1 serious. Serious: Headline 400"
    assert len(set(headlines(hook))) == 700


def test_a_service_with_a_size_limit_gets_a_burst_in_parts(notify, hook, publish):
    url = f"mmost://{hook.address}/token"
    notify(**rule(url)).close()
    for number in range(120):
        publish(f"Headline {number} of a long burst of news.")
    notify(**rule(url))
    wait_until(lambda: hook.posts and "Sent by" in hook.posts[-1]["text"])
    assert max(len(post["text"]) for post in hook.posts) <= 4_000
    text = " ".join(" ".join(post["text"] for post in hook.posts).split())
    assert all(f"Headline {number} of a long" in text for number in range(120))


def test_a_dead_destination_holds_up_no_other_and_catches_up(client, notify, receiver, publish):
    good, bad = receiver("hook"), receiver("hook")
    bad.status = 503
    notify(**rule(good.url, bad.url))
    publish("First")
    good.wait_for("First")
    publish("Second")
    publish("Mistaken", id="m", story="m")
    good.wait_for("Mistaken")
    publish("Mistaken", id="m", story="m", risk="none", reason="label", revision=2)
    good.wait_for("WITHDRAWN")

    def states():
        return [(e.waiting, e.error) for e in read_status(client, Settings()).destinations]

    wait_until(lambda: states() == [(0, None), (4, "it answered with HTTP status 503")])
    bad.status = 200
    wait_until(lambda: states() == [(0, None), (0, None)])
    assert headlines(bad) == ["SERIOUS: First", "SERIOUS: Second", "WITHDRAWN: Mistaken"]
    assert len(headlines(good)) == 4


def test_a_withdrawal_follows_an_alert_that_was_taken_with_no_answer(notify, hook, publish):
    hook.open.clear()
    notify(**rule(f"{hook.url}?rto=0.2"))
    publish("Mistaken", id="m", story="m")
    hook.wait_for("SERIOUS: Mistaken")
    publish("Mistaken", id="m", story="m", risk="none", reason="label", revision=2)
    publish("Last")
    hook.wait_for("Last")
    assert headlines(hook)[-1] == "WITHDRAWN: Mistaken"


def test_a_withdrawal_that_was_undone_before_it_left_is_not_sent(notify, hook, publish):
    with notify(**rule(hook.url)):
        publish("Right", id="r", story="r")
        hook.wait_for("Right")
    publish("Right", id="r", story="r", risk="none", reason="label", revision=2)
    publish("Right", id="r", story="r", reason="undo", revision=3)
    publish("Last")
    notify(**rule(hook.url))
    hook.wait_for("Last")
    assert "WITHDRAWN" not in hook.text


def test_a_failure_shows_in_the_log_status_metrics_and_health_without_its_url(
    client, daemon, hook, publish, cli, tmp_path
):
    hook.status, url = 401, hook.url.replace("//", "//user:pa55word@")
    config = f'desk_token = "{"t" * 16}"\n[[alerts]]\nname = "a"\nto = "{url}"'
    (tmp_path / "c.toml").write_text(config)
    options = ("--redis-url", client.url, "--config", "c.toml")
    running = daemon("--roles", "desk,notifier", "--metrics-port", 0, "--desk-port", 0, *options)
    publish("Refused")
    wait_until(lambda: "can't send" in cli("status", *options).stdout)
    metrics, desk = re.findall(r"http://[\d.:]+/(?:metrics)?", running.output)[:2]
    with httpx.Client(follow_redirects=True) as browser:
        browser.get(desk, params={"token": "t" * 16})
        texts = [
            running.output,
            cli("status", "--json", *options).stdout,
            browser.get(f"{desk}health").text,
        ]
        assert all("it answered with HTTP status 401" in text for text in texts)
        texts.append(browser.get(metrics).text)
    assert """bankwire_notify_failing{destination="alert 'a', URL 1 (JSON)"} 1""" in texts[-1]
    texts += [repr(key + client.redis.dump(key)) for key in client.redis.scan_iter()]
    assert not re.search("s3cret|pa55word", " ".join(texts))


def test_a_corrected_url_gets_what_the_wrong_one_missed_and_an_added_one_does_not(
    notify, receiver, publish
):
    wrong, right, added = (receiver("hook") for _ in range(3))
    wrong.status = 404
    with notify(**rule(wrong.url)):
        publish("Missed")
        wait_until(lambda: wrong.tries)
    with notify(**rule(right.url)):
        right.wait_for("Missed")
    notify(**rule(added.url, right.url))
    publish("Later")
    added.wait_for("Later")
    right.wait_for("Later")
    assert (len(headlines(right)), len(headlines(added))) == (2, 1)


def test_a_refused_recipient_does_not_repeat_the_others_mail(notify, mailbox, publish):
    notify(**rule(f"{mailbox.url}&to=asha@bank.example,gone@bank.example"))
    publish("Zorvan <b>defaults</b>\r\nBcc: x@evil.example", url="https://ledger.example/a?b=1&c=2")
    wait_until(lambda: mailbox.refusals >= 3 and mailbox.mails)
    (mail,) = mailbox.mails
    assert (mail["To"], mail["Bcc"]) == ("asha@bank.example", None)
    assert mail["Subject"].startswith("Serious: Zorvan ‹b›defaults")
    html = mail.get_body(["html"]).get_content()
    assert '<a href="https://ledger.example/a?b=1&amp;c=2"' in html
    assert "Zorvan &lt;b&gt;defaults" in html
    assert "Zorvan <b>defaults</b>" in mail.get_body(["plain"]).get_content()


def test_a_refused_cc_does_not_repeat_a_mail(notify, mailbox, publish):
    notify(**rule(f"{mailbox.url}&to=asha@bank.example&cc=gone@bank.example"))
    for count, title in enumerate(("First", "Second"), 1):
        publish(title)
        wait_until(lambda count=count: len(mailbox.mails) >= count)
    assert [mail["Subject"] for mail in mailbox.mails] == ["Serious: First", "Serious: Second"]


def test_two_notifiers_send_once_and_either_carries_on_alone(notify, hook, publish):
    first = notify(**rule(hook.url))
    publish("One")
    hook.wait_for("One")
    notify(**rule(hook.url))
    publish("Two")
    hook.wait_for("Two")
    first.close()
    publish("Three")
    hook.wait_for("Three")
    assert headlines(hook) == ["SERIOUS: One", "SERIOUS: Two", "SERIOUS: Three"]


def test_alerts_go_on_after_redis_is_emptied_and_past_a_bad_entry(client, notify, hook, publish):
    notify(**rule(hook.url))
    publish("Before")
    hook.wait_for("Before")
    client.redis.flushall()
    client.redis.xadd(client.keys.tagged, {"data": b"\xff{"})
    publish("After")
    hook.wait_for("After")
    assert len(hook.posts) == 2


def test_a_killed_notifier_loses_nothing_and_repeats_only_what_was_in_mid_send(
    client, daemon, hook, publish, tmp_path
):
    (config := tmp_path / "c.toml").write_text(f'[[alerts]]\nname = "a"\nto = "{hook.url}"')
    options = ("--roles", "notifier", "--redis-url", client.url, "--config", config)
    first = daemon(*options)
    publish("Sent")
    hook.wait_for("Sent")
    hook.open.clear()
    publish("In mid-send")
    hook.wait_for("In mid-send")
    first.process.kill()
    hook.open.set()
    publish("While down")
    daemon(*options)
    hook.wait_for("While down")
    titles = ["Sent", "In mid-send", "In mid-send", "While down"]
    assert headlines(hook) == [f"SERIOUS: {title}" for title in titles]


def test_a_missing_notifier_is_a_problem_until_it_is_accepted(
    client, notify, hook, monkeypatch, cli
):
    with notify(**rule(hook.url)):
        wait_until(lambda: read_status(client, Settings()).destinations)
    monkeypatch.setattr(outbox, "_SILENT_SECONDS", -1)
    assert any("no notifier" in each for each in read_status(client, Settings()).problems)
    assert cli("accept", "no-notifier", "--redis-url", client.url).returncode == 0
    assert not read_status(client, Settings()).notifier_missing


def test_a_rule_that_the_model_could_never_match_is_refused(client, notify, hook):
    activate(client, Model.load(FORMAT_1))
    with pytest.raises(BankwireError, match=r"alert 'credit desk' can't match: .* gives no risk"):
        notify(**rule(hook.url))
    with pytest.raises(BankwireError, match="unknown class 'Bonking'"):
        notify(**rule(hook.url, risk=None, label="Bonking"))
