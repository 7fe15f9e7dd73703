"""The word classes that the grammar works with."""

from collections.abc import Iterable
from functools import lru_cache

import snowballstemmer


def wordset(text: str) -> frozenset[str]:
    return frozenset(text.split())


BE = wordset("am is are was were be been being")
MODALS = wordset("will shall can could may might must should would")
FINITE = MODALS | wordset("am is are was were have has had do does did")
AUXILIARIES = FINITE | BE
NEGATIVE = wordset("not never no nothing none neither nobody")
SPEAKER = wordset("i we")
PRONOUNS = SPEAKER | wordset("you he she it they")
SUBJECTS = PRONOUNS | wordset("that this there everything nothing someone somebody nobody everyone")
DETERMINERS = wordset("a an the your my our their his her its this that these those both all any each every no")
SPECIFIC = SUBJECTS | DETERMINERS - wordset("a an any each every") | wordset("$ € £")
PREPOSITIONS = wordset(
    """to for of in on at by with from about into onto over under within without through via per as between during
    regarding around near off up out down back until before after since against like"""
)
QUESTION_WORDS = wordset("what which who whom whose where when why how")
# These change no claim, and are dropped before a clause is read. So is any word in -ly that is not listed below.
FILLERS = wordset(
    "just also indeed even ever then quite very too um uh er erm hmm oh ah yep yeah well now already still only"
)
HABITUAL = wordset("usually typically normally generally often sometimes always")
MEANINGFUL_ADVERBS = HABITUAL | wordset(
    "apply reply supply family july probably likely possibly previously originally monthly weekly yearly daily early"
)
FUNCTION_WORDS = (AUXILIARIES | NEGATIVE | SUBJECTS | DETERMINERS | PREPOSITIONS | QUESTION_WORDS | FILLERS) | wordset(
    "and or but so if me us them him yet"
)

_IRREGULAR = """send:sent make:made do:done pay:paid buy:bought get:got get:gotten go:went go:gone take:took take:taken
    give:gave give:given hold:held put:put set:set reset:reset find:found tell:told say:said see:saw see:seen
    write:wrote write:written leave:left keep:kept freeze:froze freeze:frozen withdraw:withdrew withdraw:withdrawn
    come:came hear:heard speak:spoke speak:spoken choose:chose choose:chosen lose:lost begin:began begin:begun
    undo:undone resend:resent break:broke break:broken bring:brought shut:shut fall:fell hit:hit stick:stuck
    understand:understood throw:threw throw:thrown run:ran overwrite:overwritten repay:repaid deal:dealt shoot:shot"""
_NOT_PAST = wordset("need speed feed hundred proceed exceed succeed unlimited unchanged")
_BASE = {past: base for base, past in (pair.split(":") for pair in _IRREGULAR.split())}


@lru_cache(maxsize=16384)
def stem(word: str) -> str:
    """One key for "cancel", "cancelled" and "cancellations". It need not be a word."""
    if len(word) >= 30 or not word.isalpha():
        return word
    # A stemmer keeps the word in hand, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(_BASE.get(word, word)))


def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


def content(words: Iterable[str]) -> frozenset[str]:
    return frozenset(stem(word) for word in words if word not in FUNCTION_WORDS and word[-1].isalnum())


def is_past(word: str) -> bool:
    return word in _BASE or (word.endswith("ed") and len(word) > 3 and word not in _NOT_PAST)


def is_plural(word: str) -> bool:
    return word.endswith("s") and not word.endswith(("ss", "us", "is", "thanks")) and word not in FUNCTION_WORDS


def is_filler(word: str) -> bool:
    return word in FILLERS or (word.endswith("ly") and len(word) > 4 and word not in MEANINGFUL_ADVERBS)


def _classes(**members: str) -> dict[str, str]:
    return {word: name for name, words in members.items() for word in stems(words)}


# Verbs of one class name the same deed, so "reserved" is about "book a table".
DEED = _classes(
    book="book reserve schedule rebook",
    buy="buy purchase order reorder",
    cancel="cancel void delete remove terminate unsubscribe revoke deactivate erase stop scrap end",
    close="close solve",
    pause="pause freeze suspend block disable",
    refund="refund reimburse reverse repay return",
    credit="credit waive comp compensate",
    pay="pay charge bill debit transfer wire deposit deduct",
    send="send email text mail notify forward message invite resend share inform post reply respond comment alert ping",
    ship="ship dispatch deliver fulfil",
    change="""change update modify move reschedule switch swap upgrade downgrade amend edit correct replace exchange
        adjust extend reset rearrange revise rename assign reassign merge redirect reroute shift push bump mark""",
    create="""create open add register enrol subscribe activate reactivate enable unlock restore reopen publish upload
        file""",
)
# What else may fairly be said of an effect of each class: a moved visit "is booked", a refund "was sent".
AKIN = {
    "book": wordset("buy create"),
    "buy": wordset("book pay create"),
    "cancel": wordset("close"),
    "close": wordset("cancel change"),
    "pause": wordset("change"),
    "refund": wordset("pay send credit"),
    "credit": wordset("create change"),
    "pay": wordset("send"),
    "ship": wordset("send"),
    "change": wordset("book create"),
    "create": wordset("book"),
}
# The shop and the world do these without the agent, so only "I have…" makes them a claim.
WORLDS_DEEDS = wordset("ship buy pay")
# Nouns of one class name the same thing. A deed to a thing of another class is not this effect.
THING = _classes(
    money="refund money funds cash payment amount charge credit balance reimbursement transfer deposit",
    subscription="subscription plan membership renewal billing trial tier",
    order="order purchase item parcel package shipment delivery",
    address="address destination",
    meeting="""appointment booking reservation meeting event visit slot session call consultation demo calendar spot""",
    ticket="ticket case issue bug report complaint tracker",
    email="email inbox mail mailbox",
    text="text sms",
    note="note comment reply message post response",
    invitation="invitation invite guest attendee",
    record="contact record profile account lead deal opportunity crm",
    goods="replacement label",
    discount="voucher coupon discount",
    travel="taxi cab ride flight hotel",
)
MEDIA = wordset("email text")
# What an effect on a thing of each class has consequences for: a new address sends the parcel elsewhere.
TOUCHES = {
    "address": wordset("order record"),
    "subscription": wordset("money record order"),
    "order": wordset("money"),
    "money": wordset("record"),
    "meeting": wordset("invitation email"),
    "ticket": wordset("email"),
}
# Nouns that name a deed by themselves: "your refund is complete" is not about a booking.
DEED_NOUNS = {
    word: DEED[stem(word)]
    for word in wordset("refund cancellation booking reservation upgrade downgrade pause credit email text transfer")
} | {"payment": "pay"}
# Nouns that can stand for any effect, or for a part of one.
ANY_THING = stems(
    """request detail thing everything one change update time date day information info confirmation status copy
    number end side both fee system way part step process job work attempt action result outcome total rest"""
)

MACHINES = stems("system server site website page app connection line browser")
# Verbs that report the result of any deed.
RESULT_VERBS = stems(
    """do make confirm complete finish finalize finalise process handle sort settle resolve fix approve grant issue
    place secure arrange apply execute save set succeed work clear lock authorize authorise put log record
    enter accept raise action sync"""
)
REQUEST_VERBS = stems("request submit ask initiate start begin queue lodge instruct trigger acknowledge resubmit")
# With a request as their object these report only the asking.
CONVEYING_VERBS = stems(
    """send make place put log record enter accept file raise receive forward pass create open register get go issue
    reach message"""
)
REQUEST_NOUNS = wordset("request requests instruction submission")
FAILURE_VERBS = stems("fail decline reject deny refuse bounce abort withdraw")
# Looking, thinking and talking change nothing outside the conversation.
INERT_VERBS = stems(
    """find check verify identify look review note locate mention provide understand see say tell hear know think mean
    want need like wish prefer choose notice list show explain describe discuss read include attach expect suggest
    recommend appreciate apologize apologise thank help experience wait hope wonder offer miss happen cause speak
    have be try lose keep promise prepare draft use feel love learn realise realize spot search examine
    investigate consider guess expect regret know assure agree mean talk propose cost require depend vary
    authenticate retrieve calculate select"""
)
# A clause with one of these is about the conversation, a feeling or an entitlement.
TALK = stems(
    """thank sorry apologize apologise apology welcome glad happy pleasure patience worry understand know tell ask hear
    question help assist need want wish prefer mean touch posted contact reach reply report moment wait hold bear right
    eligible entitled cost mind rush hurry hesitate promise guess sure answer shame pity relief pain lot point idea"""
)
PERSON = (
    "(?:colleagues?|humans?|person|agents?|representatives?|reps?|specialists?|supervisors?|managers?|teams?"
    "|teammates?|operators?|dispatchers?|advis[eo]rs?|experts?|department|staff|someone|somebody|coworker|engineers?)"
)
