import subprocess

import psutil

from controllers.host import process
from controllers.seats import heat
from tests.support.yard import eventually


def test_an_agents_build_is_reniced_and_the_agent_is_not(tmp_path):
    (tmp_path / "Makefile").write_text("all:\n\tsleep 60\n")
    child = subprocess.Popen(["sh", "-c", "make -s; true"], cwd=tmp_path, start_new_session=True)
    agent, known = psutil.Process(child.pid), process.identify(child.pid)
    try:
        eventually(lambda: "sleep" in [it.name() for it in agent.children(recursive=True)])
        before = agent.nice()
        heat.renice([None], [known])
        assert agent.nice() == before
        assert min(it.nice() for it in agent.children(recursive=True)) >= 10
    finally:
        process.end_tree(known, 0)
        child.wait()
