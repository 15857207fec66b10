"""Start a program as the session leader of a new terminal."""

import os
import resource
import shutil
import signal
import traceback
from pathlib import Path

from ptyprocess import PtyProcess

from controllers.seats.holder.protocol import HolderError, Launch, Size

# Above any descriptor that a holder has open.
_LOW_FILE_LIMIT = 256


def spawn(launch: Launch, size: Size) -> PtyProcess:
    _require_executable_strings(launch)
    argv = [_find_program(launch), *launch.argv[1:]]
    file_limits = soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)

    def prepare_child() -> None:
        # ptyprocess reports an error raised here, but not one from its own `cwd` argument.
        os.chdir(launch.cwd)
        resource.setrlimit(resource.RLIMIT_NOFILE, file_limits)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        for number in signal.valid_signals():
            if signal.getsignal(number) == signal.SIG_IGN:  # The only kind that survives exec.
                signal.signal(number, signal.SIG_DFL)

    # ptyprocess closes every descriptor up to the limit, which may be a million system calls.
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(soft, _LOW_FILE_LIMIT), hard))
    try:
        process = PtyProcess.spawn(argv, env=launch.env, preexec_fn=prepare_child, dimensions=size)
    except OSError as error:
        # ptyprocess reaps the failed child, and closes its terminal, once its frame lets go.
        traceback.clear_frames(error.__traceback__)
        raise HolderError(f"cannot run {launch.argv[0]}: {error}") from error
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, file_limits)
    process.delayafterclose = 0
    os.set_blocking(process.fd, False)
    return process


def _require_executable_strings(launch: Launch) -> None:
    """If exec rejected these, ptyprocess would leave its fork running as a second holder."""
    if not launch.argv:
        raise HolderError("the command is empty")
    if any(
        b"\0" in os.fsencode(text) for text in [*launch.argv, *launch.env, *launch.env.values()]
    ):
        raise HolderError("the command or its environment holds a NUL character")
    for name in launch.env:
        if not name or "=" in name:
            raise HolderError(f"{name!r} cannot be the name of a variable")


def _find_program(launch: Launch) -> str:
    name, cwd = launch.argv[0], Path(launch.cwd)
    if not cwd.is_dir():
        raise HolderError(f"working directory not found: {cwd}")
    for directory in ["."] if "/" in name else os.get_exec_path(launch.env):
        if program := shutil.which(str(cwd / directory / name)):
            return program
    raise HolderError(f"program not found, or not executable: {name}")
