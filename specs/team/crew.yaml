apiVersion: yard/v1
kind: Crew
metadata: {name: builders}
spec:
  repos: [shop]
  policy: careful
  seats:
    - {name: dev, agent: claude, replicas: 3, guidanceFile: guidance.md}
    - {name: bot, agent: command, command: [./tools/update-dependencies], pod: tools, role: qa}
---
apiVersion: yard/v1
kind: Policy
metadata: {name: careful}
spec:
  protectedBranches: ["release/*"]
  deny: [terraform apply, npm publish]
---
apiVersion: yard/v1
kind: Host
metadata: {name: local}
spec:
  capacity: {seats: 6}
