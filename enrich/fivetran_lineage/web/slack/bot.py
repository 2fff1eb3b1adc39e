"""Answers questions and takes decisions, after Slack has been told that they arrived."""

import logging
from concurrent.futures import ThreadPoolExecutor

from fivetran_lineage.analysis.questions.answers import Answer
from fivetran_lineage.integrations.notifiers.messages import one_line
from fivetran_lineage.integrations.notifiers.slack_buttons import Shown
from fivetran_lineage.io.environment import read_variable
from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.pipeline.review.decisions import Decision
from fivetran_lineage.web.hooks.deliveries import Seen
from fivetran_lineage.web.live import UNSEEN, Busy, Live, Verdict
from fivetran_lineage.web.principal import Principal, Role, require
from fivetran_lineage.web.slack.incoming import Click, Question
from fivetran_lineage.web.slack.replies import Replies

_WORKERS, _ANSWERS_KEPT = 4, 3
_HELP = "Ask in plain words, such as: where does `orders.total` come from?"
_FAILED = "That failed. The server's log says why."

log = logging.getLogger(__name__)


class Bot:
    def __init__(self, live: Live) -> None:
        #: With none, the bot is off.
        self.secret = read_variable("SLACK_SIGNING_SECRET")
        #: Threads of its own, so that a slow model never holds up the portal's readers.
        self.workers = ThreadPoolExecutor(_WORKERS, "slack")
        self._live, self._replies, self._seen = live, Replies(), Seen()
        #: By user: where they last asked, and the answers there, for "it" to refer to.
        self._earlier: dict[str, tuple[object, list[Answer]]] = {}

    def accept(self, sent: Question | Click, digest: str) -> None:
        """`digest` is of the request, and stands in for an id that it lacks."""
        if not self._replies.can_reach(sent.sender):
            log.warning("Slack cannot be answered. Check SLACK_BOT_TOKEN and SLACK_API_URL.")
        elif (key := sent.sender.delivery_id or digest) not in self._seen:
            self._seen.add(key)
            self.workers.submit(self._work, sent)

    def _work(self, sent: Question | Click) -> None:
        try:
            self._reply(sent)
        except Exception as error:  # The pool would drop it without a word.
            why = error if isinstance(error, LineageError) else type(error).__name__
            log.error("The Slack bot could not reply. %s", why)

    def _reply(self, sent: Question | Click) -> None:
        try:
            principal = self._principal(sent.sender.user)
            text = (
                self._answer(principal, sent)
                if isinstance(sent, Question)
                else self._decide(principal, sent)
            )
        except (InputError, Busy) as refusal:
            return self._replies.tell(sent.sender, str(refusal))
        except Exception:
            self._replies.tell(sent.sender, _FAILED)
            raise
        if isinstance(sent, Click):
            return self._replies.settle(sent, text)
        return self._replies.tell(sent.sender, text)

    def _principal(self, id: str) -> Principal:
        if not (user := self._live.settings.slack.users.get(id)):
            raise InputError(f"You have no access. An admin can add {id} to `slack.users`.")
        name = f"{one_line(user.name)} (slack:{id})" if user.name else f"slack:{id}"
        return Principal(name, Role[user.role.upper()], user.schemas or None)

    def _answer(self, principal: Principal, question: Question) -> str:
        if question.text.lower() in ("", "help"):
            return _HELP
        sender = question.sender
        here = (sender.channel, sender.thread)
        place, answers = self._earlier.get(sender.user, (here, []))
        earlier = answers if place == here else []
        answer = self._live.ask(principal, question.text, earlier)
        self._earlier[sender.user] = (here, [*earlier, answer][-_ANSWERS_KEPT:])
        return answer.text

    def _decide(self, principal: Principal, click: Click) -> str:
        require(principal, Role.STEWARD)
        id = click.shown.description_id
        if self._as_it_is(principal, id)[0] != click.shown:
            self._live.refresh()  # The run that sent the message may be newer than the snapshot.
        today, text, twins = self._as_it_is(principal, id)
        # A message tells how many twins there were. If they are others now, it vouches for none.
        among = twins if today == click.shown else []
        seen_text = text if today[:2] == click.shown[:2] else UNSEEN
        self._live.decide(principal, [Verdict(Decision(id, click.approve, among=among), seen_text)])
        alone = " The other tables with this text have changed since, and still wait."
        done = f"{'Approved' if click.approve else 'Rejected'} by {principal.name}."
        return done + alone * (among != twins)

    def _as_it_is(self, principal: Principal, id: str) -> tuple[Shown, str, list[str]]:
        """A channel's message has the draft's own words, whoever clicks."""
        item = self._live.whole_item(principal, id)
        text, twins = (item.text.text, [t[0] for t in item.twins]) if item else (UNSEEN, [])
        return Shown.of(id, text, twins), text, twins
