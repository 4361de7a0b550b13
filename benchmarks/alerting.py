"""Says which alerts are due, and counts those that reach a webhook or a mail server."""

import json
import re
from collections import Counter

import msgspec

from tests.worker.notify.receivers import Hook, Mailbox, invented
from worker.notify.alerts import Alert, decide

# Each alert has its article's link, which ends in the id, after any word that it is withdrawn.
_ALERT = re.compile(r"(withdrawn:.*?)?https://news\.example/\S*?story-([\w-]+)", re.I | re.S)


class Receiver:
    """A receiver on loopback that can be closed and opened again, and keeps what it got."""

    def __init__(self, kind):
        self._kind, self._servers, self._is_open = kind, [kind()], True
        self.url = self.server.url + "&to=asha@bank.example" * (kind is Mailbox)

    @property
    def server(self):
        return self._servers[-1]

    def open(self):
        self._servers.append(self._kind(port=self.server.port))
        self._is_open = True

    def close(self):
        if self._is_open:
            self.server.close()
        self._is_open = False

    def messages(self):
        """Each message's alerts, as pairs of an article's id and whether it is withdrawn."""
        if self._kind is Hook:
            texts = [post["message"] for server in self._servers for post in server.posts]
        else:
            mails = [mail for server in self._servers for mail in server.mails]
            texts = [mail.get_body(["html"]).get_content() for mail in mails]
        return [[(own, bool(flag)) for flag, own in _ALERT.findall(text)] for text in texts]

    def alerts(self):
        return Counter(alert for message in self.messages() for alert in message)

    def has(self, article_id):
        return (article_id, False) in self.alerts()


def write_rule(path, receivers):
    """Write settings that alert the receivers of Banking news."""
    urls = json.dumps([each.url for each in receivers])
    path.write_text(f"[[alerts]]\nlabel = 'Banking'\nto = {urls}")


def raise_alert(client, article_id):
    """Add an event that the rule matches, as a worker would."""
    event = invented("A lender defaults", url=f"https://news.example/story-{article_id}")
    event.id = event.story = article_id
    client.redis.xadd(client.keys.tagged, {"data": msgspec.json.encode(event)})


def alerts_due(events, matches):
    """The alerts of a notifier that reads these events and is never interrupted."""
    told = {}
    return [
        Alert(why, event)
        for event in events
        if (why := decide(told.setdefault(event.story, {}), event, matches(event)))
    ]
