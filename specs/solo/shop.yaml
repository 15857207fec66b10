# One Claude Code seat on one repository. Each change waits for `yard approve`.
apiVersion: yard/v1
kind: Repo
metadata: {name: shop}
spec:
  url: git@github.com:acme/shop.git # or a path, relative to this file
  setup: pip install -e .[test]
  checks:
    - {name: test, run: pytest -q}
---
apiVersion: yard/v1
kind: Crew
metadata: {name: builders}
spec:
  repos: [shop]
  seats:
    - {name: dev, agent: claude}
---
apiVersion: yard/v1
kind: Work
metadata: {name: fix-rounding}
spec: {repo: shop, crew: builders, prompt: Fix the rounding of totals.}
