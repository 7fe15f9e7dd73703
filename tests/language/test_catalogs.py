"""A user's own catalogues: from the files, through the commands, to a running gateway."""

import json
import re

import pytest
from typer.testing import CliRunner

from app.base.catalogs import CatalogError, read_catalogs
from app.commands.cli import app
from app.language import catalog
from app.language.catalog_source import entry
from app.language.sentences_stock import Line
from tests.support import shop as shops
from tests.support.gateway import KEYS

PO = 'msgid "your request"\nmsgstr "la sua richiesta è"\n'
HEADER = r"""msgid ""
msgstr ""
"PO-Revision-Date: YEAR-MO-DA HO:MI+ZONE\n"
"Content-Type: text/plain; charset=CHARSET\n"

"""


def write(folder, name, data):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())


def config_with(url, folder):
    connection = {"base_url": url, "auth": {"bearer": shops.TOKEN}}
    actions = {"book": shops.booking()}
    return {"keys": KEYS, "catalogs": str(folder), "connections": {"shop": connection}, "actions": actions}


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("it.po", PO),
        ("IT/mine.po", "\ufeff" + PO.replace("\n", "\r\n")),
        ("it/LC_MESSAGES/messages.po", HEADER + PO),
        ("it.po", PO + '\nmsgid "a"\nmsgstr ""\n\n#, fuzzy\nmsgid "b"\nmsgstr "c"\n'),
    ],
)
def test_a_catalogue_is_read_as_editors_save_it(tmp_path, name, data):
    write(tmp_path, name, data)
    write(tmp_path, "..data/it.po", "junk")
    assert read_catalogs(tmp_path) == {"it": {"your request": "la sua richiesta è"}}


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("it.po", PO.encode("latin-1"), "it.po: save the catalogue as UTF-8"),
        ("it.po", PO + "junk\n", "it.po:3: this is not a line"),
        ("it.po", entry("I couldn't {attempt}.", "Non posso {tentativo}."), "needs {attempt}"),
        ("it.po", "#" * 1_000_001, "limited to 1000000 bytes"),
        ("italian.po", PO, "'italian' is no known language"),
        ("qqq/a.po", PO, "'qqq' is no known language"),
    ],
    ids=["encoding", "syntax", "hole", "size", "name", "language"],
)
def test_a_faulty_catalogue_is_refused_with_its_cause(tmp_path, name, data, cause):
    write(tmp_path, name, data)
    with pytest.raises(CatalogError, match=re.escape(cause)):
        read_catalogs(tmp_path)


def test_a_language_is_spoken_only_once_it_is_whole(added):
    whole = {line.value: f"IT {line}" for line in Line}
    added({"it": dict(list(whole.items())[1:])})
    assert catalog.language_for("it-CH") == "en"
    added({"it": whole})
    assert catalog.language_for("it-CH") == "it"


def test_a_region_or_english_needs_only_the_sentences_that_differ(added):
    added({"pt-PT": {Line.CORRECTION: "Tenho de corrigir."}, "en": {Line.CORRECTION: "Sorry, I was wrong."}})
    said = [catalog.stock(Line.CORRECTION, tag) for tag in ("pt-pt", "pt-BR", "en-GB", None)]
    assert said == ["Tenho de corrigir.", "Preciso corrigir o que disse antes.", *["Sorry, I was wrong."] * 2]
    assert catalog.stock(Line.YOUR_REQUEST, "pt-PT") == "a sua solicitação"


def test_a_user_adds_a_language_from_what_the_command_prints(tmp_path, shop, branch, start_gateway):
    def run(*words):
        return CliRunner().invoke(app, [*words, "--config", str(tmp_path / "gateway.yaml")])

    write(tmp_path, "gateway.yaml", json.dumps(config_with(shop.url, "locale")))
    assert "there is no such folder" in run("check").stderr
    write(tmp_path, "locale/it.po", PO)
    assert f"it lacks {len(Line) - 1} of the {len(Line)} stock sentences" in run("check").stderr
    printed = run("catalog", "it").stdout
    write(tmp_path, "locale/it/rest.po", re.sub(r'msgid "(.+)"\nmsgstr ""', r'msgid "\1"\nmsgstr "IT \1"', printed))
    assert "lacks" not in run("check").stderr and run("catalog", "it").stdout.count("msgid") == 1

    gateway = start_gateway(config_with(shop.url, tmp_path / "locale"))
    values, customer = {"branch": branch.name, "slot": "9"}, {"language": "IT_ch"}
    effect = gateway.until(gateway.submit("book", values, customer=customer, conversation="c"), "confirmed")
    sentence = f"IT Your repair is booked, under number {effect['reference']}."
    for claim in effect["claim"], gateway.read("/v1/conversations/c/claim"):
        assert (claim["language"], claim["say"]) == ("it", sentence)
    refused = gateway.post("book", values, customer={"language": "Italian"})
    assert refused.status_code == 422 and "language tag" in refused.text
