"""Tells whether a sentence holds text that the English grammar cannot vouch for."""

from collections.abc import Set

from app.language.check import lexicon as lex
from app.language.check.lexicon import stem, wordset
from app.language.check.text import Token
from app.language.check.values import in_digits

# English words that other languages use too, and which therefore prove nothing.
_SHARED = wordset("a i an in is no me so to do on was am will also has we of at by for her be as us had over all er um")
_COURTESIES = wordset(
    """yes yep yeah nope okay ok sure alright right hello hi hey dear bye goodbye cheers regards thanks please sorry
    perfect excellent wonderful awesome great good best kind warm welcome anything one moment hang bear take happy
    news fantastic brilliant apologies congratulations oops whoops ugh ouch sincerely here next quick fair
    nice phew safe"""
)
_PLAINLY_ENGLISH = (lex.FUNCTION_WORDS | _COURTESIES) - _SHARED
_KNOWN_STEMS = frozenset().union(lex.DEED, lex.THING, lex.ANY_THING, lex.RESULT_VERBS, lex.INERT_VERBS)
_ENDINGS = ("ed", "ing", "ly", "ness", "ful", "less", "ous", "ship", "ity", "day", "days")
# Frequent words and words of outcome in other Latin-script languages, without accents. None is English.
_FOREIGN = wordset(
    """esta estan sido fue hemos usted listo lista hecho gracias reserva cita pedido reembolso enviado confirmado
    confirmada cancelado cancelada reservado reservada completado estado foi sua seu voce obrigado feito pronto nao
    concluido votre vous nous ete avons merci voila fait effectue annule confirmee termine statut ist wurde ihre ihr
    ich habe nicht und wir danke erledigt gebucht bestatigt storniert fertig erfolgreich abgeschlossen
    alles stato stata
    fatto grazie confermato confermata sono het een niet zijn geboekt bevestigd gelukt klaar inte ikke och"""
)


def is_foreign(cleaned: str, sentence: list[Token], own_words: Set[str], *, expected: bool, is_data: bool) -> bool:
    """`own_words` are the stems of the effects' own text, so a customer's name in any script is no obstacle.

    `expected` says that the draft is meant to be in another language, so that only plain English is read as English.
    `is_data` marks a list item, a name or a phrase amid English, which need hold no word that the check knows.
    """
    words = [token for token in sentence if token.word.replace("'", "").isalpha()]
    if expected:
        is_english = sum(token.word in _PLAINLY_ENGLISH for token in words) > 1
        if words and not is_english:
            return True
    parts: list[list[str]] = [[]]
    for token in sentence:
        if token.word in ",;—":
            parts.append([])
        elif token in words and stem(token.word) not in own_words:
            parts[-1].append(_classify(token.word, cleaned[token.start].isupper() and token is not words[0]))
        else:
            parts[-1].append("name")
    marks = [mark for part in parts for mark in part]
    if "foreign" in marks:
        return True
    if "english" not in marks:
        if ("shared" in marks or is_data) and not any(map(_looks_foreign, (token.word for token in words))):
            return False
        return marks.count("unknown") > (2 if is_data else 1 if "name" in marks else 0)
    return any("english" not in part and part.count("unknown") > 2 and "shared" not in part for part in parts)


def _looks_foreign(word: str) -> bool:
    return word not in _SHARED and (word[-1] in "aiou" or len(word) > 9)


def _classify(word: str, is_capitalised: bool) -> str:
    if word.rpartition("'")[2] in _FOREIGN or word == "c'est" or max(word) > "\u024f":
        return "foreign"
    if word in _SHARED:
        return "shared"
    if word in _PLAINLY_ENGLISH or stem(word) in _KNOWN_STEMS or word.endswith(_ENDINGS) or in_digits(word) != word:
        return "english"
    return "name" if is_capitalised else "unknown"
