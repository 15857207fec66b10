# A second subscription. Sign it in with `yard account login night`.
apiVersion: yard/v1
kind: Account
metadata: {name: night}
spec: {agent: claude}
---
apiVersion: yard/v1
kind: Seat
metadata: {name: night-owl}
spec: {agent: claude, account: night, repos: [shop], policy: careful}
