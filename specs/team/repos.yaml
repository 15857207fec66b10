apiVersion: yard/v1
kind: Repo
metadata: {name: shop}
spec:
  url: git@github.com:acme/shop.git
  branch: main
  setup: npm ci
  env: {NODE_ENV: test}
  checks:
    - {name: test, run: npm test, timeout: 15m}
    - {name: docs, run: npm run docs, paths: ["docs/**"]}
  # Verified changes land by themselves. Those that edit existing tests still wait for a person.
  land: {approval: auto, slots: 2}
