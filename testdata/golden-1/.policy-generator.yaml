exclude: [vendor/]
allow:
  - no-effect
  - code: plain-secret
    paths: [shop/]
inventory: hub.yaml
expect:
  - policy: policies/quota
    reaches: [prod-1]
