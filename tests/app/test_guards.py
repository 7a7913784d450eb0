"""The app holds case data: who may reach it, and where names and addresses can lead."""

from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evidstat.app.folder.names import file_name, slug

CASE = "/cases/0001-A-17-v1"


def every_address(site, method):
    values = {"suffix": "pdf", "kind": "cases", "id": "0001-A-17-v1", "name": "record.json"}
    rules = (r for r in site.url_map.iter_rules() if method in r.methods and r.endpoint != "static")
    return [rule.build(values, append_unknown=False)[1] for rule in rules]


@pytest.mark.parametrize("query", ["", "?token=", "?token=wrong", "?token=é"])
def test_nothing_answers_without_the_token(visitor, query):
    stranger, secret = visitor.site.test_client(), visitor.site.jinja_env.globals["form_secret"]
    answers = [stranger.get(address + query) for address in every_address(visitor.site, "GET")]
    answers += [
        stranger.post(a + query, data={"secret": secret})
        for a in every_address(visitor.site, "POST")
    ]
    assert len(answers) > 12
    assert {answer.status_code for answer in answers} == {403}
    assert not any(secret in answer.text or "Voices" in answer.text for answer in answers)


def test_the_token_leaves_the_address_for_a_cookie_that_no_script_reads(visitor):
    answer = visitor.site.test_client().get(f"{CASE}?token=key")
    assert answer.location == CASE
    assert "HttpOnly" in answer.headers["Set-Cookie"]


@pytest.mark.parametrize("host", ["example.org", "localhost.example.org", "127.0.0.1:81"])
def test_another_host_is_refused_even_with_the_token(visitor, host):
    assert visitor.site.test_client().get("/?token=key", headers={"Host": host}).status_code == 403


def test_a_form_from_another_site_changes_nothing(visitor):
    before, secret = visitor.laboratory.drafts.all(), visitor.site.jinja_env.globals["form_secret"]
    for address in every_address(visitor.site, "POST"):
        assert visitor.client.post(address, data={"task": "scores"}).status_code == 403
        for origin in ("http://localhost:81", "null"):
            data = {"task": "scores", "secret": secret}
            assert (
                visitor.client.post(address, data=data, headers={"Origin": origin}).status_code
                == 403
            )
    assert visitor.laboratory.drafts.all() == before


def test_no_address_leads_out_of_a_record(visitor, folder):
    (outside := folder.parent / "private.txt").write_text("private", encoding="utf-8")
    (folder / CASE[1:] / "link.txt").symlink_to(outside)
    endings = [
        "../../../private.txt",
        "..%2f..%2f..%2fprivate.txt",
        "..%5cx",
        str(outside),
        "link.txt",
        "%00",
    ]
    addresses = [f"{CASE}/files/{ending}" for ending in endings]
    addresses += [
        "/cases/../files/private.txt",
        "/cases/%2e%2e",
        "/drafts/..",
        "/static/../site.py",
    ]
    assert {visitor.get(address).status_code for address in addresses} == {404}
    assert (
        visitor.post("/drafts", task="case-scores", model="../cases/0001-A-17-v1").status_code
        == 404
    )


@given(st.text() | st.text("./\\ -#:aCON"))
def test_any_name_becomes_one_harmless_file(name):
    safe = file_name(name)
    assert safe[0] not in ".- " and safe[-1] not in ". "
    assert not set(safe + slug(name)) & set('/\\:#"\0')
    assert len(safe.encode()) < 120
    assert file_name(name, [safe.upper(), safe]) != safe


def test_an_upload_stays_in_its_draft_and_its_text_stays_text(visitor, folder):
    content = "<script>x</script>,label\n" + "".join(
        f"{k / 7},{'<img>' if k % 2 else 'b'}\n" for k in range(40)
    )
    id = visitor.start("scores")
    visitor.send(id, "update", {"add-data": (BytesIO(content.encode()), "../../<i>up.html")})
    assert [path.relative_to(folder).as_posix() for path in folder.parent.rglob("*up.html")] == [
        f"drafts/{id}/files/_i_up.html"
    ]
    answer = visitor.get(f"/drafts/{id}")
    assert (
        "&lt;script&gt;x" in answer.text
        and "<script>x" not in answer.text
        and "<img>" not in answer.text
    )
    assert "script-src 'self';" in answer.headers["Content-Security-Policy"]


def test_only_a_report_is_shown_and_it_can_run_no_script(visitor, folder):
    (folder / CASE[1:] / "mine.html").write_text("<script></script>", encoding="utf-8")
    assert (
        visitor.get(f"{CASE}/files/mine.html")
        .headers["Content-Disposition"]
        .startswith("attachment")
    )
    report = visitor.get(f"{CASE}/files/report/case-A-17.html")
    assert report.mimetype == "text/html"
    assert report.headers["Content-Security-Policy"].startswith(
        "default-src 'none'; img-src data:;"
    )


def test_uploads_have_the_readers_limits(visitor):
    id, wide = (
        visitor.start("scores"),
        ",".join(f"c{k}" for k in range(10_001)) + "\n" + "1," * 10_000 + "1\n",
    )
    draft = visitor.send(id, "update", {"add-data": (BytesIO(wide.encode()), "wide.csv")})
    assert "past the limit columns" in draft.problem.text
    visitor.site.config["MAX_CONTENT_LENGTH"] = 1000
    assert (
        visitor.post(f"/drafts/{id}", {"add-data": (BytesIO(wide.encode()), "w.csv")}).status_code
        == 413
    )


def test_no_form_can_name_a_path_or_a_cluster(visitor):
    id = visitor.start("scores", example="yes")
    wishes = dict.fromkeys(
        ["out", "save", "scheduler", "key", "test", "about", "model"], "elsewhere"
    )
    assert "elsewhere" not in str(visitor.send(id, "confirm", wishes))
    assert "elsewhere" not in str(visitor.send(id, "update", wishes, step="run"))
