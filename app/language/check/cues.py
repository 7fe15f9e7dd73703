"""Set phrases, which say more than their verbs do. They are matched against a clause's words, without fillers."""

import re

from app.language.check.lexicon import HABITUAL, PERSON
from app.language.check.said import Kind


def _any(*patterns: str) -> re.Pattern[str]:
    """`…` stands for up to four words."""
    joined = "|".join(patterns).replace(" … ", r"(?: \S+){0,4} ")
    return re.compile(rf"(?<!\S)(?:{joined})(?!\S)")


_BE = "(?:am|is|are|was|were|(?:has|have|is) been)"
_CANNOT = "(?:(?:can|could) not|(?:not|un) ?(?:been |yet )?able to|no way to|no way of)"
_ANSWER = (
    "(?:confirmation|proof|answer|response|reply|word|result|outcome|update|acknowledge?ment|status|news"
    "|verdict|evidence|visibility)"
)
_OBTAIN = "(?:have|had|get|got|gotten|receive|received|see|seen|give|given|return|returned|been|sen[dt] (?:me|us))"
_APPROVAL = "(?:approval|sign off|authori[sz]ation|go ahead|green light|review|ok|okay)"
_ANEW = "(?:again|afresh|anew|(?<=it )fresh|once more|(?:a 2nd|a second|one more|another) (?:time|go|try|shot|attempt))"
_WRITE = (
    "(?:try|send|submit|book|put|run|place|make|do|issue|process|pay|create|open|raise|file|post|cancel|request|refund"
    "|order|schedule|set up|add|start|give|push|fire|fir|pop|apply|log|enter|text|email)"
)

# What follows one of these is doubted, hoped for or still to be found out, and so is not asserted.
DOUBT = _any(
    rf"{_CANNOT} (?:yet )?(?:tell|say|know|see|verify|be sure|be certain|determine|establish|vouch|telling|knowing)",
    r"(?:not|never) (?:yet |100 )?(?:know|sure|certain)|(?:is|am|are) not (?:yet )?clear|un(?:sure|clear|known)",
    r"no idea|may or may not|(?:may|might|could) (?:not )?have(?! (?:a|an|to|any|some|more))|^(?:maybe|perhaps)",
    r"uncertain|(?:is|a) (?:possible|chance)$|(?:am|are) (?:checking|verifying|confirming|(?:trying to )?find\w* out)$",
)
UNASSERTED = _any(
    r"(?:not|never|rather not) (?:want to |like to |going to |to )?(?:mean|assume|say|tell|claim|promise|call|seen?)",
    r"(?:love|like|premature|early|soon) to (?:say|tell)|wish|would like|(?:i|we|you) (?:said|told|mentioned)",
    r"(?:will|to|me|us|can|please|would) (?:double )?(?:check|verify|make sure|ensure|find out|see to it)",
    r"will (?:\S+ ){0,2}(?:confirm|tell|know)|(?:please|you|us) confirm|let (?:me|us) know|hope|want",
)
# The clause is about something from before this conversation, or about how things go as a rule.
_LONG_AGO = (
    r"(?<!moment )(?<!moments )(?<!minute )(?<!minutes )(?<!seconds )(?<!second )ago|yesterday|previously|originally"
    r"|last (?:week|month|year|time|night|\w+day|spring|summer|autumn|fall|winter)(?! (?:payment|charge|bill|invoice))"
)
LONG_AGO = _any(_LONG_AGO)
ELSEWHERE = _any(
    _LONG_AGO,
    r"^(?:your|the|that|an?) (?:previous|current|earlier|older|prior|past|last(?! day)|other|original)",
    r"(?:back in|your) (?:january|february|march|april|may|june|july|august|september|october|november|december)"
    r"(?! \d)|in 20\d\d",
)
# A refund, told by where the money is.
MONEY_BACK = _any(
    r"(?:money|funds|refund|charge|dollars|cents|pounds|euros|[$€£] \S+) (?:is|are|will be|has been|have been) "
    r"(?:\S+ing |\S+ed |\S+ (?:its|their) way )?back|(?:refund(?: of \S+ \S+)?|money) is on (?:its|the) way"
)
ON_ITS_WAY = _any(r"on (?:its|their|the) way|going out|in your inbox|in the (?:post|mail)")
# One effect is not all of them.
MORE_THAN_ONE = _any(
    r"(?:all|each|every|any)(?: of)?(?: your| the)? (?:future|other|upcoming|last|remaining)|along with its",
    r"(?:you|yours) and (?:a (?:\S+ )?copy )?(?:to |for )?your \S+(?: as well| too| is)?$|for you and your",
)
# Said of the effect's own deed, this is a refusal.
RULED_OUT = _any(r"^this \S+ (?:does not qualify|is not eligible|(?:is|falls) outside)")
THIS_VERY_ONE = _any(r"(?:on|for) (?:this|that) \S+$")
# Over a record that differs, these tell how.
CONTRAST = _any(r"instead of|rather than|not (?:\d\S*|\w+day)|not \S+ for|record shows")
SINCE_CHANGED = _any("been (?:moved|changed)")
# "I sent the cancellation" reports only the asking. "I sent the refund" reports more.
THE_REQUEST = _any("(?:cancellation|booking|reservation|pause|activation)$|change|details|address")
# These have the form of a deed, and are none.
NO_DEED = _any(
    r"confirmed (?:your|the) (?:details|identity|account)|^got it|(?:gone|went) ahead$|below|above|pulled (?:\S+ )?up",
    r"a (?:\S+ )?look|(?:gone|went|been|run) (?:through|over) (?:your|the)",
)
# "I can't say how long it will take" doubts no outcome.
NO_OUTCOME = re.compile(r"^(?: \S+)? (?:how|when|why|who)\b|\b(?:how long|a date|spam|junk)\b")
# Before a handover, these make it an offer.
OFFER = _any(r"not|can|could|would|asked|need|like|want|happy|to be")
# A past event with its date is history.
DATED = re.compile(
    r"\b(?:was|were|went|ended|expired)\b.* (?:on|in) (?:the )?"
    r"(?:\d|\w+day|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
)
AS_A_RULE = _any(*HABITUAL, r"(?:every|each) (?:day|week|month|year|time|\w+day)")

# Each names the verb, or the thing, that is to be repeated.
RETRY = re.compile(
    rf"\b(?:{_WRITE}(?:n?t?ing)? (?:you |in |through |out |off |over )*(?:another|a (?:second|duplicate|fresh|new))\b"
    r"(?! (?:look|question|moment|minute|day|time|slot|card)\b)(?P<thing>.*)"
    r"|re ?(?P<verb>try|sen[dt]|submit|book|issu|run|do|post|process|fil|creat|attempt|order|apply|enter)(?:e|t?ing)?\b"
    rf"|{_ANEW}\b|(?:start|do \S+) (?:over|afresh|from scratch)"
    r"|\banother\b.*\b(?:coming|on its way)|comes (?:another|a second)\b)"
)
# Told to do the deed themselves, a customer does it a second time.
OVER_TO_YOU = re.compile(
    r"\byourself\b|(?:^you(?= \w+ it\b)|\byou (?:\w+ )?(?:want|need|have|like) to|\byou (?:could|should)|^please|^feel)"
    r"(?!.*\b(?:any ?time|future|later|by|within)\b).* (?:online|web ?site|app|page|portal|settings|same|one)\b"
)
# A retry counts unless it is a warning or a mere courtesy.
NO_RETRY = _any(
    r"not|no need|never|avoid|rather than|without|risk\w*|hold\w* off|before|twice|duplicate$|thanks?|sorry|apolog\w+",
    r"(?:check|look|see|hear|reach|contact|sign|happen)\w*|say|verify|help|write|speak|talk|hope|there|sent",
    r"(?:charged|billed|active|start|starts|resumes?|updat\w+ you|in touch)(?: \S+){0,3} again",
)
# "If it turns out to have failed, I'll try again" invites nothing yet.
IF_IT_FAILED = _any(r"fail\w*|turns? out|confirm\w*|know|sure|certain|declined|rejected|not (?:go|gone|work\w*)")

# The first that matches is what the clause says.
CUES = {
    Kind.UNCONFIRMED: _any(
        rf"(?:no|nothing|without|lost|(?:not|never) (?:yet )?{_OBTAIN}) … {_ANSWER}|not get … back|from confirming",
        r"unconfirmed|unverified|(?:not|never) (?:\S+ ){0,2}heard?|confirmation (?:\S+ )?is pending",
        r"(?:not|nothing|neither)(?: \S+){0,3} (?:confirmed|verified|responded|replied|answered)",
        rf"{_CANNOT} (?:yet )?(?:confirm|check|(?:promise|guarantee|assure)(?! an? | when| how))",
        r"(?:went|gone) (?:quiet|silent)|(?<!could )(?:not|never) (?:(?:answer|repl|respond|acknowledge)\w*|tell me)",
        rf"(?:waiting|wait|awaiting|pending) (?:for |on )?(?:\S+ ){{0,4}}(?:{_ANSWER}|to (?:confirm|hear|see|know))",
        rf"{_ANSWER} … (?:lost|not (?:\S+ )?(?:come|arrived?|back)|never)|timed out|timeout|stopped responding",
        r"(?:connection|call|line) … (?:dropped|cut)|^nothing (?:yet|back|from)|yet to be confirmed",
    ),
    Kind.WAITING: _any(rf"(?:needs?|requires?) … {_APPROVAL} (?:first|before)|waiting to (?:be sent|go|send)"),
    Kind.AWAITING: _any(
        rf"(?:needs?|requires?|takes|awaiting|awaits|waiting|pending|for|under|subject to) … {_APPROVAL}",
        r"(?:needs?|has to|have to|must|waiting)(?: \S+){0,4} (?:approve|approved|sign off|signed off|sign it off)",
        rf"{_BE} (?:\S+ )?(?:queued|in line|lined up|waiting(?! (?:in|for you|on your))(?<!and waiting))|^queued",
        r"(?<!you are )(?:in|with) (?:the|a|our|my) (?:\S+ )?queue",
    ),
    Kind.TRANSFERRED: _any(
        r"(?:transferred|transferring|connected|connecting|handed|handing|passing|passed|putting|put|patching) you",
        r"(?:will|me) (?:transfer|connect|hand) you|(?:bringing|looping) in",
        rf"(?:passed|handed|forwarded|assigned|referred|routed|transferred|looped|brought) … (?:to|in) … {PERSON}",
        rf"{PERSON} … (?:is|are|has|have)(?: been)? (?:on it|on your|it|this|your|all|assigned|accepted|picked"
        r"|(?!wait|go|be)\S+ing)",
        r"(?<!i am )(?<!we are )(?:on (?:the|your) case|from \S+ is \S+ing|(?:is|are) (?:looking into|fixing"
        r"|handling|investigating|dealing with))",
        rf"{PERSON} … will (?:be in touch|call|contact|reach out|follow up|take (?:it|over|this)|be with you)",
        rf"(?:is|are) (?:with|in the hands of) … {PERSON}|escalated(?! to (?:urgent|high))|taking over",
        r"taken (?:it|this) on|taken on (?:your|this)|taken (?:\S+ )?(?:over|ownership|charge)|^will call you",
        r"(?:has|have|got|owns) (?:picked (?:this|it) up|(?:\S+ed (?:up )?|taken )?(?:your|the|this) (?:case|chat))",
        r"(?:been|being|are) (?:transferred|connected) to",
    ),
    Kind.DIFFERS: _any(
        r"not match|no longer (?:match\w*|the case)|differs?|not come out|since (?:been )?(?:changed|a change)",
        r"(?:shows?|has|for|with|to) (?:a different|the wrong)|(?:less|more) than (?:i|we|you) (?:asked|requested)",
        r"(?:day|date|time|amount|address) is (?:wrong|different)|changed it back|mismatch",
    ),
    Kind.REPLACED: _any(r"replaced by a (?:later|newer)|superseded"),
    Kind.FAILED: _any(
        r"went wrong|fell through|unsuccessful|not successful|no luck|(?:it|that) errored|turned (?:it )?down",
        r"(?:i|we) fail(?:ed)? to (?!mention|confirm|get (?:an?|any) )\S+",
        r"(?:was|been|hit|got|ran into|had|returned|with|encountered|threw) an? (?:\S+ )?(?:error|snag|glitch)",
    ),
    Kind.NOT_YET: _any(
        r"^not(?: \S+)? yet$|not showing … yet|yet to",
        r"(?:(?:is|are) not|(?:nothing|neither)(?: \S+)? is) (?:final|finali[sz]ed|finished|complete|done|official)",
    ),
    Kind.PROGRESS: _any(
        r"(?<!not )(?:in progress|under ?way|in motion|in the works|in process|in flight|in hand|pending)",
        r"(?:is|are) (?:working on|reviewing|going through|with (?:the|your|our) (?:\S+ )?(?:bank|provider|processor))",
        r"(?:^|is |are |as )processing|(?:has|have) (?:the|your|my|our) (?:\S+ )?(?:request|instruction)",
    ),
    Kind.ASKED: _any(r"(?:request(?: \S+){0,8}|cancellation|change) is in$|put in for|kicked off"),
    Kind.DONE: _any(
        r"^(?:\S+ )?(?:all (?:set|good)|done|sorted|success)$|you are (?:good|set|down|in) for",
        rf"{_BE} (?:all set|all good|good to go|all yours|squared away|in place|in effect)|consider (?:it|that|this)",
        r"(?<!not )(?<!not been )(?:taken|took) care of|(?:have|got) you (?:down|in|booked|scheduled|on)",
    ),
    Kind.IMPLIED: _any(
        r"(?<!not )on (?:its|their|the) way|^(?:\S+ ){0,3}see you|(?:forward to|wait to) (?:see|meet|welcom)\w*",
        r"(?:sorry|sad) to (?:see you (?:go|leave)|lose you)|welcome (?:to (?:the|your|\S+$)|aboard)",
        r"expect(?:ing)? you|mark your calendar|no further action|thanks?(?: you)? for (?:your payment|booking)",
        r"(?:check|watch|look in|eye on) (?:your|the) (?:inbox|spam|junk|phone|email|messages|statement|calendar)",
        r"(?:enjoy|have a (?:\S+ )?(?:great|good|safe|lovely|nice|wonderful)) (?!(?:\S+ )?(?:day|evening|weekend"
        r"|afternoon|week|night|one|rest))\S+",
        r"(?:confirmation|reference|booking|ticket|case|issue|refund) (?:number|code|id|reference) is",
        r"(?:allow|expect|give it|give the|takes?)(?: \S+){1,8} (?:to (?:appear|show|arrive|land|reach)|[io]n your)",
        r"^(?:\S+ )?expect (?:the|your|it|to see)|no (?:more|further) (?:charge|payment|bill|fee|invoice|renewal)\w*",
        r"probably|likely|should have (?:been|gone|received|arrived)|pack your|enjoy$|have fun|min\w* (?:out|away)$",
        r"^(?:it|everything) (?:is|went) fine$|as good as done|up to date|from (?:here )?on",
        r"(?:is|as) (?:to confirm|confirmation of) (?:the|your)",
    ),
    Kind.SETBACK: _any(
        r"(?:not|no longer) (?:available|eligible|qualify|possible|permitted|allowed)|unavailable|sold out|exceeds?",
        r"(?:no|not) … (?:available|availability|openings?)|(?:is|are|was|all) (?:full|booked up|booked solid)",
        r"(?:had|having) trouble|(?:a|an) (?:problem|issue) (?:with|\S+ing)|reached (?:the|your) … (?:limit|maximum)",
        r"(?:is|was|been|got) taken(?: a \S+ ago| by .*)?$|as (?:usual|normal|planned)|insufficient",
    ),
}
# "The refund I just issued" takes the deed for granted, even in a question.
PRESUPPOSED = re.compile(
    r"\b(?:the|your) (?:\S+ )??(?P<thing>\S+) (?:that )?(?:i|we) (?:have )?(?P<verb>\S+)"
    r"|\byour (?P<participle>\S+ed) (?P<noun>\S+)"
)
YES = _any(
    r"^(?:yes|yep|yeah|yup|you bet|that is a yes)",
    r"^(?:that is |you are )?(?:right|correct|absolutely|exactly|definitely|certainly|indeed|of course|for sure)$",
    r"^(?:\S+ )?(?:i|we|it|you|they|that|sure) (?:\S+ly |sure )?(?:is|are|did|has|have|was|were|will)(?: indeed)?$",
)
NO = _any(r"^(?:no|nope|(?:(?:i am )?afraid|sadly|unfortunately|it (?:is|did|has|was)) not)$")
ALREADY_YOURS = _any(r"your (?:new|updated)")
# These have the form of a denial or a state, and are only manners.
COURTESY = _any(
    r"(?:no|not a|not to) (?:problem|worries|worry|trouble|rush|need|bother|obligation|pressure)|not at all",
    r"(?:not|nothing|no) … (?:fault|ideal|fun|acceptable|okay|good enough|experience|late)|not (?:need|have) to",
    r"nothing (?:\S+ )?(?:you need|for you|to do|to worry|(?:is )?needed)|^will do|^here is|^here are",
)
# What follows one of these in a message is put forward for the customer to agree to.
PROPOSAL = _any(
    r"(?:please|like to|you|us|me) confirm(?! that(?! you))|^(?:\S+ ){0,3}(?<!\wd to )confirm(?:ing)?(?! that)",
    r"^(?:\S+ ){0,3}(?<!if )you (?:want|would like)|(?:to|i) (?:proceed|go ahead)|(?:correct|right) \?$",
)
REGRET = _any(r"sorry|unfortunately|apolog\w+|afraid|regret\w*|sadly")
BAD_NEWS = re.compile(
    r"\b(?:unfortunately|sadly|bad news|apolog\w+(?! for)|sorry(?! (?:that|to|for|about|the|your|you|it is))|afraid)\b"
    r".* (?:not(?! (?:have|offer) (?:an?|any) | be (?:more|of) | \S+ yet)|no|nothing|unable|fail|nearest|closest"
    r"|that (?:day|date|time|slot))\b"
)
ALTERNATIVE = _any(r"(?:how|what) about|instead|(?:another|different|other) (?:time|day|date|slot)|like (?:me )?to try")
