"""An error names options as data, so each front end has its own words, and offers only what it has."""

import re

import pytest

import evidstat as es
from evidstat.core.option_markup import options_in
from evidstat.workflows import options
from support import llr_frame, marked_texts, quiet, saved, source_texts

COMMANDS = {kind.command: kind for kind in vars(options).values() if hasattr(kind, "command")}
BAD_TABLES = [
    "a,b\n1.5,2.5\n2.5,3.1\n0.1,0.2\n",
    "item,a,b\nx,1.5,2.5\nx,n/a,3.1\ny,0.1,0.2\ny,0.3,0.4\n",
    "score,label\n1.5,target\nERR,nontarget\n0.1,target\n0.2,nontarget\n",
    "score,label\n1.5,target\n0.5,\n0.1,target\n0.2,nontarget\n",
    "score,label\n1.5,target\n0.5,target\n",
    "score;label\n1,5;target\n0.5;nontarget\n1.000,5;target\n",
    "item,a,b\nx,1.5,2.5\nx,1.7,3.1\nMean,1.6,2.8\n",
    "a,b,label,truth\n1,2,x,y\n2,1,y,y\n3,4,x,x\n5,1,y,x\n",
    "score\n",
]


def test_every_option_that_a_message_names_is_marked_and_exists():
    known = set().union(*(kind.flags() for kind in COMMANDS.values()))
    for use in (use for text in marked_texts() for use in options_in(text) if use.flag):
        assert use.flag in (COMMANDS[use.command].flags() if use.command else known), use
    unmarked = (re.sub("`[^`]*`", "", text) for text in source_texts())
    assert [text for text in unmarked if re.search(r" --[a-z]|^--[a-z-]+ ", text)] == []


def test_the_library_names_a_keyword_where_the_terminal_names_a_flag(cli):
    frame = llr_frame().astype(str)
    frame.loc[3, "score"] = ""
    frame.to_csv("s.csv", index=False)
    assert "pass --drop-missing" in cli("evaluate", "s.csv", status=2).stderr
    with pytest.raises(es.InputError, match="pass `drop_missing`") as refused:
        es.evaluate("s.csv")
    assert "--drop-missing" in refused.value.cure


@quiet
@pytest.mark.parametrize("command", ["calibrate", "evaluate", "compare", "ordinal", "apply"])
def test_a_cure_never_names_an_option_that_its_command_lacks(here, command):
    es.save(es.lda("label ~ score", llr_frame()), "m.json")
    named = set()
    for text in BAD_TABLES:
        arguments = ["m.json"] * (command == "apply") + [saved(text)]
        try:
            getattr(es, command)(*arguments)
        except es.InputError as error:
            named |= {use.flag for use in options_in(error.message) if not use.command}
    assert named
    assert named <= COMMANDS[command].flags()


def test_a_users_text_is_never_taken_for_an_option():
    with pytest.raises(es.InputError, match="no column '`--key`'"):
        es.evaluate(llr_frame(), by="`--key`")


def test_an_undecided_inspection_gives_its_cure_as_flags(cli):
    file = saved("score,label\n1.5,target\n,nontarget\n0.1,target\n0.2,nontarget\n")
    assert "pass --drop-missing" in " ".join(cli("inspect", file, status=2).stdout.split())
    undecided = es.inspect(file).to_dict()["undecided"]
    assert set(undecided) == {"cause", "cure", "place", "option"}
    assert "pass --drop-missing" in undecided["cure"]
