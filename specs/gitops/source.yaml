# Apply this once, or run `yard bootstrap`. From then on, specs arrive by git push.
apiVersion: yard/v1
kind: Source
metadata: {name: ops}
spec:
  url: git@github.com:acme/ops.git
  branch: main
  path: yard
  interval: 1m
  prune: true
