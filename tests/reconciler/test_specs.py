"""Loading and planning, from text to stored objects."""

import pytest

from reconciler.specs import plan
from reconciler.specs.ownership import Claimant
from schemas.crew import Crew
from schemas.errors import Refusal
from schemas.repo import Repo
from schemas.work import Work
from state import objects, work
from state.matrix import Command
from tests.support.stored import apply, get, read
from tests.support.yard import as_yaml, spec

REPO = """\
apiVersion: yard/v1
kind: Repo
metadata: {name: shop}
spec:
  url: /shop
  checks:
    - {name: test, run: pytest -q}
"""
SHOP = spec("Repo", "shop", url="/shop")
TOKEN = "gh" + "p_" + "x9" * 18


def only(text, folder="/"):
    specs = read(text, folder)
    assert not specs.problems
    [declared] = specs.declared.values()
    return declared.object


def problems(store, text):
    with store.read() as db, pytest.raises(Refusal) as refused:
        plan.plan_apply(db, read(text), Claimant())
    return [(it.line, it.cause, it.fix) for it in refused.value.problems]


@pytest.mark.parametrize(
    "text",
    [
        REPO.replace("\n", "\r\n"),
        f"---\n# nothing\n---\n{REPO}---\n...\n",
        REPO.replace("kind: Repo", "kind: repo"),
        REPO + "  env:\n  land:\nstatus: {anything: at all}\n",
        REPO.replace(
            "{name: test, run: pytest -q}", "{<<: &base {name: x, run: pytest -q}, name: test}"
        ),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(text):
    assert only(text) == only(REPO)


@pytest.mark.parametrize("branch", ["no", "1.10", "0123", "2024-01-01", "1e3", "true", "café"])
def test_scalars_are_typed_by_the_schema(branch):
    repo = only(f"{REPO}  branch: {branch}\n  land: {{slots: 4}}\n")
    assert (repo.spec.branch, repo.spec.land.slots) == (branch, 4)


def test_paths_are_relative_to_the_file_and_files_are_inlined(tmp_path):
    (tmp_path / "task.md").write_bytes(b"\xef\xbb\xbfFix it.\r\n")
    (tmp_path / "agent").touch()
    assert only(REPO.replace("/shop", "../shop"), tmp_path).spec.url == str(
        tmp_path.parent / "shop"
    )
    item = only(as_yaml(spec("Work", "w", repo="shop", promptFile="task.md")), tmp_path)
    assert item.spec.prompt == "Fix it.\n"
    for program, found in (("./agent", str(tmp_path / "agent")), ("./in-clone", "./in-clone")):
        seat = spec("Seat", "s", agent="command", command=[program], repos=["shop"])
        assert only(as_yaml(seat), tmp_path).spec.command == (found,)


@pytest.mark.parametrize(
    ("text", "line", "cause", "fix"),
    [
        (REPO.replace("url:", "urll:"), 5, 'unknown field "spec.urll"', 'did you mean "url"'),
        (REPO.replace("run:", "run: a, timout:"), 7, "spec.checks[0].timout", '"timeout"'),
        (REPO.replace("Repo", "Rep"), 2, "not a kind", 'did you mean "Repo"'),
        (REPO.replace("yard/v1", "v2"), 1, "apiVersion: yard/v1", ""),
        (REPO.replace("name: shop", "name: My Shop"), 3, "lower-case letters", ""),
        (REPO + "  url: /other\n", 8, '"url" is set twice; the first is on line 5', "keep one"),
        (REPO + "---\n" + REPO, 9, "declared twice", "keep one"),
        (REPO + "  land: {approval: Auto}\n", 8, "must be 'person' or 'auto'", '"auto"'),
        (REPO + "  land: {slots: many}\n", 8, "must be a whole number", ""),
        (REPO + "  branch: a..b\n", 8, "not a name that git accepts", ""),
        (REPO + "\tbranch: x\n", 8, "not valid YAML", "spaces, not tabs"),
        (REPO + "  setup: !!python/object:os.system x\n", 8, "unknown tag", ""),
        (REPO + "  setup: *nothing\n", 8, "unknown alias", ""),
        (REPO + f"  env: {{GH: {TOKEN}}}\n", 8, "looks like a credential", ""),
        (REPO.replace("/shop", "https://me:pw@host/x"), 5, "must not hold a password", ""),
        (REPO.replace("/shop", "--upload-pack=x"), 5, "must be a git URL", ""),
        (REPO.replace("/shop", f"https://{'a1' * 20}@host/x"), 5, "password or token", ""),
        (REPO + "  protected: ['tests\\']\n", 8, "not a gitignore-style pattern", ""),
        (REPO + "  brnch:\n", 8, 'unknown field "spec.brnch"', '"branch"'),
        (
            "\n".join(["l0: &l0 x", *(f"l{n + 1}: &l{n + 1} [*l{n}]" for n in range(99))]),
            33,
            "nested",
            "",
        ),
        ("a: " + "[" * 10_000, 1, "nested more than 32 deep", ""),
        ("just words", 1, "has no `kind`", ""),
        ("# nothing\n", 0, "declare no objects", ""),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_one_mistake_is_one_problem_with_its_line_cause_and_fix(store, text, line, cause, fix):
    [found] = problems(store, text)
    assert found[0] == line
    assert cause in found[1]
    assert fix in found[2]


def test_an_alias_bomb_is_refused(store):
    levels = [f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]" for n in range(12)]
    [found] = problems(store, "\n".join(["l0: &l0 x", *levels]))
    assert "expands to more than" in found[1]


def test_every_problem_is_reported_at_once_and_a_broken_object_is_not_also_missing(store):
    crew = spec(
        "Crew", "web", repos=["shop"], policy="strct", seats=[{"name": "a", "agent": "claude"}]
    )
    text = as_yaml(spec("Repo", "shop"), spec("Policy", "strict"), crew)
    assert problems(store, text) == [
        (1, 'repo/shop needs the field "spec.url"', 'add "url"'),
        (
            5,
            'crew/web names Policy "strct", which is not declared',
            'use "strict" (specs.yaml:3), or declare "strct"',
        ),
    ]


def test_specs_that_cannot_work_together_are_refused(store):
    seats = [{"name": "dev", "agent": "claude"}]
    apply(
        store, SHOP, spec("Repo", "other", url="/o"), spec("Crew", "a", repos=["shop"], seats=seats)
    )
    clash = spec("Seat", "a-dev-1", agent="claude", repos=["shop"])
    astray = spec("Work", "w", repo="other", crew="a", prompt="p")
    causes = [cause for _, cause, _ in problems(store, as_yaml(clash, astray))]
    assert "both make seat/a-dev-1" in causes[0]
    assert "crew/a does not work on" in causes[1]


def test_the_generation_rises_only_when_the_spec_differs_after_defaulting(store):
    apply(store, SHOP)
    [same] = apply(store, spec("Repo", "shop", url="/shop", land={"approval": "person"}))
    assert (same.action, get(store, Repo, "shop").metadata.generation) == ("unchanged", 1)
    [edit] = apply(store, spec("Repo", "shop", url="/shop", land={"approval": "auto"}))
    assert edit.outcome(True)["fields"] == [
        {"path": "spec.land.approval", "before": "person", "after": "auto"}
    ]
    assert get(store, Repo, "shop").metadata.generation == 2


def test_a_credential_in_a_prompt_is_replaced_and_the_operator_is_told(store):
    item = spec("Work", "w", repo="shop", prompt=f"Use\n{TOKEN} with postgres://t:t@localhost/db")
    assert "credential" in apply(store, SHOP, item)[1].notes[0]
    assert get(store, Work, "w").spec.prompt == "Use\n[redacted] with postgres://t:t@localhost/db"
    assert apply(store, item)[0].action == "unchanged"


def test_a_finished_item_never_runs_again_even_if_edited_or_deleted(store):
    apply(store, SHOP, spec("Work", "w", repo="shop", prompt="p"))
    store.write(work.move, get(store, Work, "w"), Command.DENY, reason="Denied")
    [edit] = apply(store, spec("Work", "w", repo="shop", prompt="q"))
    assert (edit.action, edit.notes) == ("configured", ("has finished, and will not run again",))
    uid = get(store, Work, "w").metadata.uid

    store.write(objects.remove, get(store, Work, "w"))
    apply(store, spec("Work", "w", repo="shop", prompt="r"))

    assert get(store, Work, "w").status.state == "Denied"
    assert get(store, Work, "w").metadata.uid != uid


def test_what_is_in_use_cannot_be_deleted_alone(store):
    apply(store, SHOP, spec("Crew", "a", repos=["shop"], seats=[]))
    repo, crew = get(store, Repo, "shop"), get(store, Crew, "a")
    with store.read() as db:
        assert len(plan.plan_delete(db, [repo, crew]).edits) == 2
        with pytest.raises(Refusal, match="repo/shop is still used by crew/a"):
            plan.plan_delete(db, [repo])


def test_a_missing_file_hides_no_other_problem(store):
    item = "apiVersion: yard/v1\nkind: Work\nmetadata: {name: w}\nspec:\n  repo: shop\n"
    item += "  atempts: 3\n  promptFile: no.md"
    assert [line for line, _, _ in problems(store, item)] == [6, 7]


def test_bad_input_is_not_read_to_its_end(store):
    assert len(problems(store, "a: b\n---\n" * 100_000)) == 1000
    copies = "a: &a [" + "x, " * 300 + "]\nb: [" + "*a, " * 300 + "]\n---\n"
    assert "expands to more than" in problems(store, copies * 100)[-1][1]
