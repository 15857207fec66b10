"""What it takes to write a Grant. Only `state.decisions` may make one; the linter sees to that."""


class Seal:
    pass
