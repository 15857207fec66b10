"""The `command` agent: any program, run once for each attempt."""

from collections.abc import Mapping

from controllers.seats.desk import BRIEF
from controllers.seats.drivers import claude_hooks
from controllers.seats.drivers.protocol import LaunchPlan, LaunchRequest, Task
from controllers.seats.holder.client import Terminal
from controllers.seats.seen import Activity


class CommandAgent:
    converses = False
    hear = staticmethod(claude_hooks.hear)
    consent = staticmethod(claude_hooks.consent)

    def plan(self, request: LaunchRequest) -> LaunchPlan:
        task = request.task or Task("", "", "")
        env = {
            **request.env,
            "YARD_WORK": task.work,
            "YARD_PROMPT": task.prompt,
            "YARD_BRIEF": str(request.folder / BRIEF),
            "YARD_HOOK": request.hook,
        }
        brief = f"{task.brief}\n\n{request.guidance}\n"
        return LaunchPlan(request.seat.command, env, {BRIEF: brief})

    def prepare(self, request: LaunchRequest, env: Mapping[str, str]) -> None:
        pass

    def activity(self, terminal: Terminal) -> Activity:
        return "busy"
